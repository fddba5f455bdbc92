// The only code that derives state from records. It reads nothing but its arguments. It updates the
// state in place, so that the cost of a step is independent of the run's length.
import { ReinsError } from '../util/errors.ts';
import { describeUnavailableDirectory } from './directory-message.ts';
import { buildResultsMessage, createUserMessage } from './conversation.ts';
import { closeInvocation, foldInvocation, type InvocationRecord } from './fold-invocation.ts';
import { foldFork } from './fold-fork.ts';
import { foldLostRequest, foldModel } from './fold-model.ts';
import { type Budget, type JournalRecord, throwUnknownRecord } from './records.ts';
import { STEPS_TO_COMPARE } from './repetition.ts';
import { isInFlight, isOpen, PAUSED, type RunState } from './state.ts';

function changesAgent({ agent }: RunState, record: JournalRecord): boolean {
  if (record.type !== 'attempt_started')
    return record.type === 'rebound' || record.type === 'tool_accepted';
  return (record.workingDir ?? agent.workingDir) !== agent.workingDir;
}

export function foldRecord(state: RunState, record: JournalRecord): void {
  if (state.isAdopted && changesAgent(state, record))
    throw new ReinsError('refused', "The run's agent or tools were changed meanwhile. Try again.");
  state.seq = record.seq;
  state.updatedAt = record.at;
  state.used.elapsedMs = Math.max(state.used.elapsedMs, record.activeMs ?? 0);
  if ('id' in record) foldInvocation(state, record);
  else foldRun(state, record);
  if (state.ending?.type === 'cancelled') interruptUnsent(state, record.at);
  if (!state.calls.some(isOpen)) finishStep(state);
}

function foldRun(state: RunState, record: Exclude<JournalRecord, InvocationRecord>): void {
  switch (record.type) {
    case 'run_created':
      return;
    case 'model_requested':
    case 'model_replied':
    case 'model_interrupted':
    case 'model_errored':
    case 'compacted':
    case 'context_overflowed':
      return foldModel(state, record);
    case 'forked':
      foldFork(state, record);
      break;
    case 'tool_changed':
      state.toolChange = record;
      break;
    case 'tool_accepted':
    case 'tool_dropped':
      resolveToolChange(state, record.tool, record.type === 'tool_accepted');
      break;
    case 'directories_identified':
      state.directories = record;
      return;
    case 'directory_unavailable': {
      const { type: reason, path, replaced } = record;
      state.hold = { reason, path, replaced, detail: describeUnavailableDirectory(record) };
      state.directoryWait = record;
      break;
    }
    case 'directory_accepted':
      state.directories = record;
      state.hold = state.directoryWait = undefined;
      break;
    case 'rebound':
      state.agent = { ...state.agent, config: { ...state.agent.config, ...record.bindings } };
      state.toolChange = undefined;
      break;
    case 'attempt_started':
      foldLostRequest(state);
      if (record.workingDir && changesAgent(state, record))
        state.agent = { ...state.agent, workingDir: record.workingDir };
      state.running = true;
      state.hold = state.directoryWait = undefined;
      state.ending = undefined;
      break;
    case 'reminded':
    case 'message':
      state.notices.push(record.text);
      state.answer = undefined;
      state.reminded = record.type === 'reminded';
      state.recentSteps = [];
      break;
    case 'detached':
      state.detached = true;
      break;
    case 'event_folded':
      state.foldedEvents.add(record.eventId);
      state.refires = { count: (state.refires?.count ?? 0) + 1, latest: record.event };
      break;
    case 'refires_told':
      state.notices.push(record.text);
      state.refires = state.answer = undefined;
      return;
    case 'wait_announced':
      state.announcedWaits.add(record.key);
      state.onWaitFault = record.fault;
      if (!record.fault) return;
      break;
    case 'topped_up':
      for (const [budget, amount] of Object.entries(record.amounts))
        state.limits[budget as keyof Budget] += amount;
      break;
    case 'pause_requested':
      state.hold ??= PAUSED;
      break;
    case 'waiting':
      foldLostRequest(state);
      state.running = false;
      if (record.reason === 'paused') state.hold = PAUSED;
      state.waitingSince = record.at;
      break;
    case 'succeeded':
    case 'failed':
    case 'cancelled':
      // A driver fails a run after its request has ended. A cancel can precede the outcome.
      if (record.type === 'failed') state.model.openRequest = undefined;
      state.running = false;
      state.ending = record;
      break;
    case 'tail_set_aside': {
      const first = state.calls.find(isOpen);
      if (first?.invocation.effect === 'write' && first.invocation.state === 'pending')
        first.maybeSent = true;
      break;
    }
    default:
      return throwUnknownRecord(record);
  }
  state.timeline.push(record);
}

/** An approval applies to the tool's previous descriptor, so the change invalidates it. */
function resolveToolChange(state: RunState, name: string, accepted: boolean): void {
  const descriptor = accepted ? state.toolChange?.descriptor : undefined;
  state.toolChange = undefined;
  state.tools = new Map(state.tools);
  if (descriptor) state.tools.set(name, descriptor);
  else state.tools.delete(name);
  for (const { invocation } of state.calls.filter(isOpen)) {
    if (invocation.tool !== name || invocation.state === 'unknown') continue;
    invocation.state = 'pending';
    delete invocation.decision;
  }
}

function interruptUnsent(state: RunState, at: number): void {
  for (const call of state.calls) {
    if (!isOpen(call) || isInFlight(call) || call.invocation.state === 'unknown') continue;
    closeInvocation(call.invocation, 'interrupted', 'cancelled', 'The run was cancelled.', at);
  }
}

/** Once no call is open, appends the results and then any notices to the model's messages. */
function finishStep(state: RunState): void {
  if (state.calls.length > 0) {
    state.messages.push(buildResultsMessage(state, state.calls));
    if (state.recentSteps.push(state.calls.map((call) => call.invocation)) > STEPS_TO_COMPARE)
      state.recentSteps.shift();
    state.calls = [];
  }
  if (state.notices.length > 0)
    state.messages.push(createUserMessage(state.notices.splice(0).join('\n\n')));
}
