import fs from 'node:fs';
import path from 'node:path';
import Database from 'better-sqlite3';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { fileGrants, fileStore } from '../../runtime/index.ts';
import { testStore } from '../../stores/testing/shared-postgres.ts';
import { setUp, tempFolder, write } from '../../testing/harness.ts';
import { LedgerIndex } from '../ledger/ledger-index.ts';
import { openRunIndex } from '../runs/run-index.ts';

/** Enough distinct terms with a common prefix to become FTS5 page keys. */
const buildText = (prefix) => Array.from({ length: 1500 }, (_, n) => `${prefix}${n}`).join(' ');

function listFiles(directory) {
  return fs
    .readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => path.join(entry.parentPath, entry.name));
}

/** Skips `-shm` files: they hold no text, and closing one would drop this process's SQLite locks. */
const findFilesContaining = (directory, text) =>
  listFiles(directory)
    .filter((file) => !file.endsWith('-shm') && fs.readFileSync(file).includes(text))
    .map((file) => path.relative(directory, file));

const measureBytes = (directory) =>
  listFiles(directory).reduce((sum, file) => sum + fs.statSync(file).size, 0);

/** Two indexed runs: one with the text `zqdeleted`, and one with `zqkept`. */
async function setUpIndexedRuns(createStore = async (home) => fileStore(path.join(home, 'runs'))) {
  const home = tempFolder();
  vi.stubEnv('REINS_HOME', home);
  onTestFinished(() => vi.unstubAllEnvs());
  const store = await createStore(home);
  const createRun = async (prefix) => {
    const t = await setUp({ turns: [[write(buildText(prefix))], `Done ${prefix}.`] });
    const { run } = await t.runtime.run(t.agent, { goal: `Note ${prefix}.` }, { store });
    return { runtime: t.runtime, id: run.id };
  };
  const { runtime, id } = await createRun('zqdeleted');
  const before = Date.now() + 1;
  await vi.waitUntil(() => Date.now() > before, { interval: 1 });
  await createRun('zqkept');

  const events = [];
  const indexFile = path.join(home, 'console/0123456789ab/index.sqlite');
  const index = openRunIndex(store, indexFile, (event) => events.push(event));
  const ledger = new LedgerIndex(store);
  const closeIndexes = () => (index.close(), ledger.close());
  onTestFinished(closeIndexes);
  const countHits = async (text) => {
    await index.synchronize();
    const { total } = index.queries.listRuns({ offset: 0, limit: 10, text });
    return [total, (await ledger.search({ text })).entries.length];
  };
  expect(await countHits('zqdeleted7')).toEqual([1, 1]);
  return { home, store, runtime, id, before, events, index, closeIndexes, countHits };
}

describe.each([
  ['file', undefined],
  ['PostgreSQL', () => testStore()],
])('with the %s store', (_, createStore) => {
  test.each([
    ['delete', 'open'],
    ['prune', 'closed'],
  ])('%s erases the text from %s indexes and frees its space', async (operation, indexState) => {
    const t = await setUpIndexedRuns(createStore);
    const { home, store, runtime } = t;
    if (indexState === 'closed') await t.closeIndexes();
    const bytesBefore = measureBytes(path.join(home, 'ledger'));
    if (operation === 'delete') await runtime.delete(t.id, { store });
    else await runtime.prune({ before: t.before }, { store });

    expect(findFilesContaining(home, 'zqdel')).toEqual([]);
    expect(measureBytes(path.join(home, 'ledger'))).toBeLessThan(bytesBefore);
    // The other run is still indexed, without a rebuild.
    expect(t.index.queries.getStatus().runs).toBe(1);
    t.events.length = 0;
    expect([await t.countHits('zqdeleted'), await t.countHits('zqkept7')]).toEqual([
      [0, 0],
      [1, 1],
    ]);
    expect(t.events).toContainEqual({ type: 'run', runId: t.id });
  });
});

test('an index erases a run that another machine deleted, when it next reads the store', async () => {
  const t = await setUpIndexedRuns();
  await t.store.remove(t.id, Buffer.from('{}'));
  expect(await t.countHits('zqdeleted')).toEqual([0, 0]);
  expect(findFilesContaining(t.home, 'zqdel')).toEqual([]);
});

test("deletion erases the run's grants, queue note and abandoned drafts", async () => {
  const { home, store, runtime, id } = await setUpIndexedRuns();
  const grants = fileGrants(path.join(home, 'grants'));
  const grant = { operator: 'a', createdAt: 1, agent: 'a', tool: 't', toolDigest: '' };
  await grants.add({ ...grant, id: 'a'.repeat(12), runId: id, arguments: { text: 'zqdeleted*' } });
  await grants.add({ ...grant, id: 'b'.repeat(12), runId: 'b'.repeat(32), arguments: {} });
  const note = JSON.stringify([[id, '/zqdeleted']]);
  await store.notes.exclusively('folders', () => store.notes.put('folders', note));
  const draft = path.join(store.folder, `.new-${Date.now()}-${id}-${crypto.randomUUID()}`);
  fs.cpSync(path.join(store.folder, id), draft, { recursive: true });

  await runtime.delete(id, { store });
  expect(findFilesContaining(home, 'zqdel')).toEqual([]);
  expect(await grants.list()).toMatchObject([{ id: 'b'.repeat(12) }]);
});

test.each(['prune', 'a new index'])('%s removes the indexes of release 0.2.0', async (trigger) => {
  const { home, store, runtime } = await setUpIndexedRuns();
  for (const name of ['ledger/ffffffffffff.sqlite', 'console/0123456789ab/index-ff.sqlite']) {
    const database = new Database(path.join(home, name));
    database.exec(`CREATE TABLE runs (id); INSERT INTO runs VALUES ('zqobsolete')`).close();
  }
  if (trigger === 'prune') await runtime.prune({ before: 1 }, { store });
  else {
    const ledger = new LedgerIndex(fileStore(tempFolder()));
    await ledger.search().finally(() => ledger.close());
  }
  expect(findFilesContaining(home, 'zqobsolete')).toEqual([]);
});
