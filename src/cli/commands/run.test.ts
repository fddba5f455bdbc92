import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { adding, example, openDesk, scripted, until } from '../testing/desk.ts';

const written = (desk) =>
  fs.readdirSync(desk.dir, { recursive: true }).filter((name) => /\.(txt|md)$/.test(name));
const states = (report) => report.invocations.map(({ state }) => state);

describe('the examples', () => {
  test('report succeeds, and inspect and list show the same run', async () => {
    const { reins } = openDesk();
    expect((await reins('list')).json()).toEqual([]);
    const result = await reins('run', ...example('report'));
    const report = result.json();
    expect(result.code).toBe(0);
    expect(report.run).toMatchObject({ state: 'succeeded', reason: 'solution_delivered' });
    expect(report.artifacts).toMatchObject([{ provenance: 'model' }]);
    expect((await reins('inspect', '--run-id', report.run.id.slice(0, 6))).json()).toEqual(report);
    expect((await reins('list')).json()).toEqual([report.run]);
  });

  test('refused-write records the write and does not send it', async () => {
    const desk = openDesk();
    const report = (await desk.reins('run', ...example('refused-write'))).json();
    expect(states(report)).toEqual(['rejected']);
    expect(written(desk)).toEqual([]);
  });

  test('verified-write writes and verifies', async () => {
    const desk = openDesk();
    const result = await desk.reins('run', ...example('verified-write'));
    expect(result.code).toBe(0);
    expect(result.json().run.reason).toBe('action_verified');
    expect(written(desk)).toHaveLength(1);
  });

  test('approval waits, and the commands that it prints finish the run', async () => {
    const desk = openDesk();
    const waiting = await desk.reins('run', ...example('approval'), '--state-dir', 'elsewhere');
    expect(waiting.code).toBe(3);
    expect(waiting.json().run.reason).toBe('approval_required');
    const printed = (name) => waiting.stderr.match(RegExp(`reins (${name} .*)`))[1].split(' ');
    expect((await desk.reins(...printed('approve'))).code).toBe(0);
    expect(written(desk)).toEqual([]);
    expect((await desk.reins(...printed('resume'))).code).toBe(0);
    expect(written(desk)).toHaveLength(1);
    expect(desk.runFolders()).toEqual([]);
  });
});

describe('identity', () => {
  test('the same event is the same run, and another config for it is refused', async () => {
    const desk = openDesk();
    desk.write('release', '');
    const config = adding('allow-all', 'one');
    const first = await desk.reins('run', ...desk.files(config, { goal: 'g', source: 's' }));
    const respelt = { source: 's', version: 'v1', goal: 'g', payload: {} };
    const again = await desk.reins('run', ...desk.files(config, respelt), '--resume');
    expect(again.code).toBe(0);
    const { alreadyEndedAt, ...report } = again.json();
    expect(report).toEqual(first.json());
    expect(again.stderr).toContain(
      `Nothing ran now. This run ended at ${new Date(alreadyEndedAt).toISOString()}`,
    );
    expect(desk.read('effects.log')).toBe('one\n');

    const changed = await desk.reins('run', ...desk.files(adding('ask', 'one'), respelt));
    expect(changed).toMatchObject({ code: 1, stdout: '' });
    expect(changed.stderr).toContain('policy.mode');
  });

  test('--resume creates no run, and each --goal is a new one', async () => {
    const desk = openDesk();
    const files = desk.files(scripted([{ text: 'Hello.' }]));
    expect((await desk.reins('run', ...files, '--resume')).code).toBe(1);
    expect(desk.runFolders()).toEqual([]);
    await desk.reins('run', '--config', 'agent.json', '--goal', 'g');
    await desk.reins('run', '--config', 'agent.json', '--goal', 'g');
    expect((await desk.reins('list')).json()).toHaveLength(2);
  });
});

describe('output', () => {
  const text = `\u009b31m\u202e${'long '.repeat(100_000)}end`;

  test('a large report arrives whole, with no raw control character', async () => {
    const desk = openDesk();
    const result = await desk.reins('run', ...desk.files(scripted([{ text }])));
    expect(result.json().run.output).toBe(text);
    expect(result.stdout).not.toMatch(/[\u009b\u202e]/);
  });

  test('closed pipes end neither the run nor the command', async () => {
    const desk = openDesk();
    const { child, ended } = desk.start('run', ...desk.files(scripted([{ text }])));
    child.stdout.destroy();
    child.stderr.destroy();
    expect((await ended).code).toBe(0);
    expect((await desk.reins('list')).json()).toMatchObject([{ state: 'succeeded' }]);
  });
});

