import { hasLapsed, previewWrite } from './preview/preview.ts';
import { runChild } from './delegation/step.ts';
import { getErrorMessage } from '../util/errors.ts';
import { BUILTIN_TOOLS } from '../tools/builtin.ts';
import type { ToolCall, ToolOutcome } from '../config/tool.ts';
import type { ReadyTool, ToolChange } from '../tools/toolbox.ts';
import type { Attempt } from './attempt.ts';
import { findExhaustedBudget } from '../journal/budget.ts';
import { areDirectoriesAvailable } from './directories.ts';
import { runAfterToolHook } from './hook-calls.ts';
import { createInputHandler } from './input.ts';
import type { AskedBy, RecordBody } from '../journal/records.ts';
import type { Invocation } from '../journal/report.ts';
import { buildResult } from './result.ts';
import { type Call, isOpen, getOpenQuestion, type RunState } from '../journal/state.ts';
import { buildApprovalRequest, type CallVerdict, authorizeInvocation } from './authorize.ts';

const MAX_PARALLEL_READS = 8;

type Allowed = Extract<CallVerdict, { action: 'allow' }>;

const authorizeCall = (attempt: Attempt, { invocation, part }: Call) =>
  authorizeInvocation(attempt, invocation, part);

const isDelegation = ({ state }: Attempt, { invocation }: Call) =>
  state.tools.get(invocation.tool)?.agent !== undefined;

/** The record that closes a call which never reached its tool. */
const buildUnsentRecord = (id: string, message: string) =>
  ({ type: 'closed', id, state: 'failed', code: 'not_sent', message }) as const;

/** The steps of a revert that share a group succeed or fail together. */
const getGroupId = ({ part }: Call) => part.callId.split('_')[1];

const hasFailed = ({ invocation: { state } }: Call) => state !== 'pending' && state !== 'succeeded';

/** Whether `call` is a step of a revert that follows a failed step of the same group. */
function hasFailedDependency({ manifest, calls }: RunState, call: Call): boolean {
  if (!manifest.reverts) return false;
  const previous = calls[calls.indexOf(call) - 1];
  return previous !== undefined && getGroupId(previous) === getGroupId(call) && hasFailed(previous);
}

/** A revert must end before a partly applied group can be rolled back, so it cannot wait for an approval. */
function mayNeedRollback({ manifest, calls }: RunState, invocation: Invocation): boolean {
  if (!manifest.reverts) return false;
  return Map.groupBy(calls, getGroupId)
    .values()
    .filter((group) => group.length > 1)
    .some((group) => group.some((call) => call.invocation === invocation || hasFailed(call)));
}

/** Authorizes the first open call and, if it is allowed, runs it with any adjacent reads. */
export async function runCalls(attempt: Attempt): Promise<void> {
  const [first, ...rest] = attempt.state.calls.filter(isOpen);
  if (!first) return;
  const { id, effect, child, authority } = first.invocation;
  // In a shared store, an intent does not prove that the gate allowed the call.
  if (child && authority && !attempt.state.isAdopted)
    return runChild(attempt, first.invocation, authority);
  if (hasFailedDependency(attempt.state, first)) {
    const message = 'An earlier step that this one depends on failed.';
    await attempt.appendIfUnchanged(buildUnsentRecord(id, message));
    return;
  }
  const verdict = await authorizeCall(attempt, first);
  switch (verdict.action) {
    case 'allow':
      if (isDelegation(attempt, first))
        return runChild(attempt, first.invocation, verdict.authority);
      return effect === 'write'
        ? runWrite(attempt, first.invocation, verdict)
        : runReads(attempt, [first, ...rest], verdict);
    case 'ask':
      if (await requestApproval(attempt, first.invocation, verdict.askedBy))
        await requestBatchApprovals(attempt, rest);
      return;
    case 'deny':
    case 'invalid': {
      // An aborted hook has decided nothing, so the next attempt calls it again.
      if (attempt.aborted.aborted) return;
      const state = verdict.action === 'deny' ? 'rejected' : 'failed';
      const message = attempt.secrets.mask(verdict.message);
      await attempt.appendIfUnchanged({ type: 'closed', id, state, code: verdict.code, message });
    }
  }
}

