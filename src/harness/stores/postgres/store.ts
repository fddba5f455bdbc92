import { ReinsError } from '../../util/errors.ts';
import { type Part, type Store, isRunId } from '../store.ts';
import { Database } from './database.ts';
import { listenForChanges } from './listen.ts';
import { Locks } from './locks.ts';
import { createPostgresNotes } from './notes.ts';
import { RunRows } from './run-rows.ts';
import { DRIVEN_SQL } from './schema.ts';

export interface PostgresStore extends Store {
  readonly shared: true;
  /** The URL without its password or parameters. */
  readonly address: string;
  /** A stamp for each run id. It changes with the run's content and with its driver's lock. */
  stamps(only?: string[]): Promise<Map<string, string>>;
  /** Changes when a run is created or deleted. */
  listingStamp(): Promise<string>;
  /**
   * Calls `onChange` for each run that is created, changed, deleted or released by its driver,
   * until `signal` or `close`. An undefined id follows each connection, before which any run may
   * have changed. A driver's death shows only in `stamps`. The listener must not throw.
   */
  watch(onChange: (id: string | undefined) => void, signal?: AbortSignal): void;
  close(): Promise<void>;
}

const databases = new WeakMap<Store, Database>();

export const isPostgres = (store: Store): store is PostgresStore => databases.has(store);

/** A worker's queue shares the store's connections. */
export function getDatabase(store: Store): Database {
  const database = databases.get(store);
  if (database) return database;
  throw new ReinsError('invalid_input', 'A worker needs a store that postgresStore made.');
}

/**
 * Stores runs in the schema `reins` of a database. Nothing is loaded or connected until first use.
 * `password` overrides the URL's, and is called for each attempt until one has connected.
 */
export function postgresStore(url: string, password?: () => Promise<string>): PostgresStore {
  const database = new Database(url, password);
  const locks = new Locks(database);
  const closing = new AbortController();
  const store: PostgresStore = {
    address: database.address,
    durable: true,
    shared: true,
    notes: createPostgresNotes(database, locks),
    async create(id, manifest, journal, extraParts) {
      const parts = new Map<Part, Buffer>(extraParts).set('run.json', manifest);
      const created = await database.query(
        `WITH run AS (
          INSERT INTO reins.runs (id) VALUES ($1) ON CONFLICT DO NOTHING RETURNING id
        ), journal AS (
          INSERT INTO reins.journal (run_id, finish, bytes) SELECT id, length($2::bytea), $2 FROM run
        ), parts AS (
          INSERT INTO reins.parts SELECT id, part.* FROM run, unnest($3::text[], $4::bytea[]) part
        ) SELECT reins.touch(id) FROM run`,
        [id, journal, [...parts.keys()], [...parts.values()]],
      );
      return created.length > 0;
    },
    async remove(id, tombstone) {
      await database.query('SELECT reins.remove($1, $2)', [id, tombstone]);
    },
    async wasRemoved(id) {
      const text = 'SELECT FROM reins.runs WHERE id = $1 AND tombstone IS NOT NULL';
      return (await database.query(text, [id])).length > 0;
    },
    async listRemoved() {
      const text = 'SELECT id FROM reins.runs WHERE tombstone IS NOT NULL';
      return (await database.query<{ id: string }>(text)).map(({ id }) => id);
    },
    async ids() {
      const text = 'SELECT id FROM reins.runs WHERE tombstone IS NULL';
      return (await database.query<{ id: string }>(text)).map(({ id }) => id);
    },
    async open(id) {
      if (!isRunId(id)) return undefined;
      const text = 'SELECT number FROM reins.runs WHERE id = $1 AND tombstone IS NULL';
      const [run] = await database.query<{ number: number }>(text, [id]);
      return run && new RunRows(database, locks, id, run.number);
    },
    async listingStamp() {
      const [row] = await database.query<{ stamp: string }>(
        `SELECT concat(count(*), ' ', sum(hashtext(id))) AS stamp FROM reins.runs WHERE tombstone IS NULL`,
      );
      return row?.stamp ?? '';
    },
    async stamps(only) {
      const rows = await database.query<{ id: string; stamp: string }>(
        `SELECT id, concat(stamp, CASE WHEN number IN (${DRIVEN_SQL}) THEN ' driven' END) AS stamp
        FROM reins.runs WHERE tombstone IS NULL AND ($1::text[] IS NULL OR id = ANY($1))`,
        [only],
      );
      return new Map(rows.map(({ id, stamp }) => [id, stamp]));
    },
    watch(onChange, signal) {
      const stopSignal = AbortSignal.any([closing.signal, ...(signal ? [signal] : [])]);
      void listenForChanges(database, onChange, stopSignal);
    },
    async close() {
      closing.abort();
      await locks.close();
      await database.close();
    },
  };
  databases.set(store, database);
  return store;
}
