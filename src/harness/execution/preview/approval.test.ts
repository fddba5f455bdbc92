import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { hasLapsed } from './preview.ts';
import {
  FILESYSTEM_SERVER,
  SECRET,
  createWorkspace,
  deleteFile,
  editFile,
  moveFile,
  writeFile,
} from '../../operations/changes/testing/workspace.ts';

const ASK = { mode: 'ask' };
const encodeLatin1 = (text) => Buffer.from(text, 'latin1');
const LAPSED = { state: 'awaiting_approval', lapsed: true };

describe.each([
  ['workspace', {}],
  ['filesystem', FILESYSTEM_SERVER],
])('on the %s server', (_, server) => {
  test('an approval lapses on any change of bytes, and holds without one', async () => {
    const padding = 'x'.repeat(8 * 2 ** 20);
    const versions = {
      latin1: [encodeLatin1('café'), encodeLatin1('cafè')],
      large: [`${padding}1`, `${padding}2`],
      masked: [`KEY=${SECRET}`, 'KEY=[masked secret PLANTED_KEY]'],
      denied: ['1', '2'],
    };
    const names = Object.keys(versions);
    const t = createWorkspace(Object.fromEntries(names.map((name) => [name, versions[name][0]])));
    const rules = [{ tool: 'fs.read*', arguments: { path: 'denied' }, action: 'deny' }];
    let { invocations } = await t.run(
      names.map((name) => writeFile(name, 'new')),
      { server, policy: { ...ASK, rules } },
    );
    for (const [index, name] of names.entries()) {
      fs.writeFileSync(t.resolve(name), versions[name][1]);
      ({ invocations } = await t.approve(invocations[index]));
      expect(invocations[index], name).toMatchObject(LAPSED);
      ({ invocations } = await t.approve(invocations[index]));
      expect(t.read(name)).toBe('new');
    }
  });

  test('a batch follows a file through every spelling of its path', async () => {
    const t = createWorkspace({ a: '0', logo: encodeLatin1('é'), env: `A=1\nKEY=${SECRET}` });
    const { invocations } = await t.run(
      [
        writeFile('a', '1'),
        writeFile('./a', '2'),
        writeFile(t.resolve('a'), '3'),
        moveFile('logo', 'moved'),
        moveFile('./moved', 'image'),
        editFile('env', 'A=1', 'A=2'),
        editFile('./env', 'A=2', 'A=3'),
      ],
      { server, policy: ASK },
    );
    const shown = invocations.slice(0, 3).map(({ changes }) => changes[0].before.text);
    expect(shown).toEqual(['0', '1', '2']);
    expect((await t.approve(...invocations)).run.state).toBe('succeeded');
  });
});

test('a grant does not release a call whose target has changed, and only its own card releases it afterwards', async () => {
  const t = createWorkspace({ a: 'old', b: 'old' });
  const { invocations } = await t.run([writeFile('a', 'new'), writeFile('b', 'new')], {
    policy: ASK,
  });
  const grantFrom = async ({ id }, terms) => {
    await t.runtime.grant(t.id, { invocationId: id, until: 'run_ends', ...terms }, t);
    return (await t.runtime.resume(t.id, t)).invocations;
  };
  fs.writeFileSync(t.resolve('a'), 'edited');
  const [lapsed] = await grantFrom(invocations[0], { arguments: { path: 'a' } });
  expect(lapsed).toMatchObject(LAPSED);
  expect((await grantFrom(invocations[1]))[0]).toMatchObject(LAPSED);
  expect(t.read('a')).toBe('edited');
  await grantFrom(lapsed);
  expect([t.read('a'), t.read('b')]).toEqual(['new', 'new']);
});

test('an edited approval that assumed an earlier call lapses when that call is denied', async () => {
  const t = createWorkspace({ logo: encodeLatin1('é') });
  const { invocations } = await t.run([moveFile('./logo', 'backup'), writeFile('logo', 'new')], {
    policy: ASK,
  });
  expect(invocations[1].changes[0].before).toBeNull();
  await t.runtime.answer(t.id, { type: 'deny', invocationId: invocations[0].id }, t);
  const edit = { invocationId: invocations[1].id, arguments: { path: 'logo', content: 'edited' } };
  await t.runtime.answer(t.id, { type: 'approve', ...edit }, t);
  expect((await t.runtime.resume(t.id, t)).invocations[1]).toMatchObject(LAPSED);
});

test('an approval recorded without a digest holds only if its text was the exact content', () => {
  const shown = { target: 'a', before: { sha256: 'text', bytes: 4 } };
  expect(hasLapsed([shown], [{ ...shown, beforeDigest: 'text' }])).toBe(false);
  expect(hasLapsed([shown], [{ ...shown, beforeDigest: 'bytes' }])).toBe(true);
  expect(hasLapsed([{ target: 'a' }], [{ target: 'a', beforeDigest: 'bytes' }])).toBe(true);
});

