// The queries of the run index.
import { ReinsError } from '../../util/errors.ts';
import type { Invocation } from '../../journal/report.ts';
import { DAY_MS } from '../../format/units.ts';
import type {
  ArtifactRow,
  EntryWith,
  InboxItem,
  InvocationView,
  Origin,
  Page,
  Relatives,
  RunFilter,
  RunRow,
  RunView,
  TimelineRow,
} from './view-types.ts';
import type { Connection } from '../indexing/connection.ts';
import { RUN_DOCUMENT_INDEX, IDS_PER_RUN, getIdRange } from './tables.ts';
import { buildTimelineRow } from './run-views.ts';
import { parseTerms } from '../indexing/terms.ts';
import { buildExcerpt, findMatches, getEntryText } from './search.ts';

const MAX_FOLLOW_UPS = 50;

export interface Range {
  offset: number;
  limit: number;
}

type Entry = EntryWith<Invocation>;

export function getRunKey(sql: Connection, runId: string): number | undefined {
  return sql.queryColumn<number>('SELECT key FROM runs WHERE id = ?', runId)[0];
}

function requireValue<Value>(value: Value | undefined, errorMessage: string): Value {
  if (value === undefined) throw new ReinsError('not_found', errorMessage);
  return value;
}

const requireRunKey = (sql: Connection, runId: string) =>
  requireValue(getRunKey(sql, runId), `There is no run ${runId}.`);

const getEntry = (sql: Connection, id: number) =>
  sql.queryJson<Entry>('SELECT view FROM entries WHERE id = ?', id)[0];

/**
 * Unknown writes first, then the longest wait. A delegation chain yields one item: the child's
 * while it has a wait of its own, or that of the parent whose pause stopped both.
 */
export function listInbox(sql: Connection): InboxItem[] {
  return sql.queryJson(`SELECT view FROM waits AS own
    WHERE NOT EXISTS (SELECT 1 FROM waits WHERE run_id = own.child_id)
      AND NOT (reason = 'paused' AND EXISTS (
        SELECT 1 FROM links JOIN waits AS above ON above.run_id = from_id
        WHERE links.run_id = own.run_id AND invocation_id NOT NULL AND above.reason = 'paused'))
    ORDER BY urgent DESC, since, run_id, rowid`);
}

/** Newest first. */
export function listRuns(sql: Connection, request: Range & RunFilter): Page<RunRow> {
  const { offset, limit, text = '', status, agent, days } = request;
  const conditions = Object.entries({
    'status = ?': status,
    'agent = ?': agent,
    'created_at >= ?': days && Date.now() - days * DAY_MS,
  }).filter(([, value]) => value !== undefined);
  const values = conditions.map(([, value]) => value);
  const fromClause = `FROM runs ${conditions.length > 0 ? 'WHERE' : ''} ${conditions.map(([condition]) => condition).join(' AND ')}`;
  const orderedClause = `${fromClause} ORDER BY created_at DESC`;
  if (!text.trim()) {
    return {
      rows: sql.queryJson(
        `SELECT view ${orderedClause} LIMIT ? OFFSET ?`,
        ...values,
        limit,
        offset,
      ),
      total: sql.queryColumn<number>(`SELECT count(*) ${fromClause}`, ...values)[0] ?? 0,
    };
  }

  const searches = parseTerms(text).map((term) => ({ term, hits: findMatches(sql, term) }));
  const keyQuery = `SELECT json_group_array(key) FROM (SELECT key ${orderedClause})`;
  const [filteredKeys = []] =
    searches.length > 0 ? sql.queryJson<number[]>(keyQuery, ...values) : [];
  const keys = filteredKeys.filter((key) => searches.every(({ hits }) => hits.has(key)));
  const rows = keys.slice(offset, offset + limit).flatMap((key) => {
    const search = searches.find(({ hits }) => hits.get(key) !== RUN_DOCUMENT_INDEX);
    const position = search?.hits.get(key) ?? RUN_DOCUMENT_INDEX;
    const entry = search && getEntry(sql, key * IDS_PER_RUN + position);
    const match = entry && { position, excerpt: buildExcerpt(getEntryText(entry), search.term) };
    return sql
      .queryJson<RunRow>('SELECT view FROM runs WHERE key = ?', key)
      .map((row) => ({ ...row, match }));
  });
  return { rows, total: keys.length };
}

export function listAgents(sql: Connection): string[] {
  return sql.queryColumn("SELECT DISTINCT agent FROM runs WHERE agent != '' ORDER BY agent");
}

export function getLastWorkingDir(sql: Connection, configPath: string): string | undefined {
  const query =
    'SELECT working_dir FROM runs WHERE config_path = ? ORDER BY created_at DESC LIMIT 1';
  return sql.queryColumn<string>(query, configPath)[0];
}

/** The ids of an agent's runs, newest first. */
export function listAgentRuns(
  sql: Connection,
  name: string,
  configPath: string,
  limit: number,
): string[] {
  const query =
    'SELECT id FROM runs WHERE agent = ? OR config_path = ? ORDER BY created_at DESC LIMIT ?';
  return sql.queryColumn(query, name, configPath, limit);
}

