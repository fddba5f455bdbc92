import fs from 'node:fs';
import { expect, test } from 'vitest';
import { PASSWORD, sql } from '../../harness/stores/testing/postgres.ts';
import { testDatabase, testStore } from '../../harness/stores/testing/shared-postgres.ts';
import { systemClock } from '../../harness/util/clock.ts';
import { withJournal } from '../../harness/journal/access.ts';
import { createRuntime, loadAgent } from '../../harness/runtime/index.ts';
import { adding, openDesk, scripted, until } from '../testing/desk.ts';

async function teamDesk() {
  const desk = openDesk();
  const url = (desk.env.REINS_STORE = await testDatabase());
  const context = { store: await testStore(url) };
  const runtime = createRuntime();
  const inspect = (id) => runtime.inspect(id, context);
  return Object.assign(desk, {
    url,
    inspect,
    answer: (id, answer) => runtime.answer(id, answer, context),
    reaches: (id, run) =>
      until(async () => {
        const report = await inspect(id);
        expect(report.run).toMatchObject(run);
        return report;
      }),
    async queue(name, config) {
      const args = ['--config', desk.write(name, config), '--goal', 'Take notes.', '--detach'];
      const { code, json } = await desk.reins('run', ...args);
      expect([code, json().run.state]).toEqual([0, 'queued']);
      return json().run.id;
    },
  });
}

test('a worker drives queued and decided runs, and leaves agents that it lacks to others', async () => {
  const desk = await teamDesk();
  desk.write('release', '');
  const id = await desk.queue('notes.json', adding('ask', 'one'));
  const other = await desk.queue(
    'other.json',
    scripted([{ text: 'Hi.' }], { profile: { name: 'other' } }),
  );
  const worker = desk.start('worker', '--store', desk.url, '--config', 'notes.json');

  const { invocations } = await desk.reaches(id, { reason: 'approval_required' });
  await desk.reins('approve', '--run-id', id.slice(0, 8), '--invocation-id', invocations[0].id);
  await desk.reaches(id, { state: 'succeeded' });
  expect(desk.read('effects.log')).toBe('one\n');
  const isServed = async (file) =>
    createRuntime().isQueueServed(await loadAgent(`${desk.dir}/${file}`), {
      store: await testStore(desk.url),
    });
  expect([await isServed('notes.json'), await isServed('other.json')]).toEqual([true, false]);
  expect((await desk.inspect(other)).run.state).toBe('queued');
  expect(await desk.reins('resume', '--run-id', other)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('there is no local config for its agent, "other"'),
  });

  const second = desk.start('worker', '--config', 'notes.json', 'other.json', '--concurrency', '2');
  await desk.reaches(other, { state: 'succeeded' });
  const restless = 'SELECT id FROM reins.runs WHERE NOT at_rest';
  await until(async () => expect(await sql(desk.url, restless)).toEqual([]));
  for (const { child } of [worker, second]) child.kill('SIGTERM');
  const [{ code, stdout, stderr }] = await Promise.all([worker.ended, second.ended]);
  expect([code, desk.runFolders()]).toEqual([0, []]);
  expect(stdout + stderr).not.toContain(PASSWORD);
  expect(
    stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ type: 'left', runId: other }),
      expect.objectContaining({ run: expect.objectContaining({ id, state: 'succeeded' }) }),
    ]),
  );
});

test('a stopped worker finishes its write, a killed one leaves it unknown, and others go on', async () => {
  const desk = await teamDesk();
  const id = await desk.queue('notes.json', adding('allow-all', 'one', 'two'));
  const start = () => desk.start('worker', '--config', 'notes.json');
  const stopped = start();
  await until(() => expect(desk.read('effects.log')).toBe('one\n'));
  stopped.child.kill('SIGTERM');
  await until(() => expect(stopped.seen.stderr).toContain('Stopping'));
  desk.write('release', '');
  expect((await stopped.ended).code).toBe(0);
  expect((await desk.inspect(id)).invocations).toMatchObject([
    { state: 'succeeded' },
    { state: 'pending' },
  ]);

  fs.rmSync(`${desk.dir}/release`);
  const killed = start();
  await until(() => expect(desk.read('effects.log')).toBe('one\ntwo\n'));
  start();
  killed.child.kill('SIGKILL');
  const [, lost] = (await desk.reaches(id, { reason: 'unknown_write_outcome' })).invocations;
  expect(lost.unknown.mayStillAct).toBe(true);
  await desk.answer(id, { type: 'resolve', invocationId: lost.id, state: 'succeeded' });
  await desk.reaches(id, { state: 'succeeded' });
  expect(desk.read('effects.log')).toBe('one\ntwo\n');
});

