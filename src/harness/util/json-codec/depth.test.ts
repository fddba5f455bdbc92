import fs from 'node:fs';
import { expect, test } from 'vitest';
import { computeSha256 } from '../json.ts';
import { read, setUp, write } from '../../testing/harness.ts';
import { runAgainst } from '../../tools/mcp/testing/servers.ts';
import { RAW_SERVER, respondStructured, respondWith, setUpRawRun } from './testing/raw-runs.ts';
import { buildNested } from './testing/raw-server.js';

/** The depth of a value from `buildNested`, counting the levels that are kept as text. */
function measureDepth(root) {
  let depth = 0;
  for (let value = root; value !== 'leaf'; depth++)
    value = (typeof value === 'string' ? JSON.parse(value) : value).a;
  return depth;
}

async function exportAndVerify({ runtime, id, store }) {
  const { bytes } = await runtime.export(id, { store });
  return (await runtime.openArchive(bytes)).reportCheckedBy;
}

test('a deep result and deep error data are recorded whole', async () => {
  const error = respondWith('"error":{"code":1,"message":"Failed","data":DEEP}');
  const t = await setUpRawRun([[respondStructured('DEEP'), error]]);
  const { run, invocations } = await t.run();
  expect(run.state).toBe('succeeded');
  expect(measureDepth(invocations[0].output)).toBe(6000);
  expect(measureDepth(JSON.parse(invocations[1].output.split('\n')[1]))).toBe(6000);
  expect(await exportAndVerify(t)).toBe('journal');
});

test('a deep form can be shown', async () => {
  const t = await setUpRawRun([['ask']]);
  const { run } = structuredClone(await t.run());
  expect(run.reason).toBe('input_required');
  expect(await exportAndVerify(t)).toBe('journal');
});

test('a deep input schema disables only its own tool', async () => {
  const t = await runAgainst({ ...RAW_SERVER, discover: true }, {}, []);
  const { run, snapshot } = await t.run();
  expect(run.state).toBe('succeeded');
  expect(snapshot.tools.filter(({ fault }) => fault)).toMatchObject([
    { name: 'peer.deep', fault: expect.stringContaining('levels') },
  ]);
});

test('a deep result of an embedded tool is recorded whole', async () => {
  const t = await setUp({ turns: [[read('x')]], onRead: () => JSON.parse(buildNested(7000)) });
  expect(measureDepth((await t.run()).invocations[0].output)).toBe(7000);
});

test("an operator's deep output is recorded whole, and deep arguments are refused", async () => {
  const t = await setUp({
    turns: [[write('x')]],
    onWrite: () => Promise.reject(new Error('Lost')),
  });
  const invocationId = (await t.run()).invocations[0].id;
  const deep = JSON.parse(buildNested(6000));
  await expect(t.answer({ type: 'approve', invocationId, arguments: deep })).rejects.toMatchObject({
    code: 'invalid_input',
  });
  await t.answer({ type: 'resolve', invocationId, state: 'succeeded', output: deep });
  expect(measureDepth((await t.resume()).invocations[0].output)).toBe(6000);
});

test.each([3000, 6000])('a journal that holds %i levels resumes and exports', async (depth) => {
  const t = await setUp({
    turns: [[read('x')], [write('y')]],
    onRead: () => 'PLACEHOLDER',
    config: { policy: { mode: 'ask' } },
  });
  const invocationId = (await t.run()).invocations[1].id;
  let hash = '';
  const lines = fs.readFileSync(t.file('journal.jsonl'), 'utf8').trimEnd().split('\n');
  const resealed = lines.map((line) => {
    const body = line.replace(/,"hash":"\w+"}$/, '').replace('"PLACEHOLDER"', buildNested(depth));
    hash = computeSha256(hash + body);
    return `${body},"hash":"${hash}"}\n`;
  });
  fs.writeFileSync(t.file('journal.jsonl'), resealed.join(''));

  await t.restart().answer({ type: 'approve', invocationId });
  const { run, invocations } = structuredClone(await t.resume());
  expect(run.state).toBe('succeeded');
  expect(measureDepth(invocations[0].output)).toBe(depth);
  expect(await exportAndVerify(t)).toBe('journal');
});