async function requestApproval(
  attempt: Attempt,
  invocation: Invocation,
  askedBy: AskedBy,
): Promise<boolean> {
  const { changes } = (await previewWrite(attempt, invocation)) ?? {};
  const lapsed = hasLapsed(invocation.changes, changes) || undefined;
  return (
    !attempt.stopping.aborted &&
    attempt.appendIfUnchanged({ ...buildApprovalRequest(invocation, askedBy), changes, lapsed })
  );
}

/** The run is about to wait, so the rest of the batch is shown to the operator too. */
async function requestBatchApprovals(attempt: Attempt, calls: Call[]): Promise<void> {
  for (const call of calls) {
    const verdict =
      call.invocation.state === 'pending' ? await authorizeCall(attempt, call) : undefined;
    if (verdict?.action !== 'ask') continue;
    await requestApproval(attempt, call.invocation, verdict.askedBy);
  }
}

async function prepareTool(
  { journal, state, toolbox, stopping }: Attempt,
  name: string,
): Promise<ReadyTool | ToolChange> {
  const builtin = BUILTIN_TOOLS.get(name);
  if (builtin) return { call: (call) => builtin(call, journal) };
  const descriptor = state.tools.get(name);
  return descriptor ? toolbox.prepareTool(descriptor, stopping) : { changed: undefined };
}

/** Returns the invocation's tool, ready to call. Otherwise records why it is unavailable. */
async function connectTool(
  attempt: Attempt,
  invocation: Invocation,
): Promise<ReadyTool | undefined> {
  const { state, secrets } = attempt;
  let blockingRecord: RecordBody;
  try {
    const tool = await prepareTool(attempt, invocation.tool);
    if (attempt.stopping.aborted) return undefined;
    if ('call' in tool) return tool;
    const descriptor = secrets.maskAll(tool.changed);
    blockingRecord = { type: 'tool_changed', tool: invocation.tool, descriptor };
  } catch (error) {
    const message = secrets.mask(getErrorMessage(error));
    blockingRecord = { type: 'failed', reason: 'tool_unavailable', message };
  }
  // Reads before this call finish first. The loop then retries it.
  const isFirst = state.calls.find(isOpen)?.invocation === invocation;
  if (isFirst && !attempt.stopping.aborted) await attempt.appendIfUnchanged(blockingRecord);
  return undefined;
}

/** Sends a call whose intent is recorded. */
type SendCall = (signal: AbortSignal) => Promise<ToolOutcome>;

/** Records the intent. Returns undefined if the call must not be sent. */
async function recordIntent(
  attempt: Attempt,
  invocation: Invocation,
  { authority, inputKey, args, input }: Allowed,
): Promise<SendCall | undefined> {
  const { id, effect, askedBy } = invocation;
  const tool = await connectTool(attempt, invocation);
  const preview = tool && effect === 'write' ? await previewWrite(attempt, invocation) : undefined;
  if (!tool || attempt.stopping.aborted) return undefined;
  // A hook, a server's start and the preview have run since the loop's check, which records the wait.
  if (effect === 'write' && !areDirectoriesAvailable(attempt.state)) return undefined;
  const changes = preview?.changes;
  // A call that was shown is bound to the shown state, whatever authority released it.
  if (askedBy && hasLapsed(invocation.changes, changes)) {
    const message = 'A file was modified while the revert was running.';
    await attempt.appendIfUnchanged(
      mayNeedRollback(attempt.state, invocation)
        ? buildUnsentRecord(id, message)
        : { ...buildApprovalRequest(invocation, askedBy), changes, lapsed: true },
    );
    return undefined;
  }
  const intent = { id, authority, inputKey, changes, process: tool.process };
  if (!(await attempt.appendIfUnchanged({ type: 'intent', ...intent }))) return undefined;
  const call = { arguments: args, meta: preview?.meta, ...createCallbacks(attempt, invocation) };
  return (signal) => tool.call({ ...call, invocationId: id, effect, signal }, input);
}

