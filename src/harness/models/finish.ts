// Decides whether a reply is complete. The packages' unified finish reason is not enough: they
// report `tool-calls` for a refusal beside a call, and vLLM reports it at the output limit.
import type { LanguageModelV4FinishReason, LanguageModelV4ToolCall } from '@ai-sdk/provider';
import { type Json, getValueAt } from '../util/json.ts';

export interface FinishStatus {
  /** The reply may have ended early, so its last call may be incomplete. */
  cutOff?: true;
  /** The provider's reason for refusing or abandoning the reply. */
  refused?: string;
}

/** Reasons that compatible servers give for a complete reply, which the packages map to `other`. */
const COMPLETE_REASON =
  /^(stop|eos|eos_token|end|end_turn|stop_sequence|(tool|function)_calls?|tool_use)$/i;
const TRUNCATED_REASON = /^(length|model_length|max_tokens|max_output_tokens)$/i;
const REFUSED_REASON =
  /^(content_filter|refusal|safety|recitation|prohibited_content|abort|error)$/i;
/** Context windows and servers' default output limits are usually multiples of this. */
const TOKEN_LIMIT_MULTIPLE = 1024;

/** Returns the evidence of an incomplete reply in one raw Chat Completions or Responses event. */
export function getEventStatus(event: Json): FinishStatus | undefined {
  const choice = getValueAt(event, 'choices.0');
  const type = getValueAt(event, 'type');
  const refusal = getValueAt(choice, 'delta.refusal');
  if (typeof refusal === 'string' && refusal) return { refused: 'refusal' };
  if (type === 'response.refusal.delta' || type === 'response.refusal.done')
    return { refused: 'refusal' };
  if (type === 'response.output_item.done' && getValueAt(event, 'item.status') === 'incomplete')
    return { cutOff: true };
  if (type === 'response.incomplete' || type === 'response.failed') {
    const reason = getValueAt(event, 'response.incomplete_details.reason');
    if (reason === 'max_output_tokens') return { cutOff: true };
    return { refused: typeof reason === 'string' ? reason : 'incomplete' };
  }
  // A gateway may override a reason in a later event, or keep the upstream one in its own field.
  for (const field of ['finish_reason', 'native_finish_reason']) {
    const reason = getValueAt(choice, field);
    if (typeof reason !== 'string') continue;
    if (REFUSED_REASON.test(reason)) return { refused: reason };
    if (TRUNCATED_REASON.test(reason)) return { cutOff: true };
  }
  return undefined;
}

/** An unknown reason counts as a refusal. */
export function getFinishStatus({ unified, raw }: LanguageModelV4FinishReason): FinishStatus {
  if (unified === 'stop' || unified === 'tool-calls') return {};
  if (unified === 'content-filter') return { cutOff: true, refused: raw ?? 'refusal' };
  const reason = raw ?? unified;
  if (unified === 'length' || TRUNCATED_REASON.test(reason)) return { cutOff: true };
  return COMPLETE_REASON.test(reason) ? {} : { refused: reason };
}

/**
 * Whether the reported token counts show that generation stopped at a limit during `lastCall`.
 * A call that was cut off after its name looks like one without arguments, so for such a call a
 * count that is a typical limit is enough. The model is told, and can send the call again.
 */
export function hasReachedTokenLimit(
  lastCall: LanguageModelV4ToolCall,
  { inputTokens, outputTokens }: { inputTokens: number; outputTokens: number },
  { maxOutputTokens, window }: { maxOutputTokens: number; window: number },
): boolean {
  const totalTokens = inputTokens + outputTokens;
  // A count well above a limit means that the server does not apply that limit to it.
  if (Math.abs(outputTokens - maxOutputTokens) <= 1 || Math.abs(totalTokens - window) <= 1)
    return true;
  if (!/^\s*(\{\s*\}\s*)?$/.test(lastCall.input)) return false;
  return (
    outputTokens > maxOutputTokens ||
    totalTokens > window ||
    [outputTokens, totalTokens].some((count) => count > 0 && count % TOKEN_LIMIT_MULTIPLE === 0)
  );
}
