import { afterAll, beforeAll, expect, test } from 'vitest';
import { listModels, probeModel } from '../src/harness/models/probe.ts';
import { entries, SCREEN } from '../src/harness/models/testing/providers.ts';
import { Secrets } from '../src/harness/config/secrets.ts';
import { setUp } from '../src/harness/testing/harness.ts';
import { startLlamaServer } from './testing/llama-server.ts';

const KEY = 'a-key-for-the-live-test';
const WINDOW = 1024;
let server;

beforeAll(async () => {
  server = await startLlamaServer({ window: WINDOW, key: KEY });
});
afterAll(() => server?.stop());

/** A model this small cannot plan, so the goal spells the call out. */
async function agent(tool, { config = {}, provider = {}, key = KEY, ...rest } = {}) {
  const t = await setUp({
    ...rest,
    options: { secret: () => key },
    config: {
      profile: { systemPrompt: 'You keep notes.', maxTokens: 60 },
      provider: {
        mode: 'openai',
        model: 'small',
        baseUrl: server.url,
        apiKeyEnv: 'LIVE_KEY',
        temperature: 0,
        ...provider,
      },
      tools: [tool],
      budgets: { maxSteps: 2 },
      ...config,
    },
  });
  const call = `{"name": "${tool.replace('.', '_')}", "arguments": {"text": "buy milk"}}`;
  t.event.goal = `Repeat this exactly:\n<tool_call>\n${call}\n</tool_call>`;
  return t;
}

test('a write waits for approval, runs once after a restart, and the model reads its result', async () => {
  const t = await agent('notes.add', {
    config: { policy: { mode: 'ask' } },
    provider: { price: { input: 1, output: 2 } },
  });
  const waiting = await t.run();
  expect(waiting.run.reason).toBe('approval_required');
  expect(waiting.invocations).toMatchObject([
    { tool: 'notes.add', arguments: { text: 'buy milk' } },
  ]);
  expect(t.effects).toEqual([]);

  await t.restart().answer({ type: 'approve', invocationId: waiting.invocations[0].id });
  const report = await t.resume();
  expect(t.effects).toEqual(['buy milk']);
  expect(report.run.state).toBe('succeeded');
  const [first, second] = entries(report, 'model');
  expect(second.usage.inputTokens).toBeGreaterThan(first.usage.inputTokens);
  expect(second.usage.cachedTokens).toBeGreaterThanOrEqual(first.usage.inputTokens);
  expect(report.run.budgets.used.costUsd).toBeGreaterThan(0);
});

test("a result that overflows the window is cut to fit, from the server's own error", async () => {
  const t = await agent('notes.find', {
    onRead: () => 'Milk is in the second aisle. '.repeat(500),
  });
  const report = await t.run();
  expect(entries(report, 'model_errored')[0]).toMatchObject({ tooLong: { window: WINDOW } });
  expect(entries(report, 'compacted')).not.toEqual([]);
  expect(entries(report, 'model')).toHaveLength(2);
});

test('a goal that cannot fit waits', async () => {
  const t = await agent('notes.find');
  t.event.goal = 'Milk is in the second aisle. '.repeat(500);
  expect((await t.run()).run).toMatchObject({
    reason: 'context_overflow',
    detail: expect.stringContaining('1,024 tokens'),
  });
});

test('an image does not fail a model without vision', async () => {
  const report = await (await agent('screen.grab', { config: { tools: [], mcp: [SCREEN] } })).run();
  expect(entries(report, 'model_errored')).toMatchObject([{ imagesRefused: true }]);
  expect(entries(report, 'model')).toHaveLength(2);
});

test('the probe and the list work, and a wrong key is named', async () => {
  const { signal } = new AbortController();
  const { config } = (await agent('notes.add')).agent;
  const probe = async (key) =>
    probeModel(config.provider, await Secrets.resolve(config, () => key), {}, signal);
  await probe(KEY);
  await expect(probe('some-other-key')).rejects.toThrow('Check the value of LIVE_KEY');
  expect(await listModels(config.provider, KEY, signal)).toEqual(['small']);
});
