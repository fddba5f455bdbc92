// Brings an index up to date with a store, whichever process writes to the store. The index must
// have a table `runs` with the columns `id` and `stamp`, and the schema of `buildCommonSchema`.
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { KeyedMutex } from '../../util/mutex.ts';
import type { Connection } from './connection.ts';
import type { IndexDatabase } from './database.ts';
import { deleteIndexedRuns } from './purge.ts';
import type { IndexedRun, RunSource } from './source.ts';

const STAMPS_PER_CHECK = 500;
const PROGRESS_INTERVAL_MS = 300;

export type RunUpdate<Run, Changes> =
  | { type: 'stored'; run: Run; changes: Changes }
  | { type: 'deleted'; wasIndexed: boolean }
  | { type: 'failed'; error: unknown };

/** What one index supplies to the synchronizer. */
export interface Projection<Run, Changes> {
  /** Resolves to undefined if the store has no run `runId`. */
  readRun(runId: string): Promise<Run | undefined>;
  /** Runs inside a transaction. */
  putRun(sql: Connection, run: Run): Changes;
  /** If set, runs share transactions and are read oldest first, which FTS5 inserts fastest. */
  isBatchFull?: (batch: Map<string, Run | undefined>) => boolean;
  /** Without it, a failed update rejects. `isListing` is true if a store listing found the run. */
  onUpdate?(runId: string, update: RunUpdate<Run, Changes>, isListing: boolean): Promise<void>;
  /** Called periodically during a long listing, and without `progress` when a listing has ended. */
  onProgress?(progress?: { done: number; total: number }): void;
}

/** Undefined until the index has held every run once. Empty if the store must be listed again. */
export const getListingStamp = (sql: Connection) =>
  sql.queryColumn<string>('SELECT stamp FROM listing')[0];

export class IndexSynchronizer<Run, Changes> {
  readonly #database: IndexDatabase;
  readonly #source: RunSource;
  readonly #projection: Projection<Run, Changes>;
  readonly #mutex = new KeyedMutex();
  readonly #queuedUpdates = new Map<string, Promise<void>>();
  /** Outlasts a run's rows, which the process that deletes the run removes without notice. */
  readonly #knownRunIds = new Set<string>();
  #isFirstRound = true;

  constructor(database: IndexDatabase, source: RunSource, projection: Projection<Run, Changes>) {
    this.#database = database;
    this.#source = source;
    this.#projection = projection;
  }

