// Submits a call to the gate, with its tool, its arguments and the run's history.
import { isDeepStrictEqual } from 'node:util';
import { MAX_ARGUMENT_DEPTH } from '../util/json-codec/parse.ts';
import { type JsonObject, isObject, computeSha256 } from '../util/json.ts';
import type { GateRequest, Verdict } from '../policy/gate.ts';
import type { ExecutionContext } from './attempt.ts';
import { applyBeforeToolHook } from './hook-calls.ts';
import type { AskedBy, RecordBody } from '../journal/records.ts';
import type { Invocation } from '../journal/report.ts';
import { type RunState, computeWriteKey } from '../journal/state.ts';
import { applyDefaults, getWriteKeys } from '../journal/write-keys.ts';

export type CallVerdict =
  | Exclude<Verdict, { action: 'allow' }>
  /** `args` were authorized, so they are what is sent. `input` is the tool schema's parse of them. */
  | (Extract<Verdict, { action: 'allow' }> & {
      args: JsonObject;
      input: unknown;
      inputKey?: string;
    })
  | { action: 'invalid'; code: 'unknown_tool' | 'invalid_arguments'; message: string };

export function buildGateRequest(
  state: RunState,
  invocation: Invocation,
  inputForms = [invocation.arguments],
): GateRequest {
  const { tool, effect } = invocation;
  const schema = state.tools.get(tool)?.inputSchema;
  // An omitted argument takes its default, so rules must see that too.
  const forms = [...inputForms];
  for (const args of inputForms) {
    const defaultedArgs = applyDefaults(schema, args);
    if (defaultedArgs !== args) forms.push(defaultedArgs);
  }
  const mayRepeat = effect === 'write' && state.uncertainWrites.size > 0;
  const repeats = mayRepeat
    ? forms
        .flatMap((args) => getWriteKeys(state, { tool, arguments: args }))
        .map((key) => state.uncertainWrites.get(key))
        .find(Boolean)
    : undefined;
  return {
    tool,
    effect,
    binding: state.tools.get(tool)?.server?.binding,
    arguments: forms,
    repeats,
    inheritsText: Boolean(state.origin ?? state.manifest.parent),
  };
}

export function buildApprovalRequest(
  { id, askedAt }: Invocation,
  askedBy: AskedBy,
): Extract<RecordBody, { type: 'approval_requested' }> {
  return {
    type: 'approval_requested',
    id,
    askedBy,
    ...(askedAt !== undefined && { newId: computeSha256(id).slice(0, 16) }),
  };
}

/** The parsed input as JSON, if it differs from `args`. */
function getParsedForm(input: unknown, args: JsonObject): JsonObject | undefined {
  if (!isObject(input) || isDeepStrictEqual(input, args)) return undefined;
  return JSON.parse(
    JSON.stringify(input, (_, value: unknown) =>
      typeof value === 'bigint' ? String(value) : value,
    ),
  ) as JsonObject;
}

/** An approval covers what was shown, and not an identical write that became uncertain afterwards. */
function getApprover({ decision, askedBy }: Invocation, verdict: Verdict): string | undefined {
  const isNewRepeat =
    verdict.action === 'ask' &&
    verdict.askedBy.by === 'repeat' &&
    !isDeepStrictEqual(verdict.askedBy, askedBy);
  return decision?.action === 'approved' && !isNewRepeat ? decision.operator : undefined;
}

const rejectTool = (message: string) =>
  ({ action: 'invalid', code: 'unknown_tool', message }) as const;

export async function authorizeInvocation(
  context: ExecutionContext,
  invocation: Invocation,
  { args = invocation.arguments, malformed }: { args?: JsonObject; malformed?: string },
): Promise<CallVerdict> {
  const { state, gate, toolbox, listGrants, hooks } = context;
  const tool = state.tools.get(invocation.tool);
  if (!tool) return rejectTool(`There is no tool named ${JSON.stringify(invocation.tool)}.`);
  if (tool.fault) return rejectTool(`The tool is disabled: ${tool.fault}`);
  if (tool.effect !== invocation.effect)
    return rejectTool(`The tool has become a ${tool.effect} since this call. Nothing was run.`);

  const parsed =
    malformed === undefined
      ? await toolbox.parse(tool, args)
      : {
          error: `The arguments were cut off, are not a JSON object, or are nested over ${MAX_ARGUMENT_DEPTH} levels. Nothing was run.`,
        };
  // A schema may trim, default or transform an argument, so the gate sees both forms.
  const form = 'input' in parsed ? getParsedForm(parsed.input, args) : undefined;
  let verdict = await gate.decide({
    ...buildGateRequest(state, invocation, form ? [args, form] : [args]),
    grants: () => listGrants(state, tool),
  });
  if (hooks.beforeTool && verdict.action !== 'deny' && 'input' in parsed)
    verdict = await applyBeforeToolHook(context, invocation, form ?? args, verdict);
  if (verdict.action === 'deny') return verdict;
  if ('error' in parsed)
    return { action: 'invalid', code: 'invalid_arguments', message: parsed.error };
  const operator = getApprover(invocation, verdict);
  if (operator !== undefined)
    verdict = { action: 'allow', authority: { by: 'operator', operator } };
  if (verdict.action === 'ask') return verdict;
  const inputKey = form && tool.effect === 'write' ? computeWriteKey(tool.name, form) : undefined;
  return { ...verdict, args, input: parsed.input, inputKey };
}
