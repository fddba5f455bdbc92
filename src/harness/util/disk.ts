// The file system interface. It is injected, so that a simulation can lose, tear or fail writes.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { hasCode } from './errors.ts';

/** The synchronous methods only touch the page cache, so an append does not yield under its lock. */
export interface DiskFile {
  size(): number;
  /** Differs after any change to the file. */
  getChangeStamp(): string;
  read(offset: number, length: number): Promise<Buffer>;
  readSync(offset: number, length: number): Buffer;
  writeSync(offset: number, bytes: Uint8Array): void;
  truncateSync(length: number): void;
  flush(): Promise<void>;
  close(): Promise<void>;
}

/** An advisory kernel lock on a file, released when its process exits. */
export interface DiskLock {
  tryLock(mode: 'shared' | 'exclusive'): boolean;
  unlock(): void;
  close(): Promise<void>;
}

/** Errors carry the system's error codes. New files and directories are owner-only. */
export interface Disk {
  /** Also creates its parents. */
  makeDirectory(directory: string): Promise<unknown>;
  list(directory: string): Promise<string[]>;
  exists(target: string): Promise<boolean>;
  flushDirectory(directory: string): Promise<void>;
  rename(from: string, to: string): Promise<void>;
  remove(target: string): Promise<void>;
  readFile(file: string): Promise<Buffer>;
  /** `inPlace` truncates after writing, not before, so that a full disk cannot empty a small file. */
  writeFile(
    file: string,
    content: Uint8Array,
    options: { flush: boolean; inPlace?: boolean },
  ): Promise<void>;
  open(file: string, mode: 'r' | 'r+'): Promise<DiskFile>;
  /** An exclusive lock needs `r+`. */
  openLock(file: string, mode: 'r' | 'r+'): Promise<DiskLock>;
}

/**
 * Open, close, rename and transfers of up to this size take microseconds, less than dispatch to the
 * thread pool, so they are synchronous. Creating, flushing and larger transfers never block.
 */
const MAX_SYNC_BYTES = 64 * 1024;
const { O_CREAT, O_TRUNC, O_WRONLY } = fs.constants;
const OWNER_ONLY = 0o600;
const MAX_RENAME_WAIT_MS = 640;
/** Windows locks are mandatory, so there we lock a byte past any file's end. macOS locks only whole files. */
const [LOCK_OFFSET, LOCK_LENGTH] = process.platform === 'win32' ? [2 ** 50, 1] : [0, 0];

const fdatasync = promisify(fs.fdatasync);
const fsync = promisify(fs.fsync);
const open = promisify(fs.open);
const read = promisify(fs.read);
const writeFile = promisify(fs.writeFile);

/** The system reuses descriptor numbers, so `close` resets `fd` to -1. */
async function openDescriptor(file: string, flags: 'r' | 'r+' | number) {
  const opened = {
    fd: typeof flags === 'number' ? await open(file, flags, OWNER_ONLY) : fs.openSync(file, flags),
    async close() {
      const { fd } = opened;
      opened.fd = -1;
      if (fd !== -1) fs.closeSync(fd);
    },
  };
  return opened;
}

async function withDescriptor<T>(
  file: string,
  flags: 'r' | number,
  work: (fd: number) => Promise<T>,
): Promise<T> {
  const opened = await openDescriptor(file, flags);
  return work(opened.fd).finally(() => opened.close());
}

function readSync(fd: number, offset: number, length: number): Buffer {
  const buffer = Buffer.allocUnsafe(length);
  return buffer.subarray(0, fs.readSync(fd, buffer, 0, length, offset));
}

/** One `fs.read` takes less than 2 GiB. */
const MAX_READ_BYTES = 2 ** 30;

async function readAt(fd: number, offset: number, length: number): Promise<Buffer> {
  if (length <= MAX_SYNC_BYTES) return readSync(fd, offset, length);
  const buffer = Buffer.allocUnsafe(length);
  let totalBytes = 0;
  while (totalBytes < length) {
    const page = buffer.subarray(totalBytes, totalBytes + MAX_READ_BYTES);
    const { bytesRead } = await read(fd, page, 0, page.length, offset + totalBytes);
    if (bytesRead === 0) break;
    totalBytes += bytesRead;
  }
  return buffer.subarray(0, totalBytes);
}

/** Windows fails a rename while a reader or virus scanner has the target, or a file in it, open. */
async function renameWithRetry(from: string, to: string, waitMs = 10): Promise<void> {
  try {
    fs.renameSync(from, to);
  } catch (error) {
    const isLocked = process.platform === 'win32' && hasCode(error, 'EPERM', 'EACCES', 'EBUSY');
    if (!isLocked || waitMs > MAX_RENAME_WAIT_MS) throw error;
    await sleep(waitMs);
    await renameWithRetry(from, to, waitMs * 2);
  }
}

let lockModule: Promise<typeof import('fs-native-extensions')> | undefined;

export const realDisk: Disk = {
  makeDirectory: (directory) => fs.promises.mkdir(directory, { recursive: true, mode: 0o700 }),
  list: (directory) => fs.promises.readdir(directory),
  exists: async (target) => fs.statSync(target, { throwIfNoEntry: false }) !== undefined,
  async flushDirectory(directory) {
    // Windows cannot flush a directory. NTFS journals its entries itself.
    if (process.platform !== 'win32') await withDescriptor(directory, 'r', fsync);
  },
  rename: renameWithRetry,
  remove: (target) => fs.promises.rm(target, { recursive: true, force: true, maxRetries: 5 }),
  readFile: (file) => withDescriptor(file, 'r', async (fd) => readAt(fd, 0, fs.fstatSync(fd).size)),
  writeFile: (file, content, { flush, inPlace }) =>
    withDescriptor(file, O_WRONLY | O_CREAT | (inPlace ? 0 : O_TRUNC), async (fd) => {
      if (content.length <= MAX_SYNC_BYTES) fs.writeFileSync(fd, content);
      else await writeFile(fd, content);
      if (inPlace) fs.ftruncateSync(fd, content.length);
      if (flush) await fdatasync(fd);
    }),
  async open(file, mode) {
    const opened = await openDescriptor(file, mode);
    return {
      size: () => fs.fstatSync(opened.fd).size,
      getChangeStamp() {
        const { ino, size, ctimeNs } = fs.fstatSync(opened.fd, { bigint: true });
        return `${ino} ${size} ${ctimeNs}`;
      },
      read: (offset, length) => readAt(opened.fd, offset, length),
      readSync: (offset, length) => readSync(opened.fd, offset, length),
      writeSync(offset, bytes) {
        for (let index = 0; index < bytes.length;)
          index += fs.writeSync(opened.fd, bytes, index, bytes.length - index, offset + index);
      },
      truncateSync: (length) => fs.ftruncateSync(opened.fd, length),
      flush: () => fdatasync(opened.fd),
      close: () => opened.close(),
    };
  },
  async openLock(file, mode) {
    const { tryLock, unlock } = await (lockModule ??= import('fs-native-extensions'));
    const opened = await openDescriptor(file, mode);
    return {
      tryLock: (kind) =>
        tryLock(opened.fd, LOCK_OFFSET, LOCK_LENGTH, { shared: kind === 'shared' }),
      unlock: () => unlock(opened.fd, LOCK_OFFSET, LOCK_LENGTH),
      close: () => opened.close(),
    };
  },
};