  /**
   * Updates the outdated runs among those of `selectRuns`. Then, if `forceListing` is set or the
   * store's listing has changed, adds the new runs and drops the deleted ones, and resolves to true.
   */
  async synchronize(
    selectRuns: (sql: Connection, willList: boolean) => IndexedRun[],
    forceListing: boolean,
    checkedRunIds = new Set<string>(),
  ): Promise<boolean> {
    const stamp = await this.#source.getListingStamp();
    const { runs, willList } = this.#database.use((sql) => {
      const isOutdated = forceListing || !stamp || stamp !== getListingStamp(sql);
      return { runs: selectRuns(sql, isOutdated), willList: isOutdated };
    });
    await this.updateOutdated(runs, checkedRunIds);
    if (willList) await this.#applyListing(stamp ?? '', checkedRunIds);
    else if (this.#isFirstRound) this.#loadRunIds();
    this.#isFirstRound = false;
    return willList;
  }

  /**
   * Updates those of `runs` whose stamp is missing or outdated, and resolves to whether there were
   * any. It skips the ids in `checkedRunIds`, and adds the others to it.
   */
  async updateOutdated(runs: IndexedRun[], checkedRunIds: Set<string>): Promise<boolean> {
    const unchecked = runs.filter(({ id }) => !checkedRunIds.has(id) && checkedRunIds.add(id));
    const runIds: string[] = [];
    for (let start = 0; start < unchecked.length; start += STAMPS_PER_CHECK) {
      if (start > 0) await yieldToEventLoop();
      const chunk = unchecked.slice(start, start + STAMPS_PER_CHECK);
      runIds.push(...(await this.#source.listOutdated(chunk)));
    }
    await this.#updateRuns(runIds, false);
    return runIds.length > 0;
  }

  /** Updates of one run are serialized. Calls share an update that has not started yet. */
  updateRun(runId: string, isListing = false): Promise<void> {
    const runUpdate = async () => {
      this.#queuedUpdates.delete(runId);
      try {
        await this.#commit(new Map([[runId, await this.#projection.readRun(runId)]]), isListing);
      } catch (error) {
        if (!this.#projection.onUpdate) throw error;
        await this.#projection.onUpdate(runId, { type: 'failed', error }, isListing);
      }
    };
    const update = this.#queuedUpdates.get(runId) ?? this.#mutex.run(runId, runUpdate);
    this.#queuedUpdates.set(runId, update);
    return update;
  }

  #loadRunIds(): string[] {
    const runIds = this.#database.use((sql) => sql.queryColumn<string>('SELECT id FROM runs'));
    for (const runId of runIds) this.#knownRunIds.add(runId);
    return runIds;
  }

  async #applyListing(stamp: string, checkedRunIds: Set<string>): Promise<void> {
    const previousStamp = this.#database.use(getListingStamp);
    const indexedIds = this.#loadRunIds();
    const { generation } = this.#database;
    const storedIds = new Set(await this.#source.store.ids());
    const deletedIds = this.#knownRunIds.difference(storedIds);
    for (const runId of indexedIds) storedIds.delete(runId);
    const runIds = this.#source.sortNewestFirst([...storedIds, ...deletedIds]);
    if (this.#projection.isBatchFull) runIds.reverse();
    for (const runId of runIds) checkedRunIds.add(runId);
    try {
      await this.#updateRuns(runIds, true);
      this.#database.use((sql) => {
        // An index that was replaced meanwhile lacks `indexedIds`.
        if (generation === this.#database.generation)
          sql.execute('REPLACE INTO listing VALUES (0, ?)', stamp);
      });
    } finally {
      if (runIds.length > 0 || previousStamp === undefined) this.#projection.onProgress?.();
    }
  }

  async #updateRuns(runIds: string[], isListing: boolean): Promise<void> {
    const { generation } = this.#database;
    const { isBatchFull } = this.#projection;
    const batch = new Map<string, Run | undefined>();
    let reportedAt = performance.now();
    for (const [done, runId] of runIds.entries()) {
      if (!isBatchFull) await this.updateRun(runId, isListing);
      else if (isBatchFull(batch.set(runId, await this.#projection.readRun(runId))))
        await this.#commit(batch, isListing);
      // Small files are read synchronously, so queries would otherwise wait for the whole loop.
      if (batch.size === 0) await yieldToEventLoop();
      if (isListing && generation !== this.#database.generation) return;
      if (!isListing || performance.now() - reportedAt < PROGRESS_INTERVAL_MS) continue;
      reportedAt = performance.now();
      this.#projection.onProgress?.({ done, total: runIds.length });
    }
    if (batch.size > 0) await this.#commit(batch, isListing);
  }

  async #commit(runs: Map<string, Run | undefined>, isListing: boolean): Promise<void> {
    const writeRun = (sql: Connection, runId: string, run?: Run): RunUpdate<Run, Changes> => {
      if (run) return { type: 'stored', run, changes: this.#projection.putRun(sql, run) };
      const wasIndexed = deleteIndexedRuns(sql, [runId]) || this.#knownRunIds.has(runId);
      return { type: 'deleted', wasIndexed };
    };
    const updates = this.#database.use((sql) =>
      sql.runTransaction(() =>
        Array.from(runs, ([id, run]) => [id, writeRun(sql, id, run)] as const),
      ),
    );
    for (const [runId, update] of updates) {
      if (update.type === 'stored') this.#knownRunIds.add(runId);
      else this.#knownRunIds.delete(runId);
      await this.#projection.onUpdate?.(runId, update, isListing);
      // A batch would otherwise undo a deletion that purged the index after the run was read.
      if (this.#projection.isBatchFull && (await this.#source.store.wasRemoved(runId)))
        this.#database.use(deleteIndexedRuns, [runId]);
    }
    runs.clear();
  }
}
