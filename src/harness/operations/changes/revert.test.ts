import fs from 'node:fs';
import { expect, test, vi } from 'vitest';
import { ledgerOf, loadAgent } from '../../runtime/index.ts';
import { scriptedModel } from '../../testing/scripted-model.ts';
import { OFFICIAL } from '../../tools/mcp/testing/servers.ts';
import {
  SECRET,
  createWorkspace,
  deleteFile,
  editFile,
  moveFile,
  writeFile,
} from './testing/workspace.ts';

const BINARY = Buffer.from([0x89, 0x50, 0xff, 0xfe]);

const reasons = ({ refused }) => Object.fromEntries(refused.map((each) => [each.path, each.why]));
const says = (words) => expect.stringContaining(words);

test('combines writes by file, and reverts one and then the rest to the byte, once', async () => {
  const large = 'line\n'.repeat(5000);
  const t = createWorkspace({
    a: '\uFEFFone\r\n',
    'bin/run': 'go',
    large,
    logo: BINARY,
    same: 's',
    x: 'X',
    y: 'Y',
  });
  fs.chmodSync(t.resolve('bin/run'), 0o755);
  const original = t.readTree();
  await t.run([
    editFile('./a', 'one', 'two'),
    editFile(t.resolve('a'), 'two', 'three'),
    editFile('a', 'absent', ''),
    moveFile('bin/run', 'step'),
    editFile('step', 'go', 'stop'),
    moveFile('step', 'tools/sh/run'),
    writeFile('tools/new', 'new'),
    deleteFile('large'),
    moveFile('logo', 'img/logo'),
    writeFile('same', 'other'),
    writeFile('same', 's'),
    moveFile('x', 'swap'),
    moveFile('y', 'x'),
    moveFile('swap', 'y'),
    writeFile('a/below', ''),
  ]);
  const { files, unlisted } = await t.listChanges({ diffs: true });
  expect(files.map((f) => [f.kind, f.from, f.path, f.diff.before, f.diff.after])).toEqual([
    ['changed', undefined, 'a', '\uFEFFone\r\n', '\uFEFFthree\r\n'],
    ['moved', 'logo', 'img/logo', undefined, undefined],
    ['deleted', undefined, 'large', large, null],
    ['new', undefined, 'tools/new', null, 'new'],
    ['moved', 'bin/run', 'tools/sh/run', 'go', 'stop'],
    ['changed', undefined, 'x', 'X', 'Y'],
    ['changed', undefined, 'y', 'Y', 'X'],
  ]);
  expect(files.filter((f) => f.edited).map((f) => f.path)).toEqual(['tools/sh/run']);
  expect(unlisted).toMatchObject([{ call: 'Write a/below', why: says('replied with an error') }]);

  const tidied = t.readTree();
  const first = await t.revert(['./bin/run']);
  expect(first).toMatchObject({ reverted: ['tools/sh/run'], refused: [] });
  expect(ledgerOf(await t.runtime.inspect(first.run.id, t))).toMatchObject(
    ['tools/sh/run → step', 'step', 'step → bin/run'].map((target) => ({
      target,
      state: 'succeeded',
      authority: { by: 'operator', operator: 'tester' },
    })),
  );
  expect(reasons(await t.revert(['tools/sh/run']))).toEqual({ 'tools/sh/run': says('already') });
  await expect(t.revert(['same'])).rejects.toThrow('have no file "same"');

  const both = await Promise.allSettled([t.revert(), t.revert()]);
  expect(both.flatMap(({ value }) => value?.reverted ?? [])).toHaveLength(6);
  expect(t.readTree()).toEqual(original);
  expect((await t.listChanges()).files.every(({ revertedBy }) => revertedBy)).toBe(true);
  await expect(t.revert()).rejects.toThrow('no file left');
  const runs = await t.runtime.list(t);
  expect(runs.map(({ reverts }) => reverts?.runId)).toEqual([t.id, t.id, undefined]);

  for (const { id } of runs.slice(0, 2)) await t.runtime.revert(id, { store: t.store });
  expect(t.readTree()).toEqual(tidied);
});

