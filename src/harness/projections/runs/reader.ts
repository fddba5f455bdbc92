// Reads runs for the index. The journal of a driven run stays open, so that only its new records are
// folded. Such an incremental read cannot detect a change to older records, so the run is also read
// in full periodically, and once more after its driver has exited.
import { systemClock } from '../../util/clock.ts';
import { ReinsError } from '../../util/errors.ts';
import { observeRun } from '../../journal/access.ts';
import { Journal } from '../../journal/journal.ts';
import type { Invocation, RunReport } from '../../journal/report.ts';
import { buildUnreadableSummary } from '../../journal/summary.ts';
import type { ToolDescriptor } from '../../config/tool.ts';
import { readStampedRun } from '../indexing/read-run.ts';
import type { RunSource, RunStamp } from '../indexing/source.ts';

/** The interval between full reads of a driven run, as a multiple of the duration of one. */
const VERIFY_INTERVAL_FACTOR = 50;
const MIN_VERIFY_INTERVAL_MS = 3000;

export interface LoadedRun extends Omit<RunReport, 'invocations' | 'messages'>, RunStamp {
  invocations: Map<string, Invocation>;
  /** As the run began with them, or as an operator last accepted them. */
  tools: Map<string, ToolDescriptor>;
  /** Set after an incremental read. Timeline entries before this index are unchanged. */
  changedFrom?: number;
}

interface CachedJournal {
  journal: Journal;
  expiresAt: number;
  unverified: boolean;
}

type Contents = Omit<LoadedRun, keyof RunStamp>;

async function readContents(journal: Journal): Promise<Contents> {
  const { invocations, tools } = journal.state;
  return { ...(await observeRun(journal)), invocations, tools };
}

async function readNewRecords(journal: Journal): Promise<Contents> {
  const { state } = journal;
  // The last step's calls may have been open. An older one changes only by a record that names it.
  let step = state.used.steps;
  journal.onRecord = (record) => {
    if ('id' in record) step = Math.min(step, state.invocations.get(record.id)?.step ?? step);
  };
  await journal.refresh();
  const contents = await readContents(journal);
  const startIndex = state.timeline.findLastIndex(
    (entry) => entry.type === 'model' && entry.step === step,
  );
  return { ...contents, changedFrom: Math.max(0, startIndex) };
}

export class RunReader {
  readonly #source: RunSource;
  readonly #journals = new Map<string, CachedJournal>();

  constructor(source: RunSource) {
    this.#source = source;
  }

  /** Whether the run's older records are due to be verified again. */
  isVerificationDue(runId: string): boolean {
    const cached = this.#journals.get(runId);
    return cached !== undefined && cached.unverified && performance.now() > cached.expiresAt;
  }

  /** Undefined if there is no such run. The summary of an unreadable run states the cause. */
  readRun(runId: string): Promise<LoadedRun | undefined> {
    return readStampedRun<Contents>(
      this.#source,
      runId,
      async (driven) =>
        (await this.#readIncrementally(runId, driven)) ?? this.#readInFull(runId, driven),
      (cause) => {
        const run = buildUnreadableSummary(runId, cause);
        return { run, invocations: new Map(), tools: new Map(), artifacts: [], timeline: [] };
      },
    );
  }

  /** Makes the next read of the run a full one. */
  async evictJournal(runId: string): Promise<void> {
    const cached = this.#journals.get(runId);
    this.#journals.delete(runId);
    await cached?.journal.stored.close();
  }

  async #readIncrementally(runId: string, driven: boolean): Promise<Contents | undefined> {
    const cached = this.#journals.get(runId);
    if (!cached || cached.expiresAt === 0 || this.isVerificationDue(runId)) return undefined;
    cached.unverified = true;
    if (!driven) cached.expiresAt = 0;
    // After any error, the full read reports the cause.
    return readNewRecords(cached.journal).catch(() => undefined);
  }

  async #readInFull(runId: string, driven: boolean): Promise<Contents> {
    await this.evictJournal(runId);
    const start = performance.now();
    const stored = await this.#source.store.open(runId);
    if (!stored) throw new ReinsError('not_found', `There is no run ${runId}.`);
    try {
      const journal = await Journal.read(runId, stored, systemClock);
      const contents = await readContents(journal);
      const ttlMs = Math.max(
        MIN_VERIFY_INTERVAL_MS,
        VERIFY_INTERVAL_FACTOR * (performance.now() - start),
      );
      if (driven && !journal.damage)
        this.#journals.set(runId, { journal, expiresAt: start + ttlMs, unverified: false });
      return contents;
    } finally {
      if (!this.#journals.has(runId)) await stored.close();
    }
  }
}
