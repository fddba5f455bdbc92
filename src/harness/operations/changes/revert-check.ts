// Compares a group's files with the undo plan, and builds the calls that remain to be made.
import { NOT_A_FILE } from '../../tools/workspace/local-file.ts';
import { type Version, isKnownVersion, isSameVersion } from '../../journal/change.ts';
import { isAbsentVersion } from './combined.ts';
import { getPolicyToolName } from '../../config/file-servers.ts';
import { buildFileRead } from '../../execution/preview/file-targets.ts';
import type { DirectoryHistory } from './groups.ts';
import type { ReadContext } from '../../execution/preview/read-target.ts';
import {
  getStateHash,
  getStateVersion,
  matchesVersion,
  readTargetState,
} from '../../execution/preview/target-state.ts';
import {
  type Refusal,
  type UndoCall,
  type UndoStep,
  buildArguments,
  getFinalVersions,
  simulateSteps,
} from './undo.ts';

interface Observation {
  version: Version;
  hash: string | null | undefined;
  error?: string;
  /** It is a directory that holds another path of the group. */
  isParent: boolean;
}

async function observePaths(context: ReadContext, steps: UndoStep[]) {
  const observations = new Map<string, Observation>();
  const paths = [...getFinalVersions(steps).keys()];
  for (const { server, transitions } of steps) {
    for (const { lineage, input: name } of transitions) {
      if (observations.has(lineage.path)) continue;
      const state = await readTargetState(context, {
        name,
        server,
        read: buildFileRead(server, name),
      });
      const hash = getStateHash(state);
      observations.set(lineage.path, {
        version: await getStateVersion(context.secrets, state),
        hash,
        error: state.error,
        isParent: hash === NOT_A_FILE && paths.some((file) => file.startsWith(`${lineage.path}/`)),
      });
    }
  }
  return observations;
}

async function isMatch({ version, hash, isParent }: Observation, expected: Version) {
  if (isAbsentVersion(expected)) return isAbsentVersion(version) || isParent;
  // Before 0.3.0, nothing was recorded of a moved file that is not text.
  if (!isKnownVersion(expected)) return !isAbsentVersion(version);
  return expected.digest && hash
    ? matchesVersion(hash, expected)
    : isSameVersion(version, expected);
}

function describeMismatch(
  file: string,
  { version, error }: Observation,
  expected: Version,
): string {
  if (!isKnownVersion(version)) return `It could not be compared with what the run left: ${error}`;
  if (isAbsentVersion(expected))
    return `There is a file at ${file} again, which would be overwritten.`;
  return `It has ${isAbsentVersion(version) ? 'been moved or deleted' : 'changed'} since the run wrote it.`;
}

async function findMismatch(
  observations: Map<string, Observation>,
  versions: Map<string, Version>,
): Promise<Refusal | undefined> {
  for (const [path, observation] of observations) {
    const expected = versions.get(path) ?? {};
    if (!(await isMatch(observation, expected)))
      return { path, reason: describeMismatch(path, observation, expected) };
  }
  return undefined;
}

/** Skips the steps that an interrupted revert completed. Returns the rest, with their initial versions. */
async function findRemainingSteps(steps: UndoStep[], observations: Map<string, Observation>) {
  let firstMismatch: Refusal | undefined;
  let index = 0;
  for (const versions of simulateSteps(steps, getFinalVersions(steps))) {
    const mismatch = await findMismatch(observations, versions);
    if (!mismatch && index < steps.length) return { steps: steps.slice(index), versions };
    if (!mismatch) break;
    firstMismatch ??= mismatch;
    if (index++ === steps.length) return firstMismatch;
  }
  return { reason: 'It is already as it was before the run.' };
}

/** Returns the calls that revert a group, or why none may be made. The revert's run checks each again. */
export async function prepareUndoCalls(
  context: ReadContext,
  steps: UndoStep[],
  histories: Map<string, DirectoryHistory>,
): Promise<UndoCall[] | Refusal> {
  const observations = await observePaths(context, steps);
  const remaining = await findRemainingSteps(steps, observations);
  if ('reason' in remaining) return remaining;
  // The observed digests also cover the files whose records have none.
  for (const [path, { version }] of observations) {
    const expected = remaining.versions.get(path) ?? {};
    if (!isAbsentVersion(expected))
      remaining.versions.set(path, { ...expected, digest: version.digest });
  }
  const states = simulateSteps(remaining.steps, remaining.versions);
  const calls: UndoCall[] = [];
  for (const step of remaining.steps) {
    const { server, remoteName, transitions } = step;
    const versions = states.next().value;
    const tool = getPolicyToolName(server, remoteName);
    const args = await buildArguments(context.journal, step, histories);
    const { binding } = server.config;
    const verdict = await context.gate.decide({
      tool,
      effect: 'write',
      binding,
      arguments: [args],
    });
    if (verdict.action === 'deny') return { reason: verdict.message };
    const changes = transitions.map(({ lineage, input, after }) => {
      const before = versions?.get(lineage.path);
      return {
        target: input,
        before: before?.content,
        after: after.content,
        beforeDigest: before?.digest,
        afterDigest: after.digest,
      };
    });
    calls.push({ tool, arguments: args, changes });
  }
  return calls;
}
