import fs from 'node:fs';
import { expect, test } from 'vitest';
import { configSchema } from './config.ts';
import { Secrets } from './secrets.ts';
import { read, setUp, write } from '../testing/harness.ts';
import { finish } from '../testing/scripted-model.ts';

const KEY = 'sk-"planted"/sk-';
const MASK = '[masked secret TEST_KEY]';
const provider = { mode: 'embedded', binding: 'scripted', apiKeyEnv: 'TEST_KEY' };
const options = { secret: () => KEY };

test('a stream is masked wherever it is split', async () => {
  const secrets = await Secrets.resolve(
    configSchema.parse({ schemaVersion: 1, provider }),
    options.secret,
  );
  const text = `sk-a ${KEY}${KEY} b sk-`;
  for (let size = 1; size <= text.length; size++) {
    let seen = '';
    const stream = secrets.maskStream((piece) => (seen += piece));
    for (let at = 0; at < text.length; at += size) stream.write(text.slice(at, at + size));
    stream.end();
    expect(seen).toBe(`sk-a ${MASK}${MASK} b sk-`);
  }
});

test('a secret reaches no record, model or listener, and its mask is never written', async () => {
  const say = () => [
    ...KEY.split('').map((delta) => ({ type: 'text-delta', id: 't', delta })),
    finish(),
  ];
  const t = await setUp({
    config: { provider },
    options,
    turns: [[read('env'), read('throw')], [write(`key=${MASK}`)], say],
    onRead: (text) =>
      text === 'env'
        ? { [KEY]: JSON.stringify({ KEY }), url: `?k=${encodeURIComponent(KEY)}` }
        : Promise.reject(new Error(KEY)),
  });
  t.event = { goal: `Use ${KEY}`, payload: { KEY } };
  const updates = [];
  const report = await t.run({ onUpdate: (update) => updates.push(update) });
  const stored = ['run.json', 'journal.jsonl'].map((name) => fs.readFileSync(t.file(name), 'utf8'));
  expect(JSON.stringify([report, updates, stored, t.model.requests])).not.toContain('planted');
  expect(updates.map(({ text }) => text ?? '').join('')).toBe(MASK);
  expect(report.invocations[2]).toMatchObject({ state: 'rejected', code: 'masked_secret' });
  expect(t.effects).toEqual([]);
});

test('an answer recorded without the secret at hand is masked for the model', async () => {
  let value = KEY;
  const t = await setUp({
    turns: [[write('a')]],
    config: { provider, policy: { mode: 'ask' } },
    options: { secret: () => value },
  });
  const [{ id }] = (await t.run()).invocations;
  value = undefined;
  await t.answer({ type: 'deny', invocationId: id, reason: `Use ${KEY}` });
  value = KEY;
  await t.resume();
  expect(t.results()[0].output.value).toContain(`Use ${MASK}`);
});

test('a config that holds a secret is refused', async () => {
  const config = { provider, profile: { systemPrompt: 'The key is planted-in-config.' } };
  await expect(setUp({ config, options: { secret: () => 'planted-in-config' } })).rejects.toThrow(
    'contains the value of the secret TEST_KEY',
  );
});

test('a secret that goes missing stops a resume, and does not fail the run', async () => {
  let value = KEY;
  const t = await setUp({
    turns: [[write('a')]],
    config: { provider, policy: { mode: 'ask' } },
    options: { secret: () => value },
  });
  const [{ id }] = (await t.run()).invocations;
  value = undefined;
  await t.answer({ type: 'approve', invocationId: id });
  await expect(t.resume()).rejects.toMatchObject({ code: 'missing_secret' });
  value = KEY;
  expect((await t.resume()).run.state).toBe('succeeded');
});
