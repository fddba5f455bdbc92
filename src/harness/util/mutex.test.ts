import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { KeyedMutex, forEachConcurrent } from './mutex.ts';

test('work on one key waits its turn, even behind a failure, and other keys do not wait', async () => {
  const turns = new KeyedMutex();
  const done = [];
  const failing = turns.run('a', () => nextTurn().then(() => Promise.reject(new Error('no'))));
  void turns.run('a', async () => done.push('a'));
  void turns.run('b', async () => done.push('b'));
  await expect(failing).rejects.toThrow('no');
  await turns.waitForIdle();
  expect(done).toEqual(['b', 'a']);
});

test('after a failure no more work starts, and what has started ends first', async () => {
  const [started, ended] = [[], []];
  const items = Array.from({ length: 100 }, (_, index) => index);
  const working = forEachConcurrent(items, async (item) => {
    started.push(item);
    if (item === 3) throw new Error('no');
    await nextTurn();
    ended.push(item);
  });
  await expect(working).rejects.toThrow('no');
  expect(started).toHaveLength(8);
  expect(ended).toEqual(started.filter((item) => item !== 3));
});