test('Ctrl-C while a server starts leaves no run', async () => {
  const desk = openDesk();
  const args = ['-e', 'fs.writeFileSync("started", "yes"); process.stdin.resume()'];
  const mcp = [{ binding: 'silent', command: process.execPath, args, discover: true }];
  const { child, ended } = desk.start('run', ...desk.files(scripted([], { mcp })));
  await until(() => expect(desk.read('started')).toBe('yes'));
  child.kill('SIGINT');
  expect(await ended).toMatchObject({ code: 1, stderr: expect.stringContaining('before a run') });
  expect(desk.runFolders()).toEqual([]);
});

describe('while a write is in flight', () => {
  async function midWrite() {
    const desk = openDesk();
    const running = desk.start('run', ...desk.files(adding('allow-all', 'one', 'two')));
    await until(() => expect(desk.read('effects.log')).toBe('one\n'));
    const [{ id }] = (await desk.reins('list')).json();
    const onRun = (name, ...rest) => desk.reins(name, '--run-id', id, ...rest);
    return { desk, onRun, ...running };
  }
  const pauseRecorded = (onRun) =>
    until(async () => expect((await onRun('inspect')).stdout).toContain('pause_requested'));

  test.each(['SIGINT', 'SIGTERM', 'pause'])('%s lets it finish, then waits', async (how) => {
    const { desk, onRun, child, ended } = await midWrite();
    if (how === 'pause') expect((await onRun('pause')).code).toBe(0);
    else process.kill(-Number(child.pid), how);
    await pauseRecorded(onRun);
    desk.write('release', '');
    const paused = await ended;
    expect(paused.code).toBe(3);
    expect(paused.json().run.reason).toBe('paused');
    expect(states(paused.json())).toEqual(['succeeded', 'pending']);
    expect((await onRun('resume')).code).toBe(0);
    expect(desk.read('effects.log')).toBe('one\ntwo\n');
  });

  test('a second Ctrl-C leaves it unknown, and resolve takes the run on', async () => {
    const { desk, onRun, child, ended, seen } = await midWrite();
    child.kill('SIGINT');
    await pauseRecorded(onRun);
    await until(() => {
      if (!seen.stderr.includes('Stopping')) child.kill('SIGINT');
      expect(seen.stderr).toContain('Stopping');
    });
    const stopped = await ended;
    expect(stopped.code).toBe(3);
    const [{ id, state }] = stopped.json().invocations;
    expect(state).toBe('unknown');

    const verdict = ['--invocation-id', id, '--state', 'succeeded'];
    const output = ['--output-file', desk.write('output.json', { id: 'n1' })];
    const resolved = await onRun('resolve', ...verdict, ...output);
    expect(resolved.json().invocations[0]).toMatchObject({
      state: 'succeeded',
      output: { id: 'n1' },
    });
    expect((await onRun('resolve', ...verdict)).code).toBe(1);
    desk.write('release', '');
    expect((await onRun('resume')).code).toBe(0);
    expect(desk.read('effects.log')).toBe('one\ntwo\n');
  });

  test('a kill leaves it unknown, and resume does not repeat it', async () => {
    const { desk, onRun, child, ended } = await midWrite();
    child.kill('SIGKILL');
    await ended;
    const resumed = await onRun('resume');
    expect(resumed.code).toBe(3);
    expect(resumed.json().run.reason).toBe('unknown_write_outcome');
    expect(desk.read('effects.log')).toBe('one\n');
  });

  test('a second driver is refused, and nothing is sent after a cancel', async () => {
    const { desk, onRun, ended } = await midWrite();
    expect((await onRun('resume')).code).toBe(1);
    expect((await onRun('cancel')).json().run.state).toBe('cancelled');
    desk.write('release', '');
    expect((await ended).code).toBe(1);
    expect(desk.read('effects.log')).toBe('one\n');
  });
});
