// Injects a kill, a full disk or one I/O error at each file system step of an operation, on real
// files. REINS_STORAGE_SEEDS sets the number of seeds, and REINS_STORAGE_FIRST_SEED replays one.
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createRuntime, fileStore } from '../../harness/runtime/index.ts';
import { loadBuild } from '../../harness/plugins/builds.ts';
import { bundle, shelf } from '../../harness/plugins/testing/bundles.ts';
import { setUp, tempFolder, write } from '../../harness/testing/harness.ts';
import { World } from '../../harness/testing/simulation/world.ts';
import { LedgerIndex } from '../../harness/projections/ledger/ledger-index.ts';
import { exportRun } from '../commands/archive.ts';
import { injectFailure } from './testing/failure-injection.ts';

const SEED_COUNT = Number(process.env.REINS_STORAGE_SEEDS ?? 1);
const FIRST_SEED = Number(process.env.REINS_STORAGE_FIRST_SEED ?? 1);

/** Returns each file's content by relative path. */
const readTree = (directory) =>
  Object.fromEntries(
    fs
      .readdirSync(directory, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => path.join(entry.parentPath, entry.name))
      .map((file) => [path.relative(directory, file), fs.readFileSync(file, 'latin1')]),
  );

/** Stores `runCount` ended runs, each with an artifact file and the text `zqrun<id>`. */
async function createRuns({ home, store, random }, runCount) {
  const texts = new Map();
  for (let number = 0; number < runCount; number++) {
    const text = `zqrun${number}x`;
    const onWrite = () => `${text} `.repeat(10_000 + random.below(5000));
    const t = await setUp({ turns: [[write(text)], 'Done.'], onWrite });
    texts.set((await t.runtime.run(t.agent, { goal: text }, { store })).run.id, text);
  }
  const ledger = new LedgerIndex(store);
  await ledger.search().finally(() => ledger.close());
  expect(Object.values(readTree(path.join(home, 'ledger'))).join()).toContain('zqrun0x');
  return texts;
}

/** Asserts that each run is intact or has a complete tombstone. Returns the ids of the deleted ones. */
async function checkRuns({ store }, originals) {
  const deletedIds = [];
  for (const [id, { head, ...files }] of originals) {
    const directory = path.join(store.folder, id);
    const stored = await store.open(id);
    if (stored) {
      expect(await stored.head().finally(() => stored.close())).toBe(Number.parseInt(head, 10));
      expect(readTree(directory)).toMatchObject(files);
    } else {
      const tombstone = JSON.parse(fs.readFileSync(`${directory}.deleted`, 'utf8'));
      expect(tombstone).toMatchObject({ operator: 'tester', state: 'succeeded' });
      deletedIds.push(id);
    }
  }
  return deletedIds;
}

async function prepareDeletion(context, selectedCount, run) {
  const { home, store } = context;
  const texts = await createRuns(context, 2);
  const ids = [...texts.keys()];
  const originals = new Map(ids.map((id) => [id, readTree(path.join(store.folder, id))]));
  const selectedIds = ids.slice(0, selectedCount);
  return {
    run: () => run(ids[0]),
    async check({ reportedIds, isComplete }) {
      const deletedIds = await checkRuns(context, originals);
      expect(selectedIds).toEqual(expect.arrayContaining(deletedIds));
      if (reportedIds) expect(new Set(reportedIds)).toEqual(new Set(deletedIds));
      if (!isComplete) return;
      expect(deletedIds).toEqual(selectedIds);
      const content = Object.values(readTree(home)).join();
      expect(selectedIds.filter((id) => content.includes(texts.get(id)))).toEqual([]);
    },
  };
}

async function prepareInstall({ home }, kind) {
  const pluginsDir = path.join(home, 'plugins');
  const { plugins, add } = await shelf(pluginsDir);
  const [oldFile, newFile] = [await bundle(), await bundle({ version: '2.0.0' })];
  const file = kind === 'repair' ? oldFile : newFile;
  const { digest } = (await plugins.review(file)).build;
  const oldDigest = kind === 'first' ? undefined : (await add(oldFile)).build.digest;
  const note = path.join(pluginsDir, 'builds', digest, 'users/note');
  if (kind === 'repair') {
    fs.writeFileSync(note, '/another/store');
    fs.rmSync(path.join(pluginsDir, 'builds', digest, 'files'), { recursive: true });
  }
  return {
    run: () => plugins.install(file, digest).then(() => ({ isComplete: true })),
    async check({ isComplete }) {
      expect(await plugins.damaged()).toEqual([]);
      const installedDigest = (await plugins.list())[0]?.build.digest;
      expect(isComplete ? [digest] : [oldDigest, digest]).toContain(installedDigest);
      if (kind === 'repair') expect(fs.readFileSync(note, 'utf8')).toBe('/another/store');
      if (installedDigest && (isComplete || kind !== 'repair'))
        await loadBuild(pluginsDir, installedDigest);
    },
  };
}

