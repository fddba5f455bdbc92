import fs from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { configSchema } from '../config/config.ts';
import { computeToolDigest } from '../policy/grants.ts';
import { setUp, tempFolder } from '../testing/harness.ts';
import { readCatalog } from './open.ts';
import {
  bundle,
  component,
  DESCRIPTOR,
  filesOf,
  PROCESS,
  saved,
  shelf,
  zipOf,
} from './testing/bundles.ts';

const TOKEN = 'token-of-the-test';
const look = (act, value) => ({ tool: 'test_look', input: { act, value } });
const change = (act, value) => ({ tool: 'test_change', input: { act, value } });
const approve = (t, { invocations }) =>
  t.answer({ type: 'approve', invocationId: invocations.at(-1).id });

const agent = ({ pluginsDir }, entry, turns = [], config = {}) =>
  setUp({
    turns,
    config: { plugins: [{ id: 'test', ...entry }], ...config },
    options: { pluginsDir, secret: (name) => (name === 'PLUGIN_TEST_TOKEN' ? TOKEN : undefined) },
  });

test('both forms pass the gate and the journal alike', async () => {
  const home = await shelf();
  await home.add(await bundle({}, { wasm: await component(), process: PROCESS }));
  await home.plugins.configure('test', { config: { greeting: 'hello', notes: 'a' } });
  for (const [implementation, used] of [
    ['auto', 'wasm'],
    ['process', 'process'],
  ]) {
    const tools = [
      { name: 'test.change', artifactType: 'note', externalIdField: 'idempotencyKey' },
    ];
    const turns = [
      [look('echo', 'hi'), look('outcome', { tag: 'failure', val: 'No such note.' }), look('trap')],
      [{ tool: 'test_look', input: { act: 'echo', extra: 1 } }],
      [change('about')],
      [change('outcome', { tag: 'unknown', val: 'It may be saved.' })],
      [change('trap')],
    ];
    const entry = { implementation, config: { notes: 'b' }, tools };
    const t = await agent(home, entry, turns, { policy: { mode: 'ask' } });
    expect(t.agent.tools.at(-1)).toMatchObject({
      version: '1.0.0',
      plugin: { implementation: used },
    });

    let report = await t.run();
    expect(report.run.reason).toBe('approval_required');
    for (const cause of ['It may be saved.', 'crashed']) {
      while (report.run.reason === 'approval_required')
        report = await approve(t, report).then(() => t.restart().resume());
      expect(report.run.reason).toBe('unknown_write_outcome');
      const unknown = report.invocations.at(-1);
      expect(JSON.stringify(unknown)).toContain(cause);
      await t.answer({ type: 'resolve', invocationId: unknown.id, state: 'failed' });
      report = await t.resume();
    }
    expect(report.run.state).toBe('succeeded');
    const [echoed, refused, trapped, malformed, about] = report.invocations;
    expect([echoed, refused]).toMatchObject([
      { state: 'succeeded', output: 'hi' },
      { state: 'failed', output: 'No such note.' },
    ]);
    expect(trapped.state).not.toBe('succeeded');
    expect(JSON.stringify(malformed)).toContain('additional properties');
    expect(about.output).toMatchObject({
      config: { greeting: 'hello', notes: 'b' },
      secrets: { token: '[masked secret PLUGIN_TEST_TOKEN]' },
      idempotencyKey: about.id,
    });
    expect(report.artifacts[0]).toMatchObject({ type: 'note', externalId: about.id });
    expect((await t.runtime.serverLogs(t.id, { store: t.store }))['plugin:test']).toContain(
      'about to trap',
    );
    for (const name of ['run.json', 'journal.jsonl', 'logs.json'])
      expect(fs.readFileSync(t.file(name), 'utf8')).not.toContain(TOKEN);
  }
});

test('a process gets a filtered environment, and its exit makes a write unknown', async () => {
  vi.stubEnv('SOME_OTHER_KEY', 'private');
  const home = await shelf();
  await home.add(await bundle());
  const t = await agent(home, {}, [[look('about')], [change('exit')]]);
  const { run, invocations } = await t.run().finally(() => vi.unstubAllEnvs());
  expect(invocations[0].output.env).toHaveProperty('PATH');
  expect(invocations[0].output.env).not.toHaveProperty('SOME_OTHER_KEY');
  expect(run.reason).toBe('unknown_write_outcome');
  expect(await readCatalog('process', saved(PROCESS, 'plugin.mjs'))).toEqual(DESCRIPTOR);
});