test('refuses by name what has changed since or has no exact copy, and reverts the rest', async () => {
  const t = createWorkspace({
    env: `A=1\nKEY=${SECRET}\n`,
    logo: Buffer.alloc(8 * 2 ** 20 + 1),
    mine: '1',
    gone: '1',
    twice: '1',
    ok: '1',
  });
  const { invocations } = await t.run(
    [
      editFile('env', 'A=1', 'A=2'),
      deleteFile('logo'),
      writeFile('mine', '2'),
      deleteFile('gone'),
      writeFile('twice', '2'),
      writeFile('ok', '2'),
      writeFile('twice', '3'),
    ],
    {
      onUpdate: ({ record, invocation }) =>
        record?.type === 'replied' &&
        invocation.arguments.path === 'ok' &&
        fs.writeFileSync(t.resolve('twice'), 'outside'),
    },
  );
  expect(invocations.slice(0, 3).map(({ changes }) => changes[0].warning)).toEqual([
    says('cannot be undone'),
    says('cannot be undone'),
    undefined,
  ]);
  fs.writeFileSync(t.resolve('mine'), SECRET);
  fs.writeFileSync(t.resolve('gone'), 'again');
  const before = t.readTree();
  expect(reasons(await t.revert())).toEqual({
    env: says('holds a secret'),
    logo: says('no copy'),
    mine: says('has changed since'),
    gone: says('would be overwritten'),
    twice: says('between two'),
  });
  expect(t.readTree()).toEqual({ ...before, ok: [before.ok[0], '1'] });
});

test('a change in the last moment lapses the approval, and holds back other reverts', async () => {
  const t = createWorkspace({ a: 'old' });
  await t.run([writeFile('a', 'new')]);
  const onUpdate = ({ record }) =>
    record?.type === 'attempt_started' && fs.writeFileSync(t.resolve('a'), `mine ${SECRET}`);
  const { run, refused } = await t.revert(undefined, { onUpdate });
  expect([run.reason, refused]).toEqual([
    'approval_required',
    [{ path: 'a', why: says('just as') }],
  ]);
  expect(fs.readFileSync(t.resolve('a'), 'utf8')).toBe(`mine ${SECRET}`);
  expect(JSON.stringify(await t.runtime.inspect(run.id, t))).not.toContain(SECRET);
  await expect(t.revert()).rejects.toThrow('earlier revert');
});

test('waits for the end of a run and for its unknown write, and never repeats its own', async () => {
  const t = createWorkspace({ a: 'old' });
  const server = { args: ['mcp-workspace', '--root', '.', '--exit-after-write'] };
  const { invocations } = await t.run([writeFile('a', 'new')], { server });
  const resolve = (runId, { id }) =>
    t.runtime.answer(runId, { type: 'resolve', invocationId: id, state: 'succeeded' }, t);
  expect(await t.listChanges()).toMatchObject({
    files: [],
    unlisted: [{ why: says('not known') }],
  });
  await expect(t.revert()).rejects.toThrow('unknown outcome');
  await resolve(t.id, invocations[0]);
  await expect(t.revert()).rejects.toThrow('has not ended');
  await t.runtime.answer(t.id, { type: 'cancel' }, t);

  const { run, reverted } = await t.revert();
  expect([run.reason, reverted]).toEqual(['unknown_write_outcome', []]);
  await expect(t.revert()).rejects.toThrow('earlier revert');
  await resolve(run.id, { id: run.waits[0].invocationId });
  expect((await t.listChanges()).files).toMatchObject([{ path: 'a', revertedBy: run.id }]);
});

test('a deleted file comes back with its mode, also after a move or in the place of another', async () => {
  const t = createWorkspace({
    script: 'go',
    key: 'private',
    shared: 'ours',
    env: 'e',
    rc: 'r',
    other: 'o',
  });
  for (const [name, mode] of Object.entries({
    script: 0o755,
    key: 0o600,
    shared: 0o666,
    env: 0o600,
    rc: 0o600,
  }))
    fs.chmodSync(t.resolve(name), mode);
  const original = t.readTree();
  await t.run([
    deleteFile('script'),
    moveFile('key', 'old'),
    deleteFile('old'),
    deleteFile('shared'),
    deleteFile('env'),
    writeFile('env', 'new'),
    deleteFile('rc'),
    moveFile('other', 'rc'),
  ]);
  await t.revert();
  expect(t.readTree()).toEqual(original);
});

