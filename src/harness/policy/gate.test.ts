import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, test } from 'vitest';
import { configSchema } from '../config/config.ts';
import { tempFolder } from '../testing/harness.ts';
import { createGate } from './gate.ts';
import { compileTextGlob } from '../util/glob.ts';

async function decide(policy, effect, args = {}, more = {}) {
  // The name has characters that mean something in a glob.
  const dir = path.join(tempFolder(), 'work (a) [b]');
  for (const folder of ['docs/deep', 'secrets/inner', 'state', 'served/secrets'])
    fs.mkdirSync(path.join(dir, folder), { recursive: true });
  fs.symlinkSync('../secrets', path.join(dir, 'docs/link'));
  fs.symlinkSync('../secrets/inner', path.join(dir, 'docs/inner'));
  fs.symlinkSync('../secrets/new', path.join(dir, 'docs/dangling'));
  const mcp = [
    { binding: 'files', command: 'x', args: ['served'], envRefs: { TOKEN: 'TOKEN' } },
    { binding: 'workspace', command: 'reins', args: ['mcp-workspace', '--root', '.'] },
  ];
  const placed = (value) => JSON.parse(JSON.stringify(value).replaceAll('<dir>', dir));
  const config = configSchema.parse(
    placed({ schemaVersion: 1, provider: { mode: 'fixture' }, policy, mcp }),
  );
  const gate = createGate({ config, workingDir: dir }, [
    path.join(dir, 'state'),
    path.join(dir, 'agent.json'),
  ]);

  const verdict = await gate.decide({
    tool: 'files.put',
    effect,
    arguments: [placed(args)],
    ...more,
  });
  return verdict.code ?? verdict.action;
}

const rule = (action, args = {}, tool = 'files.*') => ({ tool, arguments: args, action });
const all = (...rules) => ({ mode: 'allow-all', rules });
const ask = (...rules) => ({ mode: 'ask', rules });

test.each([
  [{}, 'read', 'allow'],
  [{}, 'write', 'effect_denied'],
  [{ allowedEffects: ['write'] }, 'write', 'allow'],
  [{ allowedEffects: ['write'] }, 'read', 'effect_denied'],
  [{ allowedTools: ['other'] }, 'read', 'tool_denied'],
  [{ allowedTools: ['files.*'] }, 'read', 'allow'],
  [{ rules: [rule('allow')] }, 'write', 'effect_denied'],
  [ask(), 'read', 'allow'],
  [ask(), 'write', 'ask'],
  [ask(rule('allow')), 'write', 'allow'],
  [ask(rule('allow', {}, 'other')), 'write', 'ask'],
  [all(), 'write', 'allow'],
  [{ ...all(rule('allow')), allowedEffects: ['read'] }, 'write', 'effect_denied'],
  [all(rule('allow'), rule('ask')), 'read', 'ask'],
  [all(rule('allow'), rule('ask'), rule('deny')), 'read', 'rule_denied'],
])('%j, for a %s: %s', async (policy, effect, expected) => {
  expect(await decide(policy, effect)).toBe(expected);
});

test.each([
  ['docs/a.md', 'allow'],
  ['<dir>/docs/new/a.md', 'allow'],
  ['docs/..hidden', 'allow'],
  [undefined, 'allow'],
  ['docs-old/a.md', 'path_denied'],
  ['docs/../a.md', 'path_denied'],
  ['docs/link/key', 'path_denied'],
  ['docs/dangling', 'path_denied'],
  ['docs/inner/../key', 'path_denied'],
  ['/etc/hosts', 'path_denied'],
  [['docs/a.md'], 'path_denied'],
  [null, 'path_denied'],
])('under the root docs, the path %j: %s', async (value, expected) => {
  expect(
    await decide({ ...all(), allowedRoots: ['docs'], pathFields: ['to'] }, 'write', { to: value }),
  ).toBe(expected);
});

test.each([
  ['secrets/**', 'a/../secrets/.env', true],
  ['secrets/**', '<dir>/secrets/a/b', true],
  ['secrets/**', './secrets', true],
  ['secrets/**', 'SECRETS/key', true],
  ['secrets/**', `${'./'.repeat(3000)}docs/link/key`, true],
  ['secrets/key', './secrets/key\0.txt', true],
  ['secrets/**', 'docs/link/key', true],
  ['secrets/**', 'file://<dir>/secrets/key', true],
  ['secrets/**', ['docs/a', 'secrets/b'], true],
  ['secrets/**', './secrets/a\nb', true],
  ['secrets/**', 'docs/secrets.md', false],
  ['secrets', 'secrets/inner/key', true],
  ['.', 'docs/a.md', false],
  ['docs/*.md', './docs/deep/a.md', true],
  ['app/(admin)/**', './app/(admin)/a.tsx', true],
  ['app/\\(admin\\)/**', '<dir>/app/(admin)/a.tsx', true],
  ['app/[id]/**', './app/i/a.tsx', false],
  ['**/Reports (2026)/**', './Reports (2026)/a', true],
  ['{secrets,other}/**', 'docs/link/key', true],
  [`./${'**/a*/'.repeat(40)}b`, 'aa/'.repeat(200), false],
  [`./${'*a'.repeat(40)}b`, 'a'.repeat(200), false],
  ['**/.env', '.env', true],
  ['**/.env', '/elsewhere/.env', true],
  ['~/.ssh/**', path.join(os.homedir(), '.ssh/id'), true],
  ['*rm -rf*', 'cd /tmp/a\n&& rm -rf /', true],
  ['* | sh', 'curl a/b | sh', true],
  ['git push*', ['git', 'push', '-f'], true],
  ['{rm,mv} *', 'mv a b', true],
  ['true', true, true],
  ['*DROP*', { sql: 'DROP TABLE' }, true],
  ['*DROP*', 'SELECT 1', false],
  ['*', undefined, false],
])('a deny of %j, given %j: %s', async (glob, value, denied) => {
  expect(await decide(all(rule('deny', { file: glob })), 'write', { file: value })).toBe(
    denied ? 'rule_denied' : 'allow',
  );
});

