import { computeRunId } from '../config/event.ts';
import { type WriteGroup, buildDirectoryHistories, listPathKeys } from './changes/groups.ts';
import { prepareUndoCalls } from './changes/revert-check.ts';
import { buildRevertRecords, buildRevertAgent, buildRevertEvent } from './changes/revert-run.ts';
import {
  type GroupFilter,
  type ReviewedFile,
  comparePaths,
  describeRefusal,
  filterByNames,
  findNamedFiles,
  readDiff,
  reviewChanges,
} from './changes/review.ts';
import type { Reverted, RunChanges } from '../journal/run-changes.ts';
import { type Refusal, type UndoCall, planUndoSteps } from './changes/undo.ts';
import { ReinsError, getErrorMessage } from '../util/errors.ts';
import type { StoreScope } from '../execution/environment.ts';
import { toText } from '../util/json.ts';
import { withIntactJournal } from '../journal/access.ts';
import { assertDirectoriesExist } from '../execution/directories.ts';
import { type Journal, createRun } from '../journal/journal.ts';
import { readReferencedArtifacts } from '../journal/referenced-artifacts.ts';
import type { Invocation, RunReport, RunSummary } from '../journal/report.ts';
import { Secrets } from '../config/secrets.ts';
import { adoptLocalAgent } from '../execution/adopt.ts';

export function listRunChanges(
  { environment, store }: StoreScope,
  runId: string,
  { files: names, diffs }: { files?: string[]; diffs?: boolean },
): Promise<RunChanges> {
  return withIntactJournal(store, runId, environment.clock, async (journal) => {
    const { workingDir } = journal.state.agent;
    const review = await reviewChanges(store, journal, environment.clock, filterByNames(names));
    const changes = review.files.map(({ change }) => change);
    const named = names && findNamedFiles(changes, workingDir, names);
    const files = await Array.fromAsync(
      review.files.filter(({ change }) => named?.has(change) ?? true),
      async ({ file, change }) =>
        diffs ? { ...file, diff: await readDiff(journal, change) } : file,
    );
    const { combined, whyNotRevert } = review;
    return { runId: journal.id, files, unlisted: combined.unlisted, whyNotRevert };
  });
}

interface RevertRequest extends StoreScope {
  signal: AbortSignal;
  drive: (runId: string) => Promise<RunReport>;
}

interface PlannedGroup {
  group: WriteGroup;
  files: ReviewedFile[];
  calls: UndoCall[];
}

interface RevertPlan extends Pick<Reverted, 'refused'> {
  /** Absent if every group was refused. */
  runId?: string;
  /** In the order of the run's calls. */
  groups: PlannedGroup[];
}

const listRefusals = (files: ReviewedFile[], refusal: Refusal) =>
  files.map(({ file, change, group }) => ({
    path: file.path,
    why: describeRefusal(change, group, refusal),
  }));

