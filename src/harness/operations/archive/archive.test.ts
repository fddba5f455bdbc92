import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { computeSha256 } from '../../util/json.ts';
import { fileGrants } from '../../policy/grants.ts';
import { read, setUp, tempFolder, write } from '../../testing/harness.ts';
import { renderReport } from './report-page.ts';
import { unzipFiles, zipFiles } from './zip.ts';

const MARKUP = '</pre><script>alert(1)</script><img src=x onerror="alert(1)">\u202E';

/** A run that has a large artifact, and waits with an approved write that it has yet to send. */
async function exported() {
  const grants = fileGrants(tempFolder());
  const t = await setUp({
    turns: [[read('big')], [write(MARKUP)], 'Done.'],
    config: { policy: { mode: 'ask' }, profile: { name: MARKUP } },
    onRead: () => 'x'.repeat(200_000),
    options: { grants },
  });
  t.event = { externalId: 'a', goal: MARKUP };
  const { invocations } = await t.run();
  const invocationId = invocations[1].id;
  await t.answer({ type: 'approve', invocationId });
  const { bytes } = await t.runtime.export(t.id, { store: t.store });
  return { t, bytes, invocationId, grants, files: await unzipFiles(bytes) };
}

test('rendering the report stops as soon as the archive would exceed its limit', async () => {
  const { t, files } = await exported();
  const provenance = JSON.parse(String(files.get('archive.json')));
  const report = await t.inspect();
  const remainingBytes = 512 * 2 ** 20 - files.get('report.html').length;
  expect(await renderReport(report, provenance, remainingBytes)).toEqual(files.get('report.html'));
  await expect(renderReport(report, provenance, remainingBytes + 1)).rejects.toThrow('at most');
});

test('an archive shows the same run, and nothing in it can be run or recorded', async () => {
  const { t, bytes, invocationId, grants } = await exported();
  const { store, reportCheckedBy } = await t.runtime.openArchive(bytes);
  expect(reportCheckedBy).toBe('journal');
  const report = await t.runtime.inspect(t.id, { store });
  expect(report).toEqual(await t.inspect());
  const artifact = await t.runtime.readArtifact(t.id, report.artifacts[0].id, { store });
  expect(artifact.bytes).toHaveLength(200_000);

  const { runtime, id } = t;
  for (const attempt of [
    () => runtime.resume(id, { store }),
    () => runtime.run(t.agent, t.event, { store }),
    () => runtime.answer(id, { type: 'cancel' }, { store }),
    () => runtime.checkWrite(id, invocationId, { store }),
    () => runtime.grant(id, { invocationId, until: 'run_ends' }, { store }),
    () => runtime.delete(id, { store }),
  ])
    await expect(attempt()).rejects.toThrow('An archive is read-only');
  expect(t.effects).toEqual([]);
  expect(await grants.list()).toEqual([]);
});

test('text stays text in the report', async () => {
  const page = String((await exported()).files.get('report.html'));
  expect(page).not.toMatch(/<script|<img|\u202E/);
  expect(page).toContain('&lt;script&gt;alert(1)');
  expect(page).toContain('<mark>U+202E</mark>');
});

test('each alteration is named, even when archive.json is changed to match', async () => {
  const { t, files } = await exported();
  const artifact = [...files.keys()].find((name) => name.startsWith('artifacts/'));
  const open = async (name, change, more = {}) => {
    const altered = new Map(files);
    const text = change(String(files.get(name)));
    const contents = { ...JSON.parse(files.get('archive.json')), ...more };
    contents.files[name] = text && computeSha256(text);
    altered.set('archive.json', Buffer.from(JSON.stringify(contents)));
    if (text) altered.set(name, Buffer.from(text));
    else altered.delete(name);
    return t.runtime.openArchive(await zipFiles(altered, Date.now()));
  };
  const forged = (text) => text.replaceAll('tester', 'nobody');
  for (const [name, change, fault] of [
    ['journal.jsonl', forged, /record \d+ was changed/],
    ['journal.jsonl', (text) => text.replace(/.*\n$/, ''), /had \d+ records/],
    ['journal.jsonl', (text) => `${text}{`, 'does not end as it did'],
    ['run.json', (text) => `${text} `, 'run.json was changed'],
    [artifact, (text) => `${text}y`, `${artifact} was changed`],
    [artifact, () => undefined, `${artifact} is missing`],
    ['report.html', forged, 'report.html was changed'],
    ['report.html', () => undefined, 'report.html is missing'],
    ['other.html', () => 'hello', 'other.html was added'],
    ['archive.json', () => '{', 'cannot be read'],
    ['archive.json', () => '{"archiveVersion":2}', 'needs a newer Reins'],
    ['archive.json', () => undefined, 'not a Reins archive'],
  ])
    await expect(open(name, change)).rejects.toThrow(fault);
  expect(await open('report.html', forged, { reinsVersion: '0.0.1' })).toMatchObject({
    reportCheckedBy: 'checksum',
  });
});

test('what is not an archive, or is too large, is refused', async () => {
  const { t, bytes } = await exported();
  const huge = Buffer.from(bytes);
  huge.writeUInt32LE(2 ** 30, huge.indexOf('PK\x01\x02') + 24);
  await expect(t.runtime.openArchive(huge)).rejects.toThrow('at most 20,000 files and 512 MiB');
  await expect(t.runtime.openArchive(bytes.subarray(0, 500))).rejects.toThrow('not a sound zip');
  await expect(t.runtime.openArchive(path.join(t.folder, 'none'))).rejects.toThrow('no such file');
  fs.appendFileSync(t.file('run.json'), ' ');
  await expect(t.runtime.export(t.id, { store: t.store })).rejects.toThrow('is damaged');
});
