// Converts an operator's answer into a record, or refuses it.
import { isDeepStrictEqual } from 'node:util';
import { findByPrefix } from '../util/find-by-prefix.ts';
import { ReinsError } from '../util/errors.ts';
import type { JsonObject } from '../util/json.ts';
import { describeRevertRefusal } from '../journal/rerun.ts';
import type { Answer } from '../journal/answer-schema.ts';
import type { ExecutionContext } from '../execution/attempt.ts';
import { getLimits } from '../journal/budget.ts';
import type { RecordFactory } from '../journal/journal.ts';
import { getPendingAction } from '../journal/next.ts';
import type { RecordBody } from '../journal/records.ts';
import type { Invocation, InvocationState } from '../journal/report.ts';
import { buildResult } from '../execution/result.ts';
import { getOpenQuestion, type RunState } from '../journal/state.ts';
import { authorizeInvocation } from '../execution/authorize.ts';
import { isFinal } from '../journal/status.ts';

const createRefusal = (message: string) => new ReinsError('refused', message);

export function findInvocation({ invocations }: RunState, prefix: string): Invocation {
  const renamed = [...invocations.values()].find(({ formerIds }) =>
    formerIds?.some((id) => id.startsWith(prefix)),
  );
  if (renamed && !renamed.id.startsWith(prefix))
    throw createRefusal(
      `That question has lapsed. The call was asked about again as ${renamed.id}.`,
    );
  return invocations.get(findByPrefix('invocation', invocations.keys(), prefix)) as Invocation;
}

function describeHistory({ state, decision, resolution, code }: Invocation): string {
  if (state === 'unknown') return 'its outcome is unknown, and must be resolved';
  if (resolution) return `${resolution.operator} has already resolved it as ${resolution.state}`;
  if (code === 'cancelled') return 'the run was cancelled';
  if (decision) return `${decision.operator} has already ${decision.action} it`;
  return `it is ${state.replace('_', ' ')}`;
}

/** Refuses the answer if the invocation's question has changed since the operator saw it. */
function requireUnchanged(
  invocation: Invocation,
  expected: InvocationState,
  body: RecordBody,
): RecordFactory {
  const { askedBy, resolution } = invocation;
  return () => {
    if (
      invocation.state === expected &&
      invocation.askedBy === askedBy &&
      invocation.resolution === resolution
    )
      return body;
    const problem =
      expected === 'unknown' ? 'is not an unknown write' : 'is not waiting for this decision';
    throw createRefusal(`Invocation ${invocation.id} ${problem}: ${describeHistory(invocation)}.`);
  };
}

function requireNotEnded(draft: RecordFactory): RecordFactory {
  return (state) => {
    if (state.ending && isFinal(state.ending.type))
      throw createRefusal(
        `The run has already ended: it ${state.ending.type === 'cancelled' ? 'was ' : ''}${state.ending.type}.`,
      );
    return draft(state);
  };
}

function getCurrentWait(state: RunState) {
  const pending = getPendingAction(state);
  return pending.action === 'wait' ? pending.wait : undefined;
}

async function checkEdit(
  context: ExecutionContext,
  invocation: Invocation,
  args: JsonObject,
): Promise<void> {
  const verdict = await authorizeInvocation(context, invocation, { args });
  if (verdict.action === 'invalid')
    throw new ReinsError(
      'invalid_input',
      `The edited arguments were not accepted. ${verdict.message}`,
    );
  if (verdict.action === 'deny')
    throw createRefusal(`The edited arguments were denied (${verdict.code}). ${verdict.message}`);
}

async function draftInput(
  invocation: Invocation,
  content: JsonObject | undefined,
  operator: string,
): Promise<RecordFactory> {
  const asked = getOpenQuestion(invocation);
  const errorMessage =
    asked &&
    content &&
    (await import('../tools/json-schema.ts')).findSchemaViolation(
      asked.question.schema,
      content,
      'the answer',
    );
  if (errorMessage)
    throw new ReinsError('invalid_input', `The answer does not fit the form: ${errorMessage}`);
  const answer = content
    ? ({ action: 'accept', content } as const)
    : ({ action: 'decline' } as const);
  return requireNotEnded(() => {
    if (asked && getOpenQuestion(invocation) === asked)
      return { type: 'input_given', id: invocation.id, operator, answer };
    throw createRefusal(`Invocation ${invocation.id} is not waiting for input.`);
  });
}

