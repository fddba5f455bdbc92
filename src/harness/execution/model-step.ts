import type { LanguageModelV4CallOptions } from '@ai-sdk/provider';
import { ModelError, parseFailure, mayBeBilled } from '../models/failure.ts';
import type { Model } from '../models/model.ts';
import { type Reply, ReplyBuffer } from '../models/reply-buffer.ts';
import { streamReply } from '../models/stream.ts';
import { getUsage } from '../models/usage.ts';
import type { Attempt } from './attempt.ts';
import { fitPrompt } from '../models/compaction.ts';
import { runBeforeModelHook, applyAfterModelHook } from './hook-calls.ts';
import { abandonModel, recordOverflow, handleFailure } from './model-failure.ts';
import { buildInterruptionRecord, createBudgetCheck } from './model-interruption.ts';
import type { InterruptionCause } from '../journal/model-records.ts';
import { buildReplyRecord } from './model-reply.ts';

/** Thrown from a stream's listener to end the stream. */
const BUDGET_EXHAUSTED = new ModelError('request', 'A budget was exhausted during the stream.');

function buildRequest({ state, models }: Attempt, model: Model): LanguageModelV4CallOptions {
  const { profile, provider } = state.agent.config;
  const { temperature, reasoning } = models.failover.current;
  return {
    prompt: model.prompt.getMessages(),
    tools: model.getTools(),
    maxOutputTokens: profile.maxTokens || undefined,
    responseFormat: provider.responseFormat === 'json_object' ? { type: 'json' } : undefined,
    temperature,
    reasoning,
  };
}

/** Records what a request produced before `error` ended it, and then handles any failure. */
async function handleInterruption(
  attempt: Attempt,
  model: Model,
  buffer: ReplyBuffer,
  error: unknown,
): Promise<void> {
  const recordCause = (cause: InterruptionCause) =>
    attempt.appendRecord(buildInterruptionRecord(attempt, model, buffer, cause));
  if (attempt.stopping.aborted) return recordCause('stopped');
  if (error === BUDGET_EXHAUSTED || attempt.budgetSignal.aborted) return recordCause('budget');
  const failure = parseFailure(error, attempt.clock.now());
  if (buffer.byteCount > 0 || buffer.rawUsage || mayBeBilled(failure)) await recordCause('failed');
  await handleFailure(attempt, model, failure);
}

/** The request is counted before it is sent, so a crash cannot lose the count. */
async function sendRequest(
  attempt: Attempt,
  model: Model,
  requestBytes: number | undefined,
): Promise<void> {
  const { journal, state, secrets, models, onUpdate, clock, hooks } = attempt;
  const options = { ...buildRequest(attempt, model), abortSignal: attempt.budgetSignal };
  if (hooks.beforeModel && !(await runBeforeModelHook(attempt, options.prompt))) return;
  if (options.abortSignal.aborted) return;
  const buffer = new ReplyBuffer();
  const estimate = getUsage(model, buffer, clock.now());
  if (!(await attempt.appendIfUnchanged({ type: 'model_requested', model: model.name, estimate })))
    return;
  const textStream =
    onUpdate &&
    secrets.maskStream((text) => attempt.emitUpdate({ type: 'text', runId: journal.id, text }));
  const isOverBudget = createBudgetCheck(state, model, buffer);
  let reply: Reply;
  try {
    reply = await streamReply(model, options, clock, buffer, (chunk) => {
      if (chunk.type === 'text-delta') textStream?.write(chunk.delta);
      if (isOverBudget()) throw BUDGET_EXHAUSTED;
    });
  } catch (error) {
    return handleInterruption(attempt, model, buffer, error);
  }
  textStream?.end();
  models.failover.recordSuccess();
  const usage = getUsage(model, buffer, state.model.requestedAt);
  const record = buildReplyRecord(attempt, model, reply, usage, requestBytes);
  await attempt.appendRecord(
    hooks.afterModel ? await applyAfterModelHook(attempt, record) : record,
  );
}

/** Sends one request, or compacts the prompt. A retry is another loop iteration, so budgets apply to it. */
export async function runModelStep(attempt: Attempt): Promise<void> {
  const { models, state, journal, clock } = attempt;
  let model: Model;
  try {
    model = await models.load(models.failover.current);
  } catch (error) {
    return abandonModel(attempt, parseFailure(error, clock.now()));
  }
  model.prompt.update();
  const fitting = fitPrompt(state, model);
  switch (fitting.action) {
    case 'send':
      if (model.prompt.hasImages) await model.prompt.loadImages(journal);
      return sendRequest(attempt, model, fitting.bytes);
    case 'compact':
      await attempt.appendIfUnchanged({ type: 'compacted', ...fitting.compaction });
      return;
    case 'overflow':
      return recordOverflow(attempt, model, fitting.tokens, fitting.window);
  }
}
