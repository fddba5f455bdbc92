// REINS_REVERT_BATCHES=100 runs 100 batches instead of one. A batch's index is its seed.
import fs from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createWorkspace, deleteFile, editFile, moveFile, writeFile } from './testing/workspace.ts';

const BATCH_COUNT = Number(process.env.REINS_REVERT_BATCHES ?? 1);
/** The scenarios of a batch share one run, each in its own directory, so that servers start once. */
const SCENARIOS_PER_BATCH = 25;
const PATHS = ['a', 'b', 'c', 'a/x', 'd', 'd/x', 'd/y', 'd/e/z'];
const MANUAL_MODE = 0o604;
const ENCODERS = {
  lf: (token) => Buffer.from(`${token} $\n`),
  crlf: (token) => Buffer.from(`\uFEFF${token} $\r\n`),
  latin1: (token) => Buffer.from(`${token} é\n`, 'latin1'),
};

const pathArbitrary = fc.constantFrom(...PATHS);
const createActionArbitrary = (...kinds) =>
  fc.record({
    kind: fc.constantFrom(...kinds),
    /** Selects one of the files that exist at that point. */
    sourceIndex: fc.nat(100),
    destination: pathArbitrary,
    removesDirectory: fc.boolean(),
  });
const callArbitrary = createActionArbitrary(
  'create',
  'overwrite',
  'edit',
  'move',
  'move',
  'delete',
);
const manualArbitrary = createActionArbitrary('create', 'overwrite', 'chmod', 'delete').map(
  (action) => ({ ...action, isManual: true }),
);
const scenarioArbitrary = fc.record({
  files: fc.array(
    fc.record({
      name: pathArbitrary,
      encoding: fc.constantFrom(...Object.keys(ENCODERS)),
      mode: fc.constantFrom(0o600, 0o644, 0o755),
      directoryMode: fc.constantFrom(0o700, 0o755),
    }),
    { minLength: 1, maxLength: 5 },
  ),
  hasEmptyDirectory: fc.boolean(),
  actions: fc.oneof(
    fc.array(callArbitrary, { minLength: 1, maxLength: 10 }),
    fc.array(fc.oneof({ arbitrary: callArbitrary, weight: 3 }, manualArbitrary), {
      minLength: 2,
      maxLength: 10,
    }),
  ),
});

/** A path that is blocked by a file or a directory makes the action a no-op. */
function ignoreError(action) {
  try {
    action();
  } catch {}
}

function createFiles(directory, { files, hasEmptyDirectory }) {
  fs.mkdirSync(path.join(directory, hasEmptyDirectory ? 'd' : ''), { recursive: true });
  for (const { name, encoding, mode, directoryMode } of files) {
    const file = path.join(directory, name);
    ignoreError(() => {
      fs.mkdirSync(path.dirname(file), { recursive: true, mode: directoryMode });
      fs.writeFileSync(file, ENCODERS[encoding](`original ${name}`), { mode });
    });
  }
}

function applyManualAction(kind, file, token) {
  if (kind === 'delete') fs.unlinkSync(file);
  else if (kind !== 'chmod') fs.writeFileSync(file, ENCODERS.latin1(`manual ${token}`));
  else if (fs.statSync(file).isFile()) fs.chmodSync(file, MANUAL_MODE);
}

/** Converts actions to calls, and to the manual actions that follow each call. */
function compileScenario(t, prefix, { actions }) {
  const existing = new Set(PATHS.filter((name) => readEntry(t, `${prefix}/${name}`)?.[1]));
  const steps = [{ call: ['list_directory', { path: prefix }], manualActions: [] }];
  for (const [index, action] of actions.entries()) {
    const { kind, sourceIndex, destination, removesDirectory, isManual } = action;
    const source =
      kind === 'create' ? destination : ([...existing][sourceIndex % existing.size] ?? 'a');
    const file = `${prefix}/${source}`;
    const options = removesDirectory ? { removeIfEmpty: `${prefix}/${source.split('/')[0]}` } : {};
    if (isManual)
      steps.at(-1).manualActions.push(() => applyManualAction(kind, t.resolve(file), index));
    else {
      const [tool, args] =
        {
          edit: editFile(file, '$', `${index}\n$`),
          move: moveFile(file, `${prefix}/${destination}`, options),
          delete: deleteFile(file, options),
        }[kind] ?? writeFile(file, `written ${index} $\n`);
      // A failed call that is repeated exactly would wait for approval.
      steps.push({ call: [tool, { ...args, actionId: String(index) }], manualActions: [] });
    }
    if (kind === 'delete' || kind === 'move') existing.delete(source);
    if (kind === 'create' || kind === 'move') existing.add(destination);
  }
  return steps;
}