async function prepareExport(context, force) {
  const { home, runtime } = context;
  const [runId] = (await createRuns(context, 1)).keys();
  const output = path.join(home, 'run.zip');
  const oldContent = force ? 'the previous archive' : undefined;
  if (force) fs.writeFileSync(output, oldContent);
  const readOutput = () => (fs.existsSync(output) ? fs.readFileSync(output, 'latin1') : undefined);
  vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  return {
    async run() {
      await exportRun({ runId, output, force: force || readOutput() !== undefined });
      return { isComplete: true };
    },
    async check({ isComplete, hasFailed }) {
      if (hasFailed) expect(readOutput()).toBe(oldContent);
      else if (isComplete || readOutput() !== oldContent)
        expect((await runtime.openArchive(output)).run.id).toBe(runId);
    },
  };
}

/**
 * Each prepares a home and returns `run` and `check`. `run` returns what the operation reported, and
 * `check` compares that report with the files.
 */
const SCENARIOS = {
  delete: (context) =>
    prepareDeletion(context, 1, (id) =>
      context.runtime.delete(id, context).then(
        () => ({ reportedIds: [id], isComplete: true }),
        ({ code, message }) => ({
          reportedIds: code === 'not_found' || message.includes('is deleted') ? [id] : [],
          isComplete: code === 'not_found',
        }),
      ),
    ),
  async prune(context) {
    const { home, store, runtime } = context;
    const { plugins, add } = await shelf(path.join(home, 'plugins'));
    const { digest } = (await add(await bundle())).build;
    await plugins.remove('test');
    const buildDirectory = path.join(home, 'plugins/builds', digest);
    fs.utimesSync(path.join(buildDirectory, 'users'), 1, 1);
    const buildFiles = readTree(buildDirectory);
    const deletion = await prepareDeletion(context, 2, async () => {
      const earlierIds = await store.listRemoved();
      const { deleted, errors } = await runtime.prune({ before: Date.now() + 1 }, { store });
      return { reportedIds: [...earlierIds, ...deleted.map(({ id }) => id)], isComplete: !errors };
    });
    return {
      run: deletion.run,
      async check(report) {
        await deletion.check(report);
        if (report.isComplete) expect(fs.existsSync(buildDirectory)).toBe(false);
        if (fs.existsSync(buildDirectory)) expect(readTree(buildDirectory)).toEqual(buildFiles);
      },
    };
  },
  export: (context) => prepareExport(context, false),
  'export --force': (context) => prepareExport(context, true),
  'plugin install': (context) => prepareInstall(context, 'first'),
  'plugin upgrade': (context) => prepareInstall(context, 'upgrade'),
  'plugin repair': (context) => prepareInstall(context, 'repair'),
};

const cases = Object.keys(SCENARIOS).flatMap((name) =>
  Array.from({ length: SEED_COUNT }, (_, index) => [name, FIRST_SEED + index]),
);

test.each(cases)('%s leaves the old state or the new one, with seed %i', async (name, seed) => {
  const home = tempFolder();
  vi.stubEnv('REINS_HOME', home);
  const runtime = createRuntime({ operator: 'tester' });
  onTestFinished(() => (vi.unstubAllEnvs(), vi.restoreAllMocks(), runtime.close()));
  const random = new World(seed);
  const store = fileStore(path.join(home, 'runs'));
  const { run, check } = await SCENARIOS[name]({ home, store, runtime, random });
  const initialHome = path.join(tempFolder(), 'home');
  fs.cpSync(home, initialHome, { recursive: true });

  let caseCount = 0;
  for (const failure of ['kill', random.chance(0.75) ? 'full disk' : 'I/O error']) {
    for (let step = 0, wasInjected = true; wasInjected; step++) {
      fs.rmSync(home, { recursive: true });
      fs.cpSync(initialHome, home, { recursive: true });
      for (const users of fs.globSync(`${home}/plugins/builds/*/users`)) fs.utimesSync(users, 1, 1);
      const injection = injectFailure(failure, step, random);
      const report = await run().catch(() => ({ hasFailed: true }));
      wasInjected = injection.stop();
      caseCount += Number(wasInjected);
      try {
        // A killed process reports nothing.
        await check(failure === 'kill' ? {} : report);
        expect(await run()).toMatchObject({ isComplete: true });
        await check({ isComplete: true });
      } catch (cause) {
        throw new Error(`Seed ${seed}: ${failure} at step ${step}: ${cause.message}`, { cause });
      }
    }
  }
  expect(caseCount).toBeGreaterThan(5);
  if (SEED_COUNT > 1) console.error(`${caseCount} failures injected`);
});

test('a run is deleted on a disk that has no free space', async () => {
  const t = await setUp({});
  await t.run();
  const injection = injectFailure('full disk', 0, new World(1));
  await t.runtime.delete(t.id, { store: t.store }).finally(() => injection.stop());
  const { [`${t.id}.deleted`]: tombstone, ...otherFiles } = readTree(t.store.folder);
  expect([JSON.parse(tombstone).operator, otherFiles]).toEqual(['tester', {}]);
});
