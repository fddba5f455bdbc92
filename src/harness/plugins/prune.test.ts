import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createRuntime, fileStore } from '../runtime/index.ts';
import { tempFolder } from '../testing/harness.ts';
import { bundle, filesOf, shelf } from './testing/bundles.ts';

const CONFIG = {
  schemaVersion: 1,
  provider: {
    mode: 'fixture',
    script: [{ calls: [{ tool: 'test.change', arguments: { act: 'echo', value: 1 } }] }],
  },
  policy: { mode: 'ask' },
  plugins: [{ id: 'test' }],
};

async function desk() {
  const home = await shelf();
  const runtime = createRuntime({ pluginsDir: home.pluginsDir });
  onTestFinished(() => runtime.close());
  const at = (...parts) => path.join(home.pluginsDir, 'builds', ...parts);
  const [here, elsewhere] = [fileStore(tempFolder()), fileStore(tempFolder())];
  return {
    ...home,
    runtime,
    at,
    here,
    elsewhere,
    waiting: async (store) =>
      runtime.run(await runtime.compile(CONFIG), { goal: 'Go.' }, { store }),
    /** As a day later. */
    async prune(store = here, dryRun = false) {
      const then = new Date(Date.now() - 86_400_000);
      for (const users of fs.globSync('*/users', { cwd: at() }))
        fs.utimesSync(at(users), then, then);
      return (await runtime.prune({ before: Date.now() + 1, dryRun }, { store })).builds;
    },
  };
}

test('a removed build stays while a run in any folder pins it', async () => {
  const t = await desk();
  const { digest } = (await t.add(await bundle())).build;
  const store = t.elsewhere;
  const { run, invocations } = await t.waiting(store);
  const unused = (await t.add(await bundle({ version: '2.0.0' }))).build.digest;
  expect(await t.prune()).toEqual([]);

  await t.plugins.remove('test');
  expect(await t.prune()).toEqual([unused]);
  fs.renameSync(store.folder, `${store.folder}-away`);
  expect(await t.prune()).toEqual([]);
  fs.mkdirSync(store.folder);
  expect([await t.prune(), await t.prune(store)]).toEqual([[], []]);
  fs.rmdirSync(store.folder);
  fs.renameSync(`${store.folder}-away`, store.folder);
  const answer = { type: 'approve', invocationId: invocations[0].id };
  expect((await t.runtime.resume(run.id, { store, answer })).invocations[0].output).toBe(1);

  expect(await t.prune()).toEqual([]);
  expect(await t.prune(store, true)).toEqual([digest]);
  expect(fs.readdirSync(t.at())).toEqual([digest]);
  expect(await t.prune(store)).toEqual([digest]);
  expect(fs.readdirSync(t.at())).toEqual([]);
});

test("a linked folder's old builds go once they are idle", async () => {
  const t = await desk();
  const folder = tempFolder();
  const build = (version) =>
    filesOf({ version }).forEach((bytes, name) => fs.writeFileSync(path.join(folder, name), bytes));
  build('1.0.0');
  await t.plugins.link(folder);
  build('1.1.0');
  const { pins } = await t.runtime.compile(CONFIG);
  build('1.2.0');
  await t.waiting(t.here);
  expect((await t.runtime.prune({ before: Date.now() + 1 }, { store: t.here })).builds).toEqual([]);
  expect(await t.prune()).toEqual([pins[0].digest]);
  expect(fs.readdirSync(t.at())).toHaveLength(2);
});

test('a build stays if a record is damaged, or if it never noted its users', async () => {
  const t = await desk();
  const file = await bundle();
  const { digest } = (await t.add(file)).build;
  fs.writeFileSync(path.join(t.pluginsDir, 'installed/test.json'), '{}');
  expect(await t.prune()).toEqual([]);

  await t.plugins.remove('test');
  fs.rmSync(t.at(digest, 'users'), { recursive: true });
  fs.rmSync(t.at(digest, 'files'), { recursive: true });
  await t.add(file);
  await t.plugins.remove('test');
  expect(await t.prune()).toEqual([]);
});

test('mending a build keeps its notes', async () => {
  const t = await desk();
  const file = await bundle();
  const { digest } = (await t.add(file)).build;
  await t.waiting(t.elsewhere);
  fs.rmSync(t.at(digest, 'files'), { recursive: true });
  await t.add(file);
  await t.plugins.remove('test');
  expect(await t.prune()).toEqual([]);
});

test('runs are pruned where the plugins cannot be changed', async () => {
  const t = await desk();
  await t.add(await bundle());
  const { run } = await t.waiting(t.here);
  await t.runtime.answer(run.id, { type: 'cancel' }, { store: t.here });
  // A folder in its place keeps even the superuser from the lock.
  const lock = path.join(t.pluginsDir, 'lock');
  fs.rmSync(lock);
  fs.mkdirSync(lock);
  expect(await t.prune()).toEqual([]);
  expect(await t.here.ids()).toEqual([]);
});

test('a build stays while a run cannot be read', async () => {
  const t = await desk();
  await t.add(await bundle());
  const { run } = await t.waiting(t.here);
  await t.plugins.remove('test');
  const manifest = path.join(t.here.folder, run.id, 'run.json');
  fs.rmSync(manifest);
  fs.mkdirSync(manifest);
  expect(await t.prune()).toEqual([]);
});
