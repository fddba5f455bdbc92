// Session advisory locks, which the server releases when their connection ends.
import type { PoolClient } from 'pg';
import { Mutex } from '../../util/mutex.ts';
import type { Database } from './database.ts';

export interface Lock {
  /** Runs a statement on the lock's own connection, so it cannot run once the lock is lost. */
  whileHeld(text: string, values: unknown[]): Promise<unknown>;
  /** Does nothing once the lock is lost. Never rejects. */
  release: () => Promise<void>;
}

interface Session {
  client: PoolClient;
  /** Advisory locks are reentrant within a session, so this set rejects a second acquisition. */
  held: Set<string>;
  onEnd: () => void;
}

/** All of a process's locks share one connection, which is released when it holds none. */
export class Locks {
  readonly #database: Database;
  #session: Session | undefined;
  readonly #mutex = new Mutex();

  constructor(database: Database) {
    this.#database = database;
  }

  #runExclusive<T>(work: () => Promise<T>): Promise<T> {
    return this.#mutex.run(() =>
      work().finally(() => {
        if (this.#session?.held.size === 0) this.#end(this.#session, false);
      }),
    );
  }

  #end(session: Session, destroy: boolean): void {
    if (this.#session !== session) return;
    this.#session = undefined;
    session.client.off('error', session.onEnd).release(destroy);
  }

  async #connect(): Promise<Session> {
    const client = await this.#database.connect();
    const session: Session = { client, held: new Set(), onEnd: () => this.#end(session, true) };
    client.on('error', session.onEnd);
    return session;
  }

  /** After a failure the session's locks are unknown, so the session is ended. */
  async #query(session: Session, text: string, values: unknown[]): Promise<boolean | null> {
    try {
      if (this.#session !== session) throw new Error('the connection was lost');
      const { rows } = await session.client.query<{ answer: boolean | null }>(text, values);
      return rows[0]?.answer ?? null;
    } catch (error) {
      this.#end(session, true);
      return this.#database.rethrow(error);
    }
  }

  /** Resolves to undefined if the lock is held. Retries while only a probe's shared lock blocks it. */
  tryAcquire(...key: [kind: number, number: number]): Promise<Lock | undefined> {
    const name = key.join();
    return this.#runExclusive(async () => {
      const session = (this.#session ??= await this.#connect());
      let acquired = session.held.has(name) ? false : null;
      for (let attemptCount = 0; acquired === null && attemptCount < 100; attemptCount++)
        acquired = await this.#query(
          session,
          `SELECT CASE WHEN pg_try_advisory_lock($1, $2) THEN true
            WHEN NOT pg_try_advisory_xact_lock_shared($1, $2) THEN false END AS answer`,
          key,
        );
      if (!acquired) return undefined;
      session.held.add(name);
      const unlock = async () => {
        if (session.held.delete(name))
          await this.#query(session, 'SELECT pg_advisory_unlock($1, $2) AS answer', key);
      };
      return {
        whileHeld: (text, values) => this.#runExclusive(() => this.#query(session, text, values)),
        release: () => this.#runExclusive(unlock).catch(() => {}),
      };
    });
  }

  /** Releases every lock. */
  close(): Promise<void> {
    return this.#runExclusive(async () => this.#session && this.#end(this.#session, true));
  }
}
