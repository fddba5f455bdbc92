import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { read, setUp, tempFolder, write } from '../../testing/harness.ts';
import { ledgerCsv } from './csv.ts';
import { ledgerOf } from '../../operations/ledger-entry.ts';
import { saveLedgerCsv } from './save-csv.ts';

test('each write has an entry that says who allowed it and who reported its outcome', async () => {
  const t = await setUp({
    turns: [
      [read('a'), { tool: 'no_such_tool', input: {} }],
      ['free', 'never', 'edited', 'refused', 'lost', 'waits'].map(write),
    ],
    config: {
      policy: {
        mode: 'ask',
        rules: [
          { tool: '*', arguments: { text: 'free' }, action: 'allow' },
          { tool: '*', arguments: { text: 'never' }, action: 'deny' },
        ],
      },
    },
    onWrite: (text) => (text === 'lost' ? Promise.reject(new Error('gone')) : text),
  });
  const [edited, refused, lost] = (await t.run()).run.waits.map((wait) => wait.invocationId);
  await t.answer({ type: 'approve', invocationId: edited, arguments: { text: 'better' } });
  await t.answer({ type: 'deny', invocationId: refused, reason: 'No.' });
  await t.answer({ type: 'approve', invocationId: lost });
  expect(ledgerOf(await t.resume())[4]).toMatchObject({ state: 'unknown', reportedBy: null });
  const report = await t.answer({ type: 'resolve', invocationId: lost, state: 'succeeded' });
  const approved = { by: 'operator', operator: 'tester' };
  expect(ledgerOf(report)).toMatchObject([
    { sent: true, authority: { by: 'rule', rule: 1 }, reportedBy: 'tool', resolvedBy: null },
    { sent: false, authority: null, deniedBy: null, code: 'rule_denied', reportedBy: null },
    { authority: approved, arguments: { text: 'better' }, originalArguments: { text: 'edited' } },
    { sent: false, deniedBy: 'tester', note: 'No.' },
    { sent: true, state: 'succeeded', reportedBy: 'operator', resolvedBy: 'tester' },
    { sent: false, state: 'awaiting_approval', fingerprint: t.agent.fingerprint },
  ]);
  expect(ledgerOf(await t.runtime.fork(t.id, {}, { store: t.store }))).toEqual([]);
});

test.each([
  ['notes/2024.txt', '"notes/2024.txt"'],
  ['a,"b"\nc', '"a,""b""\nc"'],
  ['a\rb\u001b', '"a<U+000D>b<U+001B>"'],
  ...['=1+1', ' =A1', '+a', '-a', '@SUM(A1)', '\tx', '＝A1', "'a", '#N/A', 'TRUE']
    .concat('007', '1e5', '12345678901234567890', '1/2', 'MARCH1', '3 pm', '50%')
    .map((text) => [text, `"'${text}"`]),
])('the CSV keeps %j as text', async (target, cell) => {
  const entry = { at: 0, agent: 'a', tool: 't', target, arguments: {}, originalArguments: null };
  const [header, row] = await Array.fromAsync(ledgerCsv([{ ...entry, deniedBy: null }]));
  expect(header).toMatch(/^\uFEFFtime,agent,tool,target,.*\r\n$/);
  expect(row).toContain(`"1970-01-01T00:00:00.000Z","a","t",${cell},`);
});

const buildEntry = (invocationId, content) => ({
  at: 0,
  runId: 'run',
  invocationId,
  directory: '/work/proj',
  arguments: { content },
  originalArguments: null,
  deniedBy: null,
});

/** Returns one object per row, with the cells as a spreadsheet reads them. */
function parseCsv(text) {
  const [header, ...lines] = text.slice(1, -2).split('\r\n');
  const columns = header.split(',');
  return lines.map((line) => {
    const cells = [...line.matchAll(/"((?:[^"]+|"")*)"|[^,]+/g)];
    expect(cells).toHaveLength(columns.length);
    return Object.fromEntries(
      cells.map(([cell, quoted], index) => [columns[index], quoted?.replaceAll('""', '"') ?? cell]),
    );
  });
}

test.each(['x', '=', '7', '😀', 'a😀', '"'])(
  'a value of repeated %s that exceeds a cell continues in further rows',
  async (unit) => {
    const content = unit.repeat(70_000);
    const entries = [buildEntry('long', content), buildEntry('short', 'a')];
    const rows = parseCsv((await Array.fromAsync(ledgerCsv(entries))).join(''));
    expect(rows.pop()).toMatchObject({ invocation: 'short', directory: '/work/proj', part: '1' });
    for (const [index, row] of rows.entries()) {
      expect(row).toMatchObject({ invocation: 'long', part: String(index + 1) });
      expect(row.arguments.length).toBeLessThanOrEqual(32_767);
      expect(row.arguments.isWellFormed()).toBe(true);
      expect(row.arguments).not.toMatch(/^[=\d]/);
    }
    const joined = rows.map((row) => row.arguments.replace(/^'/, '')).join('');
    expect(JSON.parse(joined)).toEqual({ content });
  },
);

test('rows beyond the limit go to new files, and no entry is split between two', async () => {
  const directory = tempFolder();
  fs.writeFileSync(path.join(directory, 'writes-2.csv'), 'unrelated');
  const entries = ['a', 'b', 'c', 'd'].map((id) =>
    buildEntry(id, id.repeat(id === 'c' ? 40_000 : 1)),
  );
  const options = { overwrite: true, maxRows: 4 };
  const files = await saveLedgerCsv(path.join(directory, 'writes.csv'), entries, options);
  const readIds = (file) => parseCsv(fs.readFileSync(file, 'utf8')).map((row) => row.invocation);
  expect(files.map((file) => [path.basename(file), readIds(file)])).toEqual([
    ['writes.csv', ['a', 'b']],
    ['writes-3.csv', ['c', 'c', 'd']],
  ]);
  expect(fs.readFileSync(path.join(directory, 'writes-2.csv'), 'utf8')).toBe('unrelated');
});
