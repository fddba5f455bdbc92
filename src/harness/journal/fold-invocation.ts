// Folds the records that concern one invocation.
import { ReinsError } from '../util/errors.ts';
import { READ_ARTIFACT } from '../config/builtin-tools.ts';
import { describeResolution } from './conversation.ts';
import { type JournalRecord, type RecordOf, throwUnknownRecord } from './records.ts';
import type { Invocation } from './report.ts';
import { addArtifacts, addTool, type RunState } from './state.ts';
import { markUncertain } from './write-keys.ts';

export type InvocationRecord = Extract<JournalRecord, { id: string }>;

function applyResult(
  state: RunState,
  invocation: Invocation,
  record: RecordOf<'replied' | 'resolved'>,
): void {
  invocation.state = record.state;
  invocation.output = record.output;
  invocation.endedAt = record.at;
  state.unknownWrites.delete(invocation);
  if (record.text) invocation.text = record.text;
  if (!record.artifacts) return;
  if (record.artifacts.some(({ sha256, type }) => sha256 && type !== 'tool.file'))
    addTool(state, READ_ARTIFACT);
  if (record.artifacts[0]?.status === 'failed') invocation.checkFailed = true;
  invocation.artifactIds = record.artifacts.map(({ id }) => id);
  addArtifacts(state, record, record.output, {
    step: invocation.step,
    invocationId: invocation.id,
  });
}

export function closeInvocation(
  invocation: Invocation,
  state: Invocation['state'],
  code: string,
  message: string,
  at: number,
): void {
  Object.assign(invocation, { state, code, output: message, endedAt: at });
}

/** A child's time is already part of its parent's. Step numbers continue, so the step limit is lowered instead. */
function chargeChildUsage(state: RunState, spent: NonNullable<RecordOf<'replied'>['spent']>): void {
  for (const budget of ['modelCalls', 'toolCalls', 'outputBytes', 'tokens', 'costUsd'] as const)
    state.used[budget] += spent[budget] ?? 0;
  state.limits.steps = Math.max(1, state.limits.steps - spent.steps);
  state.costUnknown ||= spent.costUsd === null;
  state.usageEstimated ??= spent.estimated;
}

function markUncertainWrite(state: RunState, invocation: Invocation): void {
  const { id, effect } = invocation;
  if (effect === 'read') return;
  const inputKey = state.calls.find((call) => call.invocation === invocation)?.inputKey;
  markUncertain(state, invocation);
  if (inputKey) state.uncertainWrites.set(inputKey, id);
}

function renameInvocation(state: RunState, invocation: Invocation, id: string): void {
  const entry = state.timeline.findLast(
    (each) => each.type === 'invocation' && each.invocationId === invocation.id,
  );
  if (entry?.type === 'invocation') entry.invocationId = id;
  // The step's calls are the map's last entries, and are reinserted in order.
  for (const call of state.calls) state.invocations.delete(call.invocation.id);
  invocation.formerIds = [...(invocation.formerIds ?? []), invocation.id];
  invocation.id = id;
  for (const call of state.calls) state.invocations.set(call.invocation.id, call.invocation);
}

