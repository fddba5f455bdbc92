// Folds the records that concern the model.
import { buildAssistantMessage } from './conversation.ts';
import { closeInvocation } from './fold-invocation.ts';
import type { Compaction, ModelRecordBody, ReplyPart, Usage } from './model-records.ts';
import type { RecordOf } from './records.ts';
import type { InterruptedRequest, Invocation } from './report.ts';
import { addArtifacts, type RunState } from './state.ts';

/** Facts about one model, inferred from its replies and errors. */
export interface ModelObservations {
  tokensPerByte?: number;
  window?: number | undefined;
  /** The size of the last request that it rejected as too long. */
  tooLongBytes?: number;
  /** It has refused images `times` times, last when the conversation had `upTo` messages. */
  imagesRefused?: { times: number; upTo: number };
  /** It has refused the signed reasoning in the messages before this index. */
  reasoningFrom?: number;
}

/** The folded state of requests to the model. */
export interface ModelState {
  requestedAt: number;
  /** The latest request, until its outcome is recorded. */
  openRequest?: RecordOf<'model_requested'> | undefined;
  compaction?: Compaction | undefined;
  /** By source. */
  observed?: Map<string, ModelObservations> | undefined;
  /** The step and source of each reply, by its index in the messages. */
  replies?: Map<number, { step: number; source: string | undefined }>;
}

function recordObservations({ model }: RunState, source: string, update: ModelObservations): void {
  (model.observed ??= new Map()).set(source, { ...model.observed.get(source), ...update });
}

function foldError(state: RunState, record: RecordOf<'model_errored'>): void {
  const { source = '', tooLong, imagesRefused } = record;
  // No record follows the delay, so it is charged in advance, or the retry could exceed the budget.
  state.used.elapsedMs += record.retryInMs ?? 0;
  const previous = state.model.observed?.get(source);
  if (tooLong)
    recordObservations(state, source, {
      tooLongBytes: tooLong.requestBytes,
      window: tooLong.window ?? previous?.window,
    });
  if (record.reasoningRefused)
    recordObservations(state, source, { reasoningFrom: state.messages.length });
  if (!imagesRefused) return;
  const times = (previous?.imagesRefused?.times ?? 0) + 1;
  recordObservations(state, source, { imagesRefused: { times, upTo: state.messages.length } });
}

type Spending = Pick<RunState, 'used' | 'costUnknown' | 'usageEstimated'>;

function chargeUsage({ used }: Spending, usage: Usage, bytes: number): void {
  used.tokens += usage.inputTokens + usage.outputTokens;
  used.costUsd += usage.costUsd ?? usage.estimatedCostUsd ?? 0;
  used.outputBytes += bytes;
}

export function chargeInterruption(spending: Spending, { usage, bytes }: InterruptedRequest): void {
  chargeUsage(spending, usage, bytes);
  spending.costUnknown ||= (usage.costUsd ?? usage.estimatedCostUsd) === undefined;
  spending.usageEstimated ??= usage.estimated;
}

/** The timeline entry for the open request, if its driver is known to record no outcome. */
export function getLostRequest({
  model: { openRequest },
}: RunState): InterruptedRequest | undefined {
  if (!openRequest?.estimate) return undefined;
  const { seq, at, model = '', estimate: usage } = openRequest;
  const content = { text: '', reasoning: '', bytes: 0, durationMs: 0 };
  return { type: 'model_interrupted', seq, at, cause: 'lost', usage, model, ...content };
}

function addInterruption(state: RunState, entry: InterruptedRequest): void {
  chargeInterruption(state, entry);
  state.timeline.push(entry);
}

/** For a record that only a driver with no request in progress appends. */
export function foldLostRequest(state: RunState): void {
  const entry = getLostRequest(state);
  state.model.openRequest = undefined;
  if (entry) addInterruption(state, entry);
}

export function foldModel(state: RunState, record: RecordOf<ModelRecordBody['type']>): void {
  state.model.openRequest = undefined;
  switch (record.type) {
    case 'model_requested':
      state.used.modelCalls++;
      state.model.requestedAt = record.at;
      state.model.openRequest = record;
      return;
    case 'model_interrupted': {
      const durationMs = Math.max(0, record.at - state.model.requestedAt);
      return addInterruption(state, { ...record, durationMs });
    }
    case 'model_replied':
      return foldReply(state, record);
    case 'compacted':
      state.model.compaction = record;
      break;
    case 'context_overflowed':
      state.hold = { reason: 'context_overflow', detail: record.message };
      // The operator may enlarge the same model's context window before resuming.
      state.model.compaction = state.model.observed = undefined;
      return;
    case 'model_errored':
      foldError(state, record);
  }
  state.timeline.push(record);
}

export function joinText(parts: ReplyPart[], type: 'text' | 'reasoning'): string {
  let text = '';
  for (const part of parts) if (part.type === type) text += part.text;
  return text;
}

function foldReply(state: RunState, record: RecordOf<'model_replied'>): void {
  const { seq, at, parts, usage, model, source = model, requestBytes } = record;
  const step = ++state.used.steps;
  const text = joinText(parts, 'text');
  chargeUsage(state, usage, record.bytes);
  state.costUnknown ||= usage.costUsd === undefined;
  const durationMs = Math.max(0, at - state.model.requestedAt);
  state.timeline.push({
    type: 'model',
    seq,
    at,
    step,
    text,
    reasoning: joinText(parts, 'reasoning'),
    usage,
    durationMs,
    model,
  });
  if (source && requestBytes && !usage.estimated)
    recordObservations(state, source, { tokensPerByte: usage.inputTokens / requestBytes });
  if (parts.length > 0) {
    (state.model.replies ??= new Map()).set(state.messages.length, { step, source });
    state.messages.push(buildAssistantMessage(state, parts));
  }
  const truncatedCall = record.cutOff && parts.findLast((part) => part.type === 'call');
  for (const part of parts) {
    if (part.type !== 'call') continue;
    const { id, tool } = part;
    const effect = part.effect ?? state.tools.get(tool)?.effect ?? 'write';
    const invocation: Invocation = {
      id,
      step,
      tool,
      effect,
      arguments: part.arguments,
      state: 'pending',
      output: null,
    };
    if (record.blocked) closeInvocation(invocation, 'rejected', 'hook_denied', record.blocked, at);
    else if (record.refused) {
      const message = `The provider ended this reply with the reason "${record.refused}". Nothing was run.`;
      closeInvocation(invocation, 'rejected', 'reply_refused', message, at);
    }
    state.invocations.set(id, invocation);
    // Arguments that parse can still be incomplete: servers and packages close or default them.
    state.calls.push({
      invocation,
      part: part === truncatedCall ? { malformed: '', ...part } : part,
    });
    state.timeline.push({ type: 'invocation', seq, at, invocationId: id });
  }
  if (state.calls.length > 0) return;
  if (record.blocked)
    return void state.notices.push(`Your answer was not accepted. ${record.blocked}`);
  state.answer = { cutOff: record.cutOff ?? false };
  state.output = text;
  addArtifacts(state, record, text, { step });
}