test('a run keeps its build and settings, whatever becomes of the plugin', async () => {
  const home = await shelf();
  await home.add(await bundle());
  await home.plugins.configure('test', { config: { greeting: 'first' } });
  const t = await agent(home, {}, [[change('about')]], { policy: { mode: 'ask' } });
  const waiting = await t.run();
  const another = () => t.runtime.run(t.agent, { externalId: 'b', goal: 'Again.' });

  await home.add(await bundle({ version: '2.0.0' }, { process: Buffer.from('process.exit(1)') }));
  await home.plugins.configure('test', { config: { greeting: 'second' } });
  await home.plugins.setEnabled('test', false);
  await expect(another()).rejects.toThrow('is disabled, so it starts no new run');
  await home.plugins.remove('test');
  await expect(another()).rejects.toThrow('The plugin "test" is not installed. Installed: none.');

  await approve(t.restart(), waiting);
  const { run, invocations } = await t.resume();
  expect(run.state).toBe('succeeded');
  expect(invocations[0].output.config).toEqual({ greeting: 'first' });
  await expect(t.runtime.fork(t.id, {}, { store: t.store })).rejects.toThrow('is not installed');
});

test('a standing grant is tied to the settings', async () => {
  const home = await shelf();
  await home.add(await bundle());
  const covered = () =>
    agent(home, {}).then((t) => computeToolDigest(t.agent, t.agent.tools.at(-1)));
  const before = await covered();
  expect(await covered()).toBe(before);
  await home.plugins.configure('test', { config: { api: 'https://example.com' } });
  expect(await covered()).not.toBe(before);
});

test.each(['bundle', 'files/plugin.mjs'])(
  'a changed %s is not run, and installing again mends it',
  async (name) => {
    const home = await shelf();
    const file = await bundle();
    const { build } = await home.add(file);
    fs.appendFileSync(path.join(home.pluginsDir, 'builds', build.digest, name), '\n');
    await expect(agent(home, {})).rejects.toThrow('has changed since it was installed');
    await home.add(file);
    await agent(home, {});
  },
);

test('a linked folder is marked, and each new run takes what it holds', async () => {
  const home = await shelf();
  await home.add(await bundle());
  const folder = tempFolder();
  const build = (changes) =>
    filesOf(changes).forEach((bytes, name) => fs.writeFileSync(path.join(folder, name), bytes));
  await expect(home.plugins.link(folder)).rejects.toThrow('it has no plugin.json');
  build({ description: 'One.' });
  expect(await home.plugins.link(folder)).toMatchObject({ linkedFrom: folder });
  const first = await agent(home, {}, [[look('echo', 1)]]);
  expect(first.agent.tools.at(-1)).toMatchObject({
    version: '1.0.0 (linked)',
    plugin: { linked: true },
  });

  build({ version: '1.1.0' });
  expect((await agent(home, {})).agent.pins).toMatchObject([{ version: '1.1.0', linked: true }]);
  fs.rmSync(folder, { recursive: true });
  expect((await first.run()).invocations).toMatchObject([{ output: 1 }]);
  expect(await home.plugins.rollBack('test')).not.toHaveProperty('linkedFrom');
});

test('an agent that cannot use its plugin is refused with the cause', async () => {
  const home = await shelf();
  await home.add(await bundle({ secrets: [{ name: 'token' }] }));
  for (const [entry, cause] of [
    [{ id: 'absent' }, 'The plugin "absent" is not installed. Installed: test.'],
    [{ implementation: 'wasm' }, 'has no wasm implementation, only process'],
    [{ config: { greeting: 1 } }, 'config.greeting must be string'],
    [{ config: { greeting: TOKEN } }, 'contains the value of the secret'],
    [{ config: { greeting: 'refuse' } }, 'the greeting is rude'],
    [{ secretRefs: { token: 'MY_TOKEN' } }, 'The secret MY_TOKEN has no value'],
    [{ tools: [{ name: 'test.change', effect: 'read' }] }, 'cannot be made a read'],
    [{ tools: [{ name: 'test.chnage' }] }, 'has no tool named "test.chnage"'],
    [{ tools: [{ name: 'test.change', check: { tool: 'none' } }] }, 'The check of test.change'],
  ])
    await expect(agent(home, entry)).rejects.toThrow(cause);

  const { runtime, agent: snapshot } = await agent(home, {});
  const plugins = [{ id: 'test' }, { id: 'absent' }];
  const config = configSchema.parse({ ...snapshot.config, plugins });
  expect((await runtime.check({ config, workingDir: '.' })).slice(2)).toMatchObject([
    { kind: 'plugin', ok: true, tools: [{ name: 'test.look' }, { name: 'test.change' }] },
    { kind: 'plugin', ok: false },
  ]);
  config.plugins[0].secretRefs = { token: 'MY_TOKEN' };
  expect(await runtime.missingSecrets(config)).toEqual(['MY_TOKEN']);
});

