// Plans the revert of one group: the inverse of each write, in reverse order. Every intermediate
// state is then one that the run itself passed through, so a revert that stops midway loses nothing.
import path from 'node:path';
import type { JsonObject } from '../../util/json.ts';
import type { Journal } from '../../journal/journal.ts';
import {
  ABSENT,
  type Change,
  type Version,
  isKnownVersion,
  isSameVersion,
} from '../../journal/change.ts';
import {
  type FileWrite,
  type Lineage,
  type Transition,
  isAbsentVersion,
  listAncestors,
} from './combined.ts';
import {
  type FileServer,
  resolveOnServer,
  getUnrestorableReason,
  getUndeletableReason,
} from '../../config/file-servers.ts';
import { type DirectoryHistory, type WriteGroup, listPathKeys, listTransitions } from './groups.ts';
import { readContentText } from '../../execution/preview/read-target.ts';

export interface UndoStep {
  server: FileServer;
  remoteName: 'write_file' | 'move_file' | 'delete_file';
  /** The `before` and `after` versions at its one path, or at a move's source and destination. */
  transitions: [Transition] | [Transition, Transition];
  /** The write that it inverts. */
  write: FileWrite;
}

export interface UndoCall {
  tool: string;
  arguments: JsonObject;
  changes: Change[];
}

export interface Refusal {
  reason: string;
  /** The path that `reason` concerns. */
  path?: string;
}

export const GAPS = {
  edited: "Something else changed it between two of the run's writes.",
  unseen: "It is not known whether something else changed it between two of the run's writes.",
};

const changesDirectories = ({ createdDirectories, removedDirectories }: FileWrite) =>
  createdDirectories.length + removedDirectories.size > 0;

/** Returns the writes that are equivalent to `previous` followed by `next`, if fewer than two are. */
function mergeWrites(previous: FileWrite, next: FileWrite): FileWrite[] | undefined {
  const [first, second] = [listTransitions(previous), listTransitions(next)];
  if (first.length !== second.length) return undefined;
  if (first.some(({ lineage }, index) => lineage !== second[index]?.lineage)) return undefined;
  // A failed run that is reverted and then resumed finds its files as they were before `previous`.
  const wasUndone = first.every(
    ({ before }, index) =>
      isKnownVersion(before) && isSameVersion(before, second[index]?.before ?? {}),
  );
  const isRewrite =
    !next.destination &&
    !isAbsentVersion(previous.target.after) &&
    isSameVersion(previous.target.after, next.target.before);
  if (!wasUndone && !isRewrite) return undefined;
  const merged = {
    ...next,
    target: { ...previous.target, after: next.target.after },
    createdDirectories: previous.createdDirectories,
  };
  const { before, after } = merged.target;
  if (!isAbsentVersion(before) || !isAbsentVersion(after)) return [merged];
  // Only re-creating and deleting a temporary file undoes its effect on directories.
  return changesDirectories(merged) ? undefined : [];
}

/** Merges consecutive writes to one file, so that a revert writes its content once. */
function compactWrites(writes: FileWrite[]): FileWrite[] {
  const compacted: FileWrite[] = [];
  for (const write of writes) {
    const related = new Set(listPathKeys(write).flatMap((key) => [key, ...listAncestors(key)]));
    const index = compacted.findLastIndex((other) =>
      listPathKeys(other).some((key) => related.has(key)),
    );
    const previous = compacted[index];
    const merged = previous && mergeWrites(previous, write);
    if (merged) compacted.splice(index, 1, ...merged);
    else compacted.push(write);
  }
  return compacted;
}

function invertWrite(write: FileWrite): UndoStep[] {
  const { server, target, destination } = write;
  const invert = (
    transition: Transition,
    before = transition.after,
    after = transition.before,
  ) => ({
    ...transition,
    before,
    after,
  });
  const createStep = (
    remoteName: UndoStep['remoteName'],
    ...transitions: UndoStep['transitions']
  ) => ({
    server,
    remoteName,
    transitions,
    write,
  });
  if (!destination) {
    if (isKnownVersion(target.before) && isSameVersion(target.before, target.after)) return [];
    return [
      createStep(isAbsentVersion(target.before) ? 'delete_file' : 'write_file', invert(target)),
    ];
  }
  if (destination.lineage === target.lineage) return [];
  const move = createStep(
    'move_file',
    invert(destination, destination.after, ABSENT),
    invert(target),
  );
  // Only an outdated filesystem server overwrites a destination.
  return server.kind === 'workspace' || isAbsentVersion(destination.before)
    ? [move]
    : [move, createStep('write_file', invert(destination, ABSENT))];
}

export const planUndoSteps = ({ writes }: WriteGroup): UndoStep[] =>
  compactWrites(writes).reverse().flatMap(invertWrite);

/** Applies `step` to the versions of a group's paths. Moving a directory moves the paths inside it. */
function applyStep(versions: Map<string, Version>, { transitions }: UndoStep): void {
  const [source, destination] = transitions;
  for (const [file, version] of destination ? new Map(versions) : []) {
    if (isAbsentVersion(version) || !file.startsWith(`${source.lineage.path}/`)) continue;
    versions.set(destination?.lineage.path + file.slice(source.lineage.path.length), version);
    versions.set(file, ABSENT);
  }
  const moved = destination && versions.get(source.lineage.path);
  for (const { lineage, after } of transitions) versions.set(lineage.path, after);
  if (destination && moved) versions.set(destination.lineage.path, moved);
}

