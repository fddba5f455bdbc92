import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ReinsError } from '../util/errors.ts';
import { computeSha256 } from '../util/json.ts';
import { replaceStoredFile } from '../util/replace-file.ts';
import type { Disk } from '../util/disk.ts';
import type { Notes } from './store.ts';

/** A holder may be starting an agent's servers, and other processes may be waiting too. */
const LOCK_TIMEOUT_MS = 120_000;
const LOCK_POLL_MS = 10;

/** Stores each note in its own file. `flushEntry` makes the entry of `directory` durable. */
export function createFileNotes(
  disk: Disk,
  directory: string,
  flushEntry: () => Promise<void>,
): Notes {
  const getPath = (name: string, suffix = '') => path.join(directory, computeSha256(name) + suffix);
  return {
    async get(name) {
      const file = getPath(name);
      return (await disk.exists(file)) ? String(await disk.readFile(file)) : undefined;
    },
    async put(name, text) {
      await replaceStoredFile(disk, getPath(name), Buffer.from(text));
      await disk.flushDirectory(directory);
      await flushEntry();
    },
    async exclusively(name, work) {
      const file = getPath(name, '.lock');
      await disk.makeDirectory(directory);
      await disk.writeFile(file, Buffer.alloc(0), { flush: false });
      const lock = await disk.openLock(file, 'r+');
      try {
        for (let waitedMs = 0; !lock.tryLock('exclusive'); waitedMs += LOCK_POLL_MS) {
          if (waitedMs > LOCK_TIMEOUT_MS)
            throw new ReinsError('busy', `Another process has held ${file} for too long.`);
          await sleep(LOCK_POLL_MS);
        }
        return await work();
      } finally {
        await lock.close();
      }
    },
  };
}
