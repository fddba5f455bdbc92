import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import {
  FILESYSTEM_SERVER,
  SECRET,
  createWorkspace,
  deleteFile,
  editFile,
  moveFile,
  writeFile,
} from './testing/workspace.ts';

const BINARY = Buffer.from([0x89, 0x50, 0xff, 0xfe]);
const BACKUP_CALLS = [moveFile('f', 'f.bak'), writeFile('f', 'new')];
const getRefusedPaths = ({ refused }) => refused.map((refusal) => refusal.path);

test('backups, swaps, chains and a file that became a directory are restored with their modes', async () => {
  const modes = {
    f: 0o600,
    utils: 0o755,
    x: 0o600,
    y: 0o755,
    v1: 0o640,
    v2: 0o700,
    'd/e/k': 0o600,
  };
  const t = createWorkspace(Object.fromEntries(Object.keys(modes).map((name) => [name, name])));
  for (const [name, mode] of Object.entries({ ...modes, d: 0o700, 'd/e': 0o750 }))
    fs.chmodSync(t.resolve(name), mode);
  const original = t.readTree();
  await t.run([
    ...BACKUP_CALLS,
    moveFile('utils', 'utils.js'),
    moveFile('utils.js', 'utils/index.js'),
    moveFile('x', 'swap'),
    moveFile('y', 'x'),
    moveFile('swap', 'y'),
    moveFile('v2', 'v3'),
    moveFile('v1', 'v2'),
    deleteFile('d/e/k', { removeIfEmpty: 'd' }),
    writeFile('scratch/file', ''),
    deleteFile('scratch/file'),
  ]);
  const changed = t.readTree();
  expect((await t.revert(['f.bak'])).reverted).toEqual(['f', 'f.bak']);
  const { run, refused } = await t.revert();
  expect([refused, t.readTree()]).toEqual([[], original]);
  expect((await t.listChanges()).files.filter((file) => !file.revertedBy)).toEqual([]);

  await t.runtime.revert(run.id, t);
  const { f, 'f.bak': backup, ...rest } = changed;
  expect(t.readTree()).toEqual({ ...rest, f: original.f });
});

test('an edit to one file of a group leaves all of it untouched', async () => {
  const t = createWorkspace({ f: 'only copy', logo: BINARY });
  await t.run([...BACKUP_CALLS, moveFile('logo', 'image')]);
  fs.writeFileSync(t.resolve('f'), 'edited');
  fs.appendFileSync(t.resolve('image'), BINARY);
  const edited = t.readTree();
  expect(getRefusedPaths(await t.revert(['f.bak']))).toEqual(['f', 'f.bak']);
  expect(getRefusedPaths(await t.revert())).toEqual(['f', 'f.bak', 'image']);
  expect(t.readTree()).toEqual(edited);
});

test('a rule that denies one step refuses the group before any write', async () => {
  const t = createWorkspace({ f: 'old' });
  const rules = [{ tool: 'fs.move_file', arguments: { source: 'f.bak' }, action: 'deny' }];
  await t.run(BACKUP_CALLS, { policy: { mode: 'allow-all', rules } });
  const result = await t.revert();
  expect([result.run, getRefusedPaths(result)]).toEqual([undefined, ['f', 'f.bak']]);
});

test.each([
  ['lapses', ({ record }) => record?.type === 'replied'],
  ['fails', ({ record }) => record?.type === 'intent' && record.changes.length === 2],
])('a group is rolled back when its second step %s, and other files revert', async (_, isDue) => {
  const t = createWorkspace({ f: 'old', other: 'old' });
  await t.run([...BACKUP_CALLS, writeFile('other', 'new')]);
  const result = await t.revert(undefined, {
    onUpdate: (update) => isDue(update) && fs.writeFileSync(t.resolve('f.bak'), 'edited'),
  });
  expect([result.reverted, getRefusedPaths(result)]).toEqual([['other'], ['f', 'f.bak']]);
  expect(['f', 'f.bak', 'other'].map(t.read)).toEqual(['new', 'edited', 'old']);
});

test('binary files are restored, unless a copy would hold a secret', async () => {
  const t = createWorkspace({
    deleted: BINARY,
    overwritten: BINARY,
    latin1: Buffer.from(`é ${SECRET}`, 'latin1'),
    utf16: Buffer.from(`\uFEFF${SECRET}`, 'utf16le'),
  });
  const { latin1, utf16, ...restorable } = t.readTree();
  await t.run([
    deleteFile('deleted'),
    moveFile('overwritten', 'moved'),
    writeFile('moved', 'text'),
    deleteFile('latin1'),
    deleteFile('utf16'),
  ]);
  expect(fs.readdirSync(path.join(t.store.folder, t.id, 'artifacts'))).toHaveLength(1);
  expect(getRefusedPaths(await t.revert())).toEqual(['latin1', 'utf16']);
  expect(t.readTree()).toEqual(restorable);
});

test('a revert continues from a partly reverted group, and keeps a mode that was set since', async () => {
  const t = createWorkspace({ a: 'old' });
  await t.run([editFile('a', 'old', 'new'), moveFile('a', 'b'), writeFile('a', 'other')]);
  fs.unlinkSync(t.resolve('a'));
  fs.chmodSync(t.resolve('b'), 0o600);
  await t.revert();
  expect(t.readTree()).toEqual({ a: [0o100600, 'old'] });
});

test('a directory that the filesystem server moved is reverted with the edits inside it', async () => {
  const t = createWorkspace({ 'd/a': 'a', 'd/b': 'b' });
  const original = t.readTree();
  await t.run([writeFile('d/a', '1'), moveFile('d', 'e'), writeFile('e/b', '2')], {
    server: FILESYSTEM_SERVER,
  });
  expect([(await t.revert()).refused, t.readTree()]).toEqual([[], original]);
});

test('the label, and what a follow-up is told, follow reverts of reverts and deleted reverts', async () => {
  const t = createWorkspace({ a: 'old' });
  await t.run([writeFile('a', 'new')]);
  const getLabel = async () => (await t.listChanges()).files[0].revertedBy;
  let latestId = t.id;
  const sendFollowUp = async () => {
    const { run, messages } = await t.runtime.send(latestId, 'Continue.', t);
    latestId = run.id;
    return JSON.stringify(messages).match(/since (reverted|reapplied)/g);
  };

  const first = (await t.revert()).run.id;
  expect(await sendFollowUp()).toEqual(['since reverted']);
  const undone = (await t.runtime.revert(first, t)).run.id;
  expect(await getLabel()).toBeUndefined();
  expect(await sendFollowUp()).toEqual(['since reverted', 'since reapplied']);
  fs.writeFileSync(t.resolve('a'), 'edited');
  expect(await getLabel()).toBeUndefined();
  fs.writeFileSync(t.resolve('a'), 'new');
  await t.runtime.delete(undone, t);
  expect(await getLabel()).toBeUndefined();

  const second = (await t.revert()).run.id;
  expect([t.read('a'), await getLabel()]).toEqual(['old', second]);
  await t.runtime.delete(first, t);
  await t.runtime.delete(second, t);
  expect((await t.listChanges()).files).toMatchObject([
    { revertedBy: second, revertDeleted: true },
  ]);
  expect(await sendFollowUp()).toEqual(['since reverted', 'since reapplied', 'since reverted']);
});
