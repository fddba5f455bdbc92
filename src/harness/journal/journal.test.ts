import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { computeSha256 } from '../util/json.ts';
import { setUp, write } from '../testing/harness.ts';
import { sealRecord } from './chain.ts';

async function finishedRun() {
  const t = await setUp({ turns: [[write('é\uFFFD')]] });
  await t.run();
  return t;
}

const linesOf = (t) => fs.readFileSync(t.file('journal.jsonl'), 'utf8').split(/(?<=\n)/);
const rewrite = (t, lines) => fs.writeFileSync(t.file('journal.jsonl'), lines.join(''));
const damageOf = async (t) => (await t.runtime.summarize(t.id, { store: t.store })).damage;

describe('damage', () => {
  test('any changed byte of the journal is found, and its record named', async () => {
    const t = await finishedRun();
    const intact = fs.readFileSync(t.file('journal.jsonl'));
    for (let at = 0, record = 1; at < intact.length; record += Number(intact[at++] === 0x0a)) {
      const bytes = Buffer.from(intact);
      bytes[at] ^= 1 << (at % 8);
      fs.writeFileSync(t.file('journal.jsonl'), bytes);
      expect(await damageOf(t), `byte ${at}`).toMatchObject({
        record,
        message: expect.stringContaining(`record ${record} was changed`),
      });
    }
  });

  test('any removed record is found, the last ones too', async () => {
    const t = await finishedRun();
    const lines = linesOf(t);
    for (let record = 1; record <= lines.length; record++) {
      for (const count of record === 1 ? [1] : [1, lines.length]) {
        rewrite(t, lines.toSpliced(record - 1, count));
        expect(await damageOf(t)).toMatchObject({
          record,
          message: expect.stringContaining(`record ${record} is missing`),
        });
      }
    }
  });

  test('any two swapped records are found', async () => {
    const t = await finishedRun();
    const lines = linesOf(t);
    for (let record = 1; record < lines.length; record++) {
      rewrite(t, lines.toSpliced(record - 1, 2, lines[record], lines[record - 1]));
      expect(await damageOf(t)).toMatchObject({
        record,
        message: expect.stringContaining(`record ${record} is out of order`),
      });
    }
  });

  test.each([
    [
      'run.json was changed',
      (t) =>
        fs.writeFileSync(
          t.file('run.json'),
          fs.readFileSync(t.file('run.json'), 'utf8').replace('allow-all', 'allow-ALL'),
        ),
    ],
    ['run.json is missing', (t) => fs.rmSync(t.file('run.json'))],
    ['its journal is empty or missing', (t) => fs.rmSync(t.file('journal.jsonl'))],
    ['record 5 was changed', (t) => rewrite(t, linesOf(t).with(4, 'garbage\n'))],
  ])('when %s, the run is read-only, hides no other, and can be closed', async (message, harm) => {
    const t = await finishedRun();
    const context = { store: t.store };
    await t.runtime.run(t.agent, { goal: 'Another.' }, context);
    harm(t);
    const refusal = { code: 'damaged', message: expect.stringContaining(message) };
    for (const attempt of [t.inspect, t.resume, t.run, () => t.answer({ type: 'cancel' })])
      await expect(attempt()).rejects.toMatchObject(refusal);
    expect((await t.runtime.list(context)).map(({ reason }) => reason).sort()).toEqual([
      'damaged',
      'solution_delivered',
    ]);
    expect((await t.answer({ type: 'close', note: 'Checked.' })).run.damage.closed).toMatchObject({
      operator: 'tester',
      note: 'Checked.',
    });
    await expect(t.answer({ type: 'close' })).rejects.toThrow('already closed');
    await expect(t.run()).rejects.toMatchObject(refusal);
    expect(t.effects).toHaveLength(2);
  });

  test("a folder under another run's name is not that run", async () => {
    const t = await finishedRun();
    const copy = 'f'.repeat(32);
    fs.cpSync(t.file(''), path.join(t.store.folder, copy), { recursive: true });
    await expect(t.runtime.resume(copy, { store: t.store })).rejects.toThrow(
      `belongs to run ${t.id}`,
    );
  });
});

describe('a torn tail', () => {
  async function tornAfter(answers) {
    const t = await setUp({ turns: [[write('a')]], config: { policy: { mode: 'ask' } } });
    const [{ id }] = (await t.run()).invocations;
    for (const type of answers) await t.answer({ type, invocationId: id });
    fs.appendFileSync(t.file('journal.jsonl'), '{"seq":8,"at":1,"ty');
    return t;
  }

  test('is reported, then set aside whole, and an approved write that it could hide becomes unknown', async () => {
    const t = await tornAfter(['approve']);
    expect((await t.inspect()).run.tornBytes).toBe(19);
    const { invocations, timeline } = await t.resume();
    expect(invocations).toMatchObject([{ state: 'unknown', code: 'torn_tail' }]);
    const aside = timeline.find(({ type }) => type === 'tail_set_aside');
    expect(fs.readFileSync(t.file(`artifacts/${aside.sha256}`), 'utf8')).toBe(
      '{"seq":8,"at":1,"ty',
    );
    expect(t.effects).toEqual([]);
  });

  test('hides no write that lacked authority', async () => {
    const t = await tornAfter([]);
    await t.answer({ type: 'approve', invocationId: (await t.inspect()).invocations[0].id });
    expect((await t.resume()).run.state).toBe('succeeded');
    expect(t.effects).toEqual(['a']);
  });
});

test('a run from a newer format is refused, and not taken for damaged', async () => {
  const t = await finishedRun();
  const manifest = fs
    .readFileSync(t.file('run.json'), 'utf8')
    .replace('"formatVersion":1', '"formatVersion":2');
  fs.writeFileSync(t.file('run.json'), manifest);
  rewrite(t, [
    sealRecord({ seq: 1, at: 0, type: 'run_created', manifestHash: computeSha256(manifest) }, '')
      .line,
  ]);
  await expect(t.inspect()).rejects.toMatchObject({
    code: 'refused',
    message: expect.stringContaining('needs a newer Reins'),
  });
  expect(await t.runtime.list({ store: t.store })).toMatchObject([
    { id: t.id, reason: 'unreadable' },
  ]);
  await expect(t.answer({ type: 'close' })).rejects.toThrow('not damaged');
});
