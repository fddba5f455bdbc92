import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { createRuntime, defineTool, fileStore } from '../../runtime/index.ts';
import { setUp, tempFolder, write } from '../../testing/harness.ts';

const FILESYSTEM = path.resolve(
  'node_modules/@modelcontextprotocol/server-filesystem/dist/index.js',
);
const SERVERS = {
  workspace: { command: 'reins', args: ['mcp-workspace', '--root', 'files'] },
  filesystem: { command: process.execPath, args: [FILESYSTEM, 'files'] },
};

async function editing(server, calls, policy = { mode: 'ask' }) {
  const folder = tempFolder();
  const file = (name) => path.join(folder, 'files', name);
  fs.mkdirSync(file(''));
  fs.writeFileSync(file('a.txt'), 'pool: 10\n');
  const runtime = createRuntime({ lingerMs: 60_000 });
  onTestFinished(() => runtime.close());
  const context = { store: fileStore(path.join(folder, 'runs')) };
  const script = [
    { calls: calls.map(([name, args]) => ({ tool: `fs.${name}`, arguments: args })) },
  ];
  const config = {
    schemaVersion: 1,
    provider: { mode: 'fixture', script },
    policy,
    mcp: [{ binding: 'fs', discover: true, ...SERVERS[server] }],
  };
  const report = await runtime.run(
    await runtime.compile(config, { workingDir: folder }),
    { goal: 'Edit.' },
    context,
  );
  const { id } = report.run;
  return {
    report,
    file,
    texts: async (call) =>
      (await runtime.readChanges(id, call.id, context)).map(({ target, before, after }) => [
        target,
        before,
        after,
      ]),
    async approve(...approved) {
      for (const call of approved)
        await runtime.answer(id, { type: 'approve', invocationId: call.id }, context);
      return runtime.resume(id, context);
    },
  };
}

describe.each(Object.keys(SERVERS))('with no binding, on the %s server', (server) => {
  test('a batch shows each change in its turn, and none lapses', async () => {
    const large = 'line\n'.repeat(5000);
    const t = await editing(server, [
      ['write_file', { path: 'a.txt', content: large }],
      ['write_file', { path: 'a.txt', content: 'pool: 25\n' }],
      ['write_file', { path: 'new.txt', content: 'new' }],
    ]);
    expect(await Promise.all(t.report.invocations.map(t.texts))).toEqual([
      [['a.txt', 'pool: 10\n', large]],
      [['a.txt', large, 'pool: 25\n']],
      [['new.txt', null, 'new']],
    ]);
    expect((await t.approve(...t.report.invocations)).run.state).toBe('succeeded');
  });

  test('an approval lapses when the target has changed, and a fresh diff appears', async () => {
    const t = await editing(server, [['write_file', { path: 'a.txt', content: 'pool: 25\n' }]]);
    fs.writeFileSync(t.file('a.txt'), 'pool: 15\n');
    const [again] = (await t.approve(t.report.invocations[0])).invocations;
    expect(again).toMatchObject({ state: 'awaiting_approval', lapsed: true });
    expect(await t.texts(again)).toEqual([['a.txt', 'pool: 15\n', 'pool: 25\n']]);
    await expect(t.approve(t.report.invocations[0])).rejects.toThrow('has lapsed');
    expect(fs.readFileSync(t.file('a.txt'), 'utf8')).toBe('pool: 15\n');
    await t.approve(again);
    expect(fs.readFileSync(t.file('a.txt'), 'utf8')).toBe('pool: 25\n');
  });
});

test("the filesystem server's edits and moves are foreseen as it then makes them, even under allow-all", async () => {
  const edit = ['edit_file', { path: 'a.txt', edits: [{ oldText: '10', newText: '$&5\r\n' }] }];
  const t = await editing(
    'filesystem',
    [edit, ['move_file', { source: 'a.txt', destination: 'b.txt' }]],
    { mode: 'allow-all' },
  );
  const after = fs.readFileSync(t.file('b.txt'), 'utf8');
  expect(await Promise.all(t.report.invocations.map(t.texts))).toEqual([
    [['a.txt', 'pool: 10\n', after]],
    [
      ['a.txt', after, null],
      ['b.txt', null, after],
    ],
  ]);
});

