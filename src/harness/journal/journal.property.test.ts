import fs from 'node:fs';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { memoryStore } from '../stores/memory-store.ts';
import { read, setUp, write } from '../testing/harness.ts';
import { NEWLINE } from './chain.ts';
import { DamageError, Journal } from './journal.ts';

const seeded = { seed: 1, numRuns: 300 };

/** A real run's journal, and a way to read other bytes in its place. */
async function recorded() {
  const t = await setUp({ turns: [[read('a'), write('é\n')], [write('b')]] });
  await t.run();
  const [manifest, intact] = ['run.json', 'journal.jsonl'].map((f) => fs.readFileSync(t.file(f)));
  async function reading(bytes, head) {
    const store = memoryStore();
    await store.create(t.id, manifest, bytes, new Map());
    const stored = await store.open(t.id);
    await stored.setHead(head);
    const records = [];
    const journal = await Journal.read(t.id, stored, Date, (record) => records.push(record)).catch(
      (error) => (error instanceof DamageError ? error : Promise.reject(error)),
    );
    return { records, damage: journal.damage, tail: journal.tail };
  }
  const wholeBefore = (at) => intact.subarray(0, at).filter((byte) => byte === NEWLINE).length;
  return { intact, reading, wholeBefore, all: (await reading(intact, 0)).records };
}

test('a journal torn anywhere gives its whole records and keeps the rest aside', async () => {
  const { intact, reading, wholeBefore, all } = await recorded();
  const cuts = fc.integer({ min: intact.indexOf(NEWLINE) + 1, max: intact.length });
  await fc.assert(
    fc.asyncProperty(cuts, fc.nat(8), async (at, zeros) => {
      const torn = Buffer.concat([intact.subarray(0, at), Buffer.alloc(zeros)]);
      const { records, damage, tail } = await reading(torn, wholeBefore(at));
      expect(damage).toBeUndefined();
      expect(records).toEqual(all.slice(0, wholeBefore(at)));
      expect(tail).toEqual(torn.subarray(torn.lastIndexOf(NEWLINE) + 1));
    }),
    seeded,
  );
});

test('an edit never yields a record that was not written, and is never silent', async () => {
  const { intact, reading, wholeBefore, all } = await recorded();
  const edits = [fc.nat(intact.length - 1), fc.nat(600), fc.uint8Array({ maxLength: 20 })];
  await fc.assert(
    fc.asyncProperty(...edits, async (at, removed, added) => {
      const bytes = Buffer.concat([intact.subarray(0, at), added, intact.subarray(at + removed)]);
      fc.pre(!bytes.subarray(0, intact.length).equals(intact));
      const { records, damage, tail } = await reading(bytes, all.length);
      expect(records).toEqual(all.slice(0, records.length));
      expect(records.length).toBeGreaterThanOrEqual(wholeBefore(at));
      if (damage) expect(damage.record).toBe(records.length + 1);
      // Only the last record can pass for a torn one.
      else expect([records.length, tail.length > 0]).toEqual([all.length - 1, true]);
    }),
    seeded,
  );
});
