// The tables, and the operations that must be atomic. Add a migration to change them; never edit one.
import type { ClientBase } from 'pg';
import { ReinsError } from '../../util/errors.ts';

/** The first halves of our advisory locks' keys. A driver's second half is its run's `number`. */
export const LOCKS = {
  schema: 0x52_45_49_00,
  driver: 0x52_45_49_01,
  note: 0x52_45_49_02,
  consumer: 0x52_45_49_03,
} as const;
export const CHANNEL = 'reins_runs';

/** The `number` of each run that has a driver. */
export const DRIVEN_SQL = `
  SELECT objid::int FROM pg_locks
  WHERE locktype = 'advisory' AND classid = ${LOCKS.driver} AND objsubid = 2 AND granted
    AND mode = 'ExclusiveLock'
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`;

// A crash can lose asynchronous commits, and a counter would then produce the same value twice. So
// stamps, epochs and marks are random.
const MIGRATIONS = [
  `
  CREATE TABLE reins.runs (
    id text PRIMARY KEY CHECK (id ~ '^[0-9a-f]{32}$'),
    number int GENERATED ALWAYS AS IDENTITY,
    stamp uuid NOT NULL DEFAULT gen_random_uuid(),
    epoch uuid,
    head bigint NOT NULL DEFAULT 0,
    -- False from any change until a worker has seen that the run has nothing to do.
    at_rest boolean NOT NULL DEFAULT false,
    tombstone bytea
  );
  CREATE INDEX ON reins.runs (number) WHERE NOT at_rest;

  CREATE TABLE reins.journal (
    run_id text NOT NULL REFERENCES reins.runs,
    -- The offset at which these bytes end.
    finish bigint NOT NULL,
    mark uuid NOT NULL DEFAULT gen_random_uuid(),
    bytes bytea NOT NULL,
    PRIMARY KEY (run_id, finish)
  );

  CREATE TABLE reins.parts (
    run_id text NOT NULL REFERENCES reins.runs,
    name text NOT NULL,
    content bytea NOT NULL,
    PRIMARY KEY (run_id, name)
  );

  CREATE TABLE reins.notes (key text PRIMARY KEY, content bytea NOT NULL);

  CREATE FUNCTION reins.touch(run text) RETURNS void LANGUAGE plpgsql AS $$
  BEGIN
    UPDATE reins.runs SET stamp = gen_random_uuid(), at_rest = false WHERE id = run;
    PERFORM pg_notify('${CHANNEL}', run);
  END $$;

  -- Only a driver shuts a shared lock out.
  CREATE FUNCTION reins.is_driven(number int) RETURNS boolean LANGUAGE sql AS
    'SELECT NOT pg_try_advisory_xact_lock_shared(${LOCKS.driver}, number)';

  CREATE FUNCTION reins.check_seen(run text, seen_finish bigint, seen_mark uuid)
  RETURNS void LANGUAGE plpgsql AS $$
  BEGIN
    IF seen_mark IS NOT NULL AND NOT EXISTS (
      SELECT FROM reins.journal WHERE run_id = run AND finish = seen_finish AND mark = seen_mark
    ) THEN RAISE 'the latest records of run % are gone, as after a crash of the database', run;
    END IF;
  END $$;

  -- Takes the run's row until the commit, which puts writers and new drivers in one order.
  CREATE FUNCTION reins.admit(run text, seen_finish bigint, seen_mark uuid, own_epoch uuid)
  RETURNS void LANGUAGE plpgsql AS $$
  DECLARE found_run reins.runs;
  BEGIN
    SELECT * INTO found_run FROM reins.runs WHERE id = run AND tombstone IS NULL FOR NO KEY UPDATE;
    IF NOT FOUND THEN RAISE 'run % has been deleted', run; END IF;
    IF own_epoch IS NOT NULL
      AND (found_run.epoch IS DISTINCT FROM own_epoch OR NOT reins.is_driven(found_run.number))
    THEN RAISE 'this process lost its connection, and no longer drives run %', run;
    END IF;
    PERFORM reins.check_seen(run, seen_finish, seen_mark);
  END $$;

  CREATE FUNCTION reins.read(run text, seen_finish bigint, seen_mark uuid, start bigint)
  RETURNS SETOF reins.journal LANGUAGE plpgsql AS $$
  BEGIN
    PERFORM reins.check_seen(run, seen_finish, seen_mark);
    RETURN QUERY SELECT * FROM reins.journal WHERE run_id = run AND finish > start ORDER BY finish;
  END $$;

  -- Gives the new row's mark, or null if the journal does not end as the writer thinks.
  CREATE FUNCTION reins.append(
    run text, seen_finish bigint, seen_mark uuid, own_epoch uuid, start bigint, tail bytea, line bytea
  ) RETURNS uuid LANGUAGE plpgsql AS $$
  DECLARE added uuid;
  BEGIN
    PERFORM set_config('synchronous_commit', 'off', true);
    PERFORM reins.admit(run, seen_finish, seen_mark, own_epoch);
    IF start + length(tail) <> (SELECT coalesce(max(finish), 0) FROM reins.journal WHERE run_id = run)
    THEN RETURN NULL;
    END IF;
    IF length(tail) > 0 THEN
      IF tail <> (
        SELECT string_agg(substr(bytes, greatest(start - finish + length(bytes), 0)::int + 1), '' ORDER BY finish)
        FROM reins.journal WHERE run_id = run AND finish > start
      ) THEN RETURN NULL;
      END IF;
      DELETE FROM reins.journal WHERE run_id = run AND finish - length(bytes) >= start;
      UPDATE reins.journal
        SET bytes = substr(bytes, 1, (start - finish + length(bytes))::int), finish = start
        WHERE run_id = run AND finish > start;
    END IF;
    INSERT INTO reins.journal (run_id, finish, bytes) VALUES (run, start + length(line), line)
      RETURNING mark INTO added;
    PERFORM reins.touch(run);
    RETURN added;
  END $$;

  -- A synchronous commit that has written something also flushes every commit before it.
  CREATE FUNCTION reins.flush(run text, seen_finish bigint, seen_mark uuid, own_epoch uuid)
  RETURNS void LANGUAGE plpgsql AS $$
  BEGIN
    PERFORM reins.admit(run, seen_finish, seen_mark, own_epoch);
    UPDATE reins.runs SET head = head WHERE id = run;
  END $$;

  CREATE FUNCTION reins.remove(run text, stone bytea) RETURNS void LANGUAGE plpgsql AS $$
  BEGIN
    INSERT INTO reins.runs (id, tombstone) VALUES (run, stone)
      ON CONFLICT (id) DO UPDATE SET tombstone = stone;
    DELETE FROM reins.journal WHERE run_id = run;
    DELETE FROM reins.parts WHERE run_id = run;
    PERFORM reins.touch(run);
    UPDATE reins.runs SET at_rest = true WHERE id = run;
  END $$;`,
];

