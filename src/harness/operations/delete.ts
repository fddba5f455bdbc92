import path from 'node:path';
import { hasCode, getErrorMessage, ReinsError } from '../util/errors.ts';
import { getReinsHome } from '../util/home.ts';
import type { StoreScope } from '../execution/environment.ts';
import { fileGrants } from '../policy/grants.ts';
import { unlockDirectory, readDirectoryLocks } from './directory-locks.ts';
import { describeFileError } from '../util/replace-file.ts';
import { findRun, summarizeRun, withStoredRun } from '../journal/access.ts';
import type { RunReport, RunSummary } from '../journal/report.ts';
import { forEachConcurrent } from '../util/mutex.ts';
import { removeLapsedGrants } from './grant.ts';
import { inspectDamaged, listRuns } from './read.ts';
import { isEnded } from '../journal/status.ts';

export interface Pruned {
  deleted: RunSummary[];
  /** Ended runs that are old enough but must be retained. */
  kept: { run: RunSummary; why: string }[];
  /** The digests of the unused plugin builds that were deleted. */
  builds: string[];
  /** Set if a store or file operation failed. Pruning again retries it. */
  errors?: string[];
}

const listPendingIds = ({ invocations }: RunReport) =>
  invocations.flatMap(({ child, state }) => (child && state === 'pending' ? child.runId : []));

/** Parents that can no longer change, so that their children need not each read them. */
type FinalParentIds = Set<string>;

async function getParentRetentionReason(
  scope: StoreScope,
  { id, parent: link }: RunSummary,
  finalIds: FinalParentIds,
): Promise<string | undefined> {
  if (!link || finalIds.has(link.runId)) return undefined;
  const parent = await inspectDamaged(scope, link.runId).catch(() => undefined);
  if (!parent) return undefined;
  // The parent may not have read this run's result yet, and could then never resume.
  if (!isEnded(parent.run.state)) return 'the run that called it has not ended';
  const open = parent.run.damage ? [] : listPendingIds(parent);
  if (open.includes(id)) return 'the run that called it can still be resumed';
  if (parent.run.state !== 'failed' && open.length === 0) finalIds.add(link.runId);
  return undefined;
}

async function getRetentionReason(
  scope: StoreScope,
  run: RunSummary,
  finalIds: FinalParentIds,
): Promise<string | undefined> {
  if (run.reason === 'unreadable') return 'it cannot be read';
  if (run.damage) return run.damage.closed ? undefined : 'it is damaged, and nobody has closed it';
  if (!isEnded(run.state)) return 'it has not ended';
  if (run.waits.length > 0 || run.writeInFlight) return 'it has a write whose outcome is not known';
  const reason = await getParentRetentionReason(scope, run, finalIds);
  if (reason) return reason;
  // A child resumes only through its parent.
  const children =
    run.state === 'failed' ? listPendingIds(await inspectDamaged(scope, run.id)) : [];
  const { store, environment } = scope;
  for (const id of children) {
    const child = await summarizeRun(store, id, environment.clock).catch(() => undefined);
    if (child && !isEnded(child.state)) return 'a run that it called has not ended';
  }
  return undefined;
}

/** Holds the driver's lock throughout, so that a failed run cannot be resumed meanwhile. */
function removeRun(scope: StoreScope, id: string, finalIds: FinalParentIds): Promise<RunSummary> {
  const { environment, store } = scope;
  return withStoredRun(store, id, async (stored) => {
    const locked = (await stored.get('run.json')) ? await stored.acquire() : true;
    const run = await summarizeRun(store, id, environment.clock);
    const reason =
      (await getRetentionReason(scope, run, finalIds)) ??
      (locked ? undefined : 'another process is at work on it');
    if (reason) throw new ReinsError('refused', `Run ${id} cannot be deleted: ${reason}.`);
    const tombstone = {
      operator: environment.operator,
      at: environment.clock.now(),
      state: run.state,
    };
    await store.remove(id, Buffer.from(JSON.stringify(tombstone))).catch(async (cause: unknown) => {
      const wasRemoved = await store.wasRemoved(id).catch(() => undefined);
      // The tombstone is the commit point. `eraseRunData` retries the rest and reports a failure.
      if (wasRemoved) return;
      const outcome = wasRemoved === false ? 'was not deleted' : 'may or may not have been deleted';
      throw new ReinsError('store_failed', `Run ${id} ${outcome}: ${describeFileError(cause)}.`, {
        cause,
      });
    });
    return run;
  });
}

