import type { IndexEvent } from '../projections/runs/view-types.ts';

/** What the menu or a notification asks the window to show. */
export type Command =
  | {
      show:
        | 'palette'
        | 'shortcuts'
        | 'new-run'
        | 'runs'
        | 'ledger'
        | 'agents'
        | 'plugins'
        | 'settings';
    }
  | { show: 'inbox'; key?: string };

/** Tells a client what to refetch or show, or reports an error that no pending request can carry. */
export type Change =
  | Exclude<IndexEvent, { type: 'abandoned' }>
  | { type: 'live'; runId: string }
  | { type: 'queue' }
  | { type: 'agents' }
  | { type: 'plugins' }
  /** The operating system passed a plugin bundle to the app. */
  | { type: 'opened' }
  | { type: 'settings' }
  | { type: 'command'; command: Command }
  | { type: 'trouble'; runId: string; message: string };

const BATCH_MS = 20;

export type EmitChange = (change: Change) => void;

/** Collects changes and sends each distinct one once, so that a busy run cannot flood a client. */
export function batchChanges(send: (changes: Change[]) => void): EmitChange {
  const batch = new Map<string, Change>();
  const flush = () => {
    const changes = [...batch.values()];
    batch.clear();
    send(changes);
  };
  return (change) => {
    if (batch.size === 0) setTimeout(flush, BATCH_MS);
    batch.set(JSON.stringify(change), change);
  };
}

/**
 * Calls `callback` immediately when idle, then once per `periodMs` for each key received meanwhile.
 * Keys share the period, so that many busy runs wake a client no more often than one.
 */
export function throttle(periodMs: number, callback: (key: string) => void): (key: string) => void {
  const pendingKeys = new Set<string>();
  let throttled = false;
  const flush = () => {
    throttled = pendingKeys.size > 0;
    if (throttled) setTimeout(flush, periodMs);
    for (const key of pendingKeys) callback(key);
    pendingKeys.clear();
  };
  return (key) => {
    pendingKeys.add(key);
    if (!throttled) flush();
  };
}
