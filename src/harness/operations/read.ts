import { findByPrefix } from '../util/find-by-prefix.ts';
import { hasCode } from '../util/errors.ts';
import type { StoreScope } from '../execution/environment.ts';
import { toText } from '../util/json.ts';
import {
  findRun,
  withStoreErrors,
  observeRun,
  withIntactJournal,
  summarizeRun,
  withJournal,
} from '../journal/access.ts';
import { findInvocation } from './draft-answer.ts';
import type { Artifact, RunReport, RunSummary } from '../journal/report.ts';
import { forEachConcurrent } from '../util/mutex.ts';
import { readContentText } from '../execution/preview/read-target.ts';
import type { ChangeText } from '../journal/change.ts';

/** Returns the run's report, or only its summary if it is too damaged to read. */
export async function inspectDamaged(
  { environment, store }: StoreScope,
  id: string,
): Promise<RunReport> {
  try {
    return await withJournal(store, id, environment.clock, observeRun);
  } catch (error) {
    if (!hasCode(error, 'damaged')) throw error;
    const run = await summarizeRun(store, id, environment.clock);
    return { run, invocations: [], artifacts: [], messages: [], timeline: [] };
  }
}

export async function listRuns({ environment, store }: StoreScope): Promise<RunSummary[]> {
  const ids = await withStoreErrors('list', () => store.ids());
  const runs: RunSummary[] = [];
  await forEachConcurrent(ids, async (id) => {
    // It may have been deleted meanwhile.
    const run = await summarizeRun(store, id, environment.clock).catch(() => undefined);
    if (run) runs.push(run);
  });
  return runs.sort((a, b) => b.createdAt - a.createdAt || a.id.localeCompare(b.id));
}

export async function readArtifact(
  { environment, store }: StoreScope,
  runId: string,
  artifactId: string,
) {
  return withJournal(store, await findRun(store, runId), environment.clock, async (journal) => {
    const artifacts = new Map(journal.state.artifacts.map((artifact) => [artifact.id, artifact]));
    const id = findByPrefix('artifact', artifacts.keys(), artifactId);
    const artifact = artifacts.get(id) as Artifact;
    const bytes = artifact.sha256
      ? await journal.getArtifact(artifact.sha256)
      : Buffer.from(toText(artifact.content ?? null));
    return { artifact, bytes };
  });
}

export function readChanges(
  { environment, store }: StoreScope,
  runId: string,
  invocationId: string,
) {
  return withIntactJournal(store, runId, environment.clock, (journal): Promise<ChangeText[]> => {
    const { id, changes = [] } = findInvocation(journal.state, invocationId);
    return Array.fromAsync(changes, async ({ target, before, after, fault, warning }) => ({
      invocationId: id,
      target,
      before: await readContentText(journal, before),
      after: await readContentText(journal, after),
      fault,
      warning,
    }));
  });
}
