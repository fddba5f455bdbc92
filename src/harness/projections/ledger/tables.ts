// The ledger's tables, and every statement on them.
import path from 'node:path';
import { crc32 } from 'node:zlib';
import { type LedgerEntry, TARGET_SEPARATOR } from '../../operations/ledger-entry.ts';
import { describeDecider, describeOutcome, describeReporter } from '../../format/ledger.ts';
import type { Connection } from '../indexing/connection.ts';
import { IndexCorruptionError, type IndexSchema } from '../indexing/database.ts';
import { buildCommonSchema } from '../indexing/purge.ts';
import type { IndexedRun } from '../indexing/source.ts';
import {
  TOKENIZER,
  toFtsPhrase,
  separateCharacters,
  parseTerms,
  extractSearchText,
} from '../indexing/terms.ts';

/**
 * An entry's id is `at * IDS_PER_MS` plus a sequence number. FTS5 therefore returns hits newest
 * first without a sort, and a query stops at the end of its page.
 */
const IDS_PER_MS = 2n ** 20n;
const MAX_TIMESTAMP_MS = 2 ** 42;
const MAX_COMPLETIONS = 16;
const MAX_PATH_LENGTH = 4096;
const NO_CURSOR = 2n ** 63n - 1n;

export const SCHEMA: IndexSchema = {
  /** Increment it whenever the tables, the entries or the indexed text change. */
  version: 4,
  tables: `
    CREATE TABLE runs (
      id TEXT PRIMARY KEY, stamp TEXT NOT NULL, volatile INTEGER NOT NULL, error TEXT) WITHOUT ROWID;
    CREATE INDEX runs_volatile ON runs (id, stamp, error) WHERE volatile;
    CREATE TABLE entries (
      id INTEGER PRIMARY KEY, run_id TEXT NOT NULL, invocation_id TEXT NOT NULL,
      checksum INTEGER NOT NULL, view TEXT NOT NULL);
    CREATE INDEX entries_by_run ON entries (run_id, invocation_id, checksum);
    CREATE VIRTUAL TABLE search USING fts5 (
      text, content = '', contentless_delete = 1, prefix = '1 2 3 4 5 6 7 8 9 10', tokenize = ${TOKENIZER});
    CREATE VIRTUAL TABLE terms USING fts5vocab (search, instance);
    ${buildCommonSchema(`
      DELETE FROM search WHERE rowid IN (SELECT id FROM entries WHERE run_id = new.id);
      DELETE FROM entries WHERE run_id = new.id;`)}`,
};

export interface LedgerRun {
  runId: string;
  stamp: string;
  /** The run can still change in normal operation. */
  volatile: boolean;
  error?: string;
  entries: LedgerEntry[];
}

export const listRuns = (sql: Connection) =>
  sql.queryRows<IndexedRun>('SELECT id, stamp FROM runs');

export const listVolatileRuns = (sql: Connection) =>
  sql.queryRows<IndexedRun>('SELECT id, stamp FROM runs WHERE volatile');

export const listErrors = (sql: Connection) =>
  sql.queryRows<{ runId: string; message: string }>(
    'SELECT id AS runId, error AS message FROM runs WHERE volatile AND error NOT NULL',
  );

/** The absolute paths of the entry's targets, or its directory if it has none. */
function resolveTargets({ directory, target }: LedgerEntry): string[] {
  if (directory === null) return [];
  if (target === null || target.length > MAX_PATH_LENGTH) return [directory];
  return target.split(TARGET_SEPARATOR).map((name) => path.resolve(directory, name));
}

function buildSearchText(entry: LedgerEntry): string {
  const { at, step, sent, authority, reportedBy, directory, ...rest } = entry;
  const grant = authority?.by === 'grant' && authority.grant;
  const descriptions = [describeDecider(entry), describeOutcome(entry), describeReporter(entry)];
  return separateCharacters(extractSearchText([rest, resolveTargets(entry), grant, descriptions]));
}

function addEntry(sql: Connection, entry: LedgerEntry, view: string): void {
  const first = BigInt(Math.min(Math.max(0, Math.floor(entry.at)), MAX_TIMESTAMP_MS)) * IDS_PER_MS;
  const [sequenceNumber = 0] = sql.queryColumn<number>(
    'SELECT id - @first + 1 FROM entries WHERE id BETWEEN @first AND @last ORDER BY id DESC LIMIT 1',
    { first, last: first + IDS_PER_MS - 1n },
  );
  const id = first + BigInt(sequenceNumber);
  const { runId, invocationId } = entry;
  sql.execute(
    'INSERT INTO entries VALUES (?, ?, ?, ?, ?)',
    id,
    runId,
    invocationId,
    crc32(view),
    view,
  );
  sql.execute('INSERT INTO search (rowid, text) VALUES (?, ?)', id, buildSearchText(entry));
}

