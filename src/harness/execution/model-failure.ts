// Handles a request that got no reply: changes it, retries it, fails over, or ends the run.
import { sleep } from '../util/clock.ts';
import { computeSha256 } from '../util/json.ts';
import { buildFailureSubject } from '../models/connect.ts';
import { type Failure, getFailureAdvice, describeFailure } from '../models/failure.ts';
import type { Model } from '../models/model.ts';
import { formatCount, formatDuration } from '../format/units.ts';
import type { Attempt } from './attempt.ts';
import { findExhaustedBudget } from '../journal/budget.ts';

function describeModelFailure({ models, secrets }: Attempt, failure: Failure): string {
  return describeFailure(failure, buildFailureSubject(models.failover.current), secrets.mask);
}

/** Switches to the next model. After the last, the run stops with each model's error and fix. */
async function failOver(
  attempt: Attempt,
  summary: string,
  advice: string,
  tooLong: boolean,
): Promise<void> {
  const { models, journal, state } = attempt;
  const { failover } = models;
  if (failover.failOver(`${summary} ${advice}`))
    return attempt.appendRecord({ type: 'model_errored', message: summary });
  const message = [...failover.reasons.values()].join(' ');
  await journal.append(() => {
    if (state.ending) return undefined;
    return tooLong
      ? { type: 'context_overflowed', message }
      : { type: 'failed', reason: 'model_failed', message };
  });
}

export function abandonModel(attempt: Attempt, failure: Failure): Promise<void> {
  const { current, retries } = attempt.models.failover;
  const sentences = [
    describeModelFailure(attempt, failure),
    retries > 0 && `It was asked ${retries + 1} times.`,
    failure.retryAfterMs && `It asks for a wait of ${formatDuration(failure.retryAfterMs)}.`,
  ];
  const advice = getFailureAdvice(failure, buildFailureSubject(current));
  return failOver(attempt, sentences.filter(Boolean).join(' '), advice, false);
}

/** Records that even the fully compacted conversation, about `tokens`, is too long for the model. */
export function recordOverflow(
  attempt: Attempt,
  model: Model,
  tokens: number,
  window: number | undefined,
): Promise<void> {
  const subject = buildFailureSubject(attempt.models.failover.current);
  const limit = window ? `Its context window is ${formatCount(window, 'token')}, and the` : 'The';
  const summary = `${subject.title} has no room for this run. ${limit} instructions, goal, tools and operator messages alone come to about ${formatCount(tokens, 'token')}.`;
  const advice =
    window && window === model.client.contextWindow
      ? "Restart Ollama with a larger OLLAMA_CONTEXT_LENGTH, or raise the model's num_ctx."
      : getFailureAdvice({ kind: 'too_long', detail: '' }, subject);
  return failOver(attempt, summary, advice, true);
}

/** A signature may be bound to the account, or to the preceding prompt, which a compaction or a new tool changes. */
const STALE_REASONING = /signature|encrypted.content|bound to a different conversation/i;

/** Servers refuse images with any status, and some without naming images as the cause. */
const mayConcernImages = ({ kind, detail: said }: Failure) =>
  kind === 'request' || /image|vision|multimodal/i.test(said);

export async function handleFailure(attempt: Attempt, model: Model, failure: Failure) {
  const { source, prompt } = model;
  const errored = {
    type: 'model_errored',
    message: describeModelFailure(attempt, failure),
  } as const;
  if (failure.kind === 'too_long') {
    const tooLong = { requestBytes: prompt.bytes(model.getTools()), window: failure.window };
    return attempt.appendRecord({ ...errored, retryInMs: 0, source, tooLong });
  }
  if (failure.kind === 'request' && STALE_REASONING.test(failure.detail) && prompt.hasOpaqueData())
    return attempt.appendRecord({ ...errored, retryInMs: 0, source, reasoningRefused: true });
  if (prompt.hasImages && mayConcernImages(failure))
    return attempt.appendRecord({ ...errored, retryInMs: 0, source, imagesRefused: true });
  const retryInMs = attempt.models.failover.scheduleRetry(failure, getJitter(attempt));
  if (retryInMs === undefined) return abandonModel(attempt, failure);
  await attempt.appendRecord({ ...errored, retryInMs });
  const { state, clock } = attempt;
  if (!findExhaustedBudget(state, 'model')) await sleep(clock, retryInMs, attempt.stopping);
}

/** Varies by run and by request, but is deterministic under a simulated clock. */
function getJitter({ state }: Attempt): number {
  const hash = computeSha256(`${state.manifest.id} ${state.seq} ${state.model.requestedAt}`);
  return Number.parseInt(hash.slice(0, 4), 16) / 2 ** 16;
}
