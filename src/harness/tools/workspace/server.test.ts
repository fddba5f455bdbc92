import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { tempFolder } from '../../testing/harness.ts';
import { connect, read, write } from '../mcp/testing/servers.ts';

const SERVE = path.join(import.meta.dirname, 'testing/serve.ts');
const MIB = 2 ** 20;

async function workspace({ root = 'ws', protect = [], folder = tempFolder(), ...config } = {}) {
  const server = await connect(folder, {
    args: [SERVE, root, ...protect],
    env: { REINS_HOME: path.join(folder, 'ws/home') },
    discover: true,
    ...config,
  });
  return { server, at: (...parts) => path.join(folder, 'ws', ...parts) };
}

const failure = (cause) => ({ state: 'failed', output: expect.stringContaining(cause) });

test('a write does not create the root again after it has been moved', async () => {
  const { server, at } = await workspace();
  fs.renameSync(at(), `${at()}.moved`);
  expect(await write(server, 'write_file', { path: 'a/b.txt', content: '' })).toMatchObject(
    failure('has been moved or deleted'),
  );
  expect(fs.existsSync(at())).toBe(false);
});

test('writes, reads, verifies and lists', async () => {
  const { server, at } = await workspace();
  const content = '\uFEFFnaïve\r\n';
  const file = { path: 'a/b/note.txt' };
  expect(await write(server, 'write_file', { ...file, content, actionId: 'x' })).toEqual({
    state: 'succeeded',
    output: { ...file, actionId: 'x', bytes: 11, created: true, madeFolder: 'a' },
  });
  expect(fs.readFileSync(at(file.path), 'utf8')).toBe(content);
  expect(await read(server, 'read_file', { path: at('a/./b/note.txt') })).toEqual({
    state: 'succeeded',
    output: { ...file, content, bytes: 11 },
  });

  for (const [name, expected, status] of [
    [file.path, content, 'passed'],
    [file.path, content.trimEnd(), 'failed'],
    [file.path, `${content}more`, 'failed'],
    ['absent.txt', '', 'failed'],
  ]) {
    expect(
      await read(server, 'verify_file', { path: name, expected, actionId: 'x' }),
    ).toMatchObject({ state: 'succeeded', output: { path: name, actionId: 'x', status } });
  }

  expect((await read(server, 'list_directory')).output).toEqual({
    path: '.',
    entries: [{ name: 'a', type: 'directory' }],
  });
  expect((await read(server, 'list_directory', { path: 'a/b' })).output.entries).toEqual([
    { name: 'note.txt', type: 'file' },
  ]);
});

test('replaces a file without changing its mode, or another link to it', async () => {
  const { server, at } = await workspace();
  fs.writeFileSync(at('../outside'), 'old');
  fs.chmodSync(at('../outside'), 0o771);
  fs.linkSync(at('../outside'), at('run.sh'));
  const { output } = await write(server, 'write_file', { path: 'run.sh', content: 'new' });
  expect(output).toEqual({ path: 'run.sh', bytes: 3, created: false });
  expect(fs.statSync(at('run.sh')).mode & 0o777).toBe(0o771);
  expect(fs.readFileSync(at('../outside'), 'utf8')).toBe('old');
});

test('a write that fails part of the way leaves the old file and no draft', async () => {
  const { server, at } = await workspace({
    command: '/bin/sh',
    args: ['-c', 'ulimit -f 8; exec "$0" "$1" ws', process.execPath, SERVE],
  });
  fs.writeFileSync(at('kept'), 'old');
  expect(await write(server, 'write_file', { path: 'kept', content: 'x'.repeat(MIB) })).toEqual(
    failure('file too large'),
  );
  expect(fs.readFileSync(at('kept'), 'utf8')).toBe('old');
  expect(fs.readdirSync(at())).toEqual(['kept']);
});

