import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { hasCode, ignoreNotFound, ignoreCodes } from '../util/errors.ts';
import { replaceStoredFile } from '../util/replace-file.ts';
import { forEachConcurrent, awaitAll } from '../util/mutex.ts';
import { type Disk, realDisk } from '../util/disk.ts';
import { createFileNotes } from './file-notes.ts';
import { JOURNAL, MANIFEST, RunDirectory, convertHeadToTombstone } from './run-directory.ts';
import { type Part, type Store, isRunId } from './store.ts';

const TOMBSTONE_SUFFIX = '.deleted';
/** The age at which `sweep` deletes a draft directory. Creating a run takes far less. */
const DRAFT_TTL_MS = 24 * 3_600_000;
/** Captures the creation time and, if the name has one, the run id. */
const DRAFT_NAME = /^\.new-(\d+)-([0-9a-f]{32})?/;

/** All calls made during one flush share the next flush. */
function coalesceFlushes(flush: () => Promise<void>): () => Promise<void> {
  let current: Promise<unknown> = Promise.resolve();
  let next: Promise<void> | undefined;
  return () =>
    (next ??= current.then(() => {
      next = undefined;
      const started = flush();
      current = started.catch(() => {});
      return started;
    }));
}

/** Flushes every ancestor, since the process that created one may have died before flushing it. */
async function flushAncestors(disk: Disk, directory: string): Promise<void> {
  const parent = path.dirname(directory);
  if (parent === directory) return;
  // A directory that we cannot open or modify contains no entry that we created.
  const entry = disk
    .flushDirectory(parent)
    .catch(ignoreCodes('EACCES', 'EPERM', 'EROFS', 'EINVAL'));
  await awaitAll(entry, flushAncestors(disk, parent));
}

/** Durably writes `files` to a directory that no other process uses yet. */
async function writeRunFiles(
  disk: Disk,
  directory: string,
  files: [name: string, content: Buffer][],
) {
  const subdirectories = new Set(files.map(([name]) => path.dirname(path.join(directory, name))));
  subdirectories.delete(directory);
  for (const each of subdirectories) await disk.makeDirectory(each);
  await forEachConcurrent(files, ([name, content]) =>
    disk.writeFile(path.join(directory, name), content, { flush: true }),
  );
  await awaitAll(...[...subdirectories, directory].map((each) => disk.flushDirectory(each)));
}

/** Stores each run in its own directory under `dir`. */
export function fileStore(dir: string, disk: Disk = realDisk): Store {
  const directory = path.resolve(dir);
  let ancestorsFlushed = false;
  const flushEntry = coalesceFlushes(async () => {
    await awaitAll(
      disk.flushDirectory(directory),
      ...(ancestorsFlushed ? [] : [flushAncestors(disk, directory)]),
    );
    ancestorsFlushed = true;
  });
  const getTombstonePath = (id: string) => path.join(directory, id + TOMBSTONE_SUFFIX);
  const wasRemoved = (id: string) => disk.exists(getTombstonePath(id));
  return {
    folder: directory,
    durable: true,
    notes: createFileNotes(disk, path.join(directory, '.notes'), flushEntry),
    wasRemoved,
    async create(id, manifest, journal, parts = new Map<Part, Buffer>()) {
      const runDirectory = path.join(directory, id);
      const draft = path.join(directory, `.new-${Date.now()}-${id}-${randomUUID()}`);
      await disk.makeDirectory(draft);
      try {
        await writeRunFiles(disk, draft, [[MANIFEST, manifest], [JOURNAL, journal], ...parts]);
        await disk.rename(draft, runDirectory);
      } catch (error) {
        await disk.remove(draft);
        if (await disk.exists(runDirectory)) return false;
        // `sweep` removes the drafts of a deleted run.
        if (hasCode(error, 'ENOENT') && (await wasRemoved(id))) return false;
        throw error;
      }
      // Checked last: `remove` writes its tombstone before it deletes the directory.
      if (!(await wasRemoved(id))) return true;
      await disk.remove(runDirectory);
      return false;
    },
    async remove(id, tombstone) {
      const runDirectory = path.join(directory, id);
      // The tombstone's name is the commit point, so it appears only with its complete content.
      await replaceStoredFile(disk, getTombstonePath(id), tombstone).catch((error: unknown) => {
        if (!hasCode(error, 'ENOSPC', 'EDQUOT')) throw error;
        return convertHeadToTombstone(disk, runDirectory, getTombstonePath(id), tombstone);
      });
      await flushEntry();
      await disk.remove(runDirectory);
    },
    async listRemoved() {
      const names = (await ignoreNotFound(disk.list(directory))) ?? [];
      return names
        .filter((name) => name.endsWith(TOMBSTONE_SUFFIX))
        .map((name) => path.basename(name, TOMBSTONE_SUFFIX));
    },
    async sweep() {
      const names = new Set(await ignoreNotFound(disk.list(directory)));
      for (const name of names) {
        const [, createdAt, draftId] = DRAFT_NAME.exec(name) ?? [];
        if (isRunId(name) && names.has(name + TOMBSTONE_SUFFIX)) {
          // The process that wrote the tombstone may not have flushed it.
          await flushEntry();
          await disk.remove(path.join(directory, name));
        } else if (
          Number(createdAt) < Date.now() - DRAFT_TTL_MS ||
          (draftId && names.has(draftId + TOMBSTONE_SUFFIX))
        ) {
          // Renamed first, so that a creator that was only suspended cannot publish a partial run.
          const renamedDraft = path.join(directory, `.new-0-${randomUUID()}`);
          await ignoreNotFound(disk.rename(path.join(directory, name), renamedDraft));
          await disk.remove(renamedDraft);
        }
      }
    },
    async ids() {
      const names = new Set(await ignoreNotFound(disk.list(directory)));
      return [...names].filter((name) => isRunId(name) && !names.has(name + TOMBSTONE_SUFFIX));
    },
    async open(id) {
      const runDirectory = path.join(directory, id);
      if (!isRunId(id) || !(await disk.exists(runDirectory)) || (await wasRemoved(id)))
        return undefined;
      // A run whose journal is missing still opens, so that it can be reported as damaged.
      return new RunDirectory(
        disk,
        runDirectory,
        await ignoreNotFound(disk.open(path.join(runDirectory, JOURNAL), 'r')),
        flushEntry,
      );
    },
  };
}