test('the workspace server refuses a write whose target changed after the intent', async () => {
  const t = createWorkspace({ a: 'old', b: 'old', c: 'old', d: 'old' });
  const { invocations } = await t.run(
    [
      writeFile('a', 'new'),
      editFile('b', 'd', 'new'),
      deleteFile('c'),
      moveFile('d', 'moved'),
      writeFile('e', 'new'),
    ],
    {
      onUpdate: ({ record }) =>
        record?.type === 'intent' &&
        fs.writeFileSync(t.resolve(record.changes[0].target), 'changed'),
    },
  );
  expect(invocations.map(({ output }) => output)).toEqual(
    Array(5).fill(expect.stringContaining('was modified')),
  );
  expect(['a', 'b', 'c', 'd', 'e'].map(t.read)).toEqual(Array(5).fill('changed'));
});

test('the check of an unknown write compares bytes', async () => {
  const t = createWorkspace({ a: encodeLatin1('café') });
  const server = { args: ['mcp-workspace', '--root', '.', '--exit-after-write'] };
  const { invocations } = await t.run([writeFile('a', 'new')], { server });
  const findings = [];
  for (const content of ['café', 'cafè']) {
    fs.writeFileSync(t.resolve('a'), encodeLatin1(content));
    const report = await t.runtime.checkWrite(t.id, invocations[0].id, t);
    findings.push(report.invocations[0].checks.at(-1).findings[0].holds);
  }
  expect(findings).toEqual(['old', 'neither']);
});

test('write_file keeps CRLF and a byte-order mark, as previewed, and revert restores the bytes', async () => {
  const t = createWorkspace({
    windows: '\uFEFFa\r\nb\r\n',
    mixed: 'a\r\nb\r\nc\n',
    explicit: 'a\r\n',
    unix: 'a\n',
    latin1: encodeLatin1('é\r\n'),
  });
  const original = t.readTree();
  const expected = {
    windows: ['1\n2\n', '\uFEFF1\r\n2\r\n'],
    mixed: ['1\n', '1\r\n'],
    explicit: ['1\r\n2\n', '1\r\n2\n'],
    unix: ['\uFEFF1\r\n', '\uFEFF1\r\n'],
    latin1: ['1\n', '1\r\n'],
  };
  const { invocations } = await t.run([
    ...Object.entries(expected).map(([name, [content]]) => writeFile(name, content)),
    ['verify_file', { path: 'windows', expected: '1\n2\n' }],
  ]);
  for (const [index, [name, [, written]]] of Object.entries(expected).entries())
    expect([invocations[index].changes[0].after.text, t.read(name)]).toEqual([written, written]);
  expect(invocations.at(-1).output.status).toBe('passed');
  await t.revert();
  expect(t.readTree()).toEqual(original);
});

describe('a card for the filesystem server', () => {
  const calls = [
    moveFile('a', 'b'),
    editFile('c', 'c', '$$'),
    writeFile('script', ''),
    writeFile('link', ''),
  ];
  async function getChanges(createServer) {
    const t = createWorkspace({ a: 'a', b: 'b', c: 'c', script: '', real: '' });
    fs.chmodSync(t.resolve('script'), 0o755);
    fs.symlinkSync('real', t.resolve('link'));
    const { invocations } = await t.run(calls, { server: createServer(t), policy: ASK });
    return invocations.map(({ changes }) => changes);
  }

  test('claims what holds for the installed version', async () => {
    const [move, edit, script, link] = await getChanges(() => FILESYSTEM_SERVER);
    expect(move[0]).toMatchObject({ refused: true });
    expect(edit[0].after.text).toBe('$$');
    expect(script[0].warning).toBeUndefined();
    expect(link[0].warning).toMatch(/link resolves to .*real/);
  });

  test('claims only what holds for every version when the version is unknown', async () => {
    const [move, edit, script] = await getChanges((t) => {
      const launcher = path.join(t.directory, '..', 'mcp-server-filesystem.mjs');
      fs.writeFileSync(launcher, `import ${JSON.stringify(FILESYSTEM_SERVER.args[0])};`);
      return { ...FILESYSTEM_SERVER, args: [launcher, '.'] };
    });
    expect(move[0].refused).toBeUndefined();
    expect(move[0].warning).toContain('overwrites');
    expect(move[1]).toMatchObject({ before: { text: 'b' }, after: { text: 'a' } });
    expect(edit[0].after).toBeUndefined();
    expect(script[0].warning).toContain('755');
  });
});
