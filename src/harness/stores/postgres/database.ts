import type { Pool, PoolClient, QueryResultRow } from 'pg';
import { ReinsError, getErrorMessage } from '../../util/errors.ts';
import { getDisplayAddress } from './address.ts';
import { migrateSchema } from './schema.ts';

/** Independent of the number of runs. One connection holds all locks, and one listens. */
const MAX_CONNECTIONS = 8;
const CONNECT_TIMEOUT_MS = 20_000;
const QUERY_TIMEOUT_MS = 60_000;

/**
 * The server drops an unreachable machine's connection, and so its locks, after about 25 s. It must
 * not drop an idle one, nor acknowledge a commit that is not on disk. Each SQL function rereads
 * after waiting for a row lock, which needs read committed.
 */
const SESSION_SETTINGS = `
  SELECT set_config(name, wanted, false) FROM pg_settings JOIN (VALUES
    ('tcp_keepalives_idle', '10'), ('tcp_keepalives_interval', '5'), ('tcp_keepalives_count', '3'),
    ('tcp_user_timeout', '25000'), ('idle_session_timeout', '0'), ('synchronous_commit', 'on'),
    ('default_transaction_isolation', 'read committed')
  ) AS ours (name, wanted) USING (name)
  WHERE setting <> 'remote_apply'`;

/** A pool that connects and migrates the schema on first use. */
export class Database {
  readonly address: string;
  readonly #url: string;
  readonly #getPassword: (() => Promise<string>) | undefined;
  #pool: Promise<Pool> | undefined;
  #closed = false;

  constructor(url: string, getPassword?: () => Promise<string>) {
    this.#getPassword = getPassword;
    this.address = getDisplayAddress(url);
    this.#url = url;
  }

  /** Keeps only the message: pg's errors can contain its settings, including the password. */
  readonly rethrow = (error: unknown): never => {
    if (error instanceof ReinsError) throw error;
    const cause: unknown = error instanceof AggregateError ? error.errors[0] : error;
    throw new ReinsError(
      'store_failed',
      `The store at ${this.address} failed: ${getErrorMessage(cause)}`,
    );
  };

  async #createPool(): Promise<Pool> {
    const { default: pg } = await import('pg');
    const url = new URL(this.#url);
    if (this.#getPassword) url.searchParams.set('password', await this.#getPassword());
    const pool = new pg.Pool({
      connectionString: this.#getPassword ? url.href : this.#url,
      application_name: 'reins',
      max: MAX_CONNECTIONS,
      allowExitOnIdle: true,
      keepAlive: true,
      keepAliveInitialDelayMillis: 10_000,
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      query_timeout: QUERY_TIMEOUT_MS,
      // oxlint-disable-next-line typescript/no-misused-promises -- The pool awaits it.
      onConnect: (client) => client.on('error', () => {}).query(SESSION_SETTINGS),
    });
    // A broken connection rejects its own queries, and the pool replaces it.
    pool.on('error', () => {});
    const client = await pool.connect();
    await migrateSchema(client).catch((error: unknown) => {
      client.release(true);
      throw error;
    });
    client.release();
    return pool;
  }

  async #getPool(): Promise<Pool> {
    if (this.#closed) throw new Error('it has been closed');
    return (this.#pool ??= this.#createPool().catch((error: unknown) => {
      this.#pool = undefined;
      throw error;
    }));
  }

  /** Never retried, since a statement whose reply was lost may have been committed. */
  query<Row extends QueryResultRow>(text: string, values: unknown[] = []): Promise<Row[]> {
    return this.execute<Row>(text, values).then(({ rows }) => rows, this.rethrow);
  }

  /** Rejects with pg's own errors, which must pass through `rethrow` before they are displayed. */
  async execute<Row extends QueryResultRow>(text: string, values?: unknown[]) {
    return (await this.#getPool()).query<Row>(text, values);
  }

  /** A dedicated connection, which the caller must release. */
  connect(): Promise<PoolClient> {
    return this.#getPool()
      .then((pool) => pool.connect())
      .catch(this.rethrow);
  }

  /** Waits for the connections that are in use. */
  async close(): Promise<void> {
    const opening = this.#pool;
    this.#closed = true;
    this.#pool = undefined;
    await (await opening?.catch(() => undefined))?.end();
  }
}