test('a decision on a delegated run moves its parent, and a paused run stays paused', async () => {
  const desk = await teamDesk();
  desk.write('release', '');
  desk.write('child.json', adding('ask', 'one'));
  const parent = scripted(
    [{ calls: [{ tool: 'agents.child', arguments: { goal: 'Add.' } }] }, { text: 'Done.' }],
    { policy: { mode: 'allow-all' }, agents: [{ name: 'child', config: 'child.json' }] },
  );
  const paused = await desk.queue('parent.json', parent);
  await withJournal(await testStore(desk.url), paused, systemClock, (journal) =>
    journal.append(() => ({ type: 'pause_requested', operator: 'tester' })),
  );
  const id = await desk.queue('parent.json', parent);
  desk.start('worker', '--config', 'parent.json');
  const [{ runId }] = (await desk.reaches(id, { reason: 'child_waiting' })).run.waits;
  const [call] = (await desk.inspect(runId)).invocations;
  await desk.answer(runId, { type: 'approve', invocationId: call.id });
  await desk.reaches(id, { state: 'succeeded' });
  expect([desk.read('effects.log'), (await desk.inspect(paused)).run.reason]).toEqual([
    'one\n',
    'paused',
  ]);
});

test('workers start no second run in a directory until the run that holds it is terminal', async () => {
  const desk = await teamDesk();
  desk.write('release', '');
  const config = { ...adding('ask', 'one'), queue: { concurrency: 4 } };
  const [first, second] = [await desk.queue('a.json', config), await desk.queue('a.json', config)];
  const workers = [1, 2].map(() => desk.start('worker', '--config', 'a.json'));
  await desk.reaches(first, { reason: 'approval_required' });
  for (const { seen } of workers)
    await until(async () => {
      expect((await desk.inspect(second)).run.state).toBe('queued');
      expect(seen.stdout).toContain(`held by run ${first.slice(0, 8)}`);
    });
  await desk.answer(first, { type: 'cancel' });
  await desk.reaches(second, { reason: 'approval_required' });
});

test('a worker serves a file store, and `run --detach` reports when none does', async () => {
  const desk = openDesk();
  desk.write('release', '');
  desk.write('notes.json', adding('ask', 'one'));
  desk.write('other.json', scripted([{ text: 'Hi.' }], { profile: { name: 'other' } }));
  const detach = (file) => desk.reins('run', '--config', file, '--goal', 'Take notes.', '--detach');
  const waitForLine = (text) => until(() => expect(worker.seen.stdout).toContain(text));

  const unserved = await detach('other.json');
  expect(unserved).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('No console or worker'),
  });
  const worker = desk.start('worker', '--config', 'notes.json');
  await waitForLine("is not one of this worker's");
  const served = await detach('notes.json');
  expect(served.stderr).toBe('');
  await waitForLine('approval_required');
  const { run } = (await desk.reins('inspect', '--run-id', served.json().run.id)).json();
  await desk.reins('approve', '--run-id', run.id, '--invocation-id', run.waits[0].invocationId);
  await waitForLine('"state":"succeeded"');
  expect(desk.read('effects.log')).toBe('one\n');
  worker.child.kill('SIGTERM');
  expect((await worker.ended).code).toBe(0);

  const unfiltered = desk.start('worker');
  await until(() => expect(unfiltered.seen.stdout).toMatch(/"state":"succeeded".*"agent":"other"/));
});

test('bad usage is refused, and a password is never echoed', async () => {
  const desk = openDesk();
  const url = await testDatabase();
  desk.files(adding('ask', 'one'));
  const cases: [string[], number, string][] = [
    [['worker', '--store', url], 2, 'worker needs --config'],
    [['worker', '--config', 'agent.json', '--store', `${url}_absent`], 1, 'does not exist'],
    [['list', '--store', url, '--state-dir', 'runs'], 2, 'cannot be used with'],
    [['list', `--stor=${url}`], 2, 'unknown option'],
    [['run', '--store', url, '--config', 'agent.json', '--goal', 'Add.'], 3, '--config agent.json'],
  ];
  for (const [args, code, cause] of cases) {
    const result = await desk.reins(...args);
    expect(result).toMatchObject({ code, stderr: expect.stringContaining(cause) });
    expect(result.stdout + result.stderr).not.toContain(PASSWORD);
  }
});
