// What goes beyond the contract that every store meets.
import { inspect } from 'node:util';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { setUp, write } from '../../testing/harness.ts';
import { freePort, PASSWORD, sql, startPostgres } from '../testing/postgres.ts';
import { testDatabase, testStore } from '../testing/shared-postgres.ts';
import { getDatabase, postgresStore } from './store.ts';

const ID = 'a'.repeat(32);
const bytes = (text = '') => Buffer.from(text);
const until = (check) => vi.waitFor(check, { timeout: 45_000, interval: 20 });
const HERE = `datname = current_database() AND pid <> pg_backend_pid()`;

/** Ends the connection that holds the driver's locks, as a network fault would. */
async function cutDriver(url) {
  const holders = `SELECT pid FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND mode = 'ExclusiveLock' AND ${HERE}`;
  await sql(url, `SELECT pg_terminate_backend(pid) FROM (${holders}) holders`);
  await until(async () => expect(await sql(url, holders)).toEqual([]));
}

/** Handles on one run, as two processes would have. */
async function twoProcesses(url) {
  const stores = [await testStore(url), await testStore(url)];
  await stores[0].create(ID, bytes('manifest'), bytes('one\n'));
  return Promise.all(stores.map((store) => store.open(ID)));
}

async function sharedRun(given) {
  const url = await testDatabase();
  const t = await setUp(given);
  return Object.assign(t, { url, store: await testStore(url) });
}

describe('a driver that has lost its connection', () => {
  test('can neither append nor flush, before or after another takes over', async () => {
    const url = await testDatabase();
    const [a, b] = await twoProcesses(url);
    expect([await a.acquire(), await b.acquire(), await b.isDriven()]).toEqual([true, false, true]);
    await cutDriver(url);
    await expect(a.append(4, bytes(), bytes('a\n'))).rejects.toThrow('no longer drives');
    expect(await b.acquire()).toBe(true);
    await expect(a.append(4, bytes(), bytes('a\n'))).rejects.toThrow('no longer drives');
    await expect(a.flush()).rejects.toThrow('no longer drives');
    await a.close();
    expect(await b.append(4, bytes(), bytes('b\n'))).toBe(true);
  });

  test('sends no write after it wakes', async () => {
    const t = await sharedRun({ turns: [[write('a')]] });
    const doStream = t.model.doStream.bind(t.model);
    t.model.doStream = (request) => cutDriver(t.url).then(() => doStream(request));
    await expect(t.run()).rejects.toMatchObject({ code: 'store_failed' });
    expect([t.effects, (await t.inspect()).run.interrupted]).toEqual([[], true]);
  });

  test('leaves its write unknown, and its late reply reopens a wrong verdict', async () => {
    async function onWrite() {
      await cutDriver(t.url);
      const other = await setUp({});
      const context = { store: await testStore(t.url) };
      const [lost] = (await other.runtime.recover(t.id, context)).invocations;
      expect(lost).toMatchObject({ state: 'unknown', unknown: { mayStillAct: true } });
      await other.runtime.answer(
        t.id,
        { type: 'resolve', invocationId: lost.id, state: 'failed' },
        context,
      );
      return 'added';
    }
    const t = await sharedRun({ turns: [[write('a')], [write('b')]], onWrite });
    await expect(t.run()).rejects.toThrow('no longer drives');
    expect((await t.resume()).invocations).toMatchObject([
      { state: 'unknown', lateReply: { state: 'succeeded', output: 'added' } },
    ]);
    expect(t.effects).toEqual(['a']);
  });
});

test.each([
  ['intent', [], { state: 'unknown' }],
  ['replied', ['a'], { state: 'succeeded' }],
])('an uncertain commit of the %s record ends the attempt', async (type, effects, outcome) => {
  const t = await sharedRun({ turns: [[write('a')]] });
  async function open(id) {
    const stored = await t.store.open(id);
    const append = stored?.append.bind(stored);
    if (stored)
      stored.append = async (offset, tail, line) => {
        const done = await append(offset, tail, line);
        if (line.includes(`"type":"${type}"`)) throw new Error('the reply was lost');
        return done;
      };
    return stored;
  }
  await expect(t.run({ store: { ...t.store, open } })).rejects.toThrow('the reply was lost');
  const [call] = (await t.resume()).invocations;
  expect([t.effects, call, call.lateReply]).toMatchObject([effects, outcome, undefined]);
});

test('a crash of the database keeps what was flushed, and nobody builds on what it took back', async () => {
  // The server then writes its log only when a commit waits for it.
  const settings = [
    'wal_writer_delay = 10s',
    'synchronous_commit = off',
    'bgwriter_lru_maxpages = 0',
  ];
  const server = await startPostgres({ settings });
  onTestFinished(server.stop);
  const [a, b] = await twoProcesses(server.url);
  const heard = [];
  (await testStore(server.url)).watch((id) => heard.push(id));
  await until(() => expect(heard).toEqual([undefined]));
  const [{ pid }] = await sql(
    server.url,
    `SELECT pid FROM pg_stat_activity WHERE backend_type = 'walwriter'`,
  );
  process.kill(pid, 'SIGSTOP');
  await a.append(4, bytes(), bytes('two\n'));
  await a.flush();
  await a.append(8, bytes(), bytes('old\n'));
  process.kill(pid, 'SIGKILL');
  await server.crash();
  await server.start();

  await until(async () => expect(String(await b.read(0))).toBe('one\ntwo\n'));
  await until(() => expect(heard.filter((id) => !id).length).toBeGreaterThan(1));
  expect(await b.append(8, bytes(), bytes('new\n'))).toBe(true);
  for (const use of [() => a.flush(), () => a.read(12), () => a.append(12, bytes(), bytes('x\n'))])
    await expect(use()).rejects.toThrow('are gone');
});

