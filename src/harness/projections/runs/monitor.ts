// Polls the store for the run index, and emits its changes. Each round checks the volatile runs and
// a fixed number of the others, so its cost does not grow with the store.
import { getErrorMessage } from '../../util/errors.ts';
import type { Connection } from '../indexing/connection.ts';
import type { IndexDatabase } from '../indexing/database.ts';
import type { IndexedRun, RunSource } from '../indexing/source.ts';
import { IndexSynchronizer, type RunUpdate, getListingStamp } from '../indexing/synchronizer.ts';
import type { LoadedRun, RunReader } from './reader.ts';
import type { IndexEvent, IndexStatus } from './view-types.ts';
import { type RunChanges, putRun } from './writer.ts';

const STABLE_RUNS_PER_ROUND = 100;
/** On a file system with coarse timestamps, two listings can share one stamp. */
const ROUNDS_PER_LISTING = 150;

const SELECT_RUNS = 'SELECT key, id, stamp, unverified FROM runs';
type PolledRow = IndexedRun & { key: number; unverified: number };

export class RunIndexMonitor {
  readonly #database: IndexDatabase;
  readonly #source: RunSource;
  readonly #emit: (event: IndexEvent) => void;
  readonly synchronizer: IndexSynchronizer<LoadedRun, RunChanges>;
  /** Loaded with the first changed run, so a start without changes loads no journal code. */
  #reader: RunReader | undefined;
  readonly #drivenRunIds = new Set<string>();
  /** Driven runs that were read since the last round, which the next round skips. */
  readonly #recentRunIds = new Set<string>();
  /** The error message of each run that could not be read or indexed. Each round retries them. */
  readonly #runErrors = new Map<string, string>();
  /** The stamp at which each abandoned run was reported, so a failing recovery is not repeated. */
  readonly #abandonedStamps = new Map<string, string>();
  #roundCount = 0;
  #cursorKey = 0;
  #progress: IndexStatus['progress'];
  #roundError: string | undefined;

  constructor(database: IndexDatabase, source: RunSource, emit: (event: IndexEvent) => void) {
    this.#database = database;
    this.#source = source;
    this.#emit = emit;
    this.synchronizer = new IndexSynchronizer(database, source, {
      readRun: (runId) => this.#readRun(runId),
      putRun,
      onUpdate: (...args) => this.#handleUpdate(...args),
      onProgress: (progress) => {
        this.#progress = progress;
        emit({ type: 'index' });
      },
    });
  }

  getStatus(): IndexStatus {
    const [runError] = this.#runErrors.values();
    return this.#database.use((sql) => ({
      runs: sql.queryColumn<number>('SELECT count(*) FROM runs')[0] ?? 0,
      ready: getListingStamp(sql) !== undefined,
      progress: this.#progress,
      error: this.#roundError ?? runError,
      unreachable: this.#isStoreUnreachable(),
    }));
  }

  /**
   * Resolves when the index may answer for the run. A driven run is exempt: each round checks it,
   * and the event from a read per request would trigger the next request.
   */
  async verifyRun(runId: string): Promise<void> {
    const [stamp] = this.#database.use((sql) =>
      sql.queryColumn<string>('SELECT stamp FROM runs WHERE id = ?', runId),
    );
    // During an outage, the indexed state is the only one available.
    if (stamp !== undefined && (this.#drivenRunIds.has(runId) || this.#isStoreUnreachable()))
      return;
    await this.synchronizer.updateOutdated([{ id: runId, stamp }], new Set());
  }

  async watchStore(): Promise<never> {
    for (let changedIds: string[] = []; ; changedIds = await this.#source.waitForNextPoll()) {
      const errorMessage = await this.runRound(changedIds).then(() => undefined, getErrorMessage);
      if (errorMessage !== this.#roundError) this.#emit({ type: 'index' });
      // A recovery may have failed for the same reason.
      if (errorMessage) this.#abandonedStamps.clear();
      this.#roundError = errorMessage;
    }
  }

  /** `changedIds` are read whatever their stamps. */
  async runRound(changedIds: string[] = []): Promise<void> {
    await this.synchronizer.synchronize(
      (sql) => this.#selectRuns(sql, changedIds),
      (this.#roundCount + 1) % ROUNDS_PER_LISTING === 0,
    );
    this.#roundCount++;
    this.#recentRunIds.clear();
    this.#database.compact();
  }

  #isStoreUnreachable(): boolean {
    return this.#roundError !== undefined && Boolean(this.#source.store.shared);
  }

  /** A run without a stamp is read unconditionally. */
  #selectRuns(sql: Connection, changedIds: string[]): IndexedRun[] {
    const stableRuns = sql.queryRows<PolledRow>(
      `${SELECT_RUNS} WHERE key > ? AND NOT volatile ORDER BY key LIMIT ?`,
      this.#cursorKey,
      STABLE_RUNS_PER_ROUND,
    );
    this.#cursorKey = stableRuns[STABLE_RUNS_PER_ROUND - 1]?.key ?? 0;
    const polledRuns = [...sql.queryRows<PolledRow>(`${SELECT_RUNS} WHERE volatile`), ...stableRuns]
      .filter(({ id }) => !(this.#recentRunIds.has(id) && this.#drivenRunIds.has(id)))
      .map(({ id, stamp, unverified }) =>
        (unverified && this.#roundCount === 0) || this.#reader?.isVerificationDue(id)
          ? { id }
          : { id, stamp },
      );
    return [...[...changedIds, ...this.#runErrors.keys()].map((id) => ({ id })), ...polledRuns];
  }

  async #readRun(runId: string): Promise<LoadedRun | undefined> {
    const { RunReader } = await import('./reader.ts');
    const loaded = await (this.#reader ??= new RunReader(this.#source)).readRun(runId);
    if (loaded?.driven) {
      this.#drivenRunIds.add(runId);
      this.#recentRunIds.add(runId);
    } else this.#drivenRunIds.delete(runId);
    return loaded;
  }

  async #handleUpdate(runId: string, update: RunUpdate<LoadedRun, RunChanges>, isListing: boolean) {
    let changes: Partial<RunChanges> = {};
    let errorMessage: string | undefined;
    switch (update.type) {
      case 'stored': {
        const { run, driven, stamp } = update.run;
        changes = update.changes;
        if (run.reason === 'unreadable') errorMessage = run.detail ?? '';
        if (!run.writeInFlight || driven || this.#abandonedStamps.get(runId) === stamp) break;
        this.#abandonedStamps.set(runId, stamp);
        this.#emit({ type: 'abandoned', runId });
        break;
      }
      case 'deleted':
        changes = { inbox: update.wasIndexed, run: update.wasIndexed };
        break;
      case 'failed':
        errorMessage = getErrorMessage(update.error);
    }
    errorMessage &&= `Run ${runId.slice(0, 8)} cannot be read: ${errorMessage}`;
    const hasErrorChanged = errorMessage !== this.#runErrors.get(runId);
    if (errorMessage === undefined) this.#runErrors.delete(runId);
    else this.#runErrors.set(runId, errorMessage);

    if (changes.run) this.#emit({ type: 'run', runId });
    // The progress events cover all the runs of a listing.
    if (!isListing && (changes.inbox || hasErrorChanged)) this.#emit({ type: 'index' });
    else if (!isListing && changes.row) this.#emit({ type: 'list' });
    // The next incremental read would omit the records that were read but not stored.
    if (update.type !== 'stored') await this.#reader?.evictJournal(runId);
  }
}
