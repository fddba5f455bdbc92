import { expect, test } from 'vitest';
import { z } from 'zod';
import { defineTool } from '../runtime/index.ts';
import { setUp } from '../testing/harness.ts';
import { finish } from '../testing/scripted-model.ts';
import { against, delta, providerOf, rawServer, refuses } from './testing/providers.ts';
import { WIRE_EVENTS } from './testing/wire-events.ts';

const FIRST = { path: 'a' };
const INPUTS = [JSON.stringify(FIRST), ''];
const config = { budgets: { maxModelCalls: 1 } };

function createPurgeTool(executed) {
  return defineTool({
    name: 'purge',
    description: 'Deletes one path, or all of them.',
    effect: 'write',
    input: z.object({ path: z.string().optional() }),
    execute: (input) => executed.push(input),
  });
}

/** The arguments of the calls that run after one reply. */
async function getExecutedCalls(protocol, events, { provider, profile } = {}) {
  const executed = [];
  const server = await rawServer((_, index) => (index === 0 ? events : refuses(400, 'Unexpected')));
  const t = await against(server, {
    provider: { ...providerOf(protocol), ...provider },
    config: { ...config, profile },
    tools: [createPurgeTool(executed)],
  });
  expect((await t.run()).invocations).toHaveLength(2);
  return executed;
}

test.each([
  ['compatible', undefined, [FIRST, {}]],
  ['compatible', 'eos', [FIRST, {}]],
  ['compatible', 'length', [FIRST]],
  ['compatible', 'content_filter', []],
  ['compatible', 'abort', []],
  ['compatible', 'something_new', []],
  ['responses', undefined, [FIRST, {}]],
  ['responses', 'max_output_tokens', [FIRST]],
  ['responses', 'content_filter', []],
  ['responses', 'something_new', []],
  ['anthropic', undefined, [FIRST, {}]],
  ['anthropic', 'max_tokens', [FIRST]],
  ['anthropic', 'model_context_window_exceeded', [FIRST]],
  ['anthropic', 'refusal', []],
  ['anthropic', 'something_new', []],
  ['google', undefined, [FIRST, {}]],
  ['google', 'MAX_TOKENS', [FIRST]],
  ['google', 'SAFETY', []],
  ['google', 'OTHER', []],
])('a %s reply with the finish reason %s runs %j', async (protocol, reason, expected) => {
  const events = WIRE_EVENTS[protocol].buildCallReply(INPUTS, reason);
  expect(await getExecutedCalls(protocol, events)).toEqual(expected);
});

test.each([
  ['compatible', delta({ refusal: 'No.' }), []],
  ['compatible', { choices: [{ delta: {}, finish_reason: 'content_filter' }] }, []],
  ['compatible', { choices: [{ delta: {}, native_finish_reason: 'MAX_TOKENS' }] }, [FIRST]],
  [
    'responses',
    {
      type: 'response.refusal.delta',
      item_id: 'm',
      output_index: 2,
      content_index: 0,
      delta: 'No',
    },
    [],
  ],
])('a %s reply with a normal finish after %j runs %j', async (protocol, event, expected) => {
  const events = WIRE_EVENTS[protocol].buildCallReply(INPUTS).toSpliced(-1, 0, event);
  expect(await getExecutedCalls(protocol, events)).toEqual(expected);
});

test.each([
  ['{}', 100, 50, { profile: { maxTokens: 50 } }, [FIRST]],
  ['{"path":"/"}', 100, 50, { profile: { maxTokens: 50 } }, [FIRST]],
  ['{"path":"/"}', 8950, 50, { provider: { contextWindow: 9000 } }, [FIRST]],
  ['{}', 32_700, 68, {}, [FIRST]],
  ['{}', 100, 20, { profile: { maxTokens: 50 } }, [FIRST, {}]],
  ['{"path":"/"}', 32_700, 68, {}, [FIRST, { path: '/' }]],
])(
  'tool_calls after the arguments %s, at %i + %i tokens under %j, runs %j',
  async (input, inputTokens, outputTokens, options, expected) => {
    const usage = { prompt_tokens: inputTokens, completion_tokens: outputTokens };
    const events = WIRE_EVENTS.compatible.buildCallReply([INPUTS[0], input], 'tool_calls', usage);
    expect(await getExecutedCalls('compatible', events, options)).toEqual(expected);
  },
);

test.each([
  ['tool-calls', undefined],
  ['length', 'invalid_arguments'],
  ['content-filter', 'reply_refused'],
  ['other', 'reply_refused'],
])("an embedded model's finish %s gives its call the code %s, unasked", async (reason, code) => {
  const call = { type: 'tool-call', toolCallId: 'a', toolName: 'purge', input: '{}' };
  const t = await setUp({
    turns: [() => [call, finish(reason)]],
    tools: [createPurgeTool([])],
    config: { policy: { mode: 'ask' } },
  });
  const { run, invocations } = await t.run();
  expect([invocations[0].code, run.state]).toEqual([code, code ? 'succeeded' : 'waiting']);
});