/** Writes only the entries that differ. */
export function putRun(
  sql: Connection,
  { runId, stamp, volatile, error, entries }: LedgerRun,
): void {
  const rows = sql.queryRows<{ id: string; key: string }>(
    'SELECT CAST(id AS TEXT) AS id, invocation_id || checksum AS key FROM entries WHERE run_id = ?',
    runId,
  );
  const outdated = new Map(rows.map(({ id, key }) => [key, BigInt(id)]));
  for (const entry of entries) {
    const view = JSON.stringify(entry);
    if (!outdated.delete(entry.invocationId + crc32(view))) addEntry(sql, entry, view);
  }
  for (const id of outdated.values()) {
    sql.execute('DELETE FROM entries WHERE id = ?', id);
    sql.execute('DELETE FROM search WHERE rowid = ?', id);
  }
  sql.execute('REPLACE INTO runs VALUES (?, ?, ?, ?)', runId, stamp, Number(volatile), error);
}

export interface SearchHit {
  cursor: string;
  /** The stamp of the entry's run when it was indexed. */
  stamp: string;
  entry: LedgerEntry;
}

/**
 * For a prefix longer than the prefix indexes, SQLite collects all hits before it returns any. So
 * a prefix with at most `MAX_COMPLETIONS` completions is expanded into exact terms.
 */
function buildMatchExpression(sql: Connection, term: string): string {
  const [, head = '', lastWord] =
    /^(\p{ASCII}*[^a-zA-Z\d\P{ASCII}])?([a-zA-Z\d]{11,})$/u.exec(term) ?? [];
  const prefix = lastWord?.toLowerCase();
  const phrases = [];
  for (let from = prefix; prefix && phrases.length <= MAX_COMPLETIONS;) {
    const [word] = sql.queryColumn<string>('SELECT term FROM terms WHERE term >= ? LIMIT 1', from);
    if (!word?.startsWith(prefix))
      return phrases.length > 0 ? `(${phrases.join(' OR ')})` : toFtsPhrase(term);
    phrases.push(toFtsPhrase(head + word).slice(0, -1));
    from = `${word}\u0001`;
  }
  return toFtsPhrase(term);
}

/** An entry must match every field that is set. */
export interface LedgerFilter extends Partial<Pick<LedgerEntry, 'state' | 'agent'>> {
  allowedBy?: NonNullable<LedgerEntry['authority']>['by'];
  /** In Unix milliseconds. */
  since?: number;
}

const FILTER_JSON_PATHS = { state: '$.state', agent: '$.agent', allowedBy: '$.authority.by' };

/** Newest first. */
export function findEntries(
  sql: Connection,
  text: string,
  after: string | undefined,
  limit: number,
  { since = 0, ...filter }: LedgerFilter = {},
): SearchHit[] {
  const terms = parseTerms(text);
  // Punctuation is not indexed, so it matches no entry.
  if (terms.length === 0 && text.trim()) return [];
  const [id, source] =
    terms.length > 0
      ? ['search.rowid', 'search CROSS JOIN entries ON id = search.rowid AND search MATCH @match']
      : ['id', 'entries'];
  const conditions = Object.entries(FILTER_JSON_PATHS)
    .filter(([name]) => filter[name as keyof typeof FILTER_JSON_PATHS] !== undefined)
    .map(([name, field]) => `AND view ->> '${field}' = @${name}`);
  const ids = `SELECT ${id} FROM ${source}
    WHERE ${id} < @after AND ${id} >= @first ${conditions.join(' ')} ORDER BY ${id} DESC`;
  const rows = sql.queryRows<{ cursor: string; stamp: string; checksum: number; view: string }>(
    `SELECT CAST(entries.id AS TEXT) AS cursor, stamp, checksum, view
     FROM entries JOIN runs ON runs.id = run_id
     WHERE entries.id IN (${ids} LIMIT @limit) ORDER BY entries.id DESC`,
    {
      match: terms.map((term) => buildMatchExpression(sql, term)).join(' AND '),
      ...filter,
      after: BigInt(after ?? NO_CURSOR),
      first: BigInt(since) * IDS_PER_MS,
      limit,
    },
  );
  return rows.map(({ cursor, stamp, checksum, view }) => {
    if (crc32(view) !== checksum) throw new IndexCorruptionError();
    return { cursor, stamp, entry: JSON.parse(view) as LedgerEntry };
  });
}
