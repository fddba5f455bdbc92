// Stores a run in the index. It writes only the rows that differ, and reports what changed.
import type { InboxItem, RunFilter, RunRow } from './view-types.ts';
import type { Connection } from '../indexing/connection.ts';
import { RUN_DOCUMENT_INDEX, IDS_PER_RUN, getIdRange } from './tables.ts';
import { getRunKey } from './queries.ts';
import type { LoadedRun } from './reader.ts';
import { buildArtifactRow, buildViews, expandEntry } from './run-views.ts';
import { separateCharacters, extractSearchText } from '../indexing/terms.ts';
import { getEntryText } from './search.ts';

export interface RunChanges {
  /** The set of runs, or their waits. */
  inbox: boolean;
  row: boolean;
  run: boolean;
}

function getFilterStatus({ state, reason, interrupted }: RunRow): RunFilter['status'] {
  return reason === 'damaged' ? reason : interrupted ? 'interrupted' : state;
}

function putText(sql: Connection, id: number, text: string): void {
  const upsert = 'REPLACE INTO search (rowid, text) VALUES (?, ?)';
  if (text) sql.execute(upsert, BigInt(id), separateCharacters(text));
  else sql.execute('DELETE FROM search WHERE rowid = ?', BigInt(id));
}

function putView(sql: Connection, table: string, id: number, view: unknown): boolean {
  const upsert = `INSERT INTO ${table} VALUES (?, ?)
    ON CONFLICT DO UPDATE SET view = excluded.view WHERE view != excluded.view`;
  return sql.execute(upsert, id, JSON.stringify(view)) > 0;
}

/** The run's row count in `table`, whose ids have no gaps. */
function countRows(sql: Connection, table: 'entries' | 'artifacts', key: number): number {
  const query = `SELECT id FROM ${table} WHERE id BETWEEN ? AND ? ORDER BY id DESC LIMIT 1`;
  const [last] = sql.queryColumn<number>(query, ...getIdRange(key));
  return last === undefined ? 0 : (last % IDS_PER_RUN) + 1;
}

function truncateEntries(sql: Connection, key: number, length: number): boolean {
  const statement = 'DELETE FROM entries WHERE id BETWEEN ? AND ? RETURNING id';
  const ids = sql.queryColumn<number>(statement, ...getIdRange(key, length));
  for (const id of ids) putText(sql, id, '');
  return ids.length > 0;
}

function putEntries(sql: Connection, key: number, loaded: LoadedRun): boolean {
  const { timeline, changedFrom = 0 } = loaded;
  const startIndex = Math.min(changedFrom, countRows(sql, 'entries', key));
  let changed = truncateEntries(sql, key, timeline.length);
  for (const [index, timelineEntry] of timeline.slice(startIndex).entries()) {
    const id = key * IDS_PER_RUN + startIndex + index;
    const entry = expandEntry(loaded, timelineEntry);
    const invocation = entry.type === 'invocation' ? entry.invocation : undefined;
    const upsert = `INSERT INTO entries VALUES (?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET
      at = excluded.at, invocation_id = excluded.invocation_id, is_write = excluded.is_write,
      view = excluded.view WHERE view != excluded.view`;
    const isWrite = Number(invocation?.effect === 'write');
    if (!sql.execute(upsert, id, entry.at, invocation?.id, isWrite, JSON.stringify(entry)))
      continue;
    putText(sql, id, getEntryText(entry));
    changed = true;
  }
  return changed;
}

function putArtifacts(sql: Connection, key: number, loaded: LoadedRun): void {
  const { artifacts, changedFrom } = loaded;
  const startIndex = changedFrom === undefined ? 0 : countRows(sql, 'artifacts', key);
  const staleRange = getIdRange(key, artifacts.length);
  sql.execute('DELETE FROM artifacts WHERE id BETWEEN ? AND ?', ...staleRange);
  const [firstId] = getIdRange(key, startIndex);
  for (const [index, artifact] of artifacts.slice(startIndex).entries())
    putView(sql, 'artifacts', firstId + index, buildArtifactRow(loaded, artifact));
}

function putOrigin(sql: Connection, key: number, { run, event, snapshot }: LoadedRun): void {
  const fromId = run.parent?.runId ?? (run.origin?.message && run.origin.from);
  if (fromId)
    sql.execute('REPLACE INTO links VALUES (?, ?, ?)', run.id, fromId, run.parent?.invocationId);
  if (putView(sql, 'origins', key, event && snapshot ? { event, snapshot } : null)) {
    const fields = [run.goal, run.agent, run.id, event?.payload, event?.context, event?.externalId];
    putText(sql, key * IDS_PER_RUN + RUN_DOCUMENT_INDEX, extractSearchText(fields));
  }
}

function putWaits(sql: Connection, runId: string, items: InboxItem[]): boolean {
  const query = 'SELECT view FROM waits WHERE run_id = ? ORDER BY rowid';
  const stored = sql.queryColumn<string>(query, runId);
  if (`[${stored.join()}]` === JSON.stringify(items)) return false;
  sql.execute('DELETE FROM waits WHERE run_id = ?', runId);
  for (const item of items) {
    const { wait } = item;
    const urgent = Number(wait.reason === 'unknown_write_outcome');
    const childId = wait.reason === 'child_waiting' ? wait.runId : undefined;
    const values = [runId, urgent, wait.since, wait.reason, childId, JSON.stringify(item)];
    sql.execute('INSERT INTO waits VALUES (?, ?, ?, ?, ?, ?)', ...values);
  }
  return true;
}

export function putRun(sql: Connection, loaded: LoadedRun): RunChanges {
  const { run, snapshot, stamp, driven, changedFrom } = loaded;
  const { row, view } = buildViews(loaded);
  const rowText = JSON.stringify(row);
  // The next process reads an unverified run again, whatever its stamp.
  const unverified = changedFrom !== undefined || run.writeInFlight || run.reason === 'unreadable';
  const volatile = unverified || driven || run.resumable || view.items.length > 0;
  const [previousRow] = sql.queryColumn<string>('SELECT view FROM runs WHERE id = ?', run.id);
  sql.execute(
    'REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)',
    getRunKey(sql, run.id),
    run.id,
    stamp,
    Number(volatile),
    Number(unverified),
    run.createdAt,
    getFilterStatus(row),
    run.agent,
    snapshot?.configPath,
    snapshot?.workingDir,
    rowText,
  );
  const key = getRunKey(sql, run.id) as number;
  if (!previousRow || changedFrom === undefined) putOrigin(sql, key, loaded);
  const schemas = [...loaded.tools].map(([name, tool]) => [name, tool.inputSchema]);
  putView(sql, 'schemas', key, schemas);
  putArtifacts(sql, key, loaded);
  const hasEntryChanged = putEntries(sql, key, loaded);
  return {
    inbox: putWaits(sql, run.id, view.items) || !previousRow,
    row: previousRow !== rowText,
    run: putView(sql, 'details', key, view) || hasEntryChanged,
  };
}
