import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { setUp, write } from '../../testing/harness.ts';
import { LedgerIndex } from './ledger-index.ts';

async function setUpLedger(texts, mode = 'allow-all') {
  const t = await setUp({ turns: [texts.map(write), 'Done.'], config: { policy: { mode } } });
  const file = path.join(t.folder, 'index/ledger.sqlite');
  const openLedger = () => {
    const ledger = new LedgerIndex(t.store, file);
    onTestFinished(() => ledger.close());
    return ledger;
  };
  const ledger = openLedger();
  const searchTexts = async (text, index = ledger) =>
    (await index.search({ text })).entries.map((entry) => entry.arguments.text);
  return { t, file, ledger, openLedger, searchTexts };
}

test('a search matches word prefixes, newest first, and treats no input as syntax', async () => {
  const texts = [
    'config/app.yaml',
    '注文処理を直す',
    'Crème "brûlée" OR NEAR(x)',
    'config/db.yaml',
  ];
  const { t, ledger, searchTexts } = await setUpLedger(texts);
  expect(await searchTexts('')).toEqual([]);
  await t.run();
  for (const [query, expected] of [
    ['', [3, 2, 1, 0]],
    ['CONF yaml', [3, 0]],
    ['app.ya', [0]],
    ['config/', [3, 0]],
    ['conf/', []],
    ['処理', [1]],
    ['creme OR NEAR("', [2]],
    ['"yaml config"', []],
    ['*', []],
    [`${t.id.slice(0, 6)} succeeded allow-all db.y`, [3]],
  ])
    expect(await searchTexts(query), query).toEqual(expected.map((index) => texts[index]));
  const first = await ledger.search({ limit: 3 });
  const second = await ledger.search({ limit: 3, after: first.next });
  expect(second.next).toBeUndefined();
  expect([...first.entries, ...second.entries]).toEqual(
    await Array.fromAsync(ledger.iterateEntries()),
  );
});

test('a long prefix matches all of its completions, whatever their number', async () => {
  const subscriptions = Array.from({ length: 20 }, (_, n) => `subscription${n}`);
  const { t, searchTexts } = await setUpLedger([
    'a/Configuration',
    'configurations',
    'configure',
    ...subscriptions,
  ]);
  await t.run();
  expect(await searchTexts('CONFIGURATIO')).toEqual(['configurations', 'a/Configuration']);
  expect(await searchTexts('a/configuratio succeeded')).toEqual(['a/Configuration']);
  expect(await searchTexts('configurationx')).toEqual([]);
  expect(await searchTexts('subscriptio')).toHaveLength(20);
});

test('a search reflects decisions, damage and deletion', async () => {
  const { t, ledger, searchTexts } = await setUpLedger(['one', 'two'], 'ask');
  const { waits } = (await t.run()).run;
  expect(await searchTexts('awaiting')).toEqual(['two', 'one']);
  await t.answer({ type: 'approve', invocationId: waits[0].invocationId });
  await t.answer({ type: 'deny', invocationId: waits[1].invocationId });
  await t.resume();
  expect([await searchTexts('awaiting'), await searchTexts('denied tester')]).toEqual([
    [],
    ['two'],
  ]);

  const journal = fs.readFileSync(t.file('journal.jsonl'), 'utf8');
  fs.writeFileSync(t.file('journal.jsonl'), journal.replace('"intent"', '"intend"'));
  const damage = expect.stringContaining('was changed');
  expect(await ledger.search({ text: 'one' })).toMatchObject({
    entries: [{ sent: false, damage }],
    errors: [{ runId: t.id, message: damage }],
  });
  fs.writeFileSync(t.file('journal.jsonl'), journal);
  expect(await ledger.search({ text: 'one' })).toMatchObject({
    entries: [{ sent: true }],
    errors: [],
  });

  await t.runtime.delete(t.id, { store: t.store });
  expect(await searchTexts('')).toEqual([]);
});

test('the index is rebuilt when it is deleted, overwritten or altered', async () => {
  const { t, file, ledger, openLedger, searchTexts } = await setUpLedger(['original']);
  await t.run();
  expect(await searchTexts('')).toEqual(['original']);
  fs.rmSync(file);
  expect([await searchTexts('', openLedger()), await searchTexts('')]).toEqual([
    ['original'],
    ['original'],
  ]);
  fs.rmSync(path.dirname(file), { recursive: true });
  expect(await searchTexts('')).toEqual(['original']);
  for (const corrupt of [
    (bytes) => bytes.replaceAll('"original"', '"falsehoo"'),
    () => 'x'.repeat(9000),
  ]) {
    await ledger.close();
    const bytes = fs.readFileSync(file, 'latin1');
    expect(corrupt(bytes)).not.toBe(bytes);
    fs.writeFileSync(file, corrupt(bytes), 'latin1');
    expect(await searchTexts('')).toEqual(['original']);
  }
});

test('tampering with an ended run is reported even if none of its entries match', async () => {
  const { t, ledger, openLedger } = await setUpLedger(['one']);
  await t.run();
  // The stamp of a directory listing is trusted once it is older than a file system clock tick.
  await vi.waitUntil(() => Date.now() - fs.statSync(t.store.folder).ctimeMs > 150);
  await ledger.search();
  const journal = fs.readFileSync(t.file('journal.jsonl'), 'utf8');
  fs.writeFileSync(t.file('journal.jsonl'), journal.replace('"intent"', '"intend"'));
  expect((await openLedger().search({ text: 'absent' })).errors).toMatchObject([{ runId: t.id }]);

  fs.writeFileSync(t.file('journal.jsonl'), journal);
  expect((await ledger.search()).errors).toEqual([]);
  fs.writeFileSync(t.file('journal.jsonl'), journal.replace('"intent"', '"intend"'));
  const exported = await Array.fromAsync(ledger.iterateEntries('', { state: 'pending' }));
  expect(exported).toMatchObject([{ damage: expect.stringContaining('was changed') }]);
});

test('a search works when the index cannot be created', async () => {
  const { t, file, searchTexts } = await setUpLedger(['one']);
  await t.run();
  // A file in place of the directory stops even the superuser.
  fs.writeFileSync(path.dirname(file), '');
  expect(await searchTexts('one')).toEqual(['one']);
});

test('a run that is deleted between its read and the commit of its batch is not indexed', async () => {
  const { t, file } = await setUpLedger(['one']);
  await t.run();
  await t.runtime.run(t.agent, { goal: 'Second.' }, { store: t.store });
  const readRunIds = new Set();
  const store = {
    ...t.store,
    async open(runId) {
      const [firstRunId] = readRunIds.add(runId);
      if (runId !== firstRunId && !(await t.store.wasRemoved(firstRunId)))
        await t.store.remove(firstRunId, Buffer.from('{}'));
      return t.store.open(runId);
    },
  };
  const ledger = new LedgerIndex(store, file);
  onTestFinished(() => ledger.close());
  const { entries } = await ledger.search();
  expect(entries.map(({ runId }) => runId)).toEqual([...readRunIds].slice(1));
});