test('a changed, removed or reordered row is damage, named by its record', async () => {
  const t = await sharedRun({ turns: [[write('a')]] });
  const { records } = (await t.run()).run;
  await sql(
    t.url,
    'CREATE TABLE intact AS SELECT *, rank() OVER (ORDER BY finish) AS n FROM reins.journal',
  );
  const row = (n) => `finish = (SELECT finish FROM intact WHERE n = ${n})`;
  for (const [harm, message] of [
    [
      `UPDATE reins.journal SET bytes = set_byte(bytes, 20, 33) WHERE ${row(4)}`,
      'record 4 was changed',
    ],
    [`DELETE FROM reins.journal WHERE ${row(3)}`, 'record 3 is missing'],
    [`DELETE FROM reins.journal WHERE ${row(records)}`, `record ${records} is missing`],
    [`UPDATE reins.journal SET finish = 1e6 WHERE ${row(2)}`, 'record 2 is out of order'],
    [`UPDATE reins.parts SET content = content || ' '`, 'run.json was changed'],
  ]) {
    await sql(
      t.url,
      'DELETE FROM reins.journal; INSERT INTO reins.journal SELECT run_id, finish, mark, bytes FROM intact',
    );
    await sql(t.url, harm);
    await expect(t.resume()).rejects.toMatchObject({
      code: 'damaged',
      message: expect.stringContaining(message),
    });
  }
  expect((await t.answer({ type: 'close' })).run.damage.closed.operator).toBe('tester');
  expect(t.effects).toEqual(['a']);
});

test('many processes create the schema at once, and a newer one is refused', async () => {
  const url = await testDatabase();
  const stores = await Promise.all(Array.from({ length: 6 }, () => testStore(url)));
  expect(await Promise.all(stores.map((store) => store.ids()))).toEqual(stores.map(() => []));
  await sql(url, 'INSERT INTO reins.migrations VALUES (999)');
  await expect((await testStore(url)).ids()).rejects.toThrow('needs a newer Reins');
});

test('stamps and notifications follow every change, and stamps a dead driver', async () => {
  const url = await testDatabase();
  const store = await testStore(url);
  const heard = [];
  store.watch((id) => heard.push(id));
  await until(() => expect(heard).toEqual([undefined]));
  const [a] = await twoProcesses(url);
  const stamps = [];
  for (const change of [
    async () => {},
    () => a.acquire(),
    () => a.append(4, bytes(), bytes('two\n')),
    () => a.put('logs.json', bytes('{}')),
    () => cutDriver(url),
    () => store.remove(ID, bytes('{}')),
  ]) {
    await change();
    stamps.push((await store.stamps()).get(ID));
  }
  expect([new Set(stamps).size, stamps.at(-1)]).toEqual([6, undefined]);
  await until(() => expect(heard).toEqual([undefined, ID, ID, ID, ID]));
});

test('sixty runs at once share eight connections', async () => {
  const everyone = Promise.withResolvers();
  async function onWrite() {
    if (t.effects.length === 60)
      everyone.resolve(
        await sql(
          t.url,
          `SELECT FROM pg_stat_activity WHERE application_name = 'reins' AND ${HERE}`,
        ),
      );
    await everyone.promise;
  }
  const t = await sharedRun({ turns: [[write('a')]], onWrite });
  const reports = await Promise.all(
    Array.from({ length: 60 }, (_, n) =>
      t.runtime.run(t.agent, { goal: `${n}` }, { store: t.store }),
    ),
  );
  expect(new Set(reports.map(({ run }) => run.state))).toEqual(new Set(['succeeded']));
  expect((await everyone.promise).length).toBeLessThanOrEqual(8);
});

test('re-fired events fold into one run, whichever process gets them', async () => {
  const config = { foldRefires: true, policy: { mode: 'ask' } };
  const t = await sharedRun({ turns: [[write('a')]], config });
  const stores = [t.store, await testStore(t.url), await testStore(t.url)];
  await Promise.all(
    stores.map((store, n) =>
      t.runtime.detach(t.agent, { externalId: 'a', goal: `${n}` }, { store }),
    ),
  );
  expect(await t.store.ids()).toHaveLength(1);
});

test('the server is told to probe a silent connection', async () => {
  const [settings] = await getDatabase(await testStore()).query(
    `SELECT current_setting('tcp_keepalives_idle') AS idle, current_setting('tcp_keepalives_count') AS count`,
  );
  expect(settings).toEqual({ idle: '10', count: '3' });
});

test('no error shows the password', async () => {
  const url = await testDatabase();
  const closed = `127.0.0.1:${await freePort()}`;
  for (const [bad, cause] of [
    [url.replace(PASSWORD, `${PASSWORD}-not`), 'password authentication failed'],
    [`${url}_absent`, 'does not exist'],
    [`postgres://reins:${PASSWORD}@${closed}/db`, 'ECONNREFUSED'],
    [`postgres://reins@${closed}/db?password=${PASSWORD}`, 'ECONNREFUSED'],
    [`postgres://reins:1/${PASSWORD}@${closed}/db`, 'percent-encoded'],
    [`mysql://reins:${PASSWORD}@${closed}/db`, 'must be a URL'],
  ]) {
    const error = await Promise.try(() => postgresStore(bad).ids()).catch((thrown) => thrown);
    expect(error.message).toContain(cause);
    expect(inspect(error, { depth: 9, showHidden: true })).not.toContain(PASSWORD);
  }
});
