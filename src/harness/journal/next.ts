// A run's next action: a pure function of its state, shared by the loop and by every report.
import { ASK_OPERATOR } from '../config/builtin-tools.ts';
import { BUDGET_REASONS, findExhaustedBudget } from './budget.ts';
import { evaluateContract } from './contract.ts';
import { describeRefires } from './conversation.ts';
import type { Budget, RecordOf } from './records.ts';
import { REPEATS, isRepeating } from './repetition.ts';
import type { Invocation, Wait } from './report.ts';
import { type Call, type RunState, isInFlight, isOpen, getOpenQuestion, PAUSED } from './state.ts';

export type NextAction =
  | { action: 'recover'; call: Call }
  | { action: 'stop' }
  | { action: 'wait'; wait: Wait }
  | { action: 'ask_model' }
  | { action: 'run_calls' }
  | { action: 'remind'; missing: string }
  | { action: 'tell'; text: string }
  | { action: 'succeed'; reason: string };

const BUDGET_NAMES: Record<keyof Budget, string> = {
  elapsedMs: 'time',
  modelCalls: 'model call',
  toolCalls: 'tool call',
  outputBytes: 'output',
  steps: 'step',
  tokens: 'token',
  costUsd: 'cost',
};

export function buildUnknownWait({ id, tool, unknown, lateReply, resolution }: Invocation): Wait {
  const detail = resolution
    ? `A late reply from ${tool} contradicts the recorded outcome.`
    : `It is not known whether the ${tool} write happened. ${unknown?.message}`;
  return {
    reason: 'unknown_write_outcome',
    invocationId: id,
    since: (resolution ? lateReply : unknown)?.at ?? 0,
    detail,
  };
}

export function buildApprovalWait({ id, tool, askedAt = 0 }: Invocation): Wait {
  return {
    reason: 'approval_required',
    invocationId: id,
    since: askedAt,
    detail: `A call to ${tool} needs approval.`,
  };
}

export function buildInputWait(invocation: Invocation): Wait | undefined {
  const openQuestion = getOpenQuestion(invocation);
  if (!openQuestion) return undefined;
  const { question, askedAt: since } = openQuestion;
  const byAgent = invocation.tool === ASK_OPERATOR.name;
  return {
    reason: 'input_required',
    invocationId: invocation.id,
    question,
    since,
    ...(byAgent && { byAgent }),
    detail: `${byAgent ? 'The agent' : invocation.tool} asks: ${question.message}`,
  };
}

function buildToolChangeWait(
  { tools }: RunState,
  { tool, descriptor: after, at }: RecordOf<'tool_changed'>,
): Wait {
  const detail = `The tool ${tool} ${after ? 'has changed' : 'has gone'} since the run began.`;
  return { reason: 'tool_changed', tool, before: tools.get(tool), after, since: at, detail };
}

function checkBudget(state: RunState, callKind: 'model' | 'tool'): NextAction {
  const budget = findExhaustedBudget(state, callKind);
  if (!budget && callKind === 'tool') return { action: 'run_calls' };
  if (!budget)
    return state.refires
      ? { action: 'tell', text: describeRefires(state.refires) }
      : { action: 'ask_model' };
  const detail = `The ${BUDGET_NAMES[budget]} budget is used up.`;
  return {
    action: 'wait',
    wait: { reason: BUDGET_REASONS[budget], budget, since: state.waitingSince, detail },
  };
}

/** What the run would do if it were neither paused nor ended. */
export function getPendingAction(state: RunState): NextAction {
  const since = state.waitingSince;
  const [unknown] = state.unknownWrites;
  if (unknown) return { action: 'wait', wait: buildUnknownWait(unknown) };
  if (state.toolChange)
    return { action: 'wait', wait: buildToolChangeWait(state, state.toolChange) };
  const first = state.calls.find(isOpen)?.invocation;
  const inputWait = first && buildInputWait(first);
  if (inputWait) return { action: 'wait', wait: inputWait };
  // A child that has been started runs on the budget that was reserved for it.
  if (first?.child) return { action: 'run_calls' };
  if (first)
    return first.state === 'awaiting_approval'
      ? { action: 'wait', wait: buildApprovalWait(first) }
      : checkBudget(state, 'tool');
  if (state.answer) {
    const contract = evaluateContract(state);
    if (contract.met) {
      // The model answered before it received an event that has been folded since.
      const next = checkBudget(state, 'model');
      return next.action === 'tell' ? next : { action: 'succeed', reason: contract.reason };
    }
    const { reason, missing } = contract;
    return state.reminded
      ? { action: 'wait', wait: { reason, since, detail: missing } }
      : { action: 'remind', missing };
  }
  if (isRepeating(state.recentSteps)) {
    const detail = `The model has made the same calls ${REPEATS} times in a row, with the same results.`;
    return { action: 'wait', wait: { reason: 'repeating', since, detail } };
  }
  return checkBudget(state, 'model');
}

/** Call it only while this process has no call in progress: a write in flight then counts as lost. */
export function getNextAction(state: RunState, stopping = false): NextAction {
  const lostCall = state.calls.find(isInFlight);
  if (lostCall) return { action: 'recover', call: lostCall };
  if (state.ending) return { action: 'stop' };
  const next = getPendingAction(state);
  const hold = state.hold ?? (stopping ? PAUSED : undefined);
  if (!hold || next.action === 'wait' || next.action === 'succeed') return next;
  return { action: 'wait', wait: { ...hold, since: state.waitingSince } };
}

/** Whether an operator has paused the open attempt, and its driver has yet to record the wait. */
export const isPausePending = (state: RunState): boolean =>
  state.running &&
  state.hold?.reason === 'paused' &&
  ['wait', 'recover'].includes(getNextAction(state).action);
