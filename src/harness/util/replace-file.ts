// Atomic file writes: the content goes to a temporary file, which is renamed to the destination
// only once it is complete and flushed. write-file-atomic is unsuitable: it treats a short write,
// as on a full disk, as a complete one.
import { link, open, realpath, stat, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { getSystemErrorMessage } from 'node:util';
import { ReinsError, hasCode, ignoreNotFound, getErrorMessage } from './errors.ts';
import { type Disk, realDisk } from './disk.ts';

export type FileContent = string | Uint8Array | AsyncIterable<string>;

const SAVE_ERROR_REASONS = {
  EEXIST: 'it exists. Add --force to replace it',
  EISDIR: 'it is a directory',
  ENOENT: 'its directory does not exist',
};

/** Calls `write` with an unused path in the directory of `file`, and removes that path on failure. */
async function withTemporaryFile(
  disk: Disk,
  file: string,
  write: (temporaryFile: string) => Promise<void>,
): Promise<void> {
  const temporaryFile = path.join(path.dirname(file), `.reins-${crypto.randomUUID()}.tmp`);
  try {
    await write(temporaryFile);
  } catch (error) {
    await disk.remove(temporaryFile).catch(() => {});
    throw error;
  }
}

/** Atomically writes an owner-only file through `disk`. The caller flushes the directory. */
export function replaceStoredFile(disk: Disk, file: string, content: Uint8Array): Promise<void> {
  return withTemporaryFile(disk, file, async (temporaryFile) => {
    await disk.writeFile(temporaryFile, content, { flush: true });
    await disk.rename(temporaryFile, file);
  });
}

/**
 * Atomically replaces a file, following symbolic links. Preserves its mode and, where permitted, its
 * owner. `checkPrecondition` runs just before the rename, and cancels it by rejecting.
 */
export async function replaceFile(
  destination: string,
  content: FileContent,
  modeIfNew = 0o666,
  checkPrecondition?: () => Promise<void>,
): Promise<void> {
  const existing = await ignoreNotFound(stat(destination));
  // A rename would replace a device or pipe, such as /dev/stdout, with a regular file.
  if (existing && !existing.isFile()) return writeFile(destination, content);
  const file = existing ? await realpath(destination) : destination;
  await withTemporaryFile(realDisk, file, async (temporaryFile) => {
    {
      await using handle = await open(temporaryFile, 'wx', existing ? 0o600 : modeIfNew);
      await writeFile(handle, content);
      if (existing) {
        await handle.chown(existing.uid, existing.gid).catch(() => {});
        await handle.chmod(existing.mode);
      }
      await handle.sync();
    }
    await checkPrecondition?.();
    await realDisk.rename(temporaryFile, file);
  });
}

/** Atomically creates a file. Rejects with `EEXIST` if `file` exists. */
export function createFile(file: string, content: FileContent): Promise<void> {
  return withTemporaryFile(realDisk, file, async (temporaryFile) => {
    {
      await using handle = await open(temporaryFile, 'wx');
      await writeFile(handle, content);
      await handle.sync();
    }
    try {
      await link(temporaryFile, file);
    } catch (error) {
      // FAT and some network file systems have no hard links, so the name is reserved instead.
      if (!hasCode(error, 'EPERM', 'ENOTSUP', 'ENOSYS', 'EISDIR')) throw error;
      await writeFile(file, '', { flag: 'wx' });
      await realDisk.rename(temporaryFile, file);
    }
    await realDisk.remove(temporaryFile).catch(() => {});
  });
}

/** Describes a failed file operation without the system call or the temporary file's name. */
export function describeFileError(error: unknown): string {
  const errno = error instanceof Error && 'errno' in error ? Number(error.errno) : 0;
  return errno < 0 ? getSystemErrorMessage(errno) : getErrorMessage(error);
}

/** Atomically and durably saves a file at a path that the operator chose. Errors name `file` and the cause. */
export async function saveFile(
  file: string,
  content: FileContent,
  { overwrite = false } = {},
): Promise<void> {
  try {
    await (overwrite ? replaceFile : createFile)(file, content);
  } catch (error) {
    if (error instanceof ReinsError) throw error;
    const known = Object.entries(SAVE_ERROR_REASONS).find(([code]) => hasCode(error, code));
    const reason = known?.[1] ?? describeFileError(error);
    throw new ReinsError('refused', `cannot save ${file}: ${reason}.`, { cause: error });
  }
  // The file is complete by now, and not every directory can be flushed.
  await realDisk.flushDirectory(path.dirname(file)).catch(() => {});
}
