// The folders in frozen/ were written by releases of Reins, each beside what it then reported.
// They are never edited or regenerated. A new kind of record gets a new sample.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { createRuntime, defineTool, fileStore } from '../runtime/index.ts';
import { tempFolder } from '../testing/harness.ts';

const frozen = path.join(import.meta.dirname, 'frozen', 'v1');
const samples = fs
  .globSync('*.json', { cwd: frozen })
  .map((name) => JSON.parse(fs.readFileSync(path.join(frozen, name), 'utf8')));

function open({ id }) {
  const folder = tempFolder();
  fs.cpSync(path.join(frozen, id), path.join(folder, id), { recursive: true });
  const effects = [];
  const input = z.object({ text: z.string() });
  const add = defineTool({
    name: 'notes.add',
    description: 'Add a note.',
    effect: 'write',
    input,
    execute: ({ text }) => effects.push(text),
  });
  return {
    runtime: createRuntime({ tools: [add] }),
    context: { store: fileStore(folder) },
    effects,
  };
}

test.each(samples)('the stored run $run.goal opens whole', async (sample) => {
  const { runtime, context } = open(sample.run);
  expect(await runtime.inspect(sample.run.id, { ...context, allowDamage: true })).toMatchObject(
    sample,
  );
  for (const { id, bytes } of sample.artifacts)
    expect((await runtime.readArtifact(sample.run.id, id, context)).bytes).toHaveLength(bytes);
});

test.each([
  ['Awaiting approval', { type: 'approve' }, ['a']],
  ['Killed in a write', { type: 'resolve', state: 'succeeded' }, []],
  ['Torn tail', { type: 'resolve', state: 'failed' }, []],
  ['Unknown, then contradicted', { type: 'resolve', state: 'succeeded' }, []],
])(
  'the stored run %j is found by its event and goes on to its end',
  async (goal, answer, written) => {
    const { run, invocations, event } = samples.find((sample) => sample.run.goal === goal);
    const { runtime, context, effects } = open(run);
    const { snapshot } = await runtime.answer(
      run.id,
      { ...answer, invocationId: invocations.at(-1).id },
      context,
    );
    const { config, workingDir } = await runtime.compile(snapshot.config);
    expect(
      (await runtime.run({ config, workingDir }, event, { ...context, resume: true })).run,
    ).toMatchObject({ id: run.id, state: 'succeeded' });
    expect(effects).toEqual(written);
  },
);

test('every kind of record has a sample', () => {
  const typesIn = (text, pattern) => new Set([...text.matchAll(pattern)].map(([, type]) => type));
  const source = (name) =>
    fs.readFileSync(path.join(import.meta.dirname, name), 'utf8').split(/type \w*RecordBody =/)[1];
  const declared = source('records.ts') + source('model-records.ts');
  const journals = samples
    .map(({ run }) => fs.readFileSync(path.join(frozen, run.id, 'journal.jsonl'), 'utf8'))
    .join('');
  expect(typesIn(journals, /"at":\d+,"type":"(\w+)"/g)).toEqual(
    typesIn(declared, /(?<=\btype: (?:'\w+' \| )?)'(\w+)'/g),
  );
});
