import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { adding, CLI, openDesk, writing } from '../testing/desk.ts';

/**
 * A waiting run, and a way to run commands on it whose files may grow only `room` bytes past the
 * journal's end. The kernel then cuts a write short and refuses the rest, as on a full disk.
 */
async function waitingRun() {
  const desk = openDesk();
  desk.write('release', '');
  const { run, invocations } = (
    await desk.reins('run', ...desk.files(adding('ask', 'one')))
  ).json();
  const onRun = (...args) => desk.reins(...args, '--run-id', run.id);
  function withRoom(room, ...args) {
    const limit = fs.statSync(path.join(desk.runsDir, run.id, 'journal.jsonl')).size + room;
    const command = [`--fsize=${limit}`, process.execPath, CLI, ...args, '--run-id', run.id];
    const { status, stdout, stderr } = spawnSync('prlimit', command, {
      env: { ...desk.env, NODE_DISABLE_COMPILE_CACHE: '1' },
      encoding: 'utf8',
    });
    expect({ status, stdout }).toEqual({ status: 1, stdout: '' });
    expect(stderr).toMatch(/reins: The store failed for run \w+: EFBIG.*\n$/);
  }
  return { desk, onRun, withRoom, call: ['--invocation-id', invocations[0].id] };
}

const onLinux = test.runIf(process.platform === 'linux');

onLinux('an approval that does not fit is not acknowledged, and can be given again', async () => {
  const { desk, onRun, withRoom, call } = await waitingRun();
  withRoom(50, 'approve', ...call);
  expect((await onRun('resume')).json().run.reason).toBe('approval_required');
  expect((await onRun('approve', ...call)).code).toBe(0);
  expect((await onRun('resume')).code).toBe(0);
  expect(desk.read('effects.log')).toBe('one\n');
});

// An attempt's first record takes about 130 bytes, and an intent about 250 and the host's name.
onLinux.each([
  ['intent', 200, undefined],
  ['reply', 480, 'one\n'],
])('a write whose %s does not fit is unknown, and is not sent later', async (_, room, effects) => {
  const { desk, onRun, withRoom, call } = await waitingRun();
  await onRun('approve', ...call);
  withRoom(room, 'resume');
  expect((await onRun('resume')).json().run.reason).toBe('unknown_write_outcome');
  await onRun('resolve', ...call, '--state', effects ? 'succeeded' : 'failed');
  expect((await onRun('resume')).code).toBe(0);
  expect(desk.read('effects.log')).toBe(effects);
});

onLinux(
  'with no free space, reads succeed, and a failed prune or export changes nothing',
  async () => {
    const desk = openDesk();
    const { run } = (
      await desk.reins('run', ...desk.files(writing('allow-all', { a: 'b' })))
    ).json();
    const exportArgs = ['export', '--run-id', run.id, '--output', 'run.zip', '--force'];
    await desk.reins(...exportArgs);
    const runWithoutSpace = (...args) =>
      spawnSync('prlimit', ['--fsize=0', process.execPath, CLI, ...args], {
        cwd: desk.dir,
        env: { ...desk.env, NODE_DISABLE_COMPILE_CACHE: '1' },
        encoding: 'utf8',
      });

    expect(runWithoutSpace(...exportArgs)).toMatchObject({
      status: 1,
      stderr: 'reins: cannot save run.zip: file too large.\n',
    });
    const pruned = runWithoutSpace('prune', '--older-than', '1ms');
    expect(pruned).toMatchObject({
      status: 1,
      stderr: `reins: Run ${run.id} was not deleted: file too large.\n`,
    });
    expect(JSON.parse(pruned.stdout)).toMatchObject({
      deleted: [],
      kept: [{ run: { id: run.id } }],
    });
    expect(desk.runFolders()).toEqual([run.id]);
    for (const args of [['ledger'], ['verify', 'run.zip']])
      expect(runWithoutSpace(...args)).toMatchObject({
        status: 0,
        stdout: expect.stringContaining(run.id),
        stderr: '',
      });
  },
);