async function getSchemaVersion(client: ClientBase): Promise<number> {
  const table = await client.query(
    `SELECT FROM pg_tables WHERE schemaname = 'reins' AND tablename = 'migrations'`,
  );
  if (table.rowCount === 0) return 0;
  const { rows } = await client.query<{ version: number }>(
    'SELECT max(version) AS version FROM reins.migrations',
  );
  const version = rows[0]?.version ?? 0;
  if (version <= MIGRATIONS.length) return version;
  throw new ReinsError('refused', `The database has schema ${version}, which needs a newer Reins.`);
}

/** Only reads if the schema is current, so a read-only role can call it. */
export async function migrateSchema(client: ClientBase): Promise<void> {
  if ((await getSchemaVersion(client)) === MIGRATIONS.length) return;
  await client.query(`BEGIN; SELECT pg_advisory_xact_lock(${LOCKS.schema}, 0)`);
  const version = await getSchemaVersion(client);
  if (version === 0)
    await client.query(
      'CREATE SCHEMA IF NOT EXISTS reins; CREATE TABLE reins.migrations (version int PRIMARY KEY)',
    );
  for (const [index, sql] of MIGRATIONS.entries()) {
    if (index >= version)
      await client.query(`${sql}; INSERT INTO reins.migrations VALUES (${index + 1})`);
  }
  await client.query('COMMIT');
}
