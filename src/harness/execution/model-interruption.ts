// Builds the record of a request that ended without a usable reply.
import type { Model } from '../models/model.ts';
import type { ReplyBuffer } from '../models/reply-buffer.ts';
import { getUsage } from '../models/usage.ts';
import type { Secrets } from '../config/secrets.ts';
import type { Attempt } from './attempt.ts';
import { findExhaustedBudget } from '../journal/budget.ts';
import type { InterruptionCause } from '../journal/model-records.ts';
import { truncateMiddle } from '../models/prompt-messages.ts';
import type { RecordBody } from '../journal/records.ts';
import type { RunState } from '../journal/state.ts';

const MAX_PARTIAL_CHARACTERS = 256 * 2 ** 10;
const MAX_LISTED_CALLS = 16;
const MAX_TOOL_NAME_CHARACTERS = 256;
/**
 * Tokens and cost are checked after each interval of output. The input is billed in any case, so
 * ending a short reply would discard it and save almost nothing.
 */
const USAGE_CHECK_INTERVAL_BYTES = 4096;

/** Returns a check of whether the stream so far has exhausted the output, token or cost budget. */
export function createBudgetCheck(state: RunState, model: Model, buffer: ReplyBuffer) {
  let checkedBytes = 0;
  return (): boolean => {
    const { limits, used } = state;
    if (used.outputBytes + buffer.byteCount > limits.outputBytes) return true;
    if (buffer.byteCount - checkedBytes < USAGE_CHECK_INTERVAL_BYTES) return false;
    checkedBytes = buffer.byteCount;
    const usage = getUsage(model, buffer, state.model.requestedAt);
    const tokens = used.tokens + usage.inputTokens + usage.outputTokens;
    const costUsd = used.costUsd + (usage.costUsd ?? usage.estimatedCostUsd ?? 0);
    // The request in progress has already been counted as a call.
    const projected = { ...used, modelCalls: 0, tokens, costUsd };
    return findExhaustedBudget({ limits, used: projected }, 'model') !== undefined;
  };
}

/** The stream may have stopped inside a secret, so a suffix that could start one is omitted. */
function maskPartialText(secrets: Secrets, { parts }: ReplyBuffer, type: 'text' | 'reasoning') {
  let masked = '';
  secrets
    .maskStream((text) => (masked += text))
    .write(parts.map((part) => (part.type === type ? part.text : '')).join(''));
  return truncateMiddle(masked, MAX_PARTIAL_CHARACTERS, '\n\n[…]\n\n');
}

export function buildInterruptionRecord(
  { state, secrets, models }: Attempt,
  model: Model,
  buffer: ReplyBuffer,
  cause: InterruptionCause,
): RecordBody {
  const tools = [...buffer.toolNames.values()]
    .slice(0, MAX_LISTED_CALLS)
    .map(
      (name) =>
        models.getToolName(name) ?? truncateMiddle(secrets.mask(name), MAX_TOOL_NAME_CHARACTERS),
    );
  return {
    type: 'model_interrupted',
    cause,
    text: maskPartialText(secrets, buffer, 'text'),
    reasoning: maskPartialText(secrets, buffer, 'reasoning'),
    ...(tools.length > 0 && { tools }),
    usage: getUsage(model, buffer, state.model.requestedAt),
    bytes: buffer.byteCount,
    model: model.name,
  };
}
