// Shows a system notification for new waits while no window has the focus.
import { BrowserWindow, Notification, app } from 'electron';
import { escapeLine, formatCount } from '../harness/format/index.ts';
import type { Command, InboxItem, Service } from '../harness/service/index.ts';

/** Waits that arrive within this time share one notification. */
const BATCH_DELAY_MS = 500;
const MAX_TITLE_LENGTH = 120;

function formatTitle({ agent, wait, call }: InboxItem): string {
  const subject = wait.reason === 'approval_required' ? `${call}?` : wait.detail;
  return escapeLine(`${agent}: ${subject}`.slice(0, MAX_TITLE_LENGTH));
}

/** Returns the function to call whenever the Inbox may have changed. */
export function createWaitNotifier(
  service: Service,
  runCommand: (command: Command) => void,
): () => void {
  const startedAt = Date.now();
  let knownKeys = new Set<string>();
  let timer: NodeJS.Timeout | undefined;
  /** Retained, because a garbage-collected notification no longer emits `click`. */
  let notification: Notification | undefined;

  function showNotification(first: InboxItem, otherCount: number): void {
    notification?.close();
    // Linux parses the body as markup, so text from a run goes only in the title.
    notification = new Notification({
      title: formatTitle(first),
      body:
        otherCount > 0 ? `And ${formatCount(otherCount, 'other wait')}.` : 'This waits for you.',
    });
    notification.on('click', () => runCommand({ show: 'inbox', key: first.key })).show();
  }

  async function checkInbox(): Promise<void> {
    timer = undefined;
    await app.whenReady();
    const items = await service.listInbox();
    // A pause is the operator's own action, so it needs no notification.
    const [first, ...others] = items.filter(
      ({ key, wait }) => !knownKeys.has(key) && wait.since >= startedAt && wait.reason !== 'paused',
    );
    knownKeys = new Set(items.map(({ key }) => key));
    app.setBadgeCount(items.length);
    if (items.length === 0) notification?.close();
    if (first && service.areNotificationsEnabled() && !BrowserWindow.getFocusedWindow())
      showNotification(first, others.length);
  }

  return () => {
    // The window reports an unreadable index, and its rebuild emits another change.
    timer ??= setTimeout(() => void checkInbox().catch(() => {}), BATCH_DELAY_MS);
  };
}
