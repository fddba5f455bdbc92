// Whether a changed file is currently reverted, by its content on disk and by the journals of reverts.
import path from 'node:path';
import { computeRunId } from '../../config/event.ts';
import type { Clock } from '../../util/clock.ts';
import { hasCode } from '../../util/errors.ts';
import { toComparablePath } from '../../util/paths.ts';
import { observeRun, withJournal } from '../../journal/access.ts';
import type { RunSummary } from '../../journal/report.ts';
import type { RunState } from '../../journal/state.ts';
import type { Store } from '../../stores/store.ts';
import { NOT_A_FILE, readLocalFile } from '../../tools/workspace/local-file.ts';
import { type Version, isSameVersion } from '../../journal/change.ts';
import { type CombinedFile, type Lineage, combineWrites, isAbsentVersion } from './combined.ts';
import { type WriteGroup, listPathKeys, listTransitions } from './groups.ts';
import { buildRevertEvent } from './revert-run.ts';
import type { FileChange } from '../../journal/run-changes.ts';
import { matchesVersion } from '../../execution/preview/target-state.ts';

/** A write to one path by a revert, by a revert of that revert, and so on. */
interface RevertWrite {
  runId: string;
  key: string;
  after: Version;
  sentAt: number;
  /** False for a revert of a revert, which reapplies the change. */
  isUndo: boolean;
  /** How many writes the original run had made when it was reverted. */
  writeCount: number;
}

export interface RevertHistory {
  /** The direct reverts of the run. */
  runs: RunSummary[];
  deletedIds: string[];
  /** A revert at some depth is deleted, so `writes` may be incomplete. */
  isIncomplete: boolean;
  writes: RevertWrite[];
  /** The number that the run's next revert takes. */
  nextNumber: number;
}

export async function readRevertHistory(
  store: Store,
  state: RunState,
  clock: Clock,
): Promise<RevertHistory> {
  const history: RevertHistory = {
    runs: [],
    deletedIds: [],
    isIncomplete: false,
    writes: [],
    nextNumber: 1,
  };
  for (; ; history.nextNumber++) {
    const runId = computeRunId(buildRevertEvent(state, history.nextNumber));
    const revert = await withJournal(store, runId, clock, async (journal) => ({
      run: (await observeRun(journal)).run,
      state: journal.state,
    })).catch((error: unknown) => {
      if (!hasCode(error, 'not_found', 'damaged')) throw error;
      return hasCode(error, 'damaged') ? 'damaged' : undefined;
    });
    if (!revert) {
      if (!(await store.wasRemoved(runId))) return history;
      history.deletedIds.push(runId);
      history.isIncomplete = true;
    }
    // Any event can have that id, but only a revert has `reverts` in its manifest.
    if (typeof revert !== 'object' || !revert.run.reverts) continue;
    const writeCount = revert.run.reverts.writes;
    const nested = await readRevertHistory(store, revert.state, clock);
    history.runs.push(revert.run);
    history.isIncomplete ||= nested.isIncomplete;
    for (const write of combineWrites(revert.state).fileWrites) {
      for (const { lineage, after } of listTransitions(write)) {
        const key = toComparablePath(lineage.path);
        history.writes.push({ runId, key, after, sentAt: write.sentAt, isUndo: true, writeCount });
      }
    }
    for (const write of nested.writes)
      history.writes.push({ ...write, isUndo: !write.isUndo, writeCount });
  }
}

const isDirectory = (lineage: Lineage) => lineage.path.endsWith('/');

/** Returns the side of the change that the local files match, unless they match both or neither. */
async function findSideOnDisk(workingDir: string, lineages: Lineage[]) {
  const matches = { before: true, after: true };
  for (const lineage of lineages) {
    const file = await readLocalFile(path.resolve(workingDir, lineage.path)).catch(() => undefined);
    if (file === undefined) return undefined;
    for (const side of ['before', 'after'] as const) {
      // A directory may have replaced a deleted file.
      const isReplaced =
        file?.sha256 === NOT_A_FILE && !isDirectory(lineage) && isAbsentVersion(lineage[side]);
      matches[side] &&= isReplaced || (await matchesVersion(file && file.sha256, lineage[side]));
    }
  }
  if (matches.before === matches.after) return undefined;
  return matches.before ? 'before' : 'after';
}

type RevertStatus = Pick<FileChange, 'revertedBy' | 'revertDeleted'>;

/** The disk decides where it matches one side of the change, and the journals decide otherwise. */
export function createStatusReader(store: Store, workingDir: string, history: RevertHistory) {
  const writesByPath = Map.groupBy(
    history.writes.toSorted((a, b) => a.sentAt - b.sentAt),
    ({ key }) => key,
  );
  // The files of a run in a shared store may be on another machine.
  const usesDisk = history.isIncomplete || (history.runs.length > 0 && !store.shared);
  return async ({ at, from }: CombinedFile, group: WriteGroup): Promise<RevertStatus> => {
    if (!at.server) return {};
    const lineages = from ? [at, from] : [at];
    const listWrites = (lineage: Lineage) =>
      (isDirectory(lineage) ? group.writes.flatMap(listPathKeys) : [toComparablePath(lineage.path)])
        .flatMap((key) => writesByPath.get(key) ?? [])
        // A failed run can be resumed after a revert, and write the file again.
        .filter(({ writeCount }) => writeCount >= at.last);
    const isUndone = (lineage: Lineage) => {
      const last = listWrites(lineage).at(-1);
      return last?.isUndo && (isDirectory(lineage) || isSameVersion(last.after, lineage.before));
    };
    const side = usesDisk ? await findSideOnDisk(workingDir, lineages) : undefined;
    if (side ? side === 'after' : !lineages.every(isUndone)) return {};
    const revertedBy = lineages.flatMap(listWrites).findLast(({ isUndo }) => isUndo)?.runId;
    const deletedId = history.deletedIds.at(-1);
    return revertedBy || !deletedId
      ? { revertedBy }
      : { revertedBy: deletedId, revertDeleted: true };
  };
}
