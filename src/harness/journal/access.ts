// Finds and opens stored runs.
import { findByPrefix } from '../util/find-by-prefix.ts';
import type { Clock } from '../util/clock.ts';
import { hasCode, getErrorMessage, ReinsError } from '../util/errors.ts';
import { type Store, type StoredRun, isRunId } from '../stores/store.ts';
import { DamageError, Journal, createStoreError } from './journal.ts';
import type { RunReport, RunSummary, Invocation } from './report.ts';
import { isInFlight, type RunState } from './state.ts';
import { buildReport, buildSummary, buildUnreadableSummary } from './summary.ts';

/** Converts system errors, such as a full disk, to `store_failed` errors that name the run. */
export async function withStoreErrors<T>(id: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof Error && 'syscall' in error ? createStoreError(id, error) : error;
  }
}

export function findRun(store: Store, prefix: string): Promise<string> {
  return withStoreErrors(prefix, async () =>
    isRunId(prefix) ? prefix : findByPrefix('run', await store.ids(), prefix),
  );
}

export function withStoredRun<T>(
  store: Store,
  id: string,
  work: (stored: StoredRun) => Promise<T>,
): Promise<T> {
  return withStoreErrors(id, async () => {
    const stored = await store.open(id);
    if (!stored) throw new ReinsError('not_found', `There is no run ${JSON.stringify(id)}.`);
    try {
      return await work(stored);
    } finally {
      await stored.close();
    }
  });
}

/** After a longer interval, such as a wait for an operator, the whole journal is verified again. */
const CACHE_TTL_MS = 1000;

/**
 * Reuses a journal between the steps of an operation, so that a series of answers reads the run
 * once. Later steps mutate its state, so only the last step's report may be returned.
 */
export interface JournalCache {
  last?: { journal: Journal; stamp: string; at: number } | undefined;
}

export function withJournal<T>(
  store: Store,
  id: string,
  clock: Clock,
  work: (journal: Journal) => Promise<T>,
  journalCache?: JournalCache,
): Promise<T> {
  return withStoredRun(store, id, async (stored) => {
    const last = journalCache?.last;
    if (journalCache) journalCache.last = undefined;
    const journal =
      last?.journal.id === id &&
      clock.monotonic() - last.at < CACHE_TTL_MS &&
      last.stamp === stored.stamp?.()
        ? await last.journal.reopen(stored)
        : await Journal.read(id, stored, clock);
    const result = await work(journal).finally(() => journal.drain());
    if (journalCache && stored.stamp && !store.shared)
      journalCache.last = { journal, stamp: stored.stamp(), at: clock.monotonic() };
    return result;
  });
}

/** Resolves the run from `prefix`, and rejects if it is damaged. */
export async function withIntactJournal<T>(
  store: Store,
  prefix: string,
  clock: Clock,
  work: (journal: Journal) => Promise<T>,
  journalCache?: JournalCache,
): Promise<T> {
  const runIfIntact = async (journal: Journal) => {
    journal.assertIntact();
    return work(journal);
  };
  return withJournal(store, await findRun(store, prefix), clock, runIfIntact, journalCache);
}

/** Whether another driver is alive. Probes the lock only where that affects the report. */
async function isDriven(journal: Journal): Promise<boolean> {
  const { state } = journal;
  while (
    !journal.damage &&
    !journal.isDriver &&
    (state.running ||
      state.model.openRequest ||
      journal.tail.length > 0 ||
      state.calls.some(isInFlight))
  ) {
    if (await journal.stored.isDriven()) return true;
    // The driver may have finished normally since the journal was read.
    const { seq } = state;
    await journal.refresh();
    if (state.seq === seq) break;
  }
  return false;
}

/** The run's report, as it will be once this handle is closed. */
export async function observeRun(journal: Journal): Promise<RunReport> {
  return buildReport(journal, await isDriven(journal));
}

export async function summarizeRun(store: Store, id: string, clock: Clock): Promise<RunSummary> {
  try {
    return await withJournal(store, id, clock, async (journal) =>
      buildSummary(journal, await isDriven(journal)),
    );
  } catch (error) {
    if (hasCode(error, 'not_found')) throw error;
    return buildUnreadableSummary(
      id,
      error instanceof DamageError ? error.damage : getErrorMessage(error),
    );
  }
}

/** Resolves the run from `prefix` and returns its state. Rejects if it is damaged. */
export const readRunState = (store: Store, prefix: string, clock: Clock) =>
  withIntactJournal(store, prefix, clock, async ({ state }) => state);

/** A rejection handler that rethrows unless the run is missing, or is damaged and closed. */
export function ignoreDiscardedRun(error: unknown): undefined {
  if (!hasCode(error, 'not_found') && !(error instanceof DamageError && error.damage.closed))
    throw error;
}

/** The runs that `calls` started, at any depth. Rejects for a damaged run that is not closed. */
export async function readDescendantRuns(
  store: Store,
  clock: Clock,
  calls: Iterable<Invocation>,
): Promise<RunState[]> {
  const states: RunState[] = [];
  for (const { child } of calls) {
    if (!child) continue;
    const state = await readRunState(store, child.runId, clock).catch(ignoreDiscardedRun);
    if (state)
      states.push(state, ...(await readDescendantRuns(store, clock, state.invocations.values())));
  }
  return states;
}
