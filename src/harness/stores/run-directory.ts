import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ignoreNotFound } from '../util/errors.ts';
import { replaceStoredFile } from '../util/replace-file.ts';
import { awaitAll } from '../util/mutex.ts';
import type { Disk, DiskFile, DiskLock } from '../util/disk.ts';
import type { Part, StoredRun } from './store.ts';

/** An append locks the journal, and a driver the manifest. */
export const JOURNAL = 'journal.jsonl';
export const MANIFEST = 'run.json';
const HEAD = 'head';
/** An append holds its lock for microseconds, so a holder that exceeds this is suspended. */
const LOCK_TIMEOUT_MS = 10_000;
const EMPTY_BUFFER = Buffer.alloc(0);

/** The count is written twice, so that a torn write does not parse. */
const formatHead = (recordCount: number) => `${recordCount} ${recordCount}`;

/** The second form is what an interrupted `convertHeadToTombstone` leaves. */
function parseHead(content: Buffer | undefined): number {
  const match = /^(\d+) \1\n$|^\{"head":"(\d+) \2"/.exec(String(content));
  return Number(match?.[1] ?? match?.[2] ?? 0);
}

/**
 * Writes `tombstone`, a JSON object, to `tombstoneFile` without allocating disk space, by reusing
 * the run's `head` file. The content keeps the record count, so the run is intact until the rename.
 */
export async function convertHeadToTombstone(
  disk: Disk,
  runDirectory: string,
  tombstoneFile: string,
  tombstone: Buffer,
): Promise<void> {
  const headFile = path.join(runDirectory, HEAD);
  const head = formatHead(parseHead(await ignoreNotFound(disk.readFile(headFile))));
  const content = JSON.stringify({ head, ...JSON.parse(String(tombstone)) });
  await disk.writeFile(headFile, Buffer.from(content), { flush: true, inPlace: true });
  await disk.rename(headFile, tombstoneFile);
}

/** One caller's handle on the files of one run. */
export class RunDirectory implements StoredRun {
  readonly #disk: Disk;
  readonly #directory: string;
  /** Opened for reading until the first append, so that inspecting needs no write permission. */
  #journal: DiskFile | undefined;
  #appendLock: DiskLock | undefined;
  #driverLock: DiskLock | undefined;
  /** Makes the run directory's own entry durable. Needed once. */
  #flushEntry: (() => Promise<void>) | undefined;

  constructor(
    disk: Disk,
    directory: string,
    journal: DiskFile | undefined,
    flushEntry: () => Promise<void>,
  ) {
    this.#flushEntry = flushEntry;
    this.#disk = disk;
    this.#directory = directory;
    this.#journal = journal;
  }

  #getPath(name: string): string {
    return path.join(this.#directory, name);
  }

  async get(name: Part | 'head') {
    const file = this.#getPath(name);
    return (await this.#disk.exists(file)) ? this.#disk.readFile(file) : undefined;
  }

  async put(part: Part, content: Uint8Array) {
    const file = this.#getPath(part);
    // A file is flushed before its rename, so an existing one needs only its directory flushed.
    if (!(await this.get(part))?.equals(content)) {
      // If the store has been moved, creating the parents would leave a partial copy of it.
      if (!(await this.#disk.exists(this.#directory)))
        throw new Error(`${this.#directory} is missing`);
      await this.#disk.makeDirectory(path.dirname(file));
      await replaceStoredFile(this.#disk, file, content);
    }
    const directories = new Set([path.dirname(file), this.#directory]);
    await awaitAll(...[...directories].map((each) => this.#disk.flushDirectory(each)));
  }

  stamp() {
    return this.#journal?.getChangeStamp() ?? '';
  }

  async read(offset: number) {
    const length = (this.#journal?.size() ?? 0) - offset;
    if (length < 0) throw new Error('its journal has shrunk');
    return this.#journal && length > 0 ? this.#journal.read(offset, length) : EMPTY_BUFFER;
  }

  async #openForWriting(): Promise<[DiskFile, DiskLock]> {
    const reader = this.#journal;
    const journal = (this.#journal = await this.#disk.open(this.#getPath(JOURNAL), 'r+'));
    await reader?.close();
    return [journal, (this.#appendLock = await this.#disk.openLock(this.#getPath(JOURNAL), 'r+'))];
  }

  async append(offset: number, tail: Buffer, line: Buffer) {
    const [journal, lock] =
      this.#journal && this.#appendLock
        ? [this.#journal, this.#appendLock]
        : await this.#openForWriting();
    for (let waitedMs = 0; !lock.tryLock('exclusive'); waitedMs++) {
      if (waitedMs > LOCK_TIMEOUT_MS) throw new Error('another process holds its journal locked');
      await sleep(1);
    }
    try {
      if (journal.size() !== offset + tail.length) return false;
      if (tail.length > 0 && !journal.readSync(offset, tail.length).equals(tail)) return false;
      // Overwrites before truncating, so that a torn tail never disappears without its record.
      journal.writeSync(offset, line);
      if (tail.length > line.length) journal.truncateSync(offset + line.length);
      return true;
    } finally {
      lock.unlock();
    }
  }

  async flush() {
    const [journal] =
      this.#journal && this.#appendLock ? [this.#journal] : await this.#openForWriting();
    if (!this.#flushEntry) return journal.flush();
    await awaitAll(journal.flush(), this.#flushEntry());
    this.#flushEntry = undefined;
  }

  setHead(count: number) {
    return this.#disk.writeFile(this.#getPath(HEAD), Buffer.from(`${formatHead(count)}\n`), {
      flush: false,
      inPlace: true,
    });
  }

  async head() {
    return parseHead(await this.get(HEAD));
  }

  async acquire() {
    const lock = (this.#driverLock ??= await this.#disk.openLock(this.#getPath(MANIFEST), 'r+'));
    // A reader's probe holds a shared lock briefly. Only a driver blocks a shared lock.
    for (let waitedMs = 0; !lock.tryLock('exclusive'); waitedMs++) {
      if (waitedMs > LOCK_TIMEOUT_MS || isExclusivelyLocked(lock)) return false;
      await sleep(1);
    }
    return true;
  }

  async isDriven() {
    const lock = await this.#disk.openLock(this.#getPath(MANIFEST), 'r');
    try {
      return isExclusivelyLocked(lock);
    } finally {
      await lock.close();
    }
  }

  async close() {
    await awaitAll(
      ...[this.#journal, this.#appendLock, this.#driverLock].flatMap((file) => file?.close() ?? []),
    );
  }
}

function isExclusivelyLocked(lock: DiskLock): boolean {
  if (!lock.tryLock('shared')) return true;
  lock.unlock();
  return false;
}
