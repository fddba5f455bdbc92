// A parent's side of a call to another agent.
import { type EventInput, eventSchema, computeRunId } from '../../config/event.ts';
import { hasCode, getErrorMessage } from '../../util/errors.ts';
import { toText } from '../../util/json.ts';
import type { Attempt } from '../attempt.ts';
import { getLimits } from '../../journal/budget.ts';
import { runAfterToolHook } from '../hook-calls.ts';
import { DamageError } from '../../journal/journal.ts';
import type { Authority, Budget, WriteKeyIds } from '../../journal/records.ts';
import type { Invocation, RunSummary } from '../../journal/report.ts';
import { buildResult } from '../result.ts';
import type { RunState } from '../../journal/state.ts';
import { buildChildSource } from '../../config/child-agents.ts';
import { isTerminal } from '../../journal/status.ts';

export function buildChildEvent(parentId: string, { id, arguments: args }: Invocation): EventInput {
  return { source: 'reins/parent', externalId: `${parentId}/${id}`, goal: toText(args.goal ?? '') };
}

/** The child's own limits, capped at the parent's remaining budget. The parent spends nothing meanwhile. */
function reserveBudget({ limits, used }: RunState, own: Budget): Budget {
  const reserved = { ...own };
  for (const budget of Object.keys(own) as (keyof Budget)[]) {
    // A limit of 0 would mean none.
    const remaining = Math.max(
      limits[budget] - used[budget] - Number(budget === 'toolCalls'),
      budget === 'costUsd' ? 1e-9 : 1,
    );
    if (limits[budget] > 0) reserved[budget] = Math.min(own[budget] || remaining, remaining);
  }
  return reserved;
}

/** Starts or continues the child, until it waits or ends. */
export async function runChild(
  attempt: Attempt,
  invocation: Invocation,
  authority: Authority,
): Promise<void> {
  const { journal, state, secrets, driveChild } = attempt;
  const { id } = invocation;
  const agentName = state.tools.get(invocation.tool)?.agent;
  const source = buildChildSource(state.agent, agentName, secrets.masked);
  if (!source)
    return attempt.appendRecord({
      type: 'closed',
      id,
      state: 'failed',
      code: 'unknown_tool',
      message: 'The run has no such agent.',
    });
  const child = invocation.child ?? {
    runId: computeRunId(eventSchema.parse(buildChildEvent(journal.id, invocation))),
    limits: reserveBudget(state, getLimits(source.config)),
  };
  if (
    !invocation.child &&
    !(await attempt.appendIfUnchanged({ type: 'intent', id, authority, child }))
  )
    return;
  // The child's id derives from this invocation's. If that were lost, the child could start again.
  await journal.flush();
  let run: RunSummary;
  let doubts: WriteKeyIds;
  try {
    ({ run, doubts } = await driveChild(attempt, invocation, source, child));
  } catch (error) {
    if (hasCode(error, 'store_failed')) throw error;
    if (error instanceof DamageError && error.damage.closed) {
      const output = `${error.message} The agent may have made changes before that.`;
      await attempt.appendIfUnchanged({ type: 'replied', id, state: 'failed', output });
      return;
    }
    const message = secrets.mask(
      `The agent ${source.config.profile.name} could not be run: ${getErrorMessage(error)}`,
    );
    if (!attempt.stopping.aborted)
      await attempt.appendIfUnchanged({ type: 'failed', reason: 'tool_unavailable', message });
    return;
  }
  if (!isTerminal(run)) {
    const detail = run.waits[0]?.detail ?? run.detail ?? '';
    if (!attempt.stopping.aborted)
      await attempt.appendIfUnchanged({ type: 'child_waiting', id, detail });
    return;
  }
  const reply =
    run.state === 'succeeded'
      ? { state: 'succeeded' as const, output: run.output }
      : { state: 'failed' as const, output: run.detail };
  await attempt.appendRecord({
    type: 'replied',
    id,
    state: reply.state,
    ...(await buildResult(attempt, invocation, reply, 'tool')),
    bytes: 0,
    spent: { ...run.budgets.used, ...(run.budgets.estimated && { estimated: true }) },
    ...(doubts.length > 0 && { doubts }),
  });
  if (attempt.hooks.afterTool) await runAfterToolHook(attempt, invocation);
}
