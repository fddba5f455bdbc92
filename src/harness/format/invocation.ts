import type { AskedBy, Authority } from '../journal/records.ts';
import type { Invocation, InvocationState, RunStatus } from '../journal/report.ts';
import { escapeLine } from './escape.ts';

/** Arguments that commonly identify a call's target, in order of priority. */
const TARGET_FIELDS =
  'path file_path filePath file filename source url uri branch title name key id query pattern command'.split(
    ' ',
  );
/** Arguments that commonly contain a search's query. */
const QUERY_FIELDS = ['text', 'query', 'pattern', 'name'];
const MAX_TARGET_LENGTH = 80;

/** Verbs in a tool's name that are shown as its action. Any other tool is shown by its name. */
const VERBS = new Set(
  'add append copy create delete edit fetch list move push read remove rename run search send update upload verify write'.split(
    ' ',
  ),
);
/** Objects that the target already implies. */
const IMPLIED_OBJECTS = new Set(['file', 'files', 'text']);

const findTextField = (fields: string[], args: Invocation['arguments']) =>
  fields.find((field) => typeof args[field] === 'string' && args[field] !== '');

/** The name of the argument that identifies a call's target. */
export const findTargetField = (args: Invocation['arguments']) =>
  findTextField(TARGET_FIELDS, args);

/** The unescaped value of that argument. */
export function getTarget(args: Invocation['arguments']): string | undefined {
  const field = findTargetField(args);
  return field && (args[field] as string);
}

function truncateTarget(value: string): string {
  const half = MAX_TARGET_LENGTH / 2;
  return escapeLine(
    value.length > MAX_TARGET_LENGTH ? `${value.slice(0, half - 1)}…${value.slice(-half)}` : value,
  );
}

function formatTarget(args: Invocation['arguments']): string | undefined {
  const value = getTarget(args);
  if (value === undefined) return undefined;
  const shown = truncateTarget(value);
  return shown.includes(' ') ? `“${shown}”` : shown;
}

function splitToolName(tool: string) {
  const name = escapeLine(tool.slice(0, 200));
  const [verb = '', ...objects] = name
    .slice(name.lastIndexOf('.') + 1)
    .split(/[_-]|(?<=[a-z])(?=[A-Z])/)
    .map((word) => word.toLowerCase());
  return { name, verb, objects: objects.filter((word) => !IMPLIED_OBJECTS.has(word)) };
}

type CallSummary = Pick<Invocation, 'tool' | 'arguments'>;

/** A call's heading in an exported report. Archives are verified against it, so it never changes. */
export function describeInReport(invocation: CallSummary): string {
  if (invocation.tool === 'reins.ask_operator') return 'Ask the operator';
  const target = formatTarget(invocation.arguments);
  const { name, verb, objects } = splitToolName(invocation.tool);
  if (!target) return `Call ${name}`;
  if (!VERBS.has(verb)) return `Call ${name} on ${target}`;
  const action = verb.charAt(0).toUpperCase() + verb.slice(1);
  return [action, ...objects, target].join(' ');
}

/**
 * A short sentence such as "Write config/app.yaml", on one line and safe to print. It is a
 * heading: an approval shows the tool and all of its arguments too.
 */
export function describeInvocation(invocation: CallSummary): string {
  const { verb, objects } = splitToolName(invocation.tool);
  const field = verb === 'search' && findTextField(QUERY_FIELDS, invocation.arguments);
  if (!field) return describeInReport(invocation);
  const { [field]: query, ...rest } = invocation.arguments;
  const target = formatTarget(rest) ?? [];
  return ['Search', objects, target, `for “${truncateTarget(query as string)}”`].flat().join(' ');
}

/** Why a call could be sent: "approved by ana", "allowed by rule 2". */
export function describeAuthority(authority: Authority): string {
  switch (authority.by) {
    case 'mode':
      return `allowed by the ${authority.mode} policy`;
    case 'rule':
      return `allowed by rule ${authority.rule}`;
    case 'grant':
      return `allowed by ${escapeLine(authority.operator)}'s standing grant`;
    case 'operator':
      return `approved by ${escapeLine(authority.operator)}`;
  }
}

/** Why a call waits for approval: "asked by rule 2". */
export function describeAskedBy(askedBy: AskedBy): string {
  const policySuffix =
    'agent' in askedBy && askedBy.agent ? ` under ${escapeLine(askedBy.agent)}'s policy` : '';
  switch (askedBy.by) {
    case 'mode':
      return `asked because writes need approval${policySuffix}`;
    case 'rule':
      return `asked by rule ${askedBy.rule}${policySuffix}`;
    case 'protected':
      return `asked because ${escapeLine(askedBy.path)} may hold credentials${policySuffix}`;
    case 'hook':
      return "asked by the application's hook";
    case 'repeat':
      return 'asked because an identical write may already have taken effect';
  }
}

export const invocationStateLabels: Record<InvocationState, string> = {
  awaiting_approval: 'Awaiting approval',
  pending: 'Pending',
  succeeded: 'Succeeded',
  failed: 'Failed',
  rejected: 'Rejected',
  unknown: 'Outcome unknown',
  interrupted: 'Interrupted',
};

export const runStateLabels: Record<RunStatus, string> = {
  queued: 'Queued',
  running: 'Running',
  waiting: 'Waiting',
  succeeded: 'Succeeded',
  failed: 'Failed',
  cancelled: 'Cancelled',
};