test('no tool reaches outside the root, through a link, or into a protected path', async () => {
  const folder = tempFolder();
  fs.symlinkSync('ws', path.join(folder, 'alias'));
  fs.mkdirSync(path.join(folder, 'ws/home'), { recursive: true });
  const { server, at } = await workspace({ folder, protect: ['alias/agent.json', 'ws/runs'] });
  fs.writeFileSync(at('../outside'), 'private');
  fs.writeFileSync(at('agent.json'), 'private');
  fs.writeFileSync(at('mine'), '');
  fs.symlinkSync('..', at('up'));
  fs.symlinkSync('../outside', at('link'));
  fs.symlinkSync('../made', at('dangling'));

  for (const [name, cause] of [
    ['../outside', '".."'],
    ['a/../b', '".."'],
    [at('../outside'), 'outside the workspace'],
    [`${at()}-sibling/a`, 'outside the workspace'],
    ['up/outside', 'symbolic link'],
    ['link', 'symbolic link'],
    ['dangling', 'symbolic link'],
    ['a\0b', 'null character'],
    ['agent.json', 'protected'],
    ['AGENT.json', 'protected'],
    ['runs/1/journal.jsonl', 'protected'],
    [at('home'), 'protected'],
  ]) {
    for (const tool of server.tools) {
      const edits = [{ oldText: 'private', newText: '' }];
      const moved = { source: name, destination: 'taken' };
      const input = { path: name, content: 'x', expected: 'private', edits, ...moved };
      expect(await write(server, tool.server.remoteName, input), name).toEqual(failure(cause));
    }
    for (const input of [{ destination: name }, { destination: 'b', removeIfEmpty: name }])
      expect(await write(server, 'move_file', { source: 'mine', ...input })).toEqual(
        failure(cause),
      );
  }
  expect(server.tools).toHaveLength(8);
  expect((await read(server, 'search_files', { text: 'private' })).output.matches).toEqual([]);
  expect(fs.readdirSync(folder)).toEqual(['alias', 'outside', 'ws']);
  expect(fs.readFileSync(at('agent.json'), 'utf8')).toBe('private');
  const { entries } = (await read(server, 'list_directory')).output;
  expect(entries.map((entry) => entry.name)).toEqual(['dangling', 'link', 'mine', 'up']);
  for (const name of ['runs-old/a', '..hidden'])
    expect((await write(server, 'write_file', { path: name, content: '' })).state).toBe(
      'succeeded',
    );
});

test('takes a root that is a link, by either of its names', async () => {
  const folder = tempFolder();
  fs.mkdirSync(path.join(folder, 'ws'));
  fs.symlinkSync('ws', path.join(folder, 'alias'));
  const { server, at } = await workspace({ folder, root: 'alias' });
  await write(server, 'write_file', { path: path.join(folder, 'alias/a'), content: 'x' });
  expect((await read(server, 'read_file', { path: at('a') })).output.content).toBe('x');
});

test('refuses a root inside a protected folder, and creates nothing', async () => {
  const folder = tempFolder();
  await expect(workspace({ folder, root: 'ws/home/runs' })).rejects.toThrow('protected folder');
  expect(fs.readdirSync(folder)).toEqual([]);
});

test('says what is wrong with a file, and goes on serving', async () => {
  const { server, at } = await workspace();
  fs.writeFileSync(at('binary'), Buffer.from([0xff, 0xfe]));
  fs.writeFileSync(at('huge'), Buffer.alloc(8 * MIB + 1));
  execFileSync('mkfifo', [at('pipe')]);
  for (const [tool, input, cause] of [
    ['read_file', { path: 'absent' }, 'absent: no such file or directory'],
    ['read_file', { path: 'binary' }, 'not UTF-8'],
    ['read_file', { path: 'huge' }, 'over the limit of 8 MiB'],
    ['read_file', { path: 'pipe' }, 'not a regular file'],
    ['list_directory', { path: 'binary' }, 'not a directory'],
    ['write_file', { path: '.', content: '' }, 'not a regular file'],
    ['write_file', { path: 'new/', content: '' }, 'names a folder'],
    ['write_file', { path: 'binary/a', content: '' }, 'not a directory'],
    ['write_file', { path: 'a', content: '\n'.repeat(8 * MIB + 1) }, 'over the limit of 8 MiB'],
    ['write_file', { path: 'a' }, 'content'],
  ]) {
    expect(await write(server, tool, input)).toEqual(failure(cause));
  }
  expect(fs.readdirSync(at())).toEqual(['binary', 'huge', 'pipe']);

  await write(server, 'write_file', { path: 'a', content: '\n'.repeat(8 * MIB) });
  expect((await read(server, 'read_file', { path: 'a' })).output.bytes).toBe(8 * MIB);
});

