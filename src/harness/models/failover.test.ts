import { expect, test } from 'vitest';
import { systemClock } from '../util/clock.ts';
import { createRuntime } from '../runtime/index.ts';
import { describeNote } from '../format/timeline.ts';
import {
  against,
  aimock,
  calls,
  delta,
  end,
  entries,
  providerOf,
  rawServer,
  refuses,
  says,
  startStream,
} from './testing/providers.ts';

const inTurn = (...replies) => rawServer((_, index) => replies[index] ?? says('Done.'));

test('waits grow, with jitter, and then the run fails and can be resumed', async () => {
  const t = await against(await inTurn(...Array(5).fill(refuses(503, 'Overloaded'))));
  const report = await t.run();
  const shares = t.clock.waits.map((wait, retry) => wait / (2000 * 2 ** retry));
  expect(shares.filter((share) => share >= 0.5 && share <= 1)).toHaveLength(4);
  expect(new Set(shares).size).toBeGreaterThan(1);
  expect(entries(report, 'model_errored').map(({ retryInMs }) => retryInMs)).toEqual(t.clock.waits);
  expect(describeNote(entries(report, 'model_errored')[0])).toMatch(
    /\(HTTP 503\): Overloaded\. Trying again in/,
  );
  expect(report.run).toMatchObject({
    state: 'failed',
    reason: 'model_failed',
    detail: expect.stringContaining('asked 5 times'),
  });
  expect((await t.resume()).run.output).toBe('Done.');
});

test('Retry-After is honoured, and the wait counts as active time', async () => {
  const server = await rawServer(() => refuses(429, 'Wait', { 'retry-after': '100' }));
  const t = await against(server, { config: { budgets: { maxElapsed: '199s' } } });
  expect([(await t.run()).run.reason, server.requests.length]).toEqual([
    'elapsed_budget_exhausted',
    2,
  ]);
  expect(t.clock.waits).toEqual([expect.toSatisfy((wait) => wait >= 100_000)]);
});

test('a provider that asks for an hour is not waited for', async () => {
  const t = await against(await inTurn(refuses(429, 'Wait', { 'retry-after': '3600' })));
  expect((await t.run()).run.detail).toContain('It asks for a wait of 1 h.');
});

test('retries spend the budget of model calls', async () => {
  const server = await rawServer(() => refuses(500, 'Oops'));
  const { run } = await (
    await against(server, { config: { budgets: { maxModelCalls: 2 } } })
  ).run();
  expect([run.reason, server.requests.length]).toEqual(['model_budget_exhausted', 2]);
});

test.each([
  ['pause', 'waiting'],
  ['cancel', 'cancelled'],
])('a %s ends the wait for a retry', async (type, state) => {
  const server = await rawServer(() => refuses(429, 'Wait', { 'retry-after': '110' }));
  const t = await against(server, { clock: systemClock });
  const onUpdate = ({ record }) => record?.type === 'model_errored' && void t.answer({ type });
  expect([(await t.run({ onUpdate })).run.state, server.requests.length]).toEqual([state, 1]);
});

test.each([
  ['before its headers', (_, timeOut) => timeOut()],
  [
    'in mid-call',
    (response) =>
      startStream(response, [delta({ content: 'Hm' }), calls('notes_add', '{"text":"a"}')]),
  ],
])('a server that stalls %s is hung up on', async (_, stall) => {
  const timers = new Set();
  const after = (delayMs, callback) =>
    delayMs === 300_000
      ? (timers.add(callback), () => timers.delete(callback))
      : systemClock.after(Math.min(delayMs, 100), callback);
  const hungUp = Promise.withResolvers();
  const timeOut = () => [...timers].forEach((callback) => callback());
  const server = await inTurn((response) => stall(response.on('close', hungUp.resolve), timeOut));
  const t = await against(server, { clock: { ...systemClock, after } });
  const report = await t.run({ onUpdate: ({ text }) => text === 'Hm' && timeOut() });
  await hungUp.promise;
  expect(entries(report, 'model_errored')).toMatchObject([
    { message: expect.stringContaining('was silent for 5 min') },
  ]);
  expect([report.run.output, t.effects, timers.size]).toEqual(['Done.', [], 0]);
});

test('a dropped connection is retried', async () => {
  const t = await against(await inTurn((response) => response.destroy()));
  expect(entries(await t.run(), 'model_errored')).toMatchObject([{ retryInMs: t.clock.waits[0] }]);
});

test('fallbacks are tried in order, and the one that replies keeps the turn', async () => {
  const [first, second] = [
    await rawServer(() => refuses(529, 'Busy')),
    await rawServer(() => refuses(400, 'No tools')),
  ];
  const fallbacks = [
    { mode: 'openai', model: 'second', baseUrl: second.url },
    { ...providerOf('anthropic'), baseUrl: (await aimock()).url, apiKeyEnv: 'OTHER_KEY' },
  ];
  const t = await against(first, { provider: { maxRetries: 1, fallbacks } });
  const report = await t.run();
  expect([first.requests.length, second.requests.length, t.effects]).toEqual([2, 1, ['over http']]);
  expect(second.requests[0].headers.authorization).toBeUndefined();
  expect(entries(report, 'model').map(({ model }) => model)).toEqual([
    'claude-sonnet-4-5',
    'claude-sonnet-4-5',
  ]);
});

test('when all fail, the run says what to fix in each, and goes on with a corrected binding', async () => {
  const broken = await rawServer(({ body }) =>
    body.model === 'small' ? refuses(401, 'Bad key') : refuses(404, 'No such model'),
  );
  const t = await against(broken, {
    provider: { fallbacks: [{ mode: 'openai', model: 'tpyo', baseUrl: broken.url }] },
  });
  expect((await t.run()).run.detail).toMatch(
    /Check the value of TEST_KEY.*No such model\. Check provider\.fallbacks\[0\]\.model/,
  );
  const provider = {
    mode: 'openai',
    model: 'small',
    baseUrl: (await inTurn([calls('notes_add', '{"text":"a"}'), end()])).url,
  };
  await t.runtime.rebind(t.id, { config: { ...t.agent.config, provider } }, { store: t.store });
  expect([(await t.resume()).run.state, t.effects]).toEqual(['succeeded', ['a']]);
});

test("a fallback's key is asked for before the run", async () => {
  const server = await inTurn();
  const fallbacks = [{ mode: 'openai', model: 'm', baseUrl: server.url, apiKeyEnv: 'SPARE_KEY' }];
  const { config } = (await against(server, { provider: { fallbacks } })).agent;
  expect(await createRuntime().missingSecrets(config)).toEqual(['TEST_KEY', 'SPARE_KEY']);
});
