import type { ContractReason } from './records.ts';
import type { Artifact, Invocation } from './report.ts';
import type { RunState } from './state.ts';

export type ContractResult =
  { met: true; reason: string } | { met: false; reason: ContractReason; missing: string };

/** The artifacts of `type` that a tool or an operator reported, oldest first. */
function listEvidence(state: RunState, type: string | undefined): Artifact[] {
  return state.artifacts.filter(({ id, type: kind, invocationId = '' }) => {
    const invocation = state.invocations.get(invocationId);
    return (
      kind === type && invocation?.state === 'succeeded' && invocation.artifactIds?.includes(id)
    );
  });
}

/** An error for each verifying command whose latest run precedes the last edit or did not pass. */
function listUnpassedCommands(state: RunState, actionType: string | undefined): string[] {
  const { commands } = state.manifest.snapshot.config;
  const calls = [...state.invocations.values()];
  // An edit that ended in an error may still have changed something.
  const mayHaveEdited = ({ tool, sentAt, code, resolution }: Invocation) =>
    state.manifest.snapshot.tools.some(
      ({ name, artifact }) => name === tool && artifact?.artifactType === actionType,
    ) &&
    (resolution ? resolution.state === 'succeeded' : sentAt !== undefined && code !== 'not_sent');
  const laterCalls = calls.slice(calls.findLastIndex(mayHaveEdited) + 1);
  return commands.flatMap(({ name, verifies }) => {
    if (!verifies) return [];
    const latest = laterCalls.findLast(({ tool, sentAt }) => tool === name && sentAt !== undefined);
    if (!latest) return `${name} has not run since the last action, and must pass after it.`;
    const check = state.artifacts.find(({ id }) => id === latest.artifactIds?.[0]);
    return latest.state === 'succeeded' && check?.status === 'passed'
      ? []
      : `${name} did not pass its latest run.`;
  });
}

/** Describes the unverified actions. Undefined if each action's latest check passed. */
function describeUnverifiedAction(
  state: RunState,
  actionType?: string,
  verificationType?: string,
): string | undefined {
  const actions = listEvidence(state, actionType);
  if (actions.length === 0)
    return `No tool has reported an action (an artifact of the type "${actionType}").`;
  const order = new Map(state.artifacts.map((artifact, index) => [artifact, index]));
  const getIndex = (artifact?: Artifact) => (artifact && order.get(artifact)) ?? -1;
  const checks = listEvidence(state, verificationType);
  const indexLatestChecks = (link: 'subjectArtifactId' | 'subjectExternalId') =>
    new Map(checks.filter((check) => check[link]).map((check) => [check[link], check]));
  const byArtifact = indexLatestChecks('subjectArtifactId');
  const byExternal = indexLatestChecks('subjectExternalId');
  const verifiers = state.manifest.snapshot.config.commands.filter(({ verifies }) => verifies);
  const overall = checks.findLast(({ invocationId = '' }) =>
    verifiers.some(({ name }) => name === state.invocations.get(invocationId)?.tool),
  );
  const actionErrors = actions.flatMap((action) => {
    const [a, b] = [byArtifact.get(action.id), byExternal.get(action.externalId)];
    const latest = getIndex(a) > getIndex(b) ? a : b;
    // The commands verify this action, unless a check linked to it came later.
    if (verifiers.length > 0 && getIndex(latest) <= Math.max(getIndex(overall), getIndex(action)))
      return [];
    const name = `The action ${action.id}${action.externalId ? ` (external id ${JSON.stringify(action.externalId)})` : ''}`;
    if (getIndex(latest) < getIndex(action))
      return `${name} has no verification linked to it and made after it.`;
    return latest?.status === 'passed' ? [] : `${name} did not pass its latest verification.`;
  });
  const errors = [...listUnpassedCommands(state, actionType), ...actionErrors];
  return errors.length > 0 ? errors.slice(0, 20).join(' ') : undefined;
}

/** Whether the model's answer completes the run. */
export function evaluateContract(state: RunState): ContractResult {
  const { mode, parameters } = state.manifest.snapshot.config.profile.completion;
  const { artifactType, actionType, verificationType } = parameters;
  const buildResult = (
    reason: string,
    unmet: ContractReason,
    missing: string | false | undefined,
  ): ContractResult => (missing ? { met: false, reason: unmet, missing } : { met: true, reason });
  switch (mode) {
    case 'solution_delivered': {
      const delivered = state.artifacts.some(
        (artifact) => artifact.provenance === 'model' && artifact.type === artifactType,
      );
      const missing = state.answer?.cutOff
        ? 'The answer was cut off before its end. A shorter one is needed.'
        : !delivered && `There is no written answer of the type "${artifactType}".`;
      return buildResult('solution_delivered', 'solution_artifact_required', missing);
    }
    case 'action_with_verification':
    case 'pipeline_verification':
      return buildResult(
        'action_verified',
        'linked_observed_action_and_verification_required',
        describeUnverifiedAction(state, actionType, verificationType),
      );
    case 'observed_remote_branch': {
      const observed = listEvidence(state, artifactType).some((artifact) => artifact.externalId);
      const missing =
        !observed &&
        `No tool has reported a branch (an artifact of the type "${artifactType}" with an external id).`;
      return buildResult('remote_branch_observed', 'observed_remote_branch_required', missing);
    }
  }
}
