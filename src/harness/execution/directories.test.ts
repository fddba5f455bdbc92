import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { fileQueue } from '../runtime/index.ts';
import { setUp, tempFolder } from '../testing/harness.ts';
import { received, UNRULY } from '../tools/mcp/testing/servers.ts';

const WORKSPACE = {
  mcp: [
    {
      binding: 'files',
      command: 'reins',
      args: ['mcp-workspace', '--root', 'root'],
      tools: [{ name: 'files.write', remoteName: 'write_file', effect: 'write' }],
    },
  ],
};
const COMMAND = {
  commands: [
    {
      name: 'files.write',
      effect: 'write',
      command: 'sh',
      args: ['-c', 'echo "$2" > "$1"', 'sh', '{{path}}', '{{content}}'],
      parameters: { path: { type: 'string' }, content: { type: 'string' } },
    },
  ],
};

const writeFile = (name) => ({ tool: 'files_write', input: { path: name, content: name } });
const listFiles = (directory) => fs.readdirSync(directory).toSorted();
const waitUntil = (assertion) => vi.waitFor(assertion, { timeout: 30_000, interval: 10 });

/** By default the run writes `a`, then `b`. `afterFirstCall` gets the working directory. */
async function setUpRun(config, afterFirstCall = (_) => {}, calls = ['a', 'b'].map(writeFile)) {
  let callCount = 0;
  const afterTool = () => {
    if (++callCount === 1) afterFirstCall(workingDir);
  };
  const t = await setUp({
    turns: calls.map((call) => [call]),
    options: { lingerMs: 60_000, hooks: { afterTool } },
  });
  const workingDir = path.join(t.folder, 'work');
  fs.mkdirSync(workingDir);
  t.agent = await t.runtime.compile({ ...t.agent.config, ...config }, { workingDir });
  return Object.assign(t, { workingDir, movedDir: `${workingDir}.moved` });
}

const moveDirectory = (directory) => fs.renameSync(directory, `${directory}.moved`);
const restoreDirectory = (directory) => fs.renameSync(`${directory}.moved`, directory);

function replaceWithCopy(directory) {
  moveDirectory(directory);
  fs.cpSync(`${directory}.moved`, directory, { recursive: true });
}

test.each([
  ['the working directory', ''],
  ['the workspace root', 'root'],
])('if %s is moved, nothing creates it again and the run waits for it', async (_, name) => {
  const t = await setUpRun(WORKSPACE, (workingDir) => moveDirectory(path.join(workingDir, name)));
  const directory = path.join(t.workingDir, name);
  const waits = [{ reason: 'directory_unavailable', path: directory, replaced: false }];
  expect((await t.run()).run.waits).toMatchObject(waits);
  expect((await t.restart().resume()).run.waits).toMatchObject(waits);
  await expect(t.answer({ type: 'accept_directory' })).rejects.toMatchObject({
    code: 'refused',
    message: expect.stringContaining(`${directory} was missing`),
  });
  expect(fs.existsSync(directory)).toBe(false);

  restoreDirectory(directory);
  expect((await t.resume()).run.state).toBe('succeeded');
  expect(listFiles(path.join(t.workingDir, 'root'))).toEqual(['a', 'b']);

  moveDirectory(directory);
  await expect(t.runtime.revert(t.id, { store: t.store })).rejects.toThrow('is missing');
  expect(fs.existsSync(directory)).toBe(false);
});

test('a restored copy is used once it is accepted, also by a server that was running', async () => {
  const tools = [{ name: 'where', effect: 'write' }];
  const mcp = [{ binding: 'peer', command: process.execPath, args: [UNRULY], tools }];
  const call = { tool: 'where', input: {} };
  const t = await setUpRun({ mcp }, replaceWithCopy, [call, call]);
  const { run } = await t.run();
  expect(run.waits).toMatchObject([{ reason: 'directory_unavailable', replaced: true }]);
  const [{ since }] = (await t.resume()).run.waits;
  await expect(t.answer({ type: 'accept_directory', since: since - 1 })).rejects.toThrow(
    'not waiting',
  );
  await t.answer({ type: 'accept_directory', since });
  expect((await t.resume()).run.state).toBe('succeeded');
  expect(received(t.movedDir, 'tools/call')).toHaveLength(1);
  expect(received(t.workingDir, 'tools/call')).toHaveLength(2);
});

