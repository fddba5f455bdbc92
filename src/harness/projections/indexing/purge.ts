// Erases deleted runs from an index file. Deleting rows is not enough, even with SQLite's and FTS5's
// secure-delete options: text survives in FTS5's page keys and in the unused space of rebalanced
// pages. Only rewriting the file removes it.
import { listIndexFiles, removeIndexFile } from './index-files.ts';
import { Connection } from './connection.ts';

const CHECKPOINT_ATTEMPTS = 400;
const CHECKPOINT_RETRY_MS = 25;

/**
 * Returns the tables that all indexes share, by which any process can delete a run from any index.
 * The index must have the tables `runs` and `search`. `deleteStatements` delete the rows of the run
 * `new.id` from all tables except `runs`. A row of `deleted_runs` lasts until the file has been
 * compacted, so a crash cannot leave text behind unnoticed.
 */
export const buildCommonSchema = (deleteStatements: string) => `
  CREATE TABLE listing (key INTEGER PRIMARY KEY, stamp TEXT NOT NULL);
  CREATE TABLE deleted_runs (seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL);
  CREATE TRIGGER delete_run AFTER INSERT ON deleted_runs BEGIN
    ${deleteStatements}
    DELETE FROM runs WHERE id = new.id;
    -- The index may belong to another store that still has a run with this id.
    UPDATE listing SET stamp = '';
  END;`;

/** Returns whether the index held any of `runIds`. Their text remains in the file until `compactIndex`. */
export const deleteIndexedRuns = (sql: Connection, runIds: string[]): boolean =>
  sql.execute(
    'INSERT INTO deleted_runs (id) SELECT id FROM runs WHERE id IN (SELECT value FROM json_each(?))',
    JSON.stringify(runIds),
  ) > 0;

function truncateWriteAheadLog(sql: Connection): void {
  // A checkpoint waits for readers and writers, but not for another checkpoint.
  for (let attempt = 0; attempt < CHECKPOINT_ATTEMPTS; attempt++) {
    if (sql.db.pragma('wal_checkpoint(TRUNCATE)', { simple: true }) === 0) return;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, CHECKPOINT_RETRY_MS);
  }
  throw new Error(`The write-ahead log of ${sql.db.name} is in use.`);
}

/** Rewrites the file if any run has been deleted from it since the last call. */
export function compactIndex(sql: Connection): void {
  const [lastSeq] = sql.queryColumn<number | null>('SELECT max(seq) FROM deleted_runs');
  if (!lastSeq) return;
  sql.db.exec(`INSERT INTO search (search) VALUES ('optimize'); VACUUM`);
  truncateWriteAheadLog(sql);
  sql.execute('DELETE FROM deleted_runs WHERE seq <= ?', lastSeq);
}

/**
 * Erases `runIds` from every index in REINS_HOME. An index that cannot be compacted is removed: it
 * is damaged, the disk is full, or it has no `deleted_runs` and so may hold any deleted run's text.
 */
export function purgeIndexes(runIds: string[]): void {
  for (const file of listIndexFiles()) {
    try {
      using sql = new Connection(file, { fileMustExist: true });
      deleteIndexedRuns(sql, runIds);
      compactIndex(sql);
    } catch {
      removeIndexFile(file);
    }
  }
}

/** Removes the indexes that have no `deleted_runs`. Never throws, since readers call it. */
export function removeObsoleteIndexes(): void {
  for (const file of listIndexFiles()) {
    try {
      const query = `SELECT count(*) FROM sqlite_schema WHERE name IN ('runs', 'deleted_runs')`;
      let tableCount: number | undefined;
      {
        using sql = new Connection(file, { fileMustExist: true });
        [tableCount] = sql.queryColumn<number>(query);
      }
      if (tableCount === 1) removeIndexFile(file);
    } catch {
      // The next deletion removes an index that cannot be opened.
    }
  }
}