const readView = <View>(sql: Connection, table: string, runId: string) =>
  sql.queryJson(`SELECT view FROM ${table} WHERE key = ?`, requireRunKey(sql, runId))[0] as View;

export const getRun = (sql: Connection, runId: string) => readView<RunView>(sql, 'details', runId);

export function getOrigin(sql: Connection, runId: string): Origin {
  const stored = readView<Origin | null>(sql, 'origins', runId);
  return requireValue(stored ?? undefined, "The run's event and config cannot be read.");
}

export function listTimeline(
  sql: Connection,
  runId: string,
  { offset, limit, writesOnly }: Range & { writesOnly?: boolean },
): TimelineRow[] {
  const key = requireRunKey(sql, runId);
  const allQuery = 'SELECT view FROM entries WHERE id BETWEEN ? AND ? ORDER BY id LIMIT ?';
  const writesQuery = `SELECT view FROM entries INDEXED BY writes
    WHERE is_write AND id BETWEEN ? AND ? ORDER BY id LIMIT ? OFFSET ?`;
  const entries = writesOnly
    ? sql.queryJson<Entry>(writesQuery, ...getIdRange(key), limit, offset)
    : sql.queryJson<Entry>(allQuery, ...getIdRange(key, offset), limit);
  return entries.map(buildTimelineRow);
}

function getEntryId(sql: Connection, runId: string, invocationId: string) {
  const query = 'SELECT id FROM entries WHERE invocation_id = ? AND id BETWEEN ? AND ?';
  return sql
    .queryColumn<number>(query, invocationId, ...getIdRange(requireRunKey(sql, runId)))
    .at(-1);
}

/** Throws `not_found` for an id that a repeated approval request has superseded. */
export function getInvocation(
  sql: Connection,
  runId: string,
  invocationId: string,
): InvocationView {
  const id = requireValue(
    getEntryId(sql, runId, invocationId),
    `The run has no invocation ${invocationId}. The call may have been asked about again.`,
  );
  const [reply] = sql.queryJson<Entry>(
    'SELECT view FROM entries WHERE id < ? AND invocation_id IS NULL ORDER BY id DESC LIMIT 1',
    id,
  );
  const entry = getEntry(sql, id) as Extract<Entry, { type: 'invocation' }>;
  return {
    invocation: entry.invocation,
    position: id % IDS_PER_RUN,
    preamble: reply?.type === 'model' ? reply.text : '',
    schema: new Map(readView<[string, object][]>(sql, 'schemas', runId)).get(entry.invocation.tool),
  };
}

export function listArtifacts(
  sql: Connection,
  runId: string,
  { offset, limit }: Range,
): ArtifactRow[] {
  const query = 'SELECT view FROM artifacts WHERE id BETWEEN ? AND ? ORDER BY id LIMIT ?';
  return sql.queryJson(query, ...getIdRange(requireRunKey(sql, runId), offset), limit);
}

export function getArtifact(sql: Connection, runId: string, artifactId: string): ArtifactRow {
  const query = "SELECT view FROM artifacts WHERE id BETWEEN ? AND ? AND view ->> 'id' = ?";
  const rows = sql.queryJson<ArtifactRow>(
    query,
    ...getIdRange(requireRunKey(sql, runId)),
    artifactId,
  );
  return requireValue(rows.at(-1), `The run has no artifact ${artifactId}.`);
}

const getRunRow = (sql: Connection, runId: string) =>
  sql.queryJson<RunRow>('SELECT view FROM runs WHERE id = ?', runId)[0];

function getParent(sql: Connection, runId: string): Relatives['parent'] {
  const [link] = sql.queryRows<{ id: string; invocationId: string }>(
    'SELECT from_id AS id, invocation_id AS invocationId FROM links WHERE run_id = ? AND invocation_id NOT NULL',
    runId,
  );
  const run = link && getRunRow(sql, link.id);
  if (!run) return undefined;
  const entryId = getEntryId(sql, run.id, link.invocationId);
  return { run, position: entryId && entryId % IDS_PER_RUN };
}

export function getRelatives(sql: Connection, runId: string): Relatives {
  const followUps = sql.queryJson<RunRow>(
    `SELECT view FROM links JOIN runs ON id = run_id
     WHERE from_id = ? AND invocation_id IS NULL ORDER BY created_at DESC LIMIT ?`,
    runId,
    MAX_FOLLOW_UPS,
  );
  return {
    self: getRunRow(sql, runId),
    parent: getParent(sql, runId),
    followUps: followUps.reverse(),
  };
}

/** Returns `runId`, then the id of each ancestor. A cycle of parent links ends the list. */
export function listLineage(sql: Connection, runId: string): string[] {
  return sql.queryColumn(
    `WITH RECURSIVE chain (id) AS (
       SELECT ? UNION SELECT from_id FROM links JOIN chain ON run_id = chain.id
       JOIN runs ON runs.id = from_id WHERE invocation_id NOT NULL)
     SELECT id FROM chain`,
    runId,
  );
}