test("the workspace server's writes and refusals are foreseen to the byte", async () => {
  const edit = (...pairs) => [
    'edit_file',
    { path: 'a.txt', edits: pairs.map(([oldText, newText]) => ({ oldText, newText })) },
  ];
  const steps = [
    [
      ['write_file', { path: 'a.txt', content: '\uFEFFa\r\nb\r\nc\nddd' }],
      '\uFEFFa\r\nb\r\nc\nddd',
    ],
    [edit(['a\nb', '$&\n1\n2']), '\uFEFF$&\r\n1\r\n2\r\nc\nddd'],
    [edit(['c', 'c\n3'], ['\n1\n', '\n']), '\uFEFF$&\r\n2\r\nc\n3\nddd'],
    [edit(['2\r\n', '2\n']), '\uFEFF$&\r\n2\nc\n3\nddd'],
    [edit(['c', 'e'], ['absent', '']), /edit 2 does not occur/],
    [edit(['dd', '']), /more than once/],
    [edit(['', 'x']), /is empty/],
    [['move_file', { source: 'a.txt', destination: 'a.txt' }], /never overwrites/],
    [['move_file', { source: 'a.txt', destination: '.git/x' }], /hooks/],
    [['delete_file', { path: 'a.txt' }], null],
    [['delete_file', { path: 'a.txt' }], /no such file/],
  ];
  const t = await editing(
    'workspace',
    steps.map(([call]) => call),
  );
  const onDisk = () =>
    fs.existsSync(t.file('a.txt')) ? fs.readFileSync(t.file('a.txt'), 'utf8') : null;
  for (const [index, [, expected]] of steps.entries()) {
    const call = t.report.invocations[index];
    const [[, before, after]] = await t.texts(call);
    const { output } = (await t.approve(call)).invocations[index];
    const refused = expected instanceof RegExp;
    expect([after, onDisk()]).toEqual(refused ? [before, before] : [expected, expected]);
    if (refused) expect(output).toMatch(expected);
    expect(call.changes[0].warning).toBe(
      refused ? `The server should refuse this. ${output}` : undefined,
    );
  }
});

test('a path that climbs out of the workspace is shown as refused', async () => {
  const t = await editing('workspace', [['write_file', { path: '../outside.md', content: '' }]]);
  const [call] = t.report.invocations;
  const { output } = (await t.approve(call)).invocations[0];
  expect(call.changes).toMatchObject([
    { refused: true, warning: `The server should refuse this. ${output}` },
  ]);
});

test('a read that policy denies shows nothing', async () => {
  const t = await editing('workspace', [['write_file', { path: 'a.txt', content: '' }]], {
    mode: 'ask',
    rules: [{ tool: 'fs.read*', action: 'deny' }],
  });
  expect(t.report.invocations[0].changes).toMatchObject([
    { before: undefined, fault: 'Policy rule 1 denies this call.' },
  ]);
});

describe('checking an unknown write', () => {
  async function lost(binding) {
    const note = { text: 'old' };
    const show = defineTool({
      name: 'show',
      description: '',
      effect: 'read',
      input: z.object({}),
      execute: () => note,
    });
    const t = await setUp({
      turns: [[write('new')]],
      tools: [show],
      config: { tools: ['*', { name: 'notes.add', ...binding }] },
      onWrite: () => Promise.reject(new Error('lost')),
    });
    const {
      run,
      invocations: [{ id }],
    } = await t.run();
    return { note, run, check: () => t.runtime.checkWrite(t.id, id, { store: t.store }) };
  }

  test('says whether the target holds the old, the intended or neither, and decides nothing', async () => {
    const { note, run, check } = await lost({
      preview: { tool: 'show', resultField: 'text', contentField: 'text' },
    });
    expect(run.waits).toMatchObject([{ checkable: true }]);
    for (const [text, holds] of [
      ['old', 'old'],
      ['new', 'intended'],
      ['other', 'neither'],
    ]) {
      note.text = text;
      const [invocation] = (await check()).invocations;
      expect([invocation.state, invocation.checks.at(-1).findings[0].holds]).toEqual([
        'unknown',
        holds,
      ]);
    }
  });

  test("attaches the bound tool's reply", async () => {
    const { check } = await lost({ check: { tool: 'notes.find', arguments: { text: 'text' } } });
    expect((await check()).invocations[0].checks).toMatchObject([
      { reply: { tool: 'notes.find', output: 'found new' } },
    ]);
  });

  test('needs a binding, which must name a read', async () => {
    await expect((await lost({})).check()).rejects.toThrow('nothing to look with');
    await expect(lost({ check: { tool: 'notes.add' } })).rejects.toThrow(
      "not one of the agent's read tools",
    );
  });
});