test("needs none of the model's tools, and still obeys the run's rules", async () => {
  const t = createWorkspace({});
  const tools = [{ name: 'fs.write_file', remoteName: 'write_file', effect: 'write' }];
  const rules = [{ tool: '*delete*', arguments: { path: 'kept' }, action: 'deny' }];
  await t.run([writeFile('kept', ''), writeFile('new', '')], {
    server: { discover: false, tools },
    policy: { mode: 'allow-all', allowedTools: ['fs.write_file', 'fs.read_file'], rules },
  });
  expect(reasons(await t.revert())).toEqual({ kept: says('rule 1 denies') });
  expect(Object.keys(t.readTree())).toEqual(['kept']);
});

test('reverts through the filesystem server as far as its tools allow', async () => {
  const t = createWorkspace({
    'in/a': 'one\r\n',
    'in/b': 'b',
    'in/latin': Buffer.from('é', 'latin1'),
    'in/loose': '  x\n  y',
  });
  const original = t.readTree();
  await t.run(
    [
      editFile('a', 'one', 'two'),
      moveFile(t.resolve('in/a'), 'c'),
      writeFile('b', ''),
      writeFile('latin', ''),
      writeFile('new', ''),
      editFile('loose', 'x\ny', 'z'),
    ],
    { server: { command: process.execPath, args: [OFFICIAL.filesystem, 'in'] } },
  );
  const result = await t.revert();
  expect(result.reverted).toEqual(['in/b', 'in/c']);
  expect(reasons(result)).toEqual({
    'in/latin': says('not exact'),
    'in/loose': says('is not known'),
    'in/new': says('no tool that deletes'),
  });
  expect(t.readTree()).toMatchObject({ 'in/a': original['in/a'], 'in/b': original['in/b'] });
});

test('the template finishes 50 files, a call a step, within its budgets, and all of it reverts', async () => {
  const names = Array.from({ length: 50 }, (_, index) => `note-${index}.md`);
  const text = `# Draft\n${'Some prose that a real page would have.\n'.repeat(200)}`;
  const turns = names.flatMap((name) => [
    [{ tool: 'files_read', input: { path: name } }],
    [{ tool: 'files_edit', input: editFile(name, '# Draft', `# ${name}`)[1] }],
    [{ tool: 'files_move', input: moveFile(name, `docs/${name}`)[1] }],
  ]);
  const question = { question: 'Where to?', choices: ['docs', 'notes'] };
  const model = scriptedModel([[{ tool: 'reins_ask_operator', input: question }], ...turns]);
  const t = createWorkspace(Object.fromEntries(names.map((name) => [name, text])), {
    models: { model },
  });
  const original = t.readTree();
  const template = await loadAgent('resources/templates/files.jsonc', t.directory);
  const agent = await t.runtime.compile(
    { ...template.config, provider: { mode: 'embedded', binding: 'model' } },
    template,
  );
  const waits = [];
  const { run, invocations } = await t.runtime.runToCompletion(
    agent,
    { goal: 'Tidy these docs.' },
    {
      store: t.store,
      onWait({ reason, invocationId }) {
        waits.push(reason);
        return reason === 'input_required'
          ? { type: 'input', invocationId, content: { choice: 'docs' } }
          : { type: 'approve', invocationId };
      },
    },
  );
  t.id = run.id;
  expect(run.state).toBe('succeeded');
  expect(waits).toEqual(['input_required', ...Array(100).fill('approval_required')]);
  expect(invocations[0].output).toEqual({ choice: 'docs' });
  // The scripted model counts no tokens, so they are reckoned from the size of its requests.
  const bytes = model.requests.reduce((sum, { prompt }) => sum + JSON.stringify(prompt).length, 0);
  expect(bytes / 3).toBeLessThan(run.budgets.limits.tokens);
  expect(fs.readdirSync(t.directory)).toEqual(['docs']);
  expect((await t.revert()).reverted).toHaveLength(50);
  expect(t.readTree()).toEqual(original);
});

