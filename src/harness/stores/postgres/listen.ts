import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { isRunId } from '../store.ts';
import type { Database } from './database.ts';
import { CHANNEL } from './schema.ts';

const RECONNECT_MS = 500;

/** Listens until `signal` is aborted, reconnecting on failure. Runs `setupSql` on each connection. Never rejects. */
export async function listenForChanges(
  database: Database,
  onChange: (id: string | undefined) => void,
  signal: AbortSignal,
  setupSql = '',
): Promise<void> {
  while (!signal.aborted) {
    const client = await database.connect().catch(() => undefined);
    try {
      if (!client) continue;
      client.on('notification', ({ payload = '' }) => {
        if (!signal.aborted && isRunId(payload)) onChange(payload);
      });
      const ended = once(client, 'end', { signal }).catch(() => {});
      const listening = await client.query(`${setupSql}LISTEN ${CHANNEL}`).catch(() => undefined);
      if (listening && !signal.aborted) onChange(undefined);
      if (listening) await ended;
    } finally {
      client?.release(true);
      await sleep(RECONNECT_MS, undefined, { signal }).catch(() => {});
    }
  }
}