function fill(at, files) {
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(at(name)), { recursive: true });
    fs.writeFileSync(at(name), content);
  }
}

test('moves and deletes files only, never over another, and nothing in .git', async () => {
  const { server, at } = await workspace();
  fill(at, { 'a/b/run.sh': 'run', other: 'other', '.git/config': 'x' });
  fs.chmodSync(at('a/b/run.sh'), 0o755);
  const edits = [{ oldText: 'x', newText: 'y' }];
  for (const [tool, input, cause] of [
    ['move_file', { source: 'a/b/run.sh', destination: 'other' }, 'never overwrites'],
    ['move_file', { source: 'other', destination: 'a' }, 'never overwrites'],
    ['move_file', { source: 'a', destination: 'c' }, 'not a regular file'],
    ['move_file', { source: 'absent', destination: 'c/d' }, 'no such file'],
    ['delete_file', { path: 'a' }, 'not a regular file'],
    ['write_file', { path: '.git/hooks/pre-commit', content: '' }, 'hooks'],
    ['write_file', { path: 'a/.GIT', content: 'gitdir: ../b' }, 'hooks'],
    ['edit_file', { path: at('.git/config'), edits }, 'hooks'],
    ['delete_file', { path: './.git/config' }, 'hooks'],
    ['move_file', { source: '.git/config', destination: 'c' }, 'hooks'],
    ['move_file', { source: 'other', destination: '.git/hooks/pre-push' }, 'hooks'],
  ])
    expect(await write(server, tool, input)).toEqual(failure(cause));
  const all = () => fs.readdirSync(at(), { recursive: true }).map(String).sort();
  expect(all()).toEqual(['.git', '.git/config', 'a', 'a/b', 'a/b/run.sh', 'other']);

  const move = { source: 'a/b/run.sh', destination: 'c/d/.gitignore', removeIfEmpty: 'a/b' };
  expect((await write(server, 'move_file', move)).output).toMatchObject({ madeFolder: 'c' });
  expect(fs.statSync(at(move.destination)).mode & 0o777).toBe(0o755);
  await write(server, 'delete_file', { path: move.destination });
  expect(all()).toEqual(['.git', '.git/config', 'a', 'c', 'c/d', 'other']);
});

test('searches names and text, within bounds', async () => {
  const { server, at } = await workspace();
  fill(at, {
    'a.md': '\uFEFFone\r\nTODO (soon)\r\n',
    'docs/deep/b.txt': `${'x'.repeat(300)} todo ${'y'.repeat(300)}`,
    'docs/logo.png': 'todo\0',
    'docs/huge': Buffer.alloc(8 * MIB + 1),
    '.git/HEAD': 'todo',
    'node_modules/c.md': 'todo',
    'many/lines': 'line\n'.repeat(500),
    [`many/${'a'.repeat(60)}`]: `${'a'.repeat(60)}!`,
  });
  const search = async (input) => (await read(server, 'search_files', input)).output;
  const paths = async (input) => (await search(input)).matches.map((match) => match.path);
  expect(await search({ text: 'todo' })).toEqual({
    path: '.',
    matches: [
      { path: 'a.md', line: 2, text: 'TODO (soon)' },
      { path: 'docs/deep/b.txt', line: 1, text: '… todo …' },
    ],
    unread: ['docs/huge'],
  });
  expect(await paths({ name: '*.{md,png}' })).toEqual(['a.md', 'docs/logo.png']);
  expect(await paths({ path: 'docs', name: 'deep/*' })).toEqual(['docs/deep/b.txt']);
  expect(await paths({ text: 'TODO', caseSensitive: true })).toEqual(['a.md']);
  expect(await paths({ path: 'a.md', text: '(soon' })).toEqual(['a.md']);
  expect(await paths({ text: '^one$', regex: true })).toEqual(['a.md']);
  const many = await search({ text: 'line' });
  expect([many.matches.length, many.incomplete]).toEqual([200, expect.stringMatching(/Narrow/)]);
  expect(await search({ text: '(', regex: true })).toContain('Invalid regular expression');
  expect(await search({ text: '^(a+)+$', regex: true })).toContain('takes too long');
  expect(await paths({ name: `${'*a'.repeat(20)}b` })).toEqual([]);
  expect(await paths({ name: 'a.md' })).toEqual(['a.md']);
});
