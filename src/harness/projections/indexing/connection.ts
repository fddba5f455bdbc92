import Database from 'better-sqlite3';

/** Another process may be compacting a large index. */
const BUSY_TIMEOUT_MS = 60_000;

/** An open index. It prepares each statement once. */
export class Connection {
  readonly db: Database.Database;
  readonly #statements = new Map<string, Database.Statement>();

  constructor(file: string, options: Database.Options = {}) {
    this.db = new Database(file, { timeout: BUSY_TIMEOUT_MS, ...options });
  }

  [Symbol.dispose](): void {
    this.db.close();
  }

  #prepare(sql: string): Database.Statement {
    const statement = this.#statements.get(sql) ?? this.db.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  runTransaction<Result>(work: () => Result): Result {
    return this.db.transaction(work).immediate();
  }

  /** Returns the number of changed rows. */
  execute(sql: string, ...values: unknown[]): number {
    return this.#prepare(sql).run(...values).changes;
  }

  queryRows<Row>(sql: string, ...values: unknown[]): Row[] {
    return this.#prepare(sql).all(...values) as Row[];
  }

  queryColumn<Value>(sql: string, ...values: unknown[]): Value[] {
    return this.#prepare(sql)
      .pluck()
      .all(...values) as Value[];
  }

  /** Parses each value of the column as JSON. */
  queryJson<Value>(sql: string, ...values: unknown[]): Value[] {
    return this.queryColumn<string>(sql, ...values).map((text) => JSON.parse(text) as Value);
  }
}
