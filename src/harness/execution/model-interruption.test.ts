import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { Readable } from 'node:stream';
import { describe, expect, test } from 'vitest';
import { systemClock } from '../util/clock.ts';
import {
  KEY,
  PROTOCOLS,
  against,
  calls,
  delta,
  entries,
  rawServer,
  refuses,
  says,
  startStream,
} from '../models/testing/providers.ts';
import { WIRE_EVENTS } from '../models/testing/wire-events.ts';
import { read, setUp, write } from '../testing/harness.ts';

const price = { input: 10, output: 10 };
const PARTIAL_REPLY = WIRE_EVENTS.compatible.buildPartialReply('Half a sentence');
const getInterruptions = (report) => entries(report, 'model_interrupted');

/** Sends `events` and leaves the stream open. Later requests get an answer. */
const startStallingServer = (events) =>
  rawServer((_, index) =>
    index > 0 ? says('Done.') : (response) => startStream(response, events),
  );

const runAndAnswer = (t, type) =>
  t.run({ onUpdate: (update) => update.type === 'text' && void t.answer({ type }) });

/** A clock whose active time a test can advance. */
function createSkippingClock() {
  const clock = {
    ...systemClock,
    skippedMs: 0,
    monotonic: () => systemClock.monotonic() + clock.skippedMs,
  };
  return clock;
}

test.each(PROTOCOLS)('a paused $name stream keeps its text and usage', async (protocol) => {
  const events = WIRE_EVENTS[protocol.name].buildPartialReply('Half a sentence');
  const provider = { ...protocol.provider, price };
  const t = await against(await startStallingServer(events), { provider });
  const report = await runAndAnswer(t, 'pause');
  expect(getInterruptions(report)).toMatchObject([
    { cause: 'stopped', text: 'Half a sentence', usage: { inputTokens: 50_000, estimated: true } },
  ]);
  expect(report.run.budgets).toMatchObject({
    estimated: true,
    used: { tokens: 50_005, costUsd: expect.closeTo(0.5), steps: 0, outputBytes: 15 },
  });
});

test('a cancelled stream is masked, also where it stops inside a secret', async () => {
  const events = [delta({ content: `Key ${KEY}, and ${KEY.slice(0, -1)}` })];
  const t = await against(await startStallingServer(events));
  const report = await runAndAnswer(t, 'cancel');
  expect(getInterruptions(report)).toMatchObject([{ text: 'Key [masked secret TEST_KEY], and ' }]);
  expect(report.run.budgets.used).toMatchObject({ costUsd: null });
  expect(report.run.budgets.used.tokens).toBeGreaterThan(100);
});

test('after a message, the model gets no partial text, and the archive report has it', async () => {
  const server = await startStallingServer(PARTIAL_REPLY);
  const t = await against(server, { provider: { price } });
  await runAndAnswer(t, 'pause');
  await t.answer({ type: 'message', text: 'Be brief.' });
  expect((await t.resume()).run.budgets.used.tokens).toBe(50_115);
  expect(JSON.stringify(server.requests[1].body)).not.toContain('Half a sentence');
  const { renderReport: reportPage } = await import('../operations/archive/report-page.ts');
  const provenance = { exportedAt: 0, records: 0, lastHash: '' };
  expect(String(await reportPage(await t.inspect(), provenance))).toMatch(
    /cost about \$0\.50.*Reply stopped · 50,005 tokens, estimated.*Half a sentence/s,
  );
});

test('a stream that fails midway spends the budget, so that it is not retried', async () => {
  const server = await rawServer(() => [...PARTIAL_REPLY, calls('notes_add', '{"te')]);
  const t = await against(server, {
    provider: { price },
    config: { budgets: { maxCostUsd: 0.4 } },
  });
  const report = await t.run();
  expect([report.run.reason, server.requests.length]).toEqual(['cost_budget_exhausted', 1]);
  expect(getInterruptions(report)).toMatchObject([{ cause: 'failed', tools: ['notes.add'] }]);
});

test.each([
  ['HTTP 401', refuses(401, 'No'), 0],
  ['HTTP 400', refuses(400, 'No'), 0],
  ['HTTP 429', refuses(429, 'No'), 0],
  ['HTTP 503', refuses(503, 'No'), 0],
  ['HTTP 504', refuses(504, 'No'), 1],
  ['a dropped connection', (response) => response.destroy(), 1],
  ['a timeout', () => {}, 1, '50ms'],
])(
  'a request that ends with %s is counted if it may be billed',
  async (_, reply, count, timeout) => {
    const t = await against(await rawServer(() => reply), { provider: { maxRetries: 0, timeout } });
    const report = await t.run();
    expect(getInterruptions(report)).toHaveLength(count);
    expect(Math.sign(report.run.budgets.used.tokens)).toBe(count);
  },
);

test('a refused connection counts no tokens', async () => {
  const server = net.createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const t = await against({ url }, { provider: { maxRetries: 0 } });
  await once(server.close(), 'close');
  expect((await t.run()).run).toMatchObject({ state: 'failed', budgets: { used: { tokens: 0 } } });
});

