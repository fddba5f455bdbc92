// The searchable ledger of a store. Every search first synchronizes the index, so no process has
// to watch the store, and any number of processes can share the file.
import path from 'node:path';
import { getReinsHome } from '../../util/home.ts';
import { computeSha256 } from '../../util/json.ts';
import type { LedgerEntry } from '../../operations/ledger-entry.ts';
import type { Store } from '../../stores/store.ts';
import { Mutex } from '../../util/mutex.ts';
import { IndexDatabase } from '../indexing/database.ts';
import { createRunSource } from '../indexing/source.ts';
import { IndexSynchronizer, getListingStamp } from '../indexing/synchronizer.ts';
import type { readLedgerRun } from './reader.ts';
import * as tables from './tables.ts';

const RUNS_PER_TRANSACTION = 200;
const ENTRIES_PER_TRANSACTION = 5000;
/** Searches within this time of a full check, as while the operator types, share its result. */
const FULL_CHECK_INTERVAL_MS = 2000;

export interface LedgerQuery {
  /** Each term must be a prefix of a word of the entry. Double quotes delimit a phrase. */
  text?: string;
  filter?: tables.LedgerFilter;
  /** The `next` of the previous page. */
  after?: string;
  /** Default: 100. */
  limit?: number;
}

export interface LedgerPage {
  /** Newest first. */
  entries: LedgerEntry[];
  /** Absent on the last page. */
  next?: string;
  /** Runs that are damaged or cannot be read. The ledger may lack some of their writes. */
  errors: { runId: string; message: string }[];
}

const getLedgerPath = (storeName: string) =>
  path.join(getReinsHome(), 'ledger', `${computeSha256(storeName).slice(0, 12)}.sqlite`);

export class LedgerIndex {
  readonly #database: IndexDatabase;
  readonly #synchronizer: IndexSynchronizer<tables.LedgerRun, void>;
  readonly #mutex = new Mutex();
  #lastFullCheckAt = -Infinity;

  constructor(store: Store, file?: string) {
    const source = createRunSource(store);
    this.#database = new IndexDatabase(file ?? getLedgerPath(source.name), tables.SCHEMA);
    let reader: { readLedgerRun: typeof readLedgerRun } | undefined;
    this.#synchronizer = new IndexSynchronizer(this.#database, source, {
      readRun: async (runId) =>
        (reader ??= await import('./reader.ts')).readLedgerRun(source, runId),
      putRun: tables.putRun,
      isBatchFull: (batch) =>
        batch.size >= RUNS_PER_TRANSACTION ||
        batch.values().reduce((count, run) => count + (run?.entries.length ?? 0), 0) >=
          ENTRIES_PER_TRANSACTION,
    });
  }

  /** Checks the stamp of every run on the page during this call. */
  search({ text = '', filter, after, limit = 100 }: LedgerQuery = {}): Promise<LedgerPage> {
    return this.#runExclusively(async () => {
      const checkedRunIds = new Set<string>();
      const wasFullCheck = await this.#synchronizer.synchronize(
        (sql, willList) => (willList ? tables.listRuns(sql) : tables.listVolatileRuns(sql)),
        performance.now() - this.#lastFullCheckAt >= FULL_CHECK_INTERVAL_MS,
        checkedRunIds,
      );
      if (wasFullCheck) this.#lastFullCheckAt = performance.now();
      for (;;) {
        const hits = this.#database.use(tables.findEntries, text, after, limit + 1, filter);
        const runs = hits.map(({ entry, stamp }) => ({ id: entry.runId, stamp }));
        if (await this.#synchronizer.updateOutdated(runs, checkedRunIds)) continue;
        this.#database.compact();
        return {
          entries: hits.slice(0, limit).map(({ entry }) => entry),
          next: hits.length > limit ? hits[limit - 1]?.cursor : undefined,
          errors: this.#database.use(tables.listErrors),
        };
      }
    });
  }

  /** Yields every matching entry, newest first, with one page in memory at a time. */
  async *iterateEntries(text?: string, filter?: tables.LedgerFilter): AsyncGenerator<LedgerEntry> {
    this.#lastFullCheckAt = -Infinity;
    let after: string | undefined;
    do {
      const page = await this.search({ text, filter, after, limit: 1000 });
      yield* page.entries;
      after = page.next;
    } while (after);
  }

  async close(): Promise<void> {
    await this.#mutex.waitForIdle();
    this.#database.close();
  }

  /** Repeats `work` if the index was replaced while it ran. */
  #runExclusively<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.#mutex.run(async () => {
      for (;;) {
        this.#database.use(getListingStamp);
        const { generation } = this.#database;
        const result = await work();
        if (generation === this.#database.generation) return result;
      }
    });
  }
}
