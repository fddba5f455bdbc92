import { readFileSync } from 'node:fs';
import { describe, expect, test, vi } from 'vitest';
import { systemClock } from '../util/clock.ts';
import { sdkPeer } from '../tools/mcp/testing/http-peers.ts';
import { tempFolder } from '../testing/harness.ts';
import { done, holdClock, runAgainst, SDK_SERVER, until } from '../tools/mcp/testing/servers.ts';

const SERVERS = {
  'a request from the server': async (cwd) => ({ args: [SDK_SERVER], cwd }),
  'an input-required result': async (folder) => (await sdkPeer(folder)).config,
};
const book = (trip) => ['book', { trip }];

async function booking(form, effect, { trips = ['Oslo'], options } = {}) {
  const folder = tempFolder();
  const server = await SERVERS[form](folder);
  const t = await runAgainst(server, { book: effect }, [trips.map(book)], { options });
  const question = async () => t.id && (await t.inspect()).run.waits.find((wait) => wait.question);
  return Object.assign(t, {
    booked: () => done(folder),
    /** Resolves with the wait, once the run has one. */
    asked: () => until(question),
    async fillIn(content) {
      const { invocationId } = await t.asked();
      return t.answer({ type: 'input', invocationId, content });
    },
  });
}

/** A clock that a test can move on, together with the timers of time-outs. */
function skippingClock() {
  const realTimeout = setTimeout;
  const realClear = clearTimeout;
  const timers = new Map();
  let skipped = 0;
  holdClock();
  return {
    ...systemClock,
    monotonic: () => performance.now() + skipped,
    after(delayMs, callback) {
      const timer = realTimeout(callback, delayMs);
      timers.set(callback, delayMs);
      return () => [realClear(timer), timers.delete(callback)];
    },
    isTiming: (delayMs) => [...timers.values()].includes(delayMs),
    skip(ms) {
      skipped += ms;
      vi.advanceTimersByTime(ms);
    },
  };
}

describe.each(Object.keys(SERVERS))('a question by %s', (form) => {
  describe('holds a write open', () => {
    test('until an answer that fits the form, and spends neither time-out nor budget', async () => {
      const clock = skippingClock();
      const t = await booking(form, 'write', { options: { clock } });
      const running = t.run();
      expect(await t.asked()).toMatchObject({
        reason: 'input_required',
        question: { message: 'Which seat to Oslo?', schema: { required: ['seat'] } },
      });
      await until(() => clock.isTiming(30 * 60_000));
      clock.skip(5 * 60_000);
      await expect(t.fillIn({ seat: 7 })).rejects.toThrow('does not fit the form');
      expect(t.booked()).toEqual([]);
      await t.fillIn({ seat: '7A' });
      const { run, invocations } = await running;
      expect(invocations).toMatchObject([
        { state: 'succeeded', output: 'Oslo 7A', inputs: [{ operator: 'tester' }] },
      ]);
      expect(t.booked()).toEqual(['Oslo 7A none']);
      expect(run.budgets.used.elapsedMs).toBeLessThan(5 * 60_000);
      expect(readFileSync(t.file('journal.jsonl'), 'utf8').match(/"intent"/g)).toHaveLength(1);
    });

    test('until it is declined', async () => {
      const t = await booking(form, 'write');
      const running = t.run();
      await t.fillIn(undefined);
      expect((await running).invocations).toMatchObject([{ output: 'decline' }]);
      expect(t.booked()).toEqual([]);
    });

    test('until a pause, which leaves the question unanswered', async () => {
      const t = await booking(form, 'write');
      const running = t.run();
      const { invocationId } = await t.asked();
      await t.answer({ type: 'pause' });
      const { run, invocations } = await running;
      expect(run.reason).toBe('paused');
      expect(invocations[0].output).toMatch(/^cancel$|nobody answered/);
      await expect(
        t.answer({ type: 'input', invocationId, content: { seat: '1' } }),
      ).rejects.toThrow('not waiting for input');
      expect((await t.resume()).run.state).toBe('succeeded');
      expect(t.booked()).toEqual([]);
    });

    test.each([
      ['a cancel', (t) => t.answer({ type: 'cancel' })],
      ['a restart', (t) => t.runtime.close()],
    ])('until %s, and is not sent again', async (_name, end) => {
      const t = await booking(form, 'write');
      const running = t.run();
      await t.asked();
      await end(t);
      await running;
      const { run, invocations } = await t.restart().resume();
      // Only the newer form says that the server is no longer at work.
      expect(invocations).toMatchObject([
        { state: form.includes('result') ? 'failed' : 'unknown' },
      ]);
      expect(run.waits.filter(({ reason }) => reason === 'input_required')).toEqual([]);
      expect(t.booked()).toEqual([]);
    });
  });

  describe('makes the run wait for a read', () => {
    test.each([
      [{ seat: '7A' }, 'Oslo 7A'],
      [undefined, 'decline'],
    ])('which runs again after a restart, with the answer %j', async (content, output) => {
      const t = await booking(form, 'read');
      expect((await t.run()).run).toMatchObject({ state: 'waiting', reason: 'input_required' });
      expect((await t.restart().resume()).run.reason).toBe('input_required');
      await t.fillIn(content);
      expect(await t.resume()).toMatchObject({
        run: { state: 'succeeded' },
        invocations: [{ output }],
      });
    });

    test('until it is cancelled', async () => {
      const t = await booking(form, 'read');
      await t.run();
      expect(await t.answer({ type: 'cancel' })).toMatchObject({
        run: { state: 'cancelled', waits: [] },
        invocations: [{ state: 'interrupted' }],
      });
    });

    test('and each of two parallel reads gets its own answer', async () => {
      const t = await booking(form, 'read', { trips: ['Oslo', 'Rome'] });
      const { run, invocations } = await t.run();
      expect(invocations.map(({ inputs }) => inputs[0].question.message)).toEqual([
        'Which seat to Oslo?',
        'Which seat to Rome?',
      ]);
      expect(run.reason).toBe('input_required');
      for (const [index, { id }] of invocations.entries())
        await t.answer({ type: 'input', invocationId: id, content: { seat: `${index}` } });
      expect((await t.resume()).invocations.map(({ output }) => output)).toEqual([
        'Oslo 0',
        'Rome 1',
      ]);
    });
  });
});

test('a write goes on only once its answer is in the journal', async () => {
  const seen = [];
  const peer = await sdkPeer(tempFolder(), ({ method }) => {
    if (method === 'tools/call')
      seen.push(readFileSync(t.file('journal.jsonl'), 'utf8').includes('input_given'));
  });
  const t = await runAgainst(peer.config, { book: 'write' }, [[book('Oslo')]]);
  await t.run({
    onUpdate({ record }) {
      if (record?.type === 'input_requested')
        void t.answer({ type: 'input', invocationId: record.id, content: { seat: '1' } });
    },
  });
  expect(seen).toEqual([false, true]);
  const [first, second] = peer.calls().map(({ params }) => params._meta['reins/invocationId']);
  expect(second).toBe(first);
});