test.each([
  ['resume', (t) => t.resume(), 110],
  ['cancel', (t) => t.answer({ type: 'cancel' }), 0],
])(
  'a request whose process was killed is counted once, before and after a %s',
  async (_, act, added) => {
    const t = await against(await rawServer(() => says('Done.')), { provider: { price } });
    await t.run();
    const lines = fs.readFileSync(t.file('journal.jsonl'), 'utf8').split(/(?<=\n)/);
    const end = lines.findIndex((line) => line.includes('"model_replied"'));
    fs.writeFileSync(t.file('journal.jsonl'), lines.slice(0, end).join(''));
    fs.rmSync(t.file('head'));
    const before = await t.restart().inspect();
    expect(before.run.budgets.used.costUsd).toBeGreaterThan(0);
    const after = await act(t);
    expect(after.run.budgets.used.tokens).toBe(before.run.budgets.used.tokens + added);
    for (const report of [before, after])
      expect(getInterruptions(report)).toMatchObject([
        { cause: 'lost', usage: { estimated: true } },
      ]);
  },
);

test('a fork does not count the request that followed its step', async () => {
  const t = await setUp({ turns: [[write('a')]] });
  await t.run();
  const fork = await t.runtime.fork(t.id, { step: 1 }, { store: t.store });
  expect([fork.run.state, getInterruptions(fork)]).toEqual(['queued', []]);
});

test("a called agent's failed request is charged to its parent", async () => {
  const server = await rawServer((_, index) => (index === 0 ? PARTIAL_REPLY : says('Done.')));
  const provider = { mode: 'openai', model: 'small', baseUrl: server.url };
  const child = {
    schemaVersion: 1,
    provider: { ...provider, maxRetries: 0, fallbacks: [provider] },
  };
  const t = await setUp({
    turns: [[{ tool: 'agents_helper', input: { goal: 'Help.' } }]],
    config: { agents: [{ name: 'helper', description: 'Helps.', config: child }] },
  });
  expect((await t.run()).run.budgets).toMatchObject({ estimated: true, used: { tokens: 50_145 } });
});

describe('a budget', () => {
  const CHUNK = 'x'.repeat(1000);

  /** The first response repeats `event` for 2,000 events, and then stays open. */
  const startRepeatingServer = (event) =>
    rawServer((_, index) => {
      if (index > 0) return says('Done.');
      const lines = Array(2000).fill(`data: ${JSON.stringify(event)}\n\n`);
      return (response) => Readable.from(lines).pipe(startStream(response, []), { end: false });
    });

  test.each([
    ['output', { maxOutputBytes: 20_000 }, { outputBytes: 10_000 }, delta({ content: CHUNK })],
    ['output', { maxOutputBytes: 20_000 }, { outputBytes: 10_000 }, calls('notes_add', CHUNK)],
    ['token', { maxTokens: 6000 }, { tokens: 6000 }, delta({ reasoning: CHUNK })],
    ['cost', { maxCostUsd: 0.06 }, { costUsd: 1 }, delta({ content: CHUNK })],
  ])(
    'of %s ends a stream under %j, and a top-up continues',
    async (name, budgets, amounts, event) => {
      const server = await startRepeatingServer(event);
      const t = await against(server, { provider: { price }, config: { budgets } });
      const report = await t.run();
      expect([report.run.reason, server.requests.length]).toEqual([`${name}_budget_exhausted`, 1]);
      expect(getInterruptions(report)).toMatchObject([{ cause: 'budget' }]);
      expect(report.run.budgets.used.outputBytes).toBeLessThan(26_000);
      await t.answer({ type: 'top_up', amounts });
      expect((await t.resume()).run.output).toBe('Done.');
    },
  );

  test('of time ends a stream of keep-alives, and a top-up continues', async () => {
    const clock = createSkippingClock();
    const server = await rawServer((_, index) => {
      if (index > 0) return says('Done.');
      clock.skippedMs = 3_600_000;
      return (response) => startStream(response, [delta({})]).write(': keep-alive\n\n');
    });
    const t = await against(server, { clock });
    const report = await t.run();
    expect(report.run.reason).toBe('elapsed_budget_exhausted');
    expect(getInterruptions(report)).toMatchObject([{ cause: 'budget' }]);
    await t.answer({ type: 'top_up', amounts: { elapsedMs: 600_000 } });
    expect((await t.resume()).run.output).toBe('Done.');
  });

  test('of time ends a read, which runs again after a top-up', async () => {
    const clock = createSkippingClock();
    const onRead = () => {
      if (clock.skippedMs > 0) return 'found';
      clock.skippedMs = 3_600_000;
      return new Promise(() => {});
    };
    const t = await setUp({ turns: [[read('a')]], onRead, options: { clock } });
    expect((await t.run()).run.reason).toBe('elapsed_budget_exhausted');
    await t.answer({ type: 'top_up', amounts: { elapsedMs: 600_000 } });
    expect((await t.resume()).invocations).toMatchObject([{ output: 'found' }]);
  });

  test('of time lets a write finish', async () => {
    const clock = createSkippingClock();
    const onWrite = (_, { signal }) => {
      clock.skippedMs = 3_600_000;
      // Timers fire in order, so the driver checks its budget before this one does.
      return new Promise((resolve) => setTimeout(() => resolve(signal.aborted), 150));
    };
    const t = await setUp({ turns: [[write('a')]], onWrite, options: { clock } });
    expect(await t.run()).toMatchObject({
      run: { reason: 'elapsed_budget_exhausted' },
      invocations: [{ state: 'succeeded', output: false }],
    });
  });
});
