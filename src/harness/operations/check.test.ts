import fs from 'node:fs';
import path from 'node:path';
import { LLMock } from '@copilotkit/aimock';
import { expect, onTestFinished, test } from 'vitest';
import { configSchema } from '../config/config.ts';
import { createRuntime } from '../runtime/runtime.ts';
import { tempFolder } from '../testing/harness.ts';
import { SECRET, UNRULY, isRunning, received, until } from '../tools/mcp/testing/servers.ts';

const unruly = (binding, rest = {}, mode = 'plain') => ({
  binding,
  command: process.execPath,
  args: [UNRULY, mode],
  cwd: binding,
  ...rest,
});

function checking(given) {
  const workingDir = tempFolder();
  const config = configSchema.parse({ schemaVersion: 1, provider: { mode: 'fixture' }, ...given });
  for (const { binding } of config.mcp) fs.mkdirSync(path.join(workingDir, binding));
  const runtime = createRuntime({ secret: (name) => (name === 'MY_TOKEN' ? SECRET : undefined) });
  onTestFinished(() => runtime.close());
  const folder = (binding) => path.join(workingDir, binding);
  const pid = (binding) => fs.readFileSync(path.join(folder(binding), 'pid'), 'utf8');
  return { runtime, folder, pid, findings: runtime.check({ config, workingDir }) };
}

const failures = ({ facts }) =>
  facts
    .filter(({ status }) => status === 'failed')
    .map(({ text }) => text)
    .join('\n');

test('each tool has its standing under the policy, and none is called', async () => {
  const tools = [
    { name: 'a.where', remoteName: 'where', effect: 'read' },
    { name: 'a.big', remoteName: 'big', effect: 'write' },
    { name: 'a.die', remoteName: 'die', effect: 'write' },
  ];
  const rules = [
    { tool: 'a.die', action: 'deny' },
    { tool: 'a.big', arguments: { mib: '1' }, action: 'allow' },
  ];
  const { findings, folder, pid } = checking({
    policy: { mode: 'ask', rules },
    mcp: [unruly('a', { tools, serverId: 'unruly' })],
  });
  const all = await findings;
  expect(all.map(({ kind, ok }) => [kind, ok])).toEqual([
    ['config', true],
    ['model', true],
    ['server', true],
  ]);
  expect(JSON.parse(JSON.stringify(all))).toStrictEqual(all);
  expect(Object.fromEntries(all[2].tools.map((tool) => [tool.name, tool]))).toMatchObject({
    'a.where': { standing: 'allowed' },
    'a.big': { standing: 'asks', rules: [2], effect: 'write', readOnlyHint: true },
    'a.die': { standing: 'never' },
    env: { standing: 'unused', description: 'Does env.' },
  });
  expect(received(folder('a'), 'tools/call')).toEqual([]);
  expect(await isRunning(pid('a'))).toBe(false);
});

test('every fault is found in one go, with secrets masked', async () => {
  const { findings } = checking({
    tools: ['notes.*'],
    mcp: [
      { binding: 'absent', command: 'no-such-server' },
      unruly('crash', { envRefs: { TOKEN: 'MY_TOKEN' } }, 'crash'),
      unruly('keyless', { envRefs: { TOKEN: 'UNSET_TOKEN' } }),
      unruly('other', { serverId: 'tickets' }),
      unruly('typo', { tools: [{ name: 'were', effect: 'read' }] }),
    ],
  });
  const all = await findings;
  expect(all.filter(({ ok }) => !ok).map(failures)).toEqual(
    [
      /"notes\.\*" matches none/,
      /"no-such-server" was not found/,
      /exited with code 3/,
      /UNSET_TOKEN has no value/,
      /calls itself "unruly"/,
      /no tool named "were"\. The nearest is "where"/,
    ].map((cause) => expect.stringMatching(cause)),
  );
  expect(all[3].log).toContain('bad token [masked secret MY_TOKEN]');
  expect(JSON.stringify(all)).not.toContain(SECRET);
});

test('a silent server hides no other, and closing the runtime stops it', async () => {
  const { runtime, findings, folder, pid } = checking({
    mcp: [unruly('silent', {}, 'silent'), unruly('sound', { discover: true })],
  });
  await until(() => received(folder('silent'), 'initialize').length > 0);
  await until(() => received(folder('sound'), 'tools/list').length > 0);
  await until(async () => !(await isRunning(pid('sound'))));
  await runtime.close();
  expect(await isRunning(pid('silent'))).toBe(false);
  expect((await findings).slice(2)).toMatchObject([
    { ok: false, log: expect.stringContaining('waiting for a licence') },
    { ok: true },
  ]);
});

test('the provider and each fallback are asked', async () => {
  const mock = new LLMock({ port: 0, host: '127.0.0.1' });
  mock.on({ model: 'present' }, { content: 'OK' });
  const baseUrl = await mock.start();
  onTestFinished(() => mock.stop());
  const model = (name, apiKeyEnv) => ({ mode: 'openai', model: name, baseUrl, apiKeyEnv });
  const fallbacks = [model('present', 'MY_TOKEN'), model('keyless', 'UNSET_TOKEN'), model('gone')];
  const { findings } = checking({ provider: { ...model('absent', 'MY_TOKEN'), fallbacks } });
  expect((await findings).slice(1)).toMatchObject([
    { name: 'absent', ok: false, missingSecrets: [] },
    { name: 'present', ok: true },
    { name: 'keyless', ok: false, missingSecrets: ['UNSET_TOKEN'] },
    { name: 'gone', ok: false },
  ]);
  expect(failures((await findings)[4])).toContain('provider.fallbacks[2]');
  expect(mock.getRequests()).toHaveLength(3);
});

test('a rule that can match no call is named', async () => {
  const rules = [
    { tool: 'files.*', arguments: { path: '.env' }, action: 'deny' },
    { tool: 'file.read_file', action: 'deny' },
    { tool: 'files.read_file', arguments: { file: '.env' }, action: 'ask' },
  ];
  const args = ['mcp-workspace', '--root', '.'];
  const mcp = [{ binding: 'files', command: 'reins', args, discover: true }];
  const [{ facts }] = await checking({ policy: { mode: 'ask', rules }, mcp }).findings;
  expect(facts.map(({ status }) => status)).toEqual(['passed', 'warning', 'failed']);
  expect(facts.slice(1).map(({ text }) => text)).toEqual([
    'Rule 2 (deny) does nothing: "file.read_file" matches no tool. The nearest is "files.read_file".',
    expect.stringMatching(
      /^Rule 3 \(ask\) does nothing: .* takes "file"\. The arguments are: path/,
    ),
  ]);
});

test('a time budget that was meant as seconds is pointed out', async () => {
  const [{ facts }] = await checking({ budgets: { maxElapsed: 600 } }).findings;
  expect(facts.at(-1)).toMatchObject({ status: 'warning', text: expect.stringContaining('"90s"') });
});
