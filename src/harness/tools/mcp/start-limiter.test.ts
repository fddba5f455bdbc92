import { expect, onTestFinished, test, vi } from 'vitest';
import { MAX_SLOT_MS, MAX_CONCURRENT_STARTS, acquireStartSlot } from './start-limiter.ts';

test('servers start a few at a time, and neither a hung start nor a cancelled one holds the rest', async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const ends = await Promise.all(
    Array.from({ length: MAX_CONCURRENT_STARTS }, () => acquireStartSlot()),
  );
  const cancel = new AbortController();
  const begun = [];
  void acquireStartSlot().then(() => begun.push('first'));
  const cancelled = acquireStartSlot(cancel.signal);
  void acquireStartSlot().then(() => begun.push('second'));
  const after = async (ms) => (await vi.advanceTimersByTimeAsync(ms)) && begun;

  cancel.abort();
  (await cancelled)();
  expect(await after(1)).toEqual([]);
  ends[0]();
  ends[0]();
  expect(await after(1)).toEqual(['first']);
  expect(await after(MAX_SLOT_MS)).toEqual(['first', 'second']);
});
