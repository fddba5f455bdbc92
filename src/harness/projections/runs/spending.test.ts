import { expect, test } from 'vitest';
import { computeSpending } from './spending.ts';

test("the time for which a called agent waits is its caller's waiting, and not also tool time", () => {
  const usage = { inputTokens: 0, outputTokens: 0 };
  const timeline = [
    { type: 'attempt_started', at: 0 },
    { type: 'model', at: 100, step: 1, durationMs: 100, usage },
    { type: 'invocation', at: 100, invocationId: 'a' },
    // For the approval of the call itself, and then twice for the child.
    { type: 'waiting', at: 100 },
    { type: 'attempt_started', at: 1000 },
    { type: 'waiting', at: 1300 },
    { type: 'attempt_started', at: 9300 },
    { type: 'waiting', at: 9400 },
    { type: 'attempt_started', at: 14_400 },
  ];
  const call = { tool: 'agents.scribe', child: { runId: 'b' }, sentAt: 1000, endedAt: 14_600 };
  expect(computeSpending(timeline, new Map([['a', call]]), 1)).toMatchObject({
    buckets: [{ modelMs: 100, toolMs: 600 }],
    tools: [{ name: 'agents.scribe', calls: 1, ms: 600 }],
    waitingMs: 13_900,
  });
});

test('an interrupted request counts towards the step that it would have become', () => {
  const tokens = { inputTokens: 10, outputTokens: 0 };
  const usage = { ...tokens, estimated: true, estimatedCostUsd: 2 };
  const interrupted = { type: 'model_interrupted', durationMs: 1, usage };
  const reply = { type: 'model', step: 1, durationMs: 1, usage: { ...tokens, costUsd: 1 } };
  expect(computeSpending([interrupted, reply, interrupted], new Map(), 1).buckets).toMatchObject([
    { firstStep: 1, tokens: 20, costUsd: 3, estimated: true },
    { firstStep: 2, tokens: 10, costUsd: 2, estimated: true },
  ]);
});