test('a directory that is deleted and created again while an approval waits is not used', async () => {
  const t = await setUpRun({ ...COMMAND, policy: { mode: 'ask' } });
  const [{ invocationId }] = (await t.run()).run.waits;
  fs.rmdirSync(t.workingDir);
  fs.mkdirSync(t.workingDir);
  const { run } = await t.restart().resume({ answer: { type: 'approve', invocationId } });
  expect(run.waits).toMatchObject([{ reason: 'directory_unavailable', replaced: true }]);
  expect(listFiles(t.workingDir)).toEqual([]);
});

test('a directory that is replaced after the gate has allowed a write is not used', async () => {
  const beforeTool = () => {
    if (!fs.existsSync(`${workingDir}.moved`)) replaceWithCopy(workingDir);
  };
  const t = await setUp({ turns: [[writeFile('a')]], options: { hooks: { beforeTool } } });
  const workingDir = path.join(t.folder, 'work');
  fs.mkdirSync(workingDir);
  t.agent = await t.runtime.compile({ ...t.agent.config, ...COMMAND }, { workingDir });
  expect((await t.run()).run.reason).toBe('directory_unavailable');
  expect(listFiles(workingDir)).toEqual([]);
});

test('a fork waits if the directory of its history has been replaced', async () => {
  const t = await setUpRun(COMMAND);
  await t.run();
  fs.rmSync(t.workingDir, { recursive: true });
  fs.mkdirSync(t.workingDir);
  t.id = (await t.runtime.fork(t.id, { atStep: 1 }, { store: t.store })).run.id;
  expect((await t.resume()).run.reason).toBe('directory_unavailable');
});

test("a called agent's directory is guarded by its parent", async () => {
  const script = [
    { calls: [{ tool: 'files.write', arguments: writeFile('a').input }] },
    { text: 'Done.' },
  ];
  const child = {
    schemaVersion: 1,
    provider: { mode: 'fixture', script },
    policy: { mode: 'allow-all' },
    ...COMMAND,
  };
  const calls = ['One.', 'Two.'].map((goal) => ({ tool: 'agents_helper', input: { goal } }));
  const t = await setUpRun({ agents: [{ name: 'helper', config: child }] }, replaceWithCopy, calls);
  expect((await t.run()).run.reason).toBe('directory_unavailable');
  expect(await t.runtime.list({ store: t.store })).toHaveLength(2);
});

test('the queue resumes a detached run when its directory is back', async () => {
  const t = await setUpRun(COMMAND, moveDirectory);
  const context = { store: t.store, queue: fileQueue(t.store.folder) };
  t.id = (await t.runtime.detach(t.agent, t.event, context)).run.id;
  const start = () => new Promise((onUpdate) => void t.resume({ onUpdate }));
  const serving = t.runtime.serveQueue({ ...context, start });
  const waitForRun = (expected) =>
    waitUntil(async () => {
      await serving.wake();
      expect((await t.inspect()).run).toMatchObject(expected);
    });
  await waitForRun({ reason: 'directory_unavailable' });
  restoreDirectory(t.workingDir);
  await waitForRun({ state: 'succeeded' });
  expect(listFiles(t.workingDir)).toEqual(['a', 'b']);
});

test('onWait starts without the working directory', async () => {
  const outputFile = path.join(tempFolder(), 'message.json');
  const onWait = { command: 'sh', args: ['-c', 'cat > "$0"', outputFile] };
  const t = await setUpRun({ ...COMMAND, onWait }, moveDirectory);
  await t.run();
  await t.runtime.close();
  const { wait } = JSON.parse(fs.readFileSync(outputFile, 'utf8'));
  expect(wait).toMatchObject({ reason: 'directory_unavailable', path: t.workingDir });
});

test.each([{ command: './notify' }, { command: 'sh', args: ['notify'] }])(
  'onWait %j does not run a file of the replacement directory',
  async (onWait) => {
    const emitWarning = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
    onTestFinished(() => emitWarning.mockRestore());
    const t = await setUpRun({ ...COMMAND, onWait }, (workingDir) => {
      replaceWithCopy(workingDir);
      fs.writeFileSync(path.join(workingDir, 'notify'), '#!/bin/sh', { mode: 0o755 });
    });
    await t.run();
    await t.runtime.close();
    expect((await t.restart().inspect()).run.onWaitFault).toBeDefined();
  },
);
