// A run's changes, with their revert status.
import path from 'node:path';
import type { Clock } from '../../util/clock.ts';
import { ReinsError } from '../../util/errors.ts';
import { observeRun } from '../../journal/access.ts';
import { getRerunRefusal } from '../../journal/rerun.ts';
import type { Journal } from '../../journal/journal.ts';
import type { RunSummary } from '../../journal/report.ts';
import type { Store } from '../../stores/store.ts';
import { isSameVersion } from '../../journal/change.ts';
import { type Combined, type CombinedFile, combineWrites, isAbsentVersion } from './combined.ts';
import { type WriteGroup, groupWrites } from './groups.ts';
import { readContentText } from '../../execution/preview/read-target.ts';
import { createStatusReader, readRevertHistory } from './revert-status.ts';
import type { FileChange, FileDiff } from '../../journal/run-changes.ts';
import { GAPS, type Refusal, findIrreversibility } from './undo.ts';
import { isEnded, isFinal } from '../../journal/status.ts';

export interface ReviewedFile {
  file: FileChange;
  change: CombinedFile;
  group: WriteGroup;
}

export interface Review {
  combined: Combined;
  /** In the order of their paths. */
  files: ReviewedFile[];
  whyNotRevert?: string;
  /** The number that the run's next revert takes. */
  nextRevert: number;
}

export type GroupFilter = (groups: WriteGroup[], workingDir: string) => WriteGroup[];

export const comparePaths = new Intl.Collator('en', { numeric: true }).compare;

function getRevertRefusal(run: RunSummary, reverts: RunSummary[]): string | undefined {
  const refusal = getRerunRefusal(run);
  if (refusal) return refusal;
  if (!isEnded(run.state)) return 'The run has not ended. Let it finish, or cancel it.';
  const open = reverts.find((each) =>
    each.damage ? !each.damage.closed : getRerunRefusal(each) || !isFinal(each.state),
  );
  return open && `An earlier revert, run ${open.id.slice(0, 12)}, is not over. See to it first.`;
}

function getKind({ at, from }: CombinedFile): FileChange['kind'] {
  if (from) return 'moved';
  return isAbsentVersion(at.before) ? 'new' : isAbsentVersion(at.after) ? 'deleted' : 'changed';
}

export async function readDiff(
  journal: Journal,
  { at, from = at }: CombinedFile,
): Promise<FileDiff> {
  return {
    before: await readContentText(journal, from.before.content),
    after: await readContentText(journal, at.after.content),
    fault: from.error,
  };
}

/** Returns the files that `names` select. A moved file matches both of its paths. */
export function findNamedFiles(files: CombinedFile[], workingDir: string, names: string[]) {
  const resolve = (name: string) => path.resolve(workingDir, name);
  const byPath = new Map(
    files.flatMap((file) => [file.at, file.from ?? file.at].map((at) => [resolve(at.path), file])),
  );
  const findFile = (name: string) => {
    const file = byPath.get(resolve(name));
    if (file) return file;
    throw new ReinsError('not_found', `The run's changes have no file ${JSON.stringify(name)}.`);
  };
  return new Set(names.map(findFile));
}

/** Selects the groups of the files in `names`, or every group. */
export function filterByNames(names: string[] | undefined): GroupFilter {
  return (groups, workingDir) => {
    if (!names) return groups;
    const allFiles = groups.flatMap(({ files }) => files);
    const named = findNamedFiles(allFiles, workingDir, names);
    return groups.filter(({ files }) => files.some((file) => named.has(file)));
  };
}

/** Formats a group's refusal for one of its files. `cause.path` is the path that it concerns. */
export function describeRefusal(
  { at, from }: CombinedFile,
  { files }: WriteGroup,
  cause: Refusal,
): string {
  const isOwn = [at, from].some((lineage) => lineage?.path === cause.path);
  return files.length === 1 || !cause.path || isOwn
    ? cause.reason
    : `It reverts only together with ${cause.path}. ${cause.path}: ${cause.reason}`;
}

export async function reviewChanges(
  store: Store,
  journal: Journal,
  clock: Clock,
  filterGroups: GroupFilter = (groups) => groups,
): Promise<Review> {
  const { run } = await observeRun(journal);
  const combined = combineWrites(journal.state);
  const history = await readRevertHistory(store, journal.state, clock);
  const { workingDir } = journal.state.agent;
  const readStatus = createStatusReader(store, workingDir, history);
  const files: ReviewedFile[] = [];
  for (const group of filterGroups(groupWrites(combined), workingDir)) {
    const cause = await findIrreversibility(journal, group);
    const paths = group.files.map(({ at }) => at.path);
    for (const change of group.files) {
      const { at, from } = change;
      const gap = at.gap ?? from?.gap;
      const file: FileChange = {
        path: at.path,
        from: from?.path,
        kind: getKind(change),
        edited: (from && !isSameVersion(from.before, at.after)) || undefined,
        invocationIds: at.writes,
        caveat: gap && GAPS[gap],
        ...(await readStatus(change, group)),
        revertsWith: paths.length > 1 ? paths.filter((other) => other !== at.path) : undefined,
        whyNotRevert: cause && describeRefusal(change, group, cause),
      };
      files.push({ file, change, group });
    }
  }
  files.sort((a, b) => comparePaths(a.file.path, b.file.path));
  return {
    combined,
    files,
    nextRevert: history.nextNumber,
    whyNotRevert: getRevertRefusal(run, history.runs),
  };
}