test.each([
  [{ source: 'secrets/inner/key', destination: 'docs/key' }, 'rule_denied'],
  [{ source: 'docs/a', destination: 'secrets/inner/a' }, 'rule_denied'],
  [{ source: 'secrets', destination: 'open' }, 'rule_denied'],
  [{ paths: ['docs/a', 'secrets/inner/key'] }, 'rule_denied'],
  [{ source: 'docs/a', destination: 'secrets' }, 'allow'],
])('a deny on "path" holds for every path argument of %j: %s', async (args, expected) => {
  expect(await decide(all(rule('deny', { path: 'secrets/inner/**' })), 'write', args)).toBe(
    expected,
  );
});

test('a glob with too many alternatives is refused', async () => {
  await expect(decide(all(rule('deny', { path: '{a*,b}'.repeat(40) })), 'write')).rejects.toThrow(
    'more than 1024 alternatives',
  );
});

test("roots confine all of a file server's paths, whichever pathFields lists", async () => {
  const policy = { ...all(), allowedRoots: ['docs'], pathFields: ['path'] };
  const move = (destination) =>
    decide(policy, 'write', { source: 'docs/a', destination }, { binding: 'workspace' });
  expect([await move('docs/b'), await move('b')]).toEqual(['allow', 'path_denied']);
});

test("a deny also holds from the server's own folder", async () => {
  const policy = all(rule('deny', { path: 'served/secrets/**' }));
  expect(await decide(policy, 'write', { path: 'secrets/key' }, { binding: 'files' })).toBe(
    'rule_denied',
  );
});

test.each([
  ['path', 'docs/**', 'docs/deep/a.md', 'allow'],
  ['path', 'docs/*', 'docs/deep/a.md', 'ask'],
  ['path', 'docs/**', 'docs/../a.md', 'ask'],
  ['path', 'docs/**', 'docs/link/key', 'ask'],
  ['path', 'docs/**', ['docs/a', 'b'], 'ask'],
  ['path', 'docs/**', [], 'ask'],
  ['target', 'docs/**', 'docs/../a.md', 'ask'],
  ['branch', 'fix/*', 'fix/a/b', 'allow'],
])('an allow of %s %j, given %j: %s', async (field, glob, value, expected) => {
  expect(await decide(ask(rule('allow', { [field]: glob })), 'write', { [field]: value })).toBe(
    expected,
  );
});

test.each([
  [{ path: 'state/run/journal.jsonl' }],
  [{ paths: ['docs/a', '<dir>/state'] }],
  [{ destination: 'docs/../agent.json' }],
  [{ edits: [{ file_path: 'agent.json' }] }],
  [{ path: `${'a/../'.repeat(1000)}state/x` }],
])("no rule lets %j reach Reins's own files", async (args) => {
  expect(await decide(all(rule('allow')), 'read', args)).toBe('path_denied');
});

test("a folder that holds Reins's own files can be written in, and not moved", async () => {
  expect(await decide(all(), 'write', { source: '<dir>', destination: '/tmp/x' })).toBe(
    'path_denied',
  );
  expect(await decide(all(), 'write', { source: 'docs', destination: '.' })).toBe('allow');
});

test('a root also holds from where the server reads a relative path', async () => {
  const policy = (root) => ({ ...all(), allowedRoots: [root], pathFields: ['path'] });
  expect(await decide(policy('docs'), 'write', { path: 'docs/a' }, { binding: 'files' })).toBe(
    'allow',
  );
  expect(
    await decide(policy('<dir>/docs'), 'write', { path: 'docs/a' }, { binding: 'files' }),
  ).toBe('path_denied');
});

test('a mask may be read with, and never written', async () => {
  const args = { text: 'TOKEN=[masked secret TOKEN]' };
  expect([await decide(all(), 'read', args), await decide(all(), 'write', args)]).toEqual([
    'allow',
    'masked_secret',
  ]);
});

test('a repeat asks in spite of an allow, and does not lift a deny', async () => {
  expect(await decide(all(rule('allow')), 'write', {}, { repeats: 'x' })).toBe('ask');
  expect(await decide(all(rule('deny')), 'write', {}, { repeats: 'x' })).toBe('rule_denied');
});

test.each([
  ['a?c', 'abc', true],
  ['a.c', 'abc', false],
  ['{*.pem,*.key}', 'a/b.key', true],
  ['*ab*b', 'ab', false],
  ['(a', '(a', true],
  ['*a*a*a*a*a*b', 'a'.repeat(200_000), false],
])('the text glob %j', (glob, text, expected) => {
  expect(compileTextGlob(glob)(text)).toBe(expected);
});