/** Runs every step, whether or not an earlier one failed. Returns a message for each failure. */
async function runCleanupSteps(steps: Record<string, () => Promise<unknown>>): Promise<string[]> {
  const errors: string[] = [];
  for (const [subject, step] of Object.entries(steps))
    await step().catch((error: unknown) =>
      errors.push(`Could not clean up ${subject}: ${getErrorMessage(error)}`),
    );
  return errors;
}

/** Erases the copies of deleted runs' data. Idempotent. Returns a message for each step that failed. */
function eraseRunData({ environment, store }: StoreScope, runIds: string[]): Promise<string[]> {
  const deletedIds = new Set(runIds);
  // The first steps free disk space that the last one needs.
  return runCleanupSteps({
    'the run directories': async () => store.sweep?.(),
    'the search indexes': async () => store.durable && environment.purgeIndexes(runIds),
    async 'the grants'() {
      const grants = environment.options.grants ?? fileGrants(path.join(getReinsHome(), 'grants'));
      for (const { id, runId } of await grants.list())
        if (runId && deletedIds.has(runId)) await grants.remove(id);
    },
    async 'the queue notes'() {
      if (!store.notes) return;
      for (const runId of (await readDirectoryLocks(store)).keys())
        if (deletedIds.has(runId)) await unlockDirectory(store, runId);
    },
  });
}

export async function deleteRun(scope: StoreScope, prefix: string): Promise<RunSummary> {
  const run = await findRun(scope.store, prefix)
    .then((id) => removeRun(scope, id, new Set()))
    .catch(async (error: unknown) => {
      // This may be the retry of a deletion that was interrupted after its commit point.
      const removedIds = hasCode(error, 'not_found') ? await scope.store.listRemoved?.() : [];
      const matchingIds = removedIds?.filter((id) => id.startsWith(prefix)) ?? [];
      if (matchingIds.length > 0) await eraseRunData(scope, matchingIds);
      throw error;
    });
  const errors = await eraseRunData(scope, [run.id]);
  if (errors.length === 0) return run;
  throw new ReinsError(
    'store_failed',
    `Run ${run.id} is deleted, but some of its data may remain until the next prune. ${errors.join(' ')}`,
  );
}

export async function pruneRuns(
  scope: StoreScope,
  { before, dryRun }: { before: number; dryRun?: boolean },
): Promise<Pruned> {
  const { environment, store } = scope;
  const pruned: Pruned = { deleted: [], kept: [], builds: [] };
  const errors: string[] = [];
  const finalIds: FinalParentIds = new Set();
  const old = (await listRuns(scope)).filter((run) => isEnded(run.state) && run.updatedAt < before);
  const reasons = new Map<RunSummary, string | undefined>();
  await forEachConcurrent(old, async (run) => {
    try {
      reasons.set(run, await getRetentionReason(scope, run, finalIds));
      if (!dryRun && !reasons.get(run)) await removeRun(scope, run.id, finalIds);
    } catch (error) {
      // Another process has deleted it.
      if (hasCode(error, 'not_found')) return;
      reasons.set(run, getErrorMessage(error));
      if (!hasCode(error, 'refused')) errors.push(getErrorMessage(error));
    }
  });
  for (const run of old) {
    const reason = reasons.get(run);
    if (reason) pruned.kept.push({ run, why: reason });
    else pruned.deleted.push(run);
  }
  const deleted = pruned.deleted.map(({ id }) => id);
  const cleanupErrors = await runCleanupSteps({
    async 'the deleted runs'() {
      if (dryRun) return;
      // All tombstones count, so that an interrupted deletion is finished too.
      errors.push(...(await eraseRunData(scope, (await store.listRemoved?.()) ?? deleted)));
    },
    async 'the plugin builds'() {
      pruned.builds = await environment.plugins.prune({ store, before, dryRun, deleted });
    },
    'the lapsed grants': async () => dryRun || removeLapsedGrants(scope),
  });
  errors.push(...cleanupErrors);
  return errors.length > 0 ? { ...pruned, errors } : pruned;
}
