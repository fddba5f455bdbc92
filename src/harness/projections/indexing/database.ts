// An index holds nothing that the store does not, so a missing, damaged or outdated file is
// replaced.
import { existsSync, mkdirSync, rmSync, statSync } from 'node:fs';
import path from 'node:path';
import Database from 'better-sqlite3';
import { removeIndexFile } from './index-files.ts';
import { Connection } from './connection.ts';
import { compactIndex, removeObsoleteIndexes } from './purge.ts';

export interface IndexSchema {
  version: number;
  tables: string;
}

/** Corruption that SQLite itself cannot detect. */
export class IndexCorruptionError extends Error {}

const isCorruption = (error: unknown) =>
  error instanceof IndexCorruptionError ||
  (error instanceof Database.SqliteError && /^SQLITE_(CORRUPT|NOTADB)/.test(error.code));

/** The file cannot be created or written, as on a full or read-only disk. */
const isUnwritable = (error: unknown) =>
  error instanceof Database.SqliteError
    ? /^SQLITE_(FULL|IOERR|READONLY|CANTOPEN|PERM|BUSY|PROTOCOL)/.test(error.code)
    : error instanceof Error && 'syscall' in error;

const getSchemaVersion = (sql: Connection) => sql.db.pragma('user_version', { simple: true });

/** Several processes may use one file, and any of them may replace it. */
export class IndexDatabase {
  readonly #file: string;
  readonly #schema: IndexSchema;
  #inode: number | undefined;
  #connection: Connection | undefined;
  /** Incremented whenever the index is replaced, by any process. */
  generation = 0;

  constructor(file: string, schema: IndexSchema) {
    this.#file = file;
    this.#schema = schema;
  }

  /** Retries `work` on an empty index after corruption, and on one in memory if the file is unwritable. */
  use<Args extends unknown[], Result>(
    work: (sql: Connection, ...args: Args) => Result,
    ...args: Args
  ): Result {
    try {
      try {
        return work(this.#connect(), ...args);
      } catch (error) {
        if (!isCorruption(error)) throw error;
        return work(this.#replace(), ...args);
      }
    } catch (error) {
      if (!isUnwritable(error)) throw error;
      return work(this.#openInMemory(), ...args);
    }
  }

  /** Erases the text of deleted runs from the file, or else replaces the file. */
  compact(): void {
    this.use((sql) => {
      try {
        compactIndex(sql);
      } catch {
        this.#replace();
      }
    });
  }

  close(): void {
    this.#connection?.db.close();
    this.#connection = undefined;
  }

  #connect(): Connection {
    if (this.#connection?.db.memory) return this.#connection;
    const inode = statSync(this.#file, { throwIfNoEntry: false })?.ino;
    if (this.#connection && inode === this.#inode) return this.#connection;
    if (this.#connection) this.generation++;
    const sql = this.#openFile();
    return getSchemaVersion(sql) === this.#schema.version ? sql : this.#replace();
  }

  #replace(): Connection {
    this.close();
    removeIndexFile(this.#file);
    return this.#openFile();
  }

  #openInMemory(): Connection {
    this.close();
    this.generation++;
    const sql = (this.#connection = new Connection(':memory:'));
    sql.db.exec(`PRAGMA temp_store = MEMORY; ${this.#schema.tables}`);
    return sql;
  }

  #openFile(): Connection {
    this.close();
    mkdirSync(path.dirname(this.#file), { recursive: true, mode: 0o700 });
    // The lock stops two processes from both removing stale sidecar files and creating the index.
    const lock = new Database(`${this.#file}-lock`);
    try {
      lock.exec('BEGIN EXCLUSIVE');
      if (!existsSync(this.#file))
        for (const suffix of ['-wal', '-shm']) rmSync(this.#file + suffix, { force: true });
      const sql = (this.#connection = new Connection(this.#file));
      this.#inode = statSync(this.#file).ino;
      sql.db.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL');
      if (getSchemaVersion(sql) !== 0) return sql;
      this.generation++;
      const { tables, version } = this.#schema;
      sql.db.exec(`BEGIN; ${tables} PRAGMA user_version = ${version}; COMMIT`);
      // The first index that this release creates may have siblings from an earlier release.
      removeObsoleteIndexes();
      return sql;
    } finally {
      lock.close();
    }
  }
}