/** Yields the versions of the group's paths before each step, and finally after the last. Reuses one map. */
export function* simulateSteps(steps: UndoStep[], initial: Map<string, Version>) {
  const versions = new Map(initial);
  yield versions;
  for (const step of steps) {
    applyStep(versions, step);
    yield versions;
  }
}

/** Returns the version in which the run left each path that `steps` touch. */
export function getFinalVersions(steps: UndoStep[]): Map<string, Version> {
  const versions = new Map<string, Version>();
  for (const step of steps.toReversed()) {
    const inverse = step.transitions.map((each) => ({ ...each, after: each.before })).reverse();
    applyStep(versions, { ...step, transitions: inverse as UndoStep['transitions'] });
  }
  return versions;
}

function findGap({ writes }: WriteGroup, steps: UndoStep[]): Lineage['gap'] {
  const recorded = writes.flatMap(listTransitions).find(({ lineage }) => lineage.gap)?.lineage.gap;
  if (recorded) return recorded;
  const states = simulateSteps(steps, getFinalVersions(steps));
  for (const { transitions } of steps) {
    const versions = states.next().value;
    const isContinuous = ({ lineage, before }: Transition) =>
      isSameVersion(before, versions?.get(lineage.path) ?? {});
    if (!transitions.every(isContinuous)) return 'edited';
  }
  return undefined;
}

async function findLossReason(
  journal: Journal,
  { server, remoteName, transitions: [{ before, after, hasBinaryCopy }] }: UndoStep,
): Promise<string | undefined> {
  const current = await readContentText(journal, before.content);
  if (remoteName === 'move_file') return getUnrestorableReason(server, current, 'moved');
  const reason =
    remoteName === 'delete_file'
      ? getUndeletableReason(server)
      : !hasBinaryCopy &&
        getUnrestorableReason(server, await readContentText(journal, after.content));
  if (reason) return reason;
  if (!isKnownVersion(before))
    return 'What the run left in it is not known, so a later change would go unnoticed.';
  return current ? getUnrestorableReason(server, current) : undefined;
}

/** Returns why the group can never be reverted. */
export async function findIrreversibility(
  journal: Journal,
  group: WriteGroup,
): Promise<Refusal | undefined> {
  if (group.writes.length === 0)
    return { reason: 'Only files of the workspace and filesystem servers can be reverted.' };
  const steps = planUndoSteps(group);
  const gap = findGap(group, steps);
  if (gap) {
    const file = group.files.find(({ at }) => at.gap)?.at.path;
    return { reason: `${GAPS[gap]} A revert would discard that too.`, path: file };
  }
  for (const step of steps) {
    const reason = await findLossReason(journal, step);
    if (reason) return { reason, path: step.transitions[0].lineage.path };
  }
  return undefined;
}

/** The workspace server's arguments that restore the directories around the paths of `step`. */
function getDirectoryArguments(
  { server, remoteName, transitions, write }: UndoStep,
  histories: Map<string, DirectoryHistory>,
  workingDir: string,
): JsonObject {
  const root = resolveOnServer(server, workingDir, server.root);
  const getName = (directory: string) =>
    path.relative(root, path.resolve(workingDir, directory)).split(path.sep).join('/');
  const listParents = (isRelevant: (transition: Transition) => boolean) =>
    transitions.filter(isRelevant).flatMap(({ lineage }) => listAncestors(lineage.path));
  const created = listParents(({ after }) => isAbsentVersion(after)).findLast(
    (directory) =>
      write.createdDirectories.includes(directory) ||
      (histories.has(directory) && !histories.get(directory)?.initialMode),
  );
  const modes = listParents(({ before }) => isAbsentVersion(before)).flatMap((directory) => {
    const mode = write.removedDirectories.get(directory) ?? histories.get(directory)?.initialMode;
    return mode ? [[getName(directory), mode] as const] : [];
  });
  const isDeleted = remoteName === 'write_file' && isAbsentVersion(transitions[0].before);
  return {
    ...(created && { removeIfEmpty: getName(created) }),
    ...(modes.length > 0 && { restoreDirectoryModes: Object.fromEntries(modes) }),
    ...(isDeleted && write.mode && { restoreMode: write.mode }),
  };
}

export async function buildArguments(
  journal: Journal,
  step: UndoStep,
  histories: Map<string, DirectoryHistory>,
): Promise<JsonObject> {
  const [{ input, after, hasBinaryCopy }, destination] = step.transitions;
  const { workingDir } = journal.state.agent;
  const args =
    step.server.kind === 'workspace' ? getDirectoryArguments(step, histories, workingDir) : {};
  if (destination) return { source: input, destination: destination.input, ...args };
  if (step.remoteName === 'delete_file') return { path: input, ...args };
  const content = (await readContentText(journal, after.content)) ?? '';
  const bytes = hasBinaryCopy && after.digest && (await journal.getArtifact(after.digest));
  return {
    path: input,
    content,
    ...(bytes && { restoreBase64: bytes.toString('base64') }),
    ...args,
  };
}
