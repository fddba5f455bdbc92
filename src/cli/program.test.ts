import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { version } from '../../package.json';
import { getBundledPath } from '../harness/util/home.ts';
import { CLI, openDesk, scripted } from './testing/desk.ts';

const valid = scripted([{ text: 'Hello.' }]);

test('--version prints the version, and every command has examples in its help', async () => {
  const { reins } = openDesk();
  expect(await reins('--version')).toMatchObject({ code: 0, stdout: `${version}\n` });
  const { stdout } = await reins('--help');
  const names = [...stdout.matchAll(/^ {2}([a-z-]+) \[options\]/gm)].map((match) => match[1]);
  expect(names).toEqual(expect.arrayContaining(['run', 'approve', 'ledger', 'worker', 'init']));
  for (const name of names) {
    const help = await reins(name, '--help');
    expect(help.code).toBe(0);
    expect(help.stdout).toContain(`Examples:\n  $ reins ${name}`);
  }
});

test('an old Node gets a one-line error', () => {
  const preload = `data:text/javascript,Object.defineProperty(process.versions,'node',{value:'24.16.0'})`;
  const args = ['--import', preload, CLI, 'list'];
  expect(spawnSync(process.execPath, args, { encoding: 'utf8' })).toMatchObject({
    status: 1,
    stderr: 'reins: needs Node 26 or newer, and this is Node 24.16.0.\n',
  });
});

const one = '--run-id a --invocation-id b';
test.each([
  ['', 'Usage: reins'],
  ['lsit', 'Did you mean list?'],
  ['run --goal x', '--config'],
  ['run --config agent.json', '--event FILE or --goal TEXT'],
  ['run --config agent.json --event event.json --goal x', 'cannot be used with'],
  ['run --config agent.json --goal x --resume', 'cannot be used with'],
  ['run --config agent.json --goal=', 'goal: must not be empty'],
  ['run --config absent.json --goal x', 'absent.json: no such file'],
  ['cancel --run-id=', 'must not be empty'],
  [`approve ${one} --arguments-json {`, '--arguments-json:1:2: not valid JSON'],
  [`approve ${one} --arguments-json []`, 'must be a JSON object'],
  [`resolve ${one} --state maybe`, 'succeeded, failed'],
  [`answer ${one}`, '--content-json JSON or --decline'],
  ['inspect', '--run-id ID or --archive FILE'],
  ['verify absent.zip', 'no such file'],
  ['prune --older-than 30', 'no duration'],
  ['fork --run-id a --at-step 1.5', 'whole number'],
  [`grant ${one} --argument docs`, 'NAME=GLOB'],
  ['check --config event.json', 'unknown key "goal"'],
  ['top-up --run-id a --steps 1.5', 'whole number'],
  ['top-up --run-id a --elapsed 10', 'no duration'],
])('bad usage exits 2: reins %s', async (line, cause) => {
  const desk = openDesk();
  desk.files(valid);
  const result = await desk.reins(...line.split(' ').filter(Boolean));
  expect(result).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(cause) });
  expect(desk.runFolders()).toEqual([]);
});

const keyed = { mode: 'openai', model: 'm', baseUrl: 'http://127.0.0.1:1', apiKeyEnv: 'NO_KEY' };
const absent = { binding: 'gone', command: 'no-such-server', discover: true };
test.each([
  ['malformed config', '{\n  "schemaVersion": 1,,\n}', undefined, /agent\.json:2:\d+: not valid/],
  ['misspelt key', { ...valid, polcy: {} }, undefined, /"polcy".*"policy"/],
  ['oversized config', ' '.repeat(2 ** 20 + 1), undefined, /1 MiB/],
  ['oversized goal', valid, { goal: 'x'.repeat(70_000) }, /64 KiB/],
  ['event that sets policy', valid, { goal: 'x', policy: { mode: 'allow-all' } }, /event is data/],
  ['missing key', { ...valid, provider: keyed }, undefined, /NO_KEY/],
  ['missing command', { ...valid, mcp: [absent] }, undefined, /no-such-server/],
])('bad input gets one message and leaves no run: %s', async (_name, config, event, cause) => {
  const desk = openDesk();
  const { code, stdout, stderr } = await desk.reins('run', ...desk.files(config, event));
  expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
  expect(stderr).toMatch(cause);
  expect(stderr.match(/^reins: /gm)).toHaveLength(1);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(desk.runFolders()).toEqual([]);
});

test('mcp-workspace serves its root, and keeps every protected path out of reach', async () => {
  const desk = openDesk();
  const args = [CLI, 'mcp-workspace', '--root', '.', '--protect', 'a.txt', '--protect', 'b.txt'];
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, cwd: desk.dir }),
  );
  onTestFinished(() => client.close());
  for (const file of ['a.txt', 'b.txt', 'c.txt'])
    await client.callTool({
      name: 'write_file',
      arguments: { path: file, content: 'hi', actionId: file },
    });
  expect(fs.readdirSync(desk.dir)).toEqual(['c.txt']);
});

test.runIf(process.platform === 'linux')('console says when there is no display', async () => {
  const { code, stderr } = await openDesk().reins('console');
  expect(code).toBe(1);
  expect(stderr).toContain('needs a display');
});

test('console starts Electron on the package root, and says when it cannot', async () => {
  const desk = openDesk();
  Object.assign(desk.env, {
    DISPLAY: 'unused',
    ELECTRON_RUN_AS_NODE: '1',
    ELECTRON_OVERRIDE_DIST_PATH: desk.dir,
  });
  const missing = await desk.reins('console');
  expect(missing.code).toBe(1);
  expect(missing.stderr).toMatch(/^reins: Electron could not be started: .*ENOENT\n$/);

  const binary = missing.stderr.match(/spawn (.*) ENOENT/)[1];
  fs.mkdirSync(path.dirname(binary), { recursive: true });
  fs.writeFileSync(binary, '#!/bin/sh\necho "$ELECTRON_RUN_AS_NODE|$*"\nexit 7\n', { mode: 0o755 });
  const sandbox = process.getuid() === 0 ? ' --no-sandbox' : '';
  expect(await desk.reins('console', '--state-dir', 'runs')).toMatchObject({
    code: 7,
    stdout: `|${getBundledPath()}${sandbox} --disable-gpu --state-dir=${path.join(desk.dir, 'runs')}\n`,
  });

  fs.writeFileSync(binary, '#!/bin/sh\necho "$REINS_STORE|$*"\n');
  const url = 'postgres://ana:secret@db.invalid/reins';
  expect((await desk.reins('console', '--store', url)).stdout).toBe(
    `${url}|${getBundledPath()}${sandbox} --disable-gpu\n`,
  );
  expect((await desk.reins('console', '--store', 'db.invalid')).code).toBe(2);
});
