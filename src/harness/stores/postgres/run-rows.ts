import type { Part, StoredRun } from '../store.ts';
import type { Database } from './database.ts';
import type { Lock, Locks } from './locks.ts';
import { CHANNEL, LOCKS } from './schema.ts';

const NEWLINE = 0x0a;
const ASYNC_COMMIT = `set_config('synchronous_commit', 'off', true)`;

interface Row {
  finish: string;
  mark: string;
  bytes: Buffer;
}

/**
 * Appends commit asynchronously, so a database crash can lose them. Each read, append and flush
 * therefore passes the last row that this handle has seen, and fails if that row is missing.
 */
export class RunRows implements StoredRun {
  readonly #database: Database;
  readonly #locks: Locks;
  readonly #id: string;
  readonly #number: number;
  #lastSeenRow: [finish: number, mark: string | null] = [0, null];
  /** The rows' offsets are inconsistent, so no append could match the journal's end. */
  #hasOffsetMismatch = false;
  #lock: Lock | undefined;
  /** Once acquired, this handle writes only while the run has this epoch and its lock is held. */
  #epoch: string | null = null;

  constructor(database: Database, locks: Locks, id: string, number: number) {
    this.#database = database;
    this.#locks = locks;
    this.#id = id;
    this.#number = number;
  }

  async get(part: Part) {
    const [row] = await this.#database.query<{ content: Buffer }>(
      'SELECT content FROM reins.parts WHERE run_id = $1 AND name = $2',
      [this.#id, part],
    );
    return row?.content;
  }

  async put(part: Part, content: Uint8Array) {
    await this.#database.query(
      `WITH kept AS (
        INSERT INTO reins.parts SELECT $1, $2, $3 FROM reins.admit($1, 0, NULL, NULL)
        ON CONFLICT (run_id, name) DO UPDATE SET content = excluded.content RETURNING run_id
      ) SELECT reins.touch(run_id) FROM kept`,
      [this.#id, part, content],
    );
  }

  /** A torn line may legitimately be replaced, so it is not recorded. */
  #recordSeenRow(finish: number, mark: string, bytes: Buffer): void {
    if (bytes.at(-1) === NEWLINE) this.#lastSeenRow = [finish, mark];
  }

  async read(offset: number) {
    const rows = await this.#database.query<Row>(
      'SELECT finish, mark, bytes FROM reins.read($1, $2, $3, $4)',
      [this.#id, ...this.#lastSeenRow, offset],
    );
    const [first, last] = [rows[0], rows.at(-1)];
    if (!first || !last) return Buffer.alloc(0);
    const skippedBytes = offset && Math.max(0, offset - Number(first.finish) + first.bytes.length);
    const bytes = Buffer.concat(rows.map((row) => row.bytes)).subarray(skippedBytes);
    this.#hasOffsetMismatch ||= offset + bytes.length !== Number(last.finish);
    this.#recordSeenRow(Number(last.finish), last.mark, last.bytes);
    return bytes;
  }

  async append(offset: number, tail: Buffer, line: Buffer) {
    if (this.#hasOffsetMismatch) throw new Error('the rows of its journal were changed');
    const [row] = await this.#database.query<{ mark: string | null }>(
      'SELECT reins.append($1, $2, $3, $4, $5, $6, $7) AS mark',
      [this.#id, ...this.#lastSeenRow, this.#epoch, offset, tail, line],
    );
    if (row?.mark) this.#recordSeenRow(offset + line.length, row.mark, line);
    return Boolean(row?.mark);
  }

  async flush() {
    await this.#database.query('SELECT reins.flush($1, $2, $3, $4)', [
      this.#id,
      ...this.#lastSeenRow,
      this.#epoch,
    ]);
  }

  async setHead(recordCount: number) {
    await this.#database.query(
      `UPDATE reins.runs SET head = greatest(head, $2) WHERE id = $1 RETURNING ${ASYNC_COMMIT}`,
      [this.#id, recordCount],
    );
  }

  async head() {
    const [row] = await this.#database.query<{ head: string }>(
      'SELECT head FROM reins.runs WHERE id = $1',
      [this.#id],
    );
    return Number(row?.head ?? 0);
  }

  async acquire() {
    if (this.#epoch) return true;
    const lock = (this.#lock ??= await this.#locks.tryAcquire(LOCKS.driver, this.#number));
    if (!lock) return false;
    const epoch = crypto.randomUUID();
    await lock.whileHeld(
      `UPDATE reins.runs SET epoch = $2 WHERE id = $1 RETURNING ${ASYNC_COMMIT}`,
      [this.#id, epoch],
    );
    this.#epoch = epoch;
    return true;
  }

  async isDriven() {
    if (this.#lock) return false;
    const [row] = await this.#database.query<{ driven: boolean }>(
      'SELECT reins.is_driven($1) AS driven',
      [this.#number],
    );
    return row?.driven === true;
  }

  async close() {
    const lock = this.#lock;
    if (!lock) return;
    this.#lock = undefined;
    await lock.release();
    // Notifies watchers that the run has no driver. If this fails, they detect it at their next poll.
    await this.#database
      .query(`SELECT pg_notify('${CHANNEL}', $1), ${ASYNC_COMMIT}`, [this.#id])
      .catch(() => {});
  }
}
