import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { adding, openDesk, scripted, writing } from '../testing/desk.ts';

async function started(config) {
  const desk = openDesk();
  desk.write('release', '');
  const report = (await desk.reins('run', ...desk.files(config))).json();
  const onRun = (name, ...rest) => desk.reins(name, '--run-id', report.run.id, ...rest);
  return { desk, report, onRun };
}

test('each call of a batch is approved, edited or denied on its own, and once', async () => {
  const { desk, report, onRun } = await started(adding('ask', 'one', 'two', 'three'));
  const [one, two, three] = report.invocations.map(({ id }) => ['--invocation-id', id]);
  expect((await onRun('approve', ...one)).code).toBe(0);
  expect((await onRun('deny', ...one)).code).toBe(1);
  expect((await onRun('deny', ...two, '--reason', 'Not that one')).code).toBe(0);
  expect((await onRun('approve', ...three, '--arguments-json', '{"text":3}')).code).toBe(2);
  expect((await onRun('approve', ...three, '--arguments-json', '{"text":"3"}')).code).toBe(0);
  expect(desk.read('effects.log')).toBeUndefined();

  const resumed = await onRun('resume');
  expect(resumed.code).toBe(0);
  expect(JSON.stringify(resumed.json().messages)).toContain('Not that one');
  expect(desk.read('effects.log')).toBe('one\n3\n');
});

test('top-up adds the amounts given, or the exhausted limit again', async () => {
  const config = { ...adding('allow-all', 'one', 'two'), budgets: { maxToolCalls: 1 } };
  const { report, onRun } = await started(config);
  expect(report.run.reason).toBe('tool_budget_exhausted');
  const before = report.run.budgets.limits;
  expect((await onRun('top-up')).json().run.budgets.limits).toEqual({ ...before, toolCalls: 2 });
  const topped = await onRun('top-up', '--steps', '5', '--elapsed', '1m30s');
  expect(topped.json().run.budgets.limits).toMatchObject({
    steps: before.steps + 5,
    elapsedMs: before.elapsedMs + 90_000,
  });
  expect((await onRun('resume')).code).toBe(0);
});

test('send gives the model a message when its contract is unmet', async () => {
  const profile = { completion: { mode: 'observed_remote_branch' } };
  const turns = ['a', 'b', 'c', 'd'].map((text) => ({ text }));
  const { report, onRun } = await started(scripted(turns, { profile }));
  expect(report.run.reason).toBe('observed_remote_branch_required');
  const { run, messages } = (await onRun('send', '--message', 'Push the branch')).json();
  expect(run.id).toBe(report.run.id);
  expect(JSON.stringify(messages)).toContain('Push the branch');
  expect(run.budgets.used.steps).toBeGreaterThan(report.run.budgets.used.steps);
});

test('send to an ended run prints the report of the next run in its thread', async () => {
  const { desk, report, onRun } = await started(
    scripted([{ text: 'First.' }, { text: 'Second.' }]),
  );
  const { run } = (await onRun('send', '--message', 'Again.')).json();
  expect(run).toMatchObject({
    state: 'succeeded',
    output: 'Second.',
    origin: { from: report.run.id },
  });
  expect((await onRun('inspect')).json().run).toEqual(report.run);

  const changed = desk.write('changed.json', scripted([{}, { text: 'Changed.' }]));
  const sent = await onRun('send', '--message', 'Again.', '--config', changed);
  expect(sent.json().run.output).toBe('Changed.');
});

test('a revert takes no follow-up and no fork', async () => {
  const desk = openDesk();
  fs.mkdirSync(path.join(desk.dir, 'workspace'));
  const { run } = (
    await desk.reins('run', ...desk.files(writing('allow-all', { 'a.txt': 'a' })))
  ).json();
  const revertId = (await desk.reins('revert', '--run-id', run.id, '--all')).json().run.id;
  const refusal = { code: 1, stderr: expect.stringContaining(`Use run ${run.id}`) };
  expect(await desk.reins('send', '--run-id', revertId, '--message', 'Why?')).toMatchObject(
    refusal,
  );
  expect(await desk.reins('fork', '--run-id', revertId, '--at-step', '0')).toMatchObject(refusal);
});

test('a damaged run fails inspect, stays in the list and can be closed', async () => {
  const { desk, report, onRun } = await started(scripted([{ text: 'Honest.' }]));
  const journal = path.join(desk.runsDir, report.run.id, 'journal.jsonl');
  fs.writeFileSync(journal, fs.readFileSync(journal, 'utf8').replace('Honest.', 'Forged.'));
  expect(await onRun('inspect')).toMatchObject({ code: 1, stdout: '' });
  expect((await onRun('inspect', '--allow-damage')).json().run.damage).toBeDefined();
  expect((await onRun('close', '--note', 'Seen')).code).toBe(0);
  expect((await desk.reins('list')).json()).toMatchObject([
    { damage: { closed: { note: 'Seen' } } },
  ]);
});

test('artifact prints or saves the content, and replaces a file only when told to', async () => {
  const { desk, report, onRun } = await started(scripted([{ text: 'The plan.' }]));
  const artifact = (...rest) => onRun('artifact', '--artifact-id', report.artifacts[0].id, ...rest);
  expect((await artifact()).stdout).toBe('The plan.');
  expect((await artifact('--json')).json()).toMatchObject({ encoding: 'utf8', data: 'The plan.' });
  desk.write('plan.md', 'mine');
  expect((await artifact('--output', 'plan.md')).code).toBe(1);
  expect(desk.read('plan.md')).toBe('mine');
  expect((await artifact('--output', 'plan.md', '--force')).code).toBe(0);
  expect(desk.read('plan.md')).toBe('The plan.');
});

test('an unknown run is refused', async () => {
  const result = await openDesk().reins('inspect', '--run-id', 'abc123');
  expect(result).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('abc123') });
});
