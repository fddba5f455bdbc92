// A file store is polled, because no file event signals that a driver has died.
import { statSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Store } from '../../stores/store.ts';
import type { IndexedRun, RunSource, RunStamp } from './source.ts';

const POLL_INTERVAL_MS = 400;
/** Two changes within one tick of the file system's clock can leave the same stamp. */
const CLOCK_TICK_MS = 100;
const STAMPED_PATHS = ['.', 'run.json', 'journal.jsonl'];

/** Changes whenever the file or the directory's listing does. No program can set a ctime back. */
function getFileStamp(file: string): string {
  const stats = statSync(file, { throwIfNoEntry: false });
  return stats ? `${stats.size}@${stats.ctimeMs}` : '';
}

export class DirectorySource implements RunSource {
  readonly store: Store;
  readonly name: string;

  constructor(store: Store, directory: string) {
    this.store = store;
    this.name = path.resolve(directory);
  }

  async getListingStamp(): Promise<string | undefined> {
    const stats = statSync(this.name, { throwIfNoEntry: false });
    if (!stats) return 'missing';
    return Date.now() - stats.ctimeMs > CLOCK_TICK_MS
      ? `${stats.size}@${stats.ctimeMs}`
      : undefined;
  }

  async getRunStamp(runId: string): Promise<RunStamp> {
    const filesStamp = this.#getFilesStamp(runId);
    const driven = await this.#isDriven(runId);
    return { stamp: driven ? `${filesStamp} driven` : filesStamp, driven };
  }

  async listOutdated(runs: IndexedRun[]): Promise<string[]> {
    const runIds: string[] = [];
    for (const { id, stamp } of runs) {
      try {
        const filesStamp = stamp && this.#getFilesStamp(id);
        if (stamp && stamp === filesStamp) continue;
        // A new driver appends a record, but a driver can die without changing any file.
        if (stamp === `${filesStamp} driven` && (await this.#isDriven(id))) continue;
      } catch {
        // Reading the run reports the error.
      }
      runIds.push(id);
    }
    return runIds;
  }

  waitForNextPoll(): Promise<string[]> {
    return sleep(POLL_INTERVAL_MS, []);
  }

  sortNewestFirst(runIds: Iterable<string>): string[] {
    const getModifiedAt = (id: string) =>
      statSync(path.join(this.name, id), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    return Array.from(runIds, (id) => ({ id, modifiedAt: getModifiedAt(id) }))
      .sort((a, b) => b.modifiedAt - a.modifiedAt)
      .map(({ id }) => id);
  }

  #getFilesStamp(runId: string): string {
    return STAMPED_PATHS.map((name) => getFileStamp(`${this.name}/${runId}/${name}`)).join();
  }

  async #isDriven(runId: string): Promise<boolean> {
    const stored = await this.store.open(runId);
    if (!stored) return false;
    // A run without its manifest has no lock. Reading the run reports the damage.
    const isDriven = stored.isDriven().catch(() => false);
    return isDriven.finally(() => stored.close());
  }
}
