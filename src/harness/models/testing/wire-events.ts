// The streaming events of each protocol, for replies that aimock cannot send.
import { calls, delta, end } from './providers.ts';

const USAGE = { input_tokens: 100, output_tokens: 10 };

const buildAnthropicStart = (usage) => ({
  type: 'message_start',
  message: { id: 'msg_1', role: 'assistant', content: [], usage: { output_tokens: 1, ...usage } },
});

const buildAnthropicBlock = (index, block, blockDelta) => [
  { type: 'content_block_start', index, content_block: block },
  { type: 'content_block_delta', index, delta: blockDelta },
];

const buildItemEvent = (phase, index, item) => ({
  type: `response.output_item.${phase}`,
  output_index: index,
  item,
});

/**
 * By protocol. `buildCallReply` takes the arguments of each call to `purge`, and a finish reason
 * that defaults to the normal one. `buildPartialReply` has text, 50,000 input tokens and no finish.
 */
export const WIRE_EVENTS = {
  compatible: {
    buildCallReply: (inputs, reason, usage) => [
      ...inputs.map((input, index) => calls('purge', input, { index, id: `call_${index}` })),
      end(reason ?? 'tool_calls', usage),
    ],
    buildPartialReply: (content) => [
      { ...delta({ content }), usage: { prompt_tokens: 50_000, completion_tokens: 1 } },
    ],
  },
  responses: {
    buildCallReply: (inputs, reason) => [
      ...inputs.flatMap((input, index) => {
        const ids = { id: `fc_${index}`, call_id: `call_${index}` };
        const item = { type: 'function_call', ...ids, name: 'purge', arguments: input };
        return ['added', 'done'].map((phase) =>
          buildItemEvent(phase, index, { ...item, status: 'completed' }),
        );
      }),
      reason
        ? {
            type: 'response.incomplete',
            response: { incomplete_details: { reason }, usage: USAGE },
          }
        : { type: 'response.completed', response: { usage: USAGE } },
    ],
    buildPartialReply: (text) => [
      {
        type: 'response.created',
        response: { id: 'resp_1', created_at: 1, model: 'gpt-5', usage: { input_tokens: 50_000 } },
      },
      buildItemEvent('added', 0, { type: 'message', id: 'msg_1' }),
      { type: 'response.output_text.delta', item_id: 'msg_1', output_index: 0, delta: text },
    ],
  },
  anthropic: {
    buildCallReply: (inputs, reason = 'tool_use') => [
      buildAnthropicStart(USAGE),
      ...inputs.flatMap((input, index) => [
        ...buildAnthropicBlock(
          index,
          { type: 'tool_use', id: `toolu_${index}`, name: 'purge', input: {} },
          { type: 'input_json_delta', partial_json: input },
        ),
        { type: 'content_block_stop', index },
      ]),
      { type: 'message_delta', delta: { stop_reason: reason }, usage: USAGE },
      { type: 'message_stop' },
    ],
    buildPartialReply: (text) => [
      buildAnthropicStart({ input_tokens: 10_000, cache_read_input_tokens: 40_000 }),
      ...buildAnthropicBlock(0, { type: 'text', text: '' }, { type: 'text_delta', text }),
    ],
  },
  google: {
    buildCallReply(inputs, finishReason = 'STOP') {
      const parts = inputs.map((input) => ({
        functionCall: { name: 'purge', ...(input && { args: JSON.parse(input) }) },
      }));
      return [{ candidates: [{ content: { parts }, finishReason }] }];
    },
    buildPartialReply: (text) => [
      {
        candidates: [{ content: { parts: [{ text }] } }],
        usageMetadata: { promptTokenCount: 50_000 },
      },
    ],
  },
};
