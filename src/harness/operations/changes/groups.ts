// Partitions a run's file writes into groups that must be reverted together.
import { toComparablePath } from '../../util/paths.ts';
import { NOT_A_FILE } from '../../tools/workspace/local-file.ts';
import { ABSENT, type Version } from '../../journal/change.ts';
import { type Combined, type CombinedFile, type FileWrite, listAncestors } from './combined.ts';

const DIRECTORY: Version = { digest: NOT_A_FILE };

export interface WriteGroup {
  /** In the order in which they were sent. */
  writes: FileWrite[];
  /** The net changes. A group that changed only directories lists those. */
  files: CombinedFile[];
}

/** A directory that the run created or removed. */
export interface DirectoryHistory {
  /** Its octal mode before the run. Absent if it did not exist. */
  initialMode?: string;
  exists: boolean;
  /** The write whose reversal restores it. */
  write: FileWrite;
}

export const listTransitions = ({ target, destination }: FileWrite) =>
  destination ? [target, destination] : [target];

export const listPathKeys = (write: FileWrite) =>
  listTransitions(write).map(({ lineage }) => toComparablePath(lineage.path));

export function buildDirectoryHistories(writes: FileWrite[]): Map<string, DirectoryHistory> {
  const histories = new Map<string, DirectoryHistory>();
  for (const write of writes) {
    for (const directory of write.createdDirectories) {
      const history = histories.get(directory);
      histories.set(directory, { ...(history?.initialMode ? history : { write }), exists: true });
    }
    for (const [directory, initialMode] of write.removedDirectories) {
      const history = histories.get(directory) ?? { initialMode, write };
      histories.set(directory, { ...history, exists: false });
    }
  }
  return histories;
}

/**
 * Returns a function from a path key to its group's key. Two writes are dependent if they share a
 * path, if a path of one is a parent of a path of the other, or if one removed a directory that the
 * other then wrote in.
 */
function partitionPaths(writes: FileWrite[]): (key: string) => string {
  const parents = new Map<string, string>();
  const findRoot = (key: string) => {
    let root = key;
    for (let parent; (parent = parents.get(root));) root = parent;
    if (root !== key) parents.set(key, root);
    return root;
  };
  const union = (a: string, b: string) => {
    if (findRoot(a) !== findRoot(b)) parents.set(findRoot(b), findRoot(a));
  };
  const linkedPaths = new Set(writes.flatMap(listPathKeys));
  for (const write of writes) {
    const keys = listPathKeys(write);
    const removed = [...write.removedDirectories.keys()].map(toComparablePath);
    const ancestors = keys.flatMap(listAncestors).filter((key) => linkedPaths.has(key));
    for (const key of [...keys, ...ancestors, ...removed]) union(keys[0] ?? key, key);
    for (const key of removed) linkedPaths.add(key);
  }
  return findRoot;
}

/** Lists the highest directories that `writes` left created, removed or re-created. */
function listChangedDirectories(
  writes: FileWrite[],
  histories: Map<string, DirectoryHistory>,
  writeCount: number,
): CombinedFile[] {
  const changed = writes
    .flatMap((write) => [...write.createdDirectories, ...write.removedDirectories.keys()])
    .filter((directory) => {
      const history = histories.get(directory);
      return history && writes.includes(history.write) && (history.initialMode ?? history.exists);
    });
  return [...new Set(changed)]
    .filter((directory) => !listAncestors(directory).some((parent) => changed.includes(parent)))
    .map((directory) => ({
      at: {
        path: `${directory}/`,
        server: writes[0]?.server,
        before: histories.get(directory)?.initialMode ? DIRECTORY : ABSENT,
        after: histories.get(directory)?.exists ? DIRECTORY : ABSENT,
        writes: writes.map(({ invocationId }) => invocationId),
        last: writeCount,
      },
    }));
}

/** Omits groups with no net change. A target that is not a file gets a group with no writes. */
export function groupWrites({ files, fileWrites, writes: writeCount }: Combined): WriteGroup[] {
  const findRoot = partitionPaths(fileWrites);
  const histories = buildDirectoryHistories(fileWrites);
  const getGroupKey = (file: string) => findRoot(toComparablePath(file));
  const filesByGroup = Map.groupBy(files, ({ at }) => at.server && getGroupKey(at.path));
  const groups = Map.groupBy(fileWrites, ({ target }) => getGroupKey(target.lineage.path))
    .entries()
    .map(([key, writes]) => ({
      writes,
      files: filesByGroup.get(key) ?? listChangedDirectories(writes, histories, writeCount),
    }))
    .filter((group) => group.files.length > 0);
  const others = filesByGroup.get(undefined) ?? [];
  return [...groups, ...others.map((file) => ({ writes: [], files: [file] }))];
}
