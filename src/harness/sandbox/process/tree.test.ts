import { spawn } from 'node:child_process';
import { hostname } from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { tempFolder } from '../../testing/harness.ts';
import { connect, isRunning, read, until } from '../../tools/mcp/testing/servers.ts';
import { hasStopped } from './group-tracker.ts';
import { listProcesses } from './table.ts';
import { startTree } from './tree.ts';

async function spawnShell(script) {
  const env = { PATH: '/usr/bin:/bin' };
  const tree = await startTree({ file: '/bin/sh', args: ['-c', script], cwd: '/', env });
  for (const stream of [tree.stdout, tree.stderr]) stream.resume();
  onTestFinished(() => tree.stop());
  return tree;
}

test('stopping leaves no child of ours, the watchdog included', async () => {
  const ours = async () => (await listProcesses()).filter((row) => row.parent === process.pid);
  const before = (await ours()).length;
  const tree = await spawnShell('cat');
  expect(await ours()).toHaveLength(before + 2);
  expect(await tree.stop()).toBe(true);
  await until(async () => (await ours()).length === before);
});

test.each([false, true])('closing ends a stubborn grandchild (own group: %s)', async (detached) => {
  const server = await connect(tempFolder());
  const grandchild = (await read(server, 'breed', { detached })).output;
  expect(await isRunning(grandchild)).toBe(true);
  await server.close();
  expect(await isRunning(grandchild)).toBe(false);
  expect(await hasStopped(server.process)).toBe(true);
});

const isLinux = process.platform === 'linux';

/** Starts a job in each way that leaves the root's group. Each prints its PID and closes its pipes. */
function buildDetachingScript(prelude = '') {
  const job = `sh -c '${prelude} echo $$; exec sleep 30 >&- 2>&-'`;
  return `exec 2>&-; timeout 30 ${job} & setsid ${job} & (setsid ${job} &); (env -i setsid ${job} &);`;
}
const JOB_COUNT = 4;

async function readLines(stream, lineCount) {
  const lines = [];
  for await (const line of createInterface(stream)) if (lines.push(line) === lineCount) break;
  stream.resume();
  return lines;
}

const getRunningStates = (pids) => Promise.all(pids.map(isRunning));

test.runIf(isLinux).each([
  ['exits', 'read _'],
  ['is stopped', 'exec sleep 30'],
])('descendants in other groups and sessions end when the root %s', async (_, lastCommand) => {
  const tree = await spawnShell(`${buildDetachingScript()} ${lastCommand}`);
  const pids = await readLines(tree.stdout, JOB_COUNT);
  const sibling = await spawnShell('cat');
  const unrelated = spawn('sleep', ['30'], { detached: true, stdio: 'ignore' });
  onTestFinished(() => void unrelated.kill());
  if (lastCommand === 'read _') {
    tree.stdin.end();
    await tree.exited;
  }
  expect(await tree.stop()).toBe(true);
  expect(await getRunningStates(pids)).toEqual([false, false, false, false]);
  expect(await getRunningStates([sibling.process.pid, unrelated.pid])).toEqual([true, true]);
});

test.runIf(isLinux)("all descendants end when the owner's process group gets SIGKILL", async () => {
  const script = `${buildDetachingScript('trap "" TERM;')} trap "" TERM; sleep 30 & echo $!; wait`;
  const ownerFile = path.join(import.meta.dirname, 'testing/owner.ts');
  const owner = spawn(process.execPath, [ownerFile, script], { detached: true });
  const [record, ...pids] = await readLines(owner.stdout, JOB_COUNT + 2);
  expect(await getRunningStates(pids)).not.toContain(false);
  process.kill(-Number(owner.pid), 'SIGKILL');
  await until(() => hasStopped(JSON.parse(record)));
  expect(await getRunningStates(pids)).not.toContain(true);
});

test.runIf(isLinux)('a process that keeps forking into new sessions is ended', async () => {
  const script = `[ $1 -gt 0 ] && setsid sh -c "$0" "$0" $(($1 - 1)) & [ $1 -gt 0 ] || sleep 30`;
  const tree = await spawnShell(`sh -c '${script}' '${script}' 50`);
  await tree.exited;
  // A survivor would hold the pipes open, which makes the result false.
  expect(await tree.stop()).toBe(true);
});

test.runIf(isLinux)('stop is false if a process without the marker holds a pipe', async () => {
  const tree = await spawnShell(
    `prlimit --locks=1: setsid sh -c 'echo $$; exec sleep 30' & read _`,
  );
  const [pid] = await readLines(tree.stdout, 1);
  onTestFinished(() => void process.kill(Number(pid)));
  tree.stdin.end();
  await tree.exited;
  expect(await tree.stop()).toBe(false);
});

test.runIf(isLinux)('hasStopped is false for a tree in another PID namespace', async () => {
  const tree = await spawnShell('true');
  await tree.stop();
  expect(await hasStopped(tree.process)).toBe(true);
  expect(await hasStopped({ ...tree.process, pidNamespace: 'pid:[1]' })).toBe(false);
});

test('hasStopped leaves a live group alone, and vouches for no other host', async () => {
  const tree = await spawnShell('cat');
  expect(await hasStopped({ host: hostname(), pid: tree.process.pid })).toBe(false);
  expect(await isRunning(tree.process.pid)).toBe(true);
  await tree.stop();
  expect(await hasStopped({ host: `not-${hostname()}`, pid: tree.process.pid })).toBe(false);
  for (const pid of [0, 1, -tree.process.pid, 1.5])
    expect(await hasStopped({ host: hostname(), pid })).toBe(false);
});

test.runIf(process.platform === 'linux')('a group of zombies has stopped', async () => {
  // The child exits only once its parent has become `cat`, which never reaps.
  const child = 'until grep -qx cat /proc/$PPID/comm; do sleep 0.05; done';
  const tree = await spawnShell(`setsid sh -c '${child}' & exec cat`);
  const zombie = await until(async () =>
    (await listProcesses()).find((row) => row.parent === tree.process.pid && row.zombie),
  );
  expect(process.kill(-zombie.pid, 0)).toBe(true);
  expect(await hasStopped({ host: hostname(), pid: zombie.pid })).toBe(true);
});
