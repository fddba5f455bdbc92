// The file store's queue: an empty file for each detached run that is not terminal. Order, limits
// and progress all come from the journals, so there is no other state to synchronise.
import path from 'node:path';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type { AgentSource } from '../config/snapshot.ts';
import { getAgentKey } from '../operations/agent-identity.ts';
import { unlockDirectory } from '../operations/directory-locks.ts';
import type { RunQueue } from '../operations/enqueue.ts';
import { isRunId, type Store } from '../stores/store.ts';
import { type DiskLock, realDisk as disk } from '../util/disk.ts';
import { getErrorMessage, ignoreNotFound } from '../util/errors.ts';
import { computeSha256 } from '../util/json.ts';
import type { Readiness, ReadinessReader } from './readiness.ts';
import type { RunSource, SchedulerOptions } from './scheduler.ts';

/** Reading an unchanged run does no asynchronous I/O, so a long queue would block the event loop. */
const RUNS_PER_YIELD = 100;

export interface FileQueue extends RunQueue {
  ids(): Promise<string[]>;
  remove(runId: string): Promise<void>;
}

export interface QueueService extends SchedulerOptions {
  /** Omitted for a shared store, whose queue is served by its workers. */
  queue?: FileQueue;
}

/** `dir` is the directory of a `fileStore`. */
export function fileQueue(dir: string): FileQueue {
  const directory = path.resolve(dir, '.queue');
  return {
    async add(runId) {
      await disk.makeDirectory(directory);
      await disk.writeFile(path.join(directory, runId), Buffer.alloc(0), { flush: true });
      await disk.flushDirectory(directory);
      await disk.flushDirectory(path.dirname(directory));
    },
    ids: async () => ((await ignoreNotFound(disk.list(directory))) ?? []).filter(isRunId),
    remove: (runId) => disk.remove(path.join(directory, runId)),
  };
}

/** A consumer holds a shared lock on this file for each of its agents, or on one for all agents. */
const getConsumerFile = (storeDirectory: string, agent?: AgentSource) =>
  path.join(storeDirectory, '.queue', `${agent ? computeSha256(getAgentKey(agent)) : 'all'}.lock`);

export async function hasFileConsumer({ folder }: Store, agent: AgentSource) {
  if (!folder) return false;
  for (const each of [undefined, agent]) {
    const lock = await ignoreNotFound(disk.openLock(getConsumerFile(folder, each), 'r+'));
    const isHeld = lock?.tryLock('exclusive') === false;
    await lock?.close();
    if (isHeld) return true;
  }
  return false;
}

export function createFileSource(
  store: Store,
  queue: FileQueue,
  reader: ReadinessReader,
  agents?: AgentSource[],
): RunSource {
  const locks: DiskLock[] = [];
  async function openConsumerLock(file: string): Promise<void> {
    await disk.makeDirectory(path.dirname(file));
    await disk.writeFile(file, Buffer.alloc(0), { flush: false });
    locks.push(await disk.openLock(file, 'r'));
  }
  let pendingLocks: DiskLock[] = [];
  // A probe holds a lock exclusively for an instant, so a failed try is repeated at the next poll.
  const acquireLocks = () =>
    (pendingLocks = pendingLocks.filter((lock) => !lock.tryLock('shared')));
  return {
    pollIntervalMs: { min: 20, max: 500 },
    async open() {
      const { folder } = store;
      // The locks only inform `run --detach`, so the queue is served without them.
      for (const agent of agents ?? [undefined])
        if (folder) await openConsumerLock(getConsumerFile(folder, agent)).catch(() => {});
      pendingLocks = locks;
      acquireLocks();
    },
    async list(holds) {
      acquireLocks();
      const runs: Readiness[] = [];
      for (const [index, id] of (await queue.ids()).entries()) {
        if ((index + 1) % RUNS_PER_YIELD === 0) await yieldToEventLoop();
        try {
          const run = await reader.read(id);
          if (run) runs.push(run);
          if (run && run.status !== 'terminal') continue;
          await unlockDirectory(store, id);
          await queue.remove(id);
        } catch (error) {
          holds.set(id, { reason: 'fault', message: getErrorMessage(error) });
        }
      }
      return runs;
    },
    claim: async (planned) => planned,
    async close() {
      await Promise.allSettled(locks.map((lock) => lock.close()));
    },
  };
}
