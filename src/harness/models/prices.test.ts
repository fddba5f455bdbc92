import { expect, test } from 'vitest';
import { setUp } from '../testing/harness.ts';
import { loadModelMetadata } from './prices.ts';
import { against, calls, delta, end, entries, rawServer } from './testing/providers.ts';

const answering = (usage) => rawServer(() => [delta({ content: 'Done.' }), end('stop', usage)]);
const USAGE = {
  prompt_tokens: 1000,
  completion_tokens: 100,
  prompt_tokens_details: { cached_tokens: 600 },
};

test.each([
  [{ price: { input: 2, output: 10, cacheRead: 1 } }, 0.0024],
  [{ price: { input: 2, output: 10 } }, 0.003],
  [{ price: { input: 0, output: 0 } }, 0],
  [{ price: 'openai', model: 'gpt-4o-2024-08-06' }, 0.00275],
  [{ model: 'gpt-4o-2024-08-06' }, null],
])('a call under %j costs %s', async (provider, cost) => {
  const { run } = await (await against(await answering(USAGE), { provider })).run();
  expect(run.budgets.used).toMatchObject({
    tokens: 1100,
    costUsd: cost === null ? null : expect.closeTo(cost, 8),
  });
});

const XAI_USAGE = {
  prompt_tokens: 1000,
  completion_tokens: 1000,
  completion_tokens_details: { reasoning_tokens: 400_000 },
};
const SHORT_REASONING = { ...XAI_USAGE, completion_tokens_details: { reasoning_tokens: 500 } };

test.each([
  ['x-ai', XAI_USAGE, 402_000, 6.018],
  ['x-ai', SHORT_REASONING, 2500, 0.0255],
  ['x-ai', { ...SHORT_REASONING, total_tokens: 2000 }, 2000, 0.018],
  [{ input: 3, output: 15 }, { ...SHORT_REASONING, total_tokens: 2500 }, 2500, 0.0255],
  [{ input: 3, output: 15 }, XAI_USAGE, 402_000, 6.018],
])(
  'reasoning is counted once under the price %j and the usage %j',
  async (price, usage, tokens, cost) => {
    const t = await against(await answering(usage), { provider: { price, model: 'grok-3' } });
    const { used } = (await t.run()).run.budgets;
    expect(used).toMatchObject({ tokens, costUsd: expect.closeTo(cost, 8) });
  },
);

test("Gemini's audio, thought and tool-use tokens each have their rate", async () => {
  const usageMetadata = {
    promptTokenCount: 3000,
    promptTokensDetails: [{ modality: 'AUDIO', tokenCount: 2000 }],
    toolUsePromptTokenCount: 1000,
    candidatesTokenCount: 100,
    thoughtsTokenCount: 900,
  };
  const candidates = [{ content: { parts: [{ text: 'Done.' }] }, finishReason: 'STOP' }];
  const provider = { mode: 'google', model: 'gemini-2.5-flash', price: 'google' };
  const t = await against(await rawServer(() => [{ candidates, usageMetadata }]), { provider });
  expect((await t.run()).run.budgets.used).toMatchObject({
    tokens: 5000,
    costUsd: expect.closeTo((2000 * 0.3 + 2000 * 1 + 1000 * 2.5) / 1e6, 8),
  });
});

test.each([
  [{ mode: 'anthropic', model: 'claude-sonnet-4-5' }, true, 200_000],
  [{ mode: 'openai', model: 'gpt-4o', contextWindow: 9000 }, true, 9000],
  [{ mode: 'google', model: 'gemini-2.5-pro', contextWindow: 9000 }, true, 9000],
  [
    {
      mode: 'openai',
      model: 'openai/gpt-4o',
      baseUrl: 'https://openrouter.ai/api/v1',
      contextWindow: 9000,
    },
    true,
    9000,
  ],
  [{ mode: 'google', model: 'gemma-3' }, false, undefined],
  [{ mode: 'openai', model: 'not-a-model' }, false, undefined],
])('the list for %j has a price: %s, and the window %s', async (candidate, priced, window) => {
  const terms = await loadModelMetadata(candidate);
  expect([
    terms.price?.({ inputTokens: 9, outputTokens: 9 }, Date.now()) > 0,
    !!terms.price,
    terms.window,
  ]).toEqual([priced, priced, window]);
});

test('a server that reports no usage has an unknown cost, and still meets its budget', async () => {
  const server = await rawServer((_, index) => [
    calls('notes_find', `{"text":"${index}"}`),
    end('stop', null),
  ]);
  const t = await against(server, {
    provider: { price: { input: 1000, output: 1000 } },
    config: { budgets: { maxCostUsd: 1 } },
  });
  const report = await t.run();
  expect(report.run).toMatchObject({
    reason: 'cost_budget_exhausted',
    budgets: { used: { costUsd: null } },
  });
  expect(entries(report, 'model')[0].usage).toMatchObject({ estimated: true });
  expect(report.run.budgets.used.tokens).toBeGreaterThanOrEqual(1000);
});

const scripted = { mode: 'embedded', binding: 'scripted' };
const price = { input: 1, output: 1 };

test.each([
  [scripted, 'Set provider.price'],
  [
    { ...scripted, price, fallbacks: [{ ...scripted, price }, scripted] },
    'Set provider.fallbacks[1].price',
  ],
  [{ ...scripted, price: 'nobody' }, 'no price list named "nobody"'],
  [
    { ...scripted, price, fallbacks: [{ ...scripted, binding: 'x' }] },
    'provider.fallbacks[0].binding',
  ],
  [{ ...scripted, price, fallbacks: [{ mode: 'google' }] }, 'is required for the google provider'],
])('a cost budget under %j is refused', async (provider, message) => {
  await expect(setUp({ config: { provider, budgets: { maxCostUsd: 1 } } })).rejects.toThrow(
    message,
  );
});
