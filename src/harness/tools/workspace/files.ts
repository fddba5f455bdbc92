import { type Stats, constants } from 'node:fs';
import { access, chmod, mkdir, open, rmdir, stat, unlink, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { hasCode, ignoreNotFound } from '../../util/errors.ts';
import { realDisk } from '../../util/disk.ts';
import { replaceFile } from '../../util/replace-file.ts';
import type { WorkspacePath } from './boundary.ts';
import { readFileVersion } from './local-file.ts';
import { type WriteOptions, checkSize, createExistsError } from './rules.ts';

const createNotAFileError = ({ name }: WorkspacePath) =>
  new Error(`${name} is not a regular file.`);

export async function readBytes(target: WorkspacePath): Promise<Buffer> {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = constants;
  await using handle = await open(target.file, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  const stats = await handle.stat();
  if (!stats.isFile()) throw createNotAFileError(target);
  checkSize(target.name, stats.size);
  return await handle.readFile();
}

/** Octal permission bits, by directory path relative to the root. */
export type DirectoryModes = Record<string, string>;

interface ChangeOptions extends Pick<WriteOptions, 'expectedVersion'> {
  /** The mode of the file, if it is created. */
  mode?: number;
  /** The modes of the parent directories that are created. */
  directoryModes?: DirectoryModes;
  /** The highest parent directory to remove if it becomes empty. */
  removeIfEmpty?: WorkspacePath;
}

const formatMode = (mode: number) => mode.toString(8).padStart(3, '0');

const getParent = ({ file, name }: WorkspacePath): WorkspacePath => ({
  file: path.dirname(file),
  name: path.posix.dirname(name),
});

/** Not every file system has modes. */
const setMode = (file: string, mode: number) => chmod(file, mode).catch(() => {});

async function checkVersion(
  target: WorkspacePath,
  { expectedVersion }: ChangeOptions,
): Promise<void> {
  if (expectedVersion !== undefined && expectedVersion !== (await readFileVersion(target.file)))
    throw new Error(
      `${target.name} was modified by another process just before this call, so nothing was changed. Read it again.`,
    );
}

/** Returns the directories that it created, deepest first. It never creates the root. */
async function createDirectories(directory: WorkspacePath): Promise<WorkspacePath[]> {
  if (directory.name === '.' || (await ignoreNotFound(stat(directory.file)))) return [];
  const ancestors = await createDirectories(getParent(directory));
  return mkdir(directory.file).then(
    () => [directory, ...ancestors],
    (error: unknown) => (hasCode(error, 'EEXIST') ? ancestors : Promise.reject(error)),
  );
}

/** Creates the missing parent directories of `target`, calls `create`, and returns the highest new one. */
async function createWithParents(
  target: WorkspacePath,
  { directoryModes = {} }: ChangeOptions,
  create: () => Promise<void>,
): Promise<{ madeFolder?: string }> {
  const created = await createDirectories(getParent(target));
  const modes = new Map(Object.entries(directoryModes));
  for (const { file, name } of created) {
    const mode = modes.get(name);
    if (mode) await setMode(file, Number.parseInt(mode, 8));
  }
  await create().catch(async (error: unknown) => {
    for (const { file } of created) await rmdir(file).catch(() => {});
    throw error;
  });
  for (const { file } of [target, ...created]) await realDisk.flushDirectory(path.dirname(file));
  return created.length > 0 ? { madeFolder: created.at(-1)?.name } : {};
}

/** Removes the empty parent directories of `target` up to `removeIfEmpty`, and returns their modes. */
async function removeEmptyParents(
  target: WorkspacePath,
  { removeIfEmpty: highest }: ChangeOptions,
): Promise<{ removedDirectories?: DirectoryModes }> {
  const removed: [string, string][] = [];
  let directory = getParent(target);
  while (
    highest &&
    highest.name !== '.' &&
    (directory.file + path.sep).startsWith(highest.file + path.sep)
  ) {
    try {
      const { mode } = await stat(directory.file);
      await rmdir(directory.file);
      removed.push([directory.name, formatMode(mode & 0o7777)]);
    } catch {
      break;
    }
    directory = getParent(directory);
  }
  await realDisk.flushDirectory(directory.file);
  return removed.length > 0 ? { removedDirectories: Object.fromEntries(removed) } : {};
}

async function checkChangeable(target: WorkspacePath): Promise<Stats> {
  const stats = await stat(target.file);
  if (!stats.isFile()) throw createNotAFileError(target);
  // A rename or an unlink would succeed even on a read-only file.
  await access(target.file, constants.W_OK);
  return stats;
}

/** An existing file keeps its mode, unless `options.mode` is set. */
export async function writeBytes(
  target: WorkspacePath,
  bytes: Buffer,
  options: ChangeOptions = {},
) {
  const { mode } = options;
  checkSize(target.name, bytes.length);
  const created = await checkChangeable(target).then(
    () => false,
    (error: unknown) => hasCode(error, 'ENOENT') || Promise.reject(error),
  );
  const parents = await createWithParents(target, options, async () => {
    // Before the write, so that private content is never exposed, and after it, to override the umask.
    if (mode !== undefined) await setMode(target.file, mode);
    await replaceFile(target.file, bytes, mode, () => checkVersion(target, options));
    if (mode !== undefined) await setMode(target.file, mode);
  });
  return { bytes: bytes.length, created, ...parents };
}

export async function moveFile(
  source: WorkspacePath,
  destination: WorkspacePath,
  options: ChangeOptions,
) {
  await checkChangeable(source);
  const parents = await createWithParents(destination, options, async () => {
    await checkVersion(source, options);
    // A rename would overwrite, so the name is claimed first. Not every file system has hard links.
    await writeFile(destination.file, '', { flag: 'wx' }).catch((error: unknown) => {
      throw hasCode(error, 'EEXIST') ? createExistsError(destination.name) : error;
    });
    await realDisk.rename(source.file, destination.file).catch(async (error: unknown) => {
      await unlink(destination.file);
      throw error;
    });
  });
  return { ...parents, ...(await removeEmptyParents(source, options)) };
}

/** Returns the modes of the file and of the directories that were removed with it. */
export async function deleteFile(target: WorkspacePath, options: ChangeOptions) {
  const { mode } = await checkChangeable(target);
  await checkVersion(target, options);
  await unlink(target.file);
  return { mode: formatMode(mode & 0o777), ...(await removeEmptyParents(target, options)) };
}