/** Creates the queued run that reverts those groups whose files are still as the original left them. */
async function createRevertRun(
  request: RevertRequest,
  journal: Journal,
  filterGroups: GroupFilter | undefined,
): Promise<RevertPlan> {
  const { environment, store, signal } = request;
  const { state } = journal;
  await adoptLocalAgent(request, state);
  assertDirectoriesExist(state);
  const review = await reviewChanges(store, journal, environment.clock, filterGroups);
  if (review.whyNotRevert) throw new ReinsError('refused', review.whyNotRevert);

  const refused: RevertPlan['refused'] = [];
  const candidates = [];
  for (const [group, allFiles] of Map.groupBy(review.files, (each) => each.group)) {
    const files = allFiles.filter(({ file }) => !file.revertedBy);
    const irreversible = files.flatMap(({ file: { path, whyNotRevert: why } }) =>
      why ? { path, why } : [],
    );
    refused.push(...irreversible);
    if (files.length === 0 && filterGroups)
      refused.push(...listRefusals(allFiles, { reason: 'It has already been reverted.' }));
    if (files.length > irreversible.length)
      candidates.push({ group, files, steps: planUndoSteps(group) });
  }
  if (candidates.length + refused.length === 0)
    throw new ReinsError('refused', 'The run has no file left to revert.');
  if (candidates.length === 0) return { refused, groups: [] };

  const { config } = state.agent;
  const { apiKeyEnv = '' } = config.provider;
  const { values } = await Secrets.resolve(config, environment.options.secret);
  const allSteps = candidates.flatMap(({ steps }) => steps);
  const maskedKeyName = values.has(apiKeyEnv) ? apiKeyEnv : undefined;
  const agent = buildRevertAgent(state.agent, allSteps, maskedKeyName);
  environment.localAgents.markTrusted(agent);
  const resources = await environment.createResources(agent, store);
  try {
    // The rules were written for the original's tools, of which a revert has only some.
    const snapshot = await environment.compile(agent, resources, signal, { checkRules: false });
    const histories = buildDirectoryHistories(review.combined.fileWrites);
    const context = { ...resources, journal, state, stopping: signal };
    const groups: PlannedGroup[] = [];
    for (const { group, files, steps } of candidates) {
      const calls = await prepareUndoCalls(context, steps, histories);
      if (Array.isArray(calls)) groups.push({ group, files, calls });
      else refused.push(...listRefusals(files, calls));
    }
    if (signal.aborted) throw new ReinsError('refused', 'The revert was stopped before it began.');
    if (groups.length === 0) return { refused, groups };

    // Single calls go last: one that lapses waits for approval, and no rollback follows a resume.
    groups.sort((a, b) => Number(a.calls.length === 1) - Number(b.calls.length === 1));
    const event = buildRevertEvent(state, review.nextRevert);
    const [id, createdAt] = [computeRunId(event), environment.clock.now()];
    const callGroups = groups.map(({ calls }) => calls);
    const records = buildRevertRecords(id, callGroups, environment.operator, createdAt);
    const reverts = { runId: journal.id, writes: review.combined.writes };
    const manifest = { id, createdAt, event, snapshot, reverts };
    const artifacts = await readReferencedArtifacts(journal, records);
    if (!(await createRun(store, manifest, records, artifacts)))
      throw new ReinsError('busy', 'Another revert of this run has just begun.');
    if (store.shared) environment.localAgents.reserve(id, agent);
    return { runId: id, refused, groups };
  } finally {
    await resources.toolbox.close();
  }
}

function describeFailure({ lapsed, output }: Invocation, run: RunSummary): string {
  if (lapsed)
    return 'It changed just as it was to be reverted, so the write waits for a new approval.';
  return toText(
    output ??
      `The revert, run ${run.id.slice(0, 12)}, has stopped short. ${run.detail ?? ''}`.trim(),
  );
}

/** Reverts what the revert `runId` did to `group`, and returns a sentence on the outcome. */
async function rollBackGroup(
  request: RevertRequest,
  runId: string,
  group: WriteGroup,
): Promise<string> {
  const keys = new Set(group.writes.flatMap(listPathKeys));
  const filterGroups: GroupFilter = (groups) =>
    groups.filter(({ writes }) => writes.flatMap(listPathKeys).some((key) => keys.has(key)));
  const error = await executeRevert(request, runId, filterGroups, false).then(
    ({ refused }) => refused[0]?.why,
    getErrorMessage,
  );
  return error === undefined
    ? 'Its earlier steps were rolled back.'
    : `Its earlier steps stand, and a later revert continues from them. ${error}`;
}

async function executeRevert(
  request: RevertRequest,
  runId: string,
  filterGroups: GroupFilter | undefined,
  canRollBack: boolean,
): Promise<Reverted> {
  const { environment, store, drive } = request;
  const plan = await withIntactJournal(store, runId, environment.clock, (journal) =>
    createRevertRun(request, journal, filterGroups),
  );
  const result: Reverted = { reverted: [], refused: plan.refused };
  if (!plan.runId) return result;
  const { run, invocations } = await drive(plan.runId);
  let offset = 0;
  for (const { group, files, calls } of plan.groups) {
    const sent = invocations.slice(offset, (offset += calls.length));
    const failure = sent.find(({ state }) => state !== 'succeeded');
    if (!failure) {
      result.reverted.push(...files.map(({ file }) => file.path));
      continue;
    }
    const sentences = [describeFailure(failure, run)];
    if (canRollBack && failure !== sent[0])
      sentences.push(await rollBackGroup(request, run.id, group));
    result.refused.push(...listRefusals(files, { reason: sentences.join(' ') }));
  }
  return { run, ...result };
}

/** Reverts the named files with those that they depend on, or else every file. */
export async function revertRun(request: RevertRequest, runId: string, files?: string[]) {
  const result = await executeRevert(request, runId, files && filterByNames(files), true);
  result.reverted.sort(comparePaths);
  result.refused.sort((a, b) => comparePaths(a.path, b.path));
  return result;
}
