// Calls the application's hooks for the loop.
import { addAbortListener } from 'node:events';
import type { LanguageModelV4Prompt } from '@ai-sdk/provider';
import { getErrorMessage } from '../util/errors.ts';
import type { Hooks, ToolCallView } from './hooks.ts';
import type { JsonObject } from '../util/json.ts';
import type { Verdict } from '../policy/gate.ts';
import type { ExecutionContext } from './attempt.ts';
import { joinText } from '../journal/fold-model.ts';
import type { RecordBody } from '../journal/records.ts';
import type { Invocation } from '../journal/report.ts';

/** The timeout of a hook once its attempt has been aborted. */
const GRACE_MS = 2000;

type Hook<Name extends keyof Hooks> = NonNullable<Hooks[Name]>;

function callHook<Name extends keyof Hooks>(
  { hooks, secrets, clock, aborted }: ExecutionContext,
  name: Name,
  input: Parameters<Hook<Name>>[0],
): Promise<{ value?: Awaited<ReturnType<Hook<Name>>>; error?: string }> {
  const hook = hooks[name] as (copy: typeof input) => Awaited<ReturnType<Hook<Name>>>;
  const timeout = Promise.withResolvers<{ error: string }>();
  const expire = () => timeout.resolve({ error: `The run was stopped while ${name} was at work.` });
  let cancelTimer: (() => void) | undefined;
  const listener =
    aborted && addAbortListener(aborted, () => (cancelTimer = clock.after(GRACE_MS, expire)));
  const outcome = Promise.try(() => hook.call(hooks, structuredClone(input))).then(
    (value) => ({ value }),
    (error: unknown) => ({ error: secrets.mask(`A hook threw: ${getErrorMessage(error)}`) }),
  );
  return Promise.race([outcome, timeout.promise]).finally(() => {
    listener?.[Symbol.dispose]();
    cancelTimer?.();
  });
}

function buildCallView(
  { journal }: ExecutionContext,
  { id, tool, effect }: Invocation,
  args: JsonObject,
): ToolCallView {
  return { runId: journal.id, invocationId: id, tool, effect, arguments: args };
}

async function recordHookFailure({ journal }: ExecutionContext, message: string): Promise<void> {
  await journal.append(({ ending }) =>
    ending ? undefined : { type: 'failed', reason: 'hook_failed', message },
  );
}

export async function applyBeforeToolHook(
  context: ExecutionContext,
  invocation: Invocation,
  args: JsonObject,
  verdict: Verdict,
): Promise<Verdict> {
  const view = buildCallView(context, invocation, args);
  const { value, error } = await callHook(context, 'beforeTool', view);
  const reason =
    error ??
    (value && typeof value === 'object' ? `A hook denied this call: ${value.deny}` : undefined);
  if (reason) return { action: 'deny', code: 'hook_denied', message: reason };
  return value === 'ask' && verdict.action === 'allow'
    ? { action: 'ask', askedBy: { by: 'hook' } }
    : verdict;
}

export async function runBeforeModelHook(
  context: ExecutionContext,
  prompt: LanguageModelV4Prompt,
): Promise<boolean> {
  const { error } = await callHook(context, 'beforeModel', { runId: context.journal.id, prompt });
  // After an abort no request would be made anyway, and the next attempt calls the hook again.
  if (error && !context.aborted?.aborted) await recordHookFailure(context, error);
  return !error;
}

/** `blocked` is part of the reply's own record, so no crash can separate the two. */
export async function applyAfterModelHook(
  context: ExecutionContext,
  record: RecordBody,
): Promise<RecordBody> {
  if (record.type !== 'model_replied') return record;
  const calls = record.parts.flatMap((part) =>
    part.type === 'call' ? { tool: part.tool, arguments: part.arguments } : [],
  );
  const text = joinText(record.parts, 'text');
  const { error } = await callHook(context, 'afterModel', {
    runId: context.journal.id,
    text,
    calls,
  });
  return error ? { ...record, artifacts: undefined, blocked: error } : record;
}

export async function runAfterToolHook(context: ExecutionContext, invocation: Invocation) {
  const { arguments: args, state, output } = invocation;
  const view = buildCallView(context, invocation, args);
  const { error } = await callHook(context, 'afterTool', { ...view, state, output });
  if (error) await recordHookFailure(context, error);
}
