import type { AgentResources } from './environment.ts';
import { hasStopped } from '../sandbox/process/group-tracker.ts';
import type { RecordBody } from '../journal/records.ts';
import type { Call, RunState } from '../journal/state.ts';
import { buildApprovalRequest, buildGateRequest } from './authorize.ts';

/** Builds the record for a write that an earlier driver left in flight. Only a driver may call it. */
export async function buildRecoveryRecord(
  state: RunState,
  { gate, listGrants }: Pick<AgentResources, 'gate' | 'listGrants'>,
  { invocation }: Call,
  /** The driver may only have lost its connection, and may still send the write. */
  mayBeAlive = state.isAdopted,
): Promise<RecordBody> {
  const { id, process } = invocation;
  if (invocation.sentAt !== undefined) {
    const mayStillAct = mayBeAlive || !(process && (await hasStopped(process)) && process.marker);
    return {
      type: 'unknown',
      id,
      code: 'crash',
      message: mayBeAlive
        ? 'Its driver stopped, or lost the store, before the reply was recorded.'
        : 'Reins stopped before the reply was recorded.',
      mayStillAct,
    };
  }
  const tool = state.tools.get(invocation.tool);
  const verdict = await gate.decide({
    ...buildGateRequest(state, invocation),
    grants: tool && (() => listGrants(state, tool)),
  });

  if (verdict.action === 'ask' && !invocation.decision)
    return buildApprovalRequest(invocation, verdict.askedBy);
  // A denial that depends on the file system may be newer than the lost record.
  if (verdict.action === 'deny' && verdict.certain)
    return { type: 'closed', id, state: 'rejected', code: verdict.code, message: verdict.message };
  const message =
    'The journal ended in a half-written record, which could have been the intent to send it.';
  return { type: 'unknown', id, code: 'torn_tail', message, mayStillAct: true };
}
