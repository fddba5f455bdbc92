import { buildCommonSchema } from '../indexing/purge.ts';
import { TOKENIZER } from '../indexing/terms.ts';

/** Increment it whenever the tables or the views stored in them change. */
const VERSION = 8;

/**
 * The id of an entry, an artifact or a search document is `key * IDS_PER_RUN` plus its index in
 * the run. So a run's rows are one range, and a search hit identifies its run and entry with no join.
 */
export const IDS_PER_RUN = 2 ** 24;
/** The index of the search document that holds the run's goal, agent and event. */
export const RUN_DOCUMENT_INDEX = IDS_PER_RUN - 1;

/** The first and last id that a run's rows can have. */
export const getIdRange = (key: number, startIndex = 0) =>
  [key * IDS_PER_RUN + startIndex, key * IDS_PER_RUN + RUN_DOCUMENT_INDEX] as const;

const DELETED_KEY = '(SELECT key FROM runs WHERE id = new.id)';
const DELETED_IDS = `BETWEEN ${DELETED_KEY} * ${IDS_PER_RUN} AND ${DELETED_KEY} * ${IDS_PER_RUN} + ${RUN_DOCUMENT_INDEX}`;
const COMMON_TABLES = buildCommonSchema(`
  DELETE FROM search WHERE rowid IN (
    SELECT id FROM entries WHERE id ${DELETED_IDS} UNION ALL SELECT ${DELETED_KEY} * ${IDS_PER_RUN} + ${RUN_DOCUMENT_INDEX});
  DELETE FROM entries WHERE id ${DELETED_IDS};
  DELETE FROM artifacts WHERE id ${DELETED_IDS};
  DELETE FROM details WHERE key = ${DELETED_KEY};
  DELETE FROM origins WHERE key = ${DELETED_KEY};
  DELETE FROM schemas WHERE key = ${DELETED_KEY};
  DELETE FROM waits WHERE run_id = new.id;
  DELETE FROM links WHERE run_id = new.id;`);

// A `volatile` run can still change in normal operation. An `unverified` one needs a full read.
const TABLES = `
  CREATE TABLE runs (
    key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, stamp TEXT NOT NULL,
    volatile INTEGER NOT NULL, unverified INTEGER NOT NULL, created_at INTEGER NOT NULL,
    status TEXT NOT NULL, agent TEXT NOT NULL, config_path TEXT, working_dir TEXT,
    view TEXT NOT NULL);
  CREATE INDEX runs_by_age ON runs (created_at, status, agent);
  CREATE INDEX runs_by_status ON runs (status, created_at, agent);
  CREATE INDEX runs_by_agent ON runs (agent, created_at, status);
  CREATE INDEX runs_volatile ON runs (id, stamp, unverified) WHERE volatile;
  CREATE TABLE details (key INTEGER PRIMARY KEY, view TEXT NOT NULL);
  CREATE TABLE origins (key INTEGER PRIMARY KEY, view TEXT NOT NULL);
  CREATE TABLE schemas (key INTEGER PRIMARY KEY, view TEXT NOT NULL);
  CREATE TABLE waits (
    run_id TEXT NOT NULL, urgent INTEGER NOT NULL, since INTEGER NOT NULL, reason TEXT NOT NULL,
    child_id TEXT, view TEXT NOT NULL);
  CREATE INDEX waits_by_run ON waits (run_id);
  CREATE TABLE links (run_id TEXT PRIMARY KEY, from_id TEXT NOT NULL, invocation_id TEXT);
  CREATE INDEX links_by_origin ON links (from_id);
  CREATE TABLE entries (
    id INTEGER PRIMARY KEY, at INTEGER NOT NULL, invocation_id TEXT, is_write INTEGER NOT NULL,
    view TEXT NOT NULL);
  CREATE INDEX entries_by_invocation ON entries (invocation_id) WHERE invocation_id IS NOT NULL;
  CREATE INDEX writes ON entries (id) WHERE is_write;
  CREATE TABLE artifacts (id INTEGER PRIMARY KEY, view TEXT NOT NULL);
  CREATE VIRTUAL TABLE search USING fts5 (
    text, content = '', contentless_delete = 1, prefix = '1 2',
    tokenize = ${TOKENIZER});
  ${COMMON_TABLES}`;

export const SCHEMA = { version: VERSION, tables: TABLES };
