import { beforeEach, describe, expect, test, vi } from 'vitest';
import { DelegatingSimulation } from '../testing/simulation/delegation.ts';
import { crashEverywhere, simulate } from '../testing/simulation/simulate.ts';

// A simulated process that dies while it records a late reply warns of it.
beforeEach(() => void vi.spyOn(process, 'emitWarning').mockImplementation(() => {}));

async function play(schedules, options) {
  const happened = new Set();
  for (let seed = 1; seed <= schedules; seed++)
    for (const name of Object.keys(await simulate(seed, options))) happened.add(name);
  return [...happened];
}

test('the promises hold through a thousand schedules, which meet every kind of trouble', {
  timeout: 240_000,
}, async () => {
  expect(await play(1000)).toEqual(
    expect.arrayContaining([
      'kill',
      'power failure',
      'failed write',
      'failed flush',
      'failed create',
      'torn tail',
      'late reply',
      'unknown after crash',
      'unknown after timeout',
      'unknown after exception',
      'unknown after torn_tail',
      'unknown after aborted',
      'approve',
      'deny',
      'resolve',
      'cancel',
      'pause',
      'top_up',
      'ended succeeded',
      'ended cancelled',
    ]),
  );
});

test.each(['kill', 'power failure'])(
  'and through a %s before, inside and after every record',
  { timeout: 240_000 },
  async (how) => {
    for (const seed of [2, 3]) expect(await crashEverywhere(seed, how)).toBeGreaterThan(30);
  },
);

test('a seed plays the same schedule each time', async () => {
  for (const seed of [7, 8, 9]) expect(await simulate(seed)).toEqual(await simulate(seed));
});

const noFlushAfter =
  (type, field = 'type') =>
  (disk) => ({
    ...disk,
    async open(...args) {
      const file = await disk.open(...args);
      let last = '';
      return {
        ...file,
        writeSync: (offset, line) => file.writeSync(offset, (last = line)),
        flush: async () =>
          (last.includes(`"type":"${type}"`) && last.includes(`"${field}":`)) || file.flush(),
      };
    },
  });

const noDriverLock = (disk) => ({
  ...disk,
  openLock: async (file) => ({
    ...(await disk.openLock(file)),
    ...(file.endsWith('run.json') && { tryLock: () => true }),
  }),
});

test.each([
  [
    'the flush of an intent',
    noFlushAfter('intent'),
    /without a flushed intent\. Replay: .* --seed \d+/,
  ],
  ['the flush of a decision', noFlushAfter('approved'), /acknowledged decision was lost/],
  [
    'the flushes of folders',
    (disk) => ({ ...disk, flushDirectory: async () => {} }),
    /flushed intent|decision was lost/,
  ],
  ["the driver's lock", noDriverLock, /Replay/],
])('without %s, the checks fail', { timeout: 240_000 }, async (_, sabotage, failure) => {
  await expect(play(1000, { sabotage })).rejects.toThrow(failure);
});

describe('with delegation', { timeout: 240_000 }, () => {
  const kind = DelegatingSimulation;

  test('no child starts twice, and a cancel flows down', async () => {
    expect(await play(40, { kind })).toEqual(
      expect.arrayContaining([
        'kill',
        'power failure',
        'line ended succeeded, succeeded, succeeded',
        'line ended cancelled, cancelled',
      ]),
    );
  });

  test.each(['kill', 'power failure'])(
    'also with a %s at points all along a cancelled line',
    async (how) => {
      expect(await simulate(6, { kind, crash: {} })).toMatchObject({
        'line ended cancelled, cancelled, cancelled': 1,
        writes: 1,
      });
      let point = 1;
      while ((await simulate(6, { kind, crash: { point, how } }))[how]) point += 11;
      expect(point).toBeGreaterThan(30);
    },
  );

  test('without the flush of the call to a child, the checks fail', async () => {
    await expect(play(100, { kind, sabotage: noFlushAfter('intent', 'child') })).rejects.toThrow(
      /before the call to it was flushed|started twice/,
    );
  });
});
