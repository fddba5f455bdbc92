// Each test blocks the event loop past a timeout, as SIGSTOP or a sleeping laptop does.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { systemClock } from './clock.ts';
import { setUp, tempFolder } from '../testing/harness.ts';
import { startTree } from '../sandbox/process/tree.ts';
import { PausableTimeout } from '../tools/mcp/pausable-timeout.ts';

const TIMEOUT_MS = 200;

const blockFor = (durationMs) =>
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, durationMs);

/** Blocks in the check phase, so that timers are the next phase to run. */
async function suspendUntil(condition) {
  await yieldToEventLoop();
  while (!condition()) blockFor(5);
  blockFor(TIMEOUT_MS + 500);
}

const hasExited = (pid) =>
  !existsSync(`/proc/${pid}`) || readFileSync(`/proc/${pid}/stat`).includes(') Z ');

test.runIf(process.platform === 'linux')('an exit during a suspension counts', async () => {
  const command = { name: 'job.do', effect: 'write', command: 'sh', timeout: `${TIMEOUT_MS}ms` };
  const t = await setUp({
    turns: [[{ tool: 'job_do', input: {} }]],
    config: { commands: [{ ...command, args: ['-c', 'sleep 0.02; echo done'] }] },
  });
  const onUpdate = ({ record }) =>
    record?.type === 'process_started' && void suspendUntil(() => hasExited(record.process.pid));
  const [invocation] = (await t.run({ onUpdate })).invocations;
  expect(invocation).toMatchObject({ state: 'succeeded', output: { stdout: 'done\n' } });
});

test.each([
  ['the clock', (onTimeout) => systemClock.after(TIMEOUT_MS, onTimeout)],
  ['an MCP time limit', (onTimeout) => new PausableTimeout(TIMEOUT_MS, onTimeout)],
])('%s lets a reply larger than a pipe arrive after a suspension', async (_, startTimer) => {
  const cwd = tempFolder();
  writeFileSync(path.join(cwd, 'reply'), Buffer.alloc(500_000));
  const args = ['-c', 'touch started; cat reply'];
  const tree = await startTree({ file: '/bin/sh', args, cwd, env: { PATH: '/usr/bin:/bin' } });
  let byteCount = 0;
  tree.stderr.resume();
  tree.stdout.on('data', (chunk) => (byteCount += chunk.length));
  const timeout = Promise.withResolvers();
  startTimer(() => timeout.resolve(byteCount));
  await suspendUntil(() => existsSync(path.join(cwd, 'started')));
  expect(await timeout.promise).toBe(500_000);
  await tree.stop();
});