test('a file is known to be absent though its name is part of the words that say so', async () => {
  const t = createWorkspace({ c: 'C' });
  const original = t.readTree();
  await t.run([deleteFile('c'), writeFile('file', 'new')]);
  expect(await t.revert()).toMatchObject({ reverted: ['c', 'file'], refused: [] });
  expect(t.readTree()).toEqual(original);
});

test("a fork and each follow-up's model is told of a reverted file, once", async () => {
  const t = createWorkspace({ a: 'A', b: 'B' });
  await t.run([writeFile('a', '1'), writeFile('b', '2')]);
  const context = { store: t.store };
  const told = ({ messages }) =>
    JSON.stringify(messages)
      .match(/has since reverted.*?- \\"\w/g)
      ?.map((text) => text.at(-1));
  await t.revert(['a']);
  const fork = await t.runtime.fork(t.id, { atStep: 0 }, context);
  expect(told(fork)).toEqual(['a']);
  expect(JSON.stringify(fork.messages)).not.toContain('have not been undone');
  const second = await t.runtime.send(t.id, 'Go on.', context);
  expect(second.run.origin.reverted).toMatchObject([{ path: 'a' }]);
  await t.revert(['b']);
  expect(told(await t.runtime.send(second.run.id, 'And on.', context))).toEqual(['a', 'b']);
});

test('a follow-up reads only the earlier runs of its thread that were reverted', async () => {
  const t = createWorkspace({ a: 'A' });
  const context = { store: t.store };
  const write = { calls: [{ tool: 'fs.write_file', arguments: { path: 'a', content: '1' } }] };
  const config = {
    schemaVersion: 1,
    provider: { mode: 'fixture', script: [{ text: 'Hello.' }, write, { text: 'Written.' }] },
    policy: { mode: 'allow-all' },
    mcp: [
      { binding: 'fs', discover: true, command: 'reins', args: ['mcp-workspace', '--root', '.'] },
    ],
  };
  const agent = await t.runtime.compile(config, { workingDir: t.directory });
  const first = (await t.runtime.run(agent, { goal: 'Hello.' }, context)).run.id;
  t.id = (await t.runtime.send(first, 'Write.', context)).run.id;
  const third = (await t.runtime.send(t.id, 'Thanks.', context)).run.id;
  await t.revert();
  const open = vi.spyOn(t.store, 'open');
  const { run } = await t.runtime.send(third, 'And now?', context);
  expect(run.origin.reverted).toMatchObject([{ path: 'a' }]);
  expect(open).not.toHaveBeenCalledWith(first);
});

test.each(['files', 'review', 'alert'])(
  'the %s template keeps key files from the model until it is allowed',
  async (name) => {
    const call = (tool, input) => [{ tool, input }];
    const model = scriptedModel([
      call('files_search', { text: 'TOKEN' }),
      call('files_read', { path: 'notes' }),
      call('files_read', { path: './.env' }),
    ]);
    const files = {
      '.env': 'TOKEN=hidden',
      'a/.env.local': 'TOKEN=hidden',
      'a/b/tls.key': 'TOKEN=hidden',
      notes: 'TOKEN=shown',
    };
    const t = createWorkspace(files, { models: { model } });
    const template = await loadAgent(`resources/templates/${name}.jsonc`, t.directory);
    const provider = { mode: 'embedded', binding: 'model' };
    const agent = await t.runtime.compile({ ...template.config, provider }, template);
    const { invocations, messages } = await t.runtime.run(agent, { goal: 'Look.' });
    expect(invocations.map(({ state }) => state)).toEqual([
      'succeeded',
      'succeeded',
      'awaiting_approval',
    ]);
    expect(JSON.stringify(invocations[0].output)).toContain('TOKEN=shown');
    expect(JSON.stringify(messages)).not.toContain('TOKEN=hidden');
  },
);

test('a model cannot choose the mode of a file', async () => {
  const t = createWorkspace({});
  await t.run([
    writeFile('plain', ''),
    ['write_file', { path: 'run', content: '', restoreMode: '777' }],
  ]);
  expect(t.readTree().run).toEqual(t.readTree().plain);
});
