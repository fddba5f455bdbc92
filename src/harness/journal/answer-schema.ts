import { z } from 'zod';
import { timestamp } from '../config/event.ts';
import { MAX_ARGUMENT_DEPTH, exceedsDepth } from '../util/json-codec/parse.ts';
import { copyAsJson } from '../util/json-codec/stringify.ts';
import type { Json, JsonObject } from '../util/json.ts';

const invocationId = z.string().min(1).max(64);
const operatorText = z.string().max(65_536);
const amount = z.int().positive().optional();
/** The depth is checked first, because `z.json` recurses. */
const argumentsObject = z
  .custom<JsonObject>(
    (value) => !exceedsDepth(value, MAX_ARGUMENT_DEPTH),
    `nesting is over the limit of ${MAX_ARGUMENT_DEPTH} levels`,
  )
  .pipe(z.record(z.string(), z.json()));

/** Every answer that an operator can give to a run. An invocation id may be a unique prefix. */
export const answerSchema = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('approve'),
    invocationId,
    arguments: argumentsObject.optional(),
  }),
  z.strictObject({ type: z.literal('deny'), invocationId, reason: operatorText.optional() }),
  z.strictObject({
    type: z.literal('resolve'),
    invocationId,
    state: z.enum(['succeeded', 'failed']),
    code: z.string().max(200).optional(),
    output: z.custom<Json>().transform(copyAsJson).optional(),
    note: operatorText.optional(),
    completedAt: timestamp.optional(),
    /** Required if a late reply contradicts `state`. */
    despiteLateReply: z.boolean().optional(),
  }),
  /** Adds to the limits. Without `amounts`, adds the exhausted budget's configured limit. */
  z.strictObject({
    type: z.literal('top_up'),
    amounts: z
      .strictObject({
        elapsedMs: amount,
        modelCalls: amount,
        toolCalls: amount,
        outputBytes: amount,
        steps: amount,
        tokens: amount,
        costUsd: z.number().positive().optional(),
      })
      .optional(),
  }),
  /** For a run that is paused, waits on its contract or is repeating itself. */
  z.strictObject({ type: z.literal('message'), text: operatorText.trim().min(1) }),
  /** For `input_required`. Without content, the operator declines to answer. */
  z.strictObject({
    type: z.literal('input'),
    invocationId,
    content: argumentsObject.optional(),
  }),
  /** For `tool_changed`. `since` is that of the wait, and binds the answer to the change that was shown. */
  z.strictObject({
    type: z.enum(['accept_tool', 'drop_tool']),
    tool: z.string().max(300),
    since: z.number().optional(),
  }),
  /** For `directory_unavailable` with `replaced`. `since` is that of the wait, and any other is refused. */
  z.strictObject({ type: z.literal('accept_directory'), since: z.number().optional() }),
  /** The driver finishes a write in flight, then waits. */
  z.strictObject({ type: z.literal('pause') }),
  z.strictObject({ type: z.literal('cancel') }),
  /** Acknowledges a damaged run, so that it no longer needs attention. */
  z.strictObject({ type: z.literal('close'), note: operatorText.optional() }),
]);

export type Answer = z.output<typeof answerSchema>;
