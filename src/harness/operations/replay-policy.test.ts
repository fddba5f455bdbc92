import fs from 'node:fs';
import { expect, test } from 'vitest';
import { configSchema } from '../config/config.ts';
import { read, setUp, write } from '../testing/harness.ts';

const rule = (text, action) => ({ tool: '*', arguments: { text }, action });

test('recorded calls are judged again under an edited policy, and nothing runs', async () => {
  const t = await setUp({
    turns: [[read('r'), write('free'), write('never'), write('asks')]],
    config: { policy: { mode: 'ask', rules: [rule('free', 'allow'), rule('never', 'deny')] } },
  });
  await t.run();
  const journal = fs.readFileSync(t.file('journal.jsonl'));
  const replay = (changes, scope = {}) =>
    t.runtime.testPolicy(
      { config: configSchema.parse({ ...t.agent.config, ...changes }) },
      { store: t.store, ...scope },
    );
  expect((await replay({})).counts).toEqual({
    runs: 1,
    calls: 4,
    changed: 0,
    allow: 2,
    ask: 1,
    deny: 1,
  });

  const { calls } = await replay({ policy: { mode: 'ask', rules: [rule('asks', 'deny')] } });
  const rulings = calls.map(
    ({ arguments: { text }, was, now }) => `${text} ${was.action} ${now.action}`,
  );
  expect(rulings.pop()).toBe('r allow allow');
  expect(rulings.sort()).toEqual(['asks ask deny', 'free allow ask', 'never deny ask']);
  expect(t.effects).toEqual(['free']);
  expect(fs.readFileSync(t.file('journal.jsonl'))).toEqual(journal);

  const other = { profile: { name: 'other' } };
  expect((await replay(other)).counts.runs).toBe(0);
  expect((await replay(other, { among: 'all' })).counts.runs).toBe(1);

  fs.writeFileSync(t.file('journal.jsonl'), String(journal).replace('never', 'nev3r'));
  expect(await replay({})).toMatchObject({ calls: [], skipped: [{ runId: t.id }] });
});
