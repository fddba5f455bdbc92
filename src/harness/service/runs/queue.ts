// Starts the service's scheduler, which serves a file store's queue for as long as the service runs.
import { type QueueStatus, listAwaitedSecrets } from '../../format/queue.ts';
import { fileQueue } from '../../scheduler/file-source.ts';
import type { Platform } from '../platform.ts';
import type { Settings } from '../settings.ts';
import type { AttemptDependencies, Attempts } from './attempts.ts';

export async function startScheduler(
  { runtime, store, allowlist, emitChange }: AttemptDependencies,
  attempts: Attempts,
  settings: Settings,
  platform: Platform,
) {
  let awaitedNames: string[] = [];
  function onChange({ holds }: QueueStatus): void {
    emitChange({ type: 'queue' });
    const previous = awaitedNames;
    awaitedNames = listAwaitedSecrets(holds);
    const names = awaitedNames.filter((name) => !previous.includes(name));
    if (names.length > 0 && settings.current.notifications)
      platform.showNotification(`A queued run needs ${names.join(', ')}`);
  }

  await platform.ready;
  return runtime.serveQueue({
    store,
    queue: store.folder === undefined ? undefined : fileQueue(store.folder),
    start: (runId) => attempts.resumeRun(runId),
    canDrive: async (runId) => !(await allowlist.findDriveBlocker(runId)),
    onChange,
    onError: (runId, error) => attempts.reportError(runId, error),
  });
}
