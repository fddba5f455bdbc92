// Keeps requests inside the model's context window. Sizes are in bytes, which can be measured; the
// model's reported token counts determine how many fit.
import type { Model } from './model.ts';
import { summarizeSteps } from './summary.ts';
import type { Compaction } from '../journal/model-records.ts';
import { getGoalIndex } from './prompt.ts';
import type { RunState } from '../journal/state.ts';

/** The default, until a reply's usage gives a measured ratio. */
export const TOKENS_PER_BYTE = 0.3;
/** A server that silently truncates, or omits cached tokens, reports an impossibly low ratio. */
const MIN_TOKENS_PER_BYTE = 0.15;
/** Fractions of the space after the goal and tools. The rest is for the reply and estimation error. */
const MAX_FILL = 0.75;
const SUMMARY_SHARE = 0.2;
/** Well below `MAX_FILL`, so that compactions, which invalidate the provider's cache, are rare. */
const RECENT_SHARE = 0.25;
/** A shorter excerpt of a result is useless to the model. */
const MIN_EXCERPT_LENGTH = 120;

export type FitResult =
  /** `bytes` is absent when nothing limits the size. */
  | { action: 'send'; bytes?: number }
  | { action: 'compact'; compaction: Compaction }
  /** `tokens` estimates the size of what cannot be omitted. */
  | { action: 'overflow'; tokens: number; window: number | undefined };

const UNLIMITED: FitResult = { action: 'send' };

/** Returns the index of the first retained step: as many as fit in `bytes`, and at least the last. */
function findFirstRetainedIndex(state: RunState, { prompt }: Model, bytes: number): number {
  const { messages } = state;
  const first = state.model.compaction?.upTo ?? getGoalIndex(state) + 1;
  let upTo = messages.length;
  let used = 0;
  for (let index = upTo - 1; index >= first; index--) {
    // A step begins with its reply, so no result is separated from its call.
    if (messages[index]?.role !== 'assistant') continue;
    used += prompt.measureRange(index, upTo);
    if (used > bytes && upTo < messages.length) break;
    upTo = index;
  }
  return upTo;
}

/** The fullest form that fits in `space`: recent steps, or excerpts of the last, or only a summary. */
function planCompaction(state: RunState, model: Model, space: number) {
  const { length } = state.messages;
  const prefixEnd = getGoalIndex(state) + 1;
  const prefixBytes = model.prompt.measureRange(0, prefixEnd);
  const measurePlan = (compaction: Compaction) => ({
    compaction,
    bytes:
      model.prompt.measureRange(0, prefixEnd, compaction) -
      prefixBytes +
      model.prompt.measureRange(compaction.upTo, length, compaction),
  });
  const upTo = findFirstRetainedIndex(state, model, space * RECENT_SHARE);
  const summary = summarizeSteps(state, upTo, space * SUMMARY_SHARE);
  const fullPlan = measurePlan({ upTo, summary });
  if (fullPlan.bytes <= space * MAX_FILL) return fullPlan;
  for (
    let excerpt = Math.floor(space * MAX_FILL);
    excerpt >= MIN_EXCERPT_LENGTH;
    excerpt = Math.floor(excerpt * 0.75)
  ) {
    const excerptPlan = measurePlan({ upTo, summary, excerpt });
    if (excerptPlan.bytes <= space * MAX_FILL) return excerptPlan;
  }
  return measurePlan({
    upTo: length,
    summary: summarizeSteps(state, length, space * (SUMMARY_SHARE + RECENT_SHARE)),
  });
}

/** Decides whether the prompt can be sent unchanged. That check is independent of the run's length. */
export function fitPrompt(state: RunState, model: Model): FitResult {
  const observed = state.model.observed?.get(model.source);
  const window = Math.min(model.window ?? Infinity, observed?.window ?? Infinity);
  const { tooLongBytes = Infinity, tokensPerByte = TOKENS_PER_BYTE } = observed ?? {};
  if (window === Infinity && tooLongBytes === Infinity) return UNLIMITED;
  const density = Math.max(tokensPerByte, MIN_TOKENS_PER_BYTE);
  const replyTokens = Math.min(state.agent.config.profile.maxTokens, window / 2);
  const limit = Math.min((window - replyTokens) / density, tooLongBytes - 1);
  const { prompt } = model;
  const bytes = prompt.bytes(model.getTools());
  if (bytes <= limit * MAX_FILL) return { action: 'send', bytes };
  const fixed =
    prompt.measureTools(model.getTools()) + prompt.measureRange(0, getGoalIndex(state) + 1);
  const space = limit - fixed;
  if (space >= 0 && bytes - fixed <= space * MAX_FILL) return { action: 'send', bytes };
  const plan = planCompaction(state, model, Math.max(0, space));
  if (plan.bytes <= space && fixed + plan.bytes < bytes)
    return { action: 'compact', compaction: plan.compaction };
  if (bytes <= limit) return { action: 'send', bytes };
  const tokens = Math.ceil((fixed + plan.bytes) * density);
  return { action: 'overflow', tokens, window: window === Infinity ? undefined : window };
}
