import { isCheckable } from '../config/tool-entry.ts';
import { createEmptyBudget } from './budget.ts';
import { chargeInterruption, getLostRequest } from './fold-model.ts';
import type { Journal } from './journal.ts';
import {
  buildApprovalWait,
  buildInputWait,
  getNextAction,
  getPendingAction,
  buildUnknownWait,
} from './next.ts';
import type { Damage, RunReport, RunStatus, RunSummary, Wait } from './report.ts';
import { type RunState, isInFlight } from './state.ts';
import { isFinal } from './status.ts';

const SUCCESS_DETAILS: Record<string, string> = {
  solution_delivered: 'The model gave its answer.',
  action_verified: 'Every action passed its verification.',
  remote_branch_observed: 'A tool reported the remote branch.',
};

/** The questions of live calls. A write's question is void once its driver has exited. */
function listInvocationWaits({ calls }: RunState, driven: boolean): Wait[] {
  return calls.flatMap((call) =>
    driven || !isInFlight(call) ? (buildInputWait(call.invocation) ?? []) : [],
  );
}

/** The wait that blocks the run. */
function getBlockingWait(state: RunState, driven: boolean): Wait | undefined {
  if (state.running)
    return listInvocationWaits(state, driven).find(() => state.calls.some(isInFlight));
  const next = getNextAction(state);
  return next.action === 'wait' ? next.wait : undefined;
}

function listWaits(state: RunState, blocking: Wait | undefined, driven: boolean): Wait[] {
  const awaiting = state.calls.filter(({ invocation }) => invocation.state === 'awaiting_approval');
  return [
    ...[...state.unknownWrites].map((write) => {
      const tool = state.tools.get(write.tool);
      const checkable = tool && isCheckable(state.agent.config, tool);
      return { ...buildUnknownWait(write), ...(checkable && { checkable: true as const }) };
    }),
    ...(blocking && !('invocationId' in blocking) ? [blocking] : []),
    ...listInvocationWaits(state, driven),
    ...awaiting.map(({ invocation }) => buildApprovalWait(invocation)),
  ];
}

function getRunStatus(
  { ending, running, manifest }: RunState,
  blocking: Wait | undefined,
): [RunStatus, string | null, string | null] {
  switch (ending?.type) {
    case 'succeeded':
      if (manifest.reverts) return ['succeeded', ending.reason, 'The revert has ended.'];
      return ['succeeded', ending.reason, SUCCESS_DETAILS[ending.reason] ?? null];
    case 'failed':
      return ['failed', ending.reason, ending.message];
    case 'cancelled':
      return ['cancelled', 'cancelled', `Cancelled by ${ending.operator}.`];
    case undefined:
      return blocking
        ? ['waiting', blocking.reason, blocking.detail]
        : [running ? 'running' : 'queued', null, null];
  }
}

/** Whether a new attempt would make progress. */
export function isResumable(state: RunState): boolean {
  if (state.ending) return !isFinal(state.ending.type);
  return state.running || state.calls.some(isInFlight) || getPendingAction(state).action !== 'wait';
}

function buildStalledStatus(reason: string, detail: string) {
  const state = 'failed' as const;
  return {
    state,
    reason,
    detail,
    interrupted: false,
    writeInFlight: false,
    resumable: false,
    waits: [],
  };
}

function buildDamagedStatus(damage: Damage) {
  return { ...buildStalledStatus('damaged', `The run is damaged: ${damage.message}.`), damage };
}

/** With no driver alive, an open request is reported before any record closes it. Damage may hide its outcome. */
function getUnfoldedRequest({ state, damage }: Journal, driven: boolean) {
  return driven || damage ? undefined : getLostRequest(state);
}

function getBudgets(journal: Journal, driven: boolean): RunSummary['budgets'] {
  const { limits, used, costUnknown, usageEstimated } = journal.state;
  const spending = { used: { ...used }, costUnknown, usageEstimated };
  const lostRequest = getUnfoldedRequest(journal, driven);
  if (lostRequest) chargeInterruption(spending, lostRequest);
  return {
    limits: { ...limits },
    used: { ...spending.used, costUsd: spending.costUnknown ? null : spending.used.costUsd },
    ...(spending.usageEstimated && { estimated: true }),
  };
}

/** `driven` is whether a driver is alive. */
export function buildSummary(journal: Journal, driven: boolean): RunSummary {
  const { id, state, tail, damage } = journal;
  const {
    origin,
    manifest: { event, snapshot, createdAt, parent, reverts },
  } = state;
  const blocking = getBlockingWait(state, driven);
  const [status, reason, detail] = getRunStatus(state, blocking);
  return {
    id,
    state: status,
    reason,
    detail,
    output: state.output,
    interrupted: state.running && !driven,
    writeInFlight: state.calls.some(isInFlight),
    resumable: !driven && isResumable(state),
    agent: snapshot.config.profile.name,
    goal: origin?.message ?? event.goal,
    ...(origin && {
      origin: {
        from: origin.from,
        step: origin.step,
        laterWrites: origin.laterWrites,
        ...(origin.reverted && { reverted: origin.reverted }),
        message: origin.message,
      },
    }),
    fingerprint: snapshot.fingerprint,
    ...(state.detached && { detached: true }),
    ...(state.onWaitFault && { onWaitFault: state.onWaitFault }),
    ...(parent && { parent: { runId: parent.runId, invocationId: parent.invocationId } }),
    ...(reverts && { reverts }),
    createdAt,
    updatedAt: state.updatedAt,
    records: state.seq,
    budgets: getBudgets(journal, driven),
    waits: listWaits(state, blocking, driven),
    ...(tail.length > 0 && !driven && { tornBytes: tail.length }),
    ...(damage && buildDamagedStatus(damage)),
  };
}

/** The summary of an unreadable run. `cause` is its damage or an error message. */
export function buildUnreadableSummary(id: string, cause: Damage | string): RunSummary {
  return {
    id,
    output: null,
    agent: '',
    goal: '',
    fingerprint: '',
    createdAt: 0,
    updatedAt: 0,
    records: 0,
    budgets: { limits: createEmptyBudget(), used: { ...createEmptyBudget(), costUsd: null } },
    ...(typeof cause === 'string'
      ? buildStalledStatus('unreadable', cause)
      : buildDamagedStatus(cause)),
  };
}

export function buildReport(journal: Journal, driven: boolean): RunReport {
  const { invocations, artifacts, messages, timeline, manifest, agent } = journal.state;
  const { event, snapshot } = manifest;
  const lostRequest = getUnfoldedRequest(journal, driven);
  return {
    run: buildSummary(journal, driven),
    invocations: [...invocations.values()],
    artifacts,
    messages,
    timeline: lostRequest ? [...timeline, lostRequest] : timeline,
    event,
    snapshot,
    ...(timeline.some(({ type }) => type === 'rebound') && { reboundConfig: agent.config }),
    ...(agent.workingDir !== snapshot.workingDir && { workingDir: agent.workingDir }),
  };
}