describe('.mcpb', () => {
  const option = (type, rest) => ({ type, title: 'Title', description: 'About it.', ...rest });
  const manifest = {
    manifest_version: '0.3',
    name: 'Test',
    version: '1.0.0',
    description: 'A server.',
    author: { name: 'Reins' },
    server: {
      type: 'node',
      entry_point: 'server/index.mjs',
      mcp_config: {
        command: 'node',
        args: ['${__dirname}/server/index.mjs', '${user_config.roots}', '--n=${user_config.count}'],
        env: {
          KEY: '${user_config.token}',
          WORD: '${user_config.word}',
          NONE: '${user_config.none}',
        },
      },
    },
    tools: [{ name: 'look' }],
    user_config: {
      roots: option('directory', { multiple: true, required: true }),
      count: option('number', { default: 3, min: 1 }),
      word: option('string'),
      none: option('string'),
      token: option('string', { sensitive: true, required: true }),
    },
  };
  const mcpb = (changes) =>
    zipOf([
      ['manifest.json', JSON.stringify({ ...manifest, ...changes })],
      ['server/', '', { directory: true }],
      ['server/index.mjs', PROCESS],
    ]);

  test('is reviewed, configured and run, with its tools as writes', async () => {
    const home = await shelf();
    const signature = Buffer.from('MCPB_SIG_V1\x04\0\0\0signMCPB_SIG_END');
    const file = saved(Buffer.concat([await mcpb(), signature]), 'test.mcpb');
    expect(await home.plugins.review(file)).toMatchObject({
      build: {
        kind: 'mcpb',
        id: 'test',
        sandboxed: false,
        tools: [{ name: 'test.look', effect: 'write' }],
        secrets: [{ name: 'token', optional: false }],
        configSchema: { required: ['roots'], properties: { count: { minimum: 1, default: 3 } } },
      },
      warnings: expect.arrayContaining(['It carries a signature, which Reins does not check.']),
    });
    const { build, settingsFault } = await home.add(file);
    expect(settingsFault).toContain('roots');
    const word = 'pa$$word ${HOME}';
    await home.plugins.configure('test', { config: { roots: ['a', '~/b'], word } });

    const t = await agent(home, { tools: [{ name: 'test.look', effect: 'read' }] }, [
      [look('see')],
    ]);
    expect(t.agent.tools.slice(-2)).toMatchObject([
      { name: 'test.look', effect: 'read' },
      { name: 'test.change', effect: 'write' },
    ]);
    const [{ output }] = (await t.run()).invocations;
    expect(output.args).toEqual([path.join(t.folder, 'a'), path.join(homedir(), 'b'), '--n=3']);
    expect(output.env).toMatchObject({ KEY: '[masked secret PLUGIN_TEST_TOKEN]', WORD: word });
    expect(output.env).not.toHaveProperty('NONE');

    const entry = path.join(home.pluginsDir, 'builds', build.digest, 'files/server/index.mjs');
    fs.writeFileSync(entry, String(PROCESS).replace('rude', 'Rude'));
    await expect(agent(home, {})).rejects.toThrow('has changed since it was installed');
  });

  test.each([
    [{ manifest_version: undefined }, 'manifest_version'],
    [{ name: '…' }, "cannot be a plugin's id"],
    [{ compatibility: { platforms: ['aix'] } }, 'it is for aix'],
    [{ server: { ...manifest.server, entry_point: 'absent.js' } }, 'lacks its entry point'],
  ])('%#: is refused for $1', async (changes, cause) => {
    const { plugins } = await shelf();
    await expect(plugins.review(saved(await mcpb(changes), 'a.mcpb'))).rejects.toThrow(cause);
  });
});

test("the secrets of a called agent's plugin are asked for before its parent starts", async () => {
  const home = await shelf();
  await home.add(await bundle({ secrets: [{ name: 'token', description: '', optional: false }] }));
  const plugins = [{ id: 'test', secretRefs: { token: 'CHILD_TOKEN' } }];
  const child = { schemaVersion: 1, provider: { mode: 'fixture' }, plugins };
  const t = await agent(home, {}, [], { plugins: [], agents: [{ name: 'child', config: child }] });
  expect(await t.runtime.missingSecrets(t.agent.config)).toEqual(['CHILD_TOKEN']);
  await expect(t.run()).rejects.toMatchObject({ code: 'missing_secret' });
});