/** Returns a file's mode and content, or undefined for anything else. */
function readEntry(t, name) {
  let entry;
  ignoreError(
    () => (entry = [fs.statSync(t.resolve(name)).mode, fs.readFileSync(t.resolve(name), 'latin1')]),
  );
  return entry;
}

const selectTree = (tree, prefix) =>
  Object.fromEntries(Object.entries(tree).filter(([name]) => name.startsWith(`${prefix}/`)));
const listContents = (tree) => Object.values(tree).flatMap(([, content]) => content || []);

test.for(Array.from({ length: BATCH_COUNT }, (_, seed) => seed))(
  'revert restores exactly or refuses with nothing lost, seed %i',
  { timeout: 300_000 },
  async (seed) => {
    const scenarios = await fc.sample(scenarioArbitrary, {
      seed,
      numRuns: SCENARIOS_PER_BATCH,
      unbiased: true,
    });
    const t = createWorkspace({});
    const steps = scenarios.flatMap((scenario, index) => {
      createFiles(t.resolve(`s${index}`), scenario);
      return compileScenario(t, `s${index}`, scenario);
    });
    const original = t.readTree();
    /** Each path as it was just before the run's first successful write to it. */
    const baseline = new Map();
    let pendingEntries = [];
    let stepIndex = 0;
    const onUpdate = ({ record }) => {
      if (record?.type === 'intent')
        pendingEntries = (record.changes ?? []).map(({ target }) => [target, readEntry(t, target)]);
      if (record?.type !== 'replied') return;
      for (const [name, entry] of record.state === 'succeeded' ? pendingEntries : [])
        if (!baseline.has(name)) baseline.set(name, entry);
      steps[stepIndex++].manualActions.forEach(ignoreError);
    };
    const budgets = { maxToolCalls: steps.length };
    const { run } = await t.run(
      steps.map(({ call }) => call),
      { onUpdate, budgets },
    );
    expect(run.state).toBe('succeeded');

    const beforeRevert = t.readTree();
    const { reverted, refused } = await t.revert();
    const afterRevert = t.readTree();
    const { files } = await t.listChanges();
    for (const [index, scenario] of scenarios.entries()) {
      const prefix = `s${index}`;
      const message = JSON.stringify({
        scenario,
        refused: refused.filter((each) => each.path.startsWith(`${prefix}/`)),
      });
      const [before, after] = [beforeRevert, afterRevert].map((tree) => selectTree(tree, prefix));
      const hasManualAction = scenario.actions.some(({ isManual }) => isManual);
      if (!hasManualAction) expect(after, message).toEqual(selectTree(original, prefix));
      const irreplaceable = listContents(before).filter((content) =>
        /^(manual|.*original)[^\n]*\n$/.test(content),
      );
      expect(listContents(after), message).toEqual(expect.arrayContaining(irreplaceable));

      for (const file of files.filter((each) => each.path.startsWith(`${prefix}/`))) {
        if (!hasManualAction) expect(file.revertedBy, message).toBeDefined();
        for (const name of file.path.endsWith('/') ? [] : [file.path, file.from ?? file.path]) {
          const [mode, content] = baseline.get(name) ?? [];
          if (!reverted.includes(file.path))
            expect(after[name]?.[1] && after[name], message).toEqual(
              before[name]?.[1] && before[name],
            );
          else if (!content) expect(after[name]?.[1], message).toBeFalsy();
          else
            expect(
              [
                [mode, content],
                [0o100000 | MANUAL_MODE, content],
              ],
              message,
            ).toContainEqual(after[name]);
        }
      }
    }
  },
);