function createCallbacks(attempt: Attempt, invocation: Invocation) {
  const { id: invocationId, effect } = invocation;
  const { journal, secrets } = attempt;
  return {
    ask: createInputHandler(attempt, invocation),
    // If the store fails, the record of the call's outcome fails too and ends the attempt.
    onStart: (process) =>
      effect === 'write' &&
      void attempt
        .appendRecord({ type: 'process_started', id: invocationId, process })
        .catch(() => {}),
    onProgress: (progress) =>
      attempt.emitUpdate({
        type: 'progress',
        runId: journal.id,
        invocationId,
        ...secrets.maskAll(progress),
      }),
  } satisfies Partial<ToolCall>;
}

async function runWrite(attempt: Attempt, invocation: Invocation, allowed: Allowed): Promise<void> {
  const { journal, onLateReply, onUnrecordedReply } = attempt;
  const sendCall = await recordIntent(attempt, invocation, allowed);
  if (!sendCall) return;
  await journal.flush();
  // A cancel may have been recorded during the flush.
  await journal.refresh();
  if (attempt.aborted.aborted) {
    const message = 'The run was stopped before this call was sent.';
    return attempt.appendRecord({
      ...buildUnsentRecord(invocation.id, message),
      state: 'interrupted',
    });
  }
  const outcome = await sendCall(attempt.aborted);
  await recordOutcome(attempt, invocation, outcome).catch(async (error: unknown) => {
    if ('output' in outcome) await onUnrecordedReply(invocation.id, outcome);
    throw error;
  });
  if (outcome.state === 'unanswered')
    void outcome.late?.then((reply) => reply && onLateReply(invocation.id, reply));
}

async function runReads(attempt: Attempt, calls: Call[], firstVerdict: Allowed): Promise<void> {
  const batch: { invocation: Invocation; sendCall: SendCall }[] = [];
  for (const call of calls.slice(0, MAX_PARALLEL_READS)) {
    const { invocation } = call;
    if (
      invocation.effect !== 'read' ||
      isDelegation(attempt, call) ||
      invocation.state !== 'pending' ||
      getOpenQuestion(invocation) ||
      findExhaustedBudget(attempt.state, 'tool')
    )
      break;
    const verdict = batch.length === 0 ? firstVerdict : await authorizeCall(attempt, call);
    if (verdict.action !== 'allow') break;
    const sendCall = await recordIntent(attempt, invocation, verdict);
    if (!sendCall) break;
    batch.push({ invocation, sendCall });
  }
  const signal = attempt.budgetSignal;
  await Promise.all(
    batch.map(async ({ invocation, sendCall }) => {
      const questionCount = invocation.inputs?.length;
      const outcome = signal.aborted ? undefined : await sendCall(signal);
      // A read that was stopped, exhausted the time budget or asked a question stays open and runs again.
      if (
        !outcome ||
        invocation.inputs?.length !== questionCount ||
        (signal.aborted && !('output' in outcome))
      )
        return;
      await recordOutcome(attempt, invocation, outcome);
    }),
  );
}

async function recordOutcome(
  attempt: Attempt,
  invocation: Invocation,
  outcome: ToolOutcome,
): Promise<void> {
  await attempt.appendRecord(await buildOutcomeRecord(attempt, invocation, outcome));
  if (attempt.hooks.afterTool) await runAfterToolHook(attempt, invocation);
}

async function buildOutcomeRecord(
  attempt: Attempt,
  invocation: Invocation,
  outcome: ToolOutcome,
): Promise<RecordBody> {
  const { id, effect } = invocation;
  const { mask } = attempt.secrets;
  switch (outcome.state) {
    case 'succeeded':
    case 'failed': {
      const result = await buildResult(attempt, invocation, outcome, 'tool');
      return { type: 'replied', id, state: outcome.state, ...result };
    }
    case 'unsent':
      return buildUnsentRecord(id, mask(outcome.message));
    case 'unanswered': {
      const { code, mayStillAct, log } = outcome;
      const message = mask(outcome.message);
      if (effect === 'read') return { type: 'closed', id, state: 'failed', code, message };
      return { type: 'unknown', id, code, message, mayStillAct, log: log && mask(log) };
    }
  }
}
