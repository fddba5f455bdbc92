import { setTimeout as sleep } from 'node:timers/promises';
import { ReinsError } from '../../util/errors.ts';
import { computeSha256 } from '../../util/json.ts';
import type { Notes } from '../store.ts';
import type { Database } from './database.ts';
import type { Lock, Locks } from './locks.ts';
import { LOCKS } from './schema.ts';

/** A holder may be starting an agent's servers, and other processes may be waiting too. */
const LOCK_TIMEOUT_MS = 120_000;
const LOCK_POLL_MS = 25;

export function createPostgresNotes(database: Database, locks: Locks): Notes {
  return {
    async get(name) {
      const text = 'SELECT content FROM reins.notes WHERE key = $1';
      const [note] = await database.query<{ content: Buffer }>(text, [computeSha256(name)]);
      return note?.content.toString();
    },
    async put(name, text) {
      await database.query(
        'INSERT INTO reins.notes VALUES ($1, $2) ON CONFLICT (key) DO UPDATE SET content = $2',
        [computeSha256(name), Buffer.from(text)],
      );
    },
    async exclusively(name, work) {
      const lockKey = Buffer.from(computeSha256(name), 'hex').readInt32BE();
      const deadline = performance.now() + LOCK_TIMEOUT_MS;
      let lock: Lock | undefined;
      while (!(lock = await locks.tryAcquire(LOCKS.note, lockKey))) {
        if (performance.now() > deadline)
          throw new ReinsError(
            'busy',
            'Another process has held a note of the store for too long.',
          );
        await sleep(LOCK_POLL_MS);
      }
      return work().finally(lock.release);
    },
  };
}