export async function draftAnswer(
  context: ExecutionContext,
  answer: Exclude<Answer, { type: 'close' }>,
  operator: string,
): Promise<RecordFactory> {
  const { state, secrets } = context;
  const maskText = (text: string | undefined) => (text ? secrets.mask(text) : undefined);
  switch (answer.type) {
    case 'approve': {
      const invocation = findInvocation(state, answer.invocationId);
      const input = secrets.maskAll(answer.arguments);
      const edit = isDeepStrictEqual(input, invocation.arguments) ? undefined : input;
      const draft = requireUnchanged(invocation, 'awaiting_approval', {
        type: 'approved',
        id: invocation.id,
        operator,
        arguments: edit,
      });
      draft(state);
      if (edit) await checkEdit(context, invocation, edit);
      return draft;
    }
    case 'deny': {
      const invocation = findInvocation(state, answer.invocationId);
      return requireUnchanged(invocation, 'awaiting_approval', {
        type: 'denied',
        id: invocation.id,
        operator,
        reason: maskText(answer.reason),
      });
    }
    case 'resolve': {
      const invocation = findInvocation(state, answer.invocationId);
      const { id, lateReply } = invocation;
      const { state: verdict, completedAt } = answer;
      const output = answer.output ?? (lateReply?.state === verdict ? lateReply.output : null);
      const result = await buildResult(context, invocation, { state: verdict, output }, 'operator');
      const details = { code: maskText(answer.code), note: maskText(answer.note) };
      const draft = requireUnchanged(invocation, 'unknown', {
        type: 'resolved',
        id,
        operator,
        state: verdict,
        completedAt,
        ...details,
        ...result,
      });
      return (current) => {
        const record = draft(current);
        const late = invocation.lateReply?.state ?? verdict;
        if (late === verdict || answer.despiteLateReply) return record;
        throw createRefusal(
          `A late reply says that the write ${late}. Read it first. To record the opposite, say that you do so despite the late reply.`,
        );
      };
    }
    case 'top_up':
      return requireNotEnded(() => {
        const wait = getCurrentWait(state);
        const configured = getLimits(state.manifest.snapshot.config);
        const input = Object.entries(answer.amounts ?? {}).filter(([, amount]) => amount);
        const amounts =
          input.length > 0
            ? Object.fromEntries(input)
            : wait && 'budget' in wait && { [wait.budget]: configured[wait.budget] };
        if (!amounts)
          throw createRefusal('No budget is used up. Say which one to raise, and by how much.');
        if ('costUsd' in amounts && configured.costUsd === 0)
          throw createRefusal('The run has no cost limit to raise.');
        return { type: 'topped_up', operator, amounts };
      });
    case 'message':
      if (state.manifest.reverts)
        throw createRefusal(describeRevertRefusal(state.manifest.reverts));
      return requireNotEnded(() => {
        const wait = getCurrentWait(state);
        const asked = wait && !('invocationId' in wait || 'budget' in wait || 'tool' in wait);
        // Only once the pause is in effect: an in-flight reply would not have seen the message.
        const paused = state.hold?.reason === 'paused' && !state.running;
        if (!asked && !paused) throw createRefusal('The run is not waiting for a message.');
        return { type: 'message', operator, text: secrets.mask(answer.text) };
      });
    case 'input':
      if (!isDeepStrictEqual(secrets.maskAll(answer.content), answer.content))
        throw createRefusal(
          "The answer contains one of the run's secrets, and answers are recorded. Give a server its secrets in its config.",
        );
      return draftInput(findInvocation(state, answer.invocationId), answer.content, operator);
    case 'accept_tool':
    case 'drop_tool':
      return requireNotEnded(() => {
        const { tool, descriptor, at } = state.toolChange ?? {};
        if (tool !== answer.tool || at !== (answer.since ?? at))
          throw createRefusal(`The run is not waiting on this change to ${answer.tool}.`);
        if (answer.type === 'accept_tool' && !descriptor)
          throw createRefusal(`The tool ${tool} is gone, so it can only be dropped.`);
        return {
          type: answer.type === 'accept_tool' ? 'tool_accepted' : 'tool_dropped',
          tool,
          operator,
        };
      });
    case 'accept_directory':
      return requireNotEnded(() => {
        const { directoryWait, waitingSince } = state;
        if (directoryWait && !directoryWait.replaced)
          throw createRefusal(
            `The directory ${directoryWait.path} was missing at the last check, so there is no replacement to accept. Restore or create it, then resume the run.`,
          );
        if (!directoryWait || waitingSince !== (answer.since ?? waitingSince))
          throw createRefusal('The run is not waiting on this replacement of a directory.');
        const { path, ids, host } = directoryWait;
        return { type: 'directory_accepted', path, operator, ids, host };
      });
    case 'pause':
      return () => {
        if (!state.running) throw createRefusal('The run is not running.');
        return state.hold ? undefined : { type: 'pause_requested', operator };
      };
    case 'cancel':
      return requireNotEnded(() => ({ type: 'cancelled', operator }));
  }
}