export function foldInvocation(state: RunState, record: InvocationRecord): void {
  const invocation = state.invocations.get(record.id);
  if (!invocation)
    throw new ReinsError(
      'damaged',
      `Record ${record.seq} names an invocation that the run does not have.`,
    );
  const { at } = record;
  switch (record.type) {
    case 'approval_requested':
      Object.assign(invocation, {
        state: 'awaiting_approval',
        askedBy: record.askedBy,
        askedAt: at,
      });
      delete invocation.decision;
      if (record.changes) invocation.changes = record.changes;
      if (record.lapsed) invocation.lapsed = true;
      if (record.newId) renameInvocation(state, invocation, record.newId);
      for (const call of state.calls) if (call.invocation === invocation) call.maybeSent = false;
      return;
    case 'approved':
      invocation.state = 'pending';
      invocation.decision = { action: 'approved', operator: record.operator, at };
      if (!record.arguments) return;
      invocation.originalArguments ??= invocation.arguments;
      invocation.arguments = record.arguments;
      return;
    case 'released':
      invocation.state = 'pending';
      return;
    case 'checked':
      (invocation.checks ??= []).push({
        findings: record.findings,
        reply: record.reply,
        operator: record.operator,
        at,
      });
      return;
    case 'denied': {
      const { operator, reason } = record;
      invocation.decision = { action: 'denied', operator, at, ...(reason && { reason }) };
      const message = `An operator denied this call${reason ? `: ${reason}` : '.'}`;
      return closeInvocation(invocation, 'rejected', 'operator_denied', message, at);
    }
    case 'intent':
      state.used.toolCalls++;
      invocation.sentAt = at;
      invocation.authority = record.authority;
      if (record.changes) invocation.changes = record.changes;
      if (record.child) invocation.child = record.child;
      if (record.process) invocation.process = record.process;
      for (const call of state.calls)
        if (call.invocation === invocation) call.inputKey = record.inputKey;
      return;
    case 'process_started':
      invocation.process = record.process;
      return;
    case 'input_requested':
      (invocation.inputs ??= []).push({ question: record.question, askedAt: at });
      return;
    case 'input_given':
      Object.assign(invocation.inputs?.at(-1) ?? {}, {
        answer: record.answer,
        operator: record.operator,
      });
      return;
    case 'child_waiting':
      state.hold = {
        reason: 'child_waiting',
        runId: invocation.child?.runId ?? '',
        detail: `${invocation.tool} is waiting. ${record.detail}`,
      };
      return;
    case 'replied':
      if (record.spent) chargeChildUsage(state, record.spent);
      for (const [key, id] of record.doubts ?? []) state.uncertainWrites.set(key, id);
      state.used.outputBytes += record.bytes ?? 0;
      applyResult(state, invocation, record);
      if (record.state === 'succeeded') return void (invocation.code &&= undefined);
      invocation.code = 'tool_error';
      return markUncertainWrite(state, invocation);
    case 'closed':
      return closeInvocation(invocation, record.state, record.code, record.message, at);
    case 'unknown': {
      const { code, message, mayStillAct, log } = record;
      Object.assign(invocation, {
        state: 'unknown',
        code,
        unknown: { at, code, message, mayStillAct, ...(log && { log }) },
      });
      state.unknownWrites.add(invocation);
      return markUncertainWrite(state, invocation);
    }
    case 'resolved':
      return foldResolution(state, invocation, record);
    case 'late_reply':
      invocation.lateReply = { state: record.state, output: record.output, at };
      addArtifacts(state, record, record.output, {
        step: invocation.step,
        invocationId: invocation.id,
      });
      if (!invocation.resolution || invocation.resolution.state === record.state) return;
      invocation.state = 'unknown';
      return void state.unknownWrites.add(invocation);
    default:
      return throwUnknownRecord(record);
  }
}

function foldResolution(
  state: RunState,
  invocation: Invocation,
  record: RecordOf<'resolved'>,
): void {
  const { operator, at, note, completedAt } = record;
  invocation.resolution = {
    state: record.state,
    operator,
    at,
    ...(note && { note }),
    ...(completedAt && { completedAt }),
  };
  delete invocation.artifactIds;
  delete invocation.checkFailed;
  delete invocation.code;
  applyResult(state, invocation, record);
  const code = record.code ?? (record.state === 'failed' ? 'did_not_happen' : undefined);
  if (code) invocation.code = code;
  if (state.calls.some((call) => call.invocation === invocation)) return;
  // The model was given the earlier resolution, so its answer may depend on that.
  state.notices.push(
    `A late reply reopened your ${invocation.tool} call of step ${invocation.step}. ${describeResolution(invocation)}`,
  );
  state.answer = undefined;
}
