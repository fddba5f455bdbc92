import {
  type Json,
  type JsonObject,
  describeAskedBy,
  describeAuthority,
  describeFinding,
  describeInvocation,
  escapeLine,
  escapeText,
  invocationStateLabels,
  stringifyJson,
} from '../../harness/format/index.ts';
import { toText } from '../../harness/runtime/entries/config.ts';
import type { Invocation } from '../../harness/runtime/index.ts';
import { excerpt, indent, lines, paint, paintState, quoted, section } from './layout.ts';

function valueText(value: Json): string {
  return typeof value === 'string' && value.includes('\n')
    ? `\n${indent(quoted(value))}`
    : ` ${escapeText(stringifyJson(value, 2))}`;
}

/** Every argument, whole. */
export function argumentsText(values: JsonObject): string {
  const fields = Object.entries(values).map(
    ([name, value]) => `${paint('cyan', escapeLine(name))}:${valueText(value)}`,
  );
  return fields.join('\n') || '(no arguments)';
}

export const stateText = ({ state, checkFailed }: Invocation) =>
  checkFailed && state === 'succeeded'
    ? paintState('failed', 'Check failed')
    : paintState(state, invocationStateLabels[state]);

/** What the call does, then on whose authority or why it came to nothing. */
export function callText(invocation: Invocation): string {
  const { authority, code, effect, output, resolution, originalArguments } = invocation;
  const notes = [
    originalArguments && 'edited',
    effect === 'write' && authority && describeAuthority(authority),
    resolution && `resolved by ${escapeLine(resolution.operator)}`,
    code && escapeLine(code) + (output === null ? '' : `: ${excerpt(toText(output), 160)}`),
  ].filter(Boolean);
  const aside = notes.length > 0 ? paint('dim', ` · ${notes.join(' · ')}`) : '';
  return describeInvocation(invocation) + aside;
}

export function card(title: string, invocation: Invocation, facts: (string | false | undefined)[]) {
  const { tool, effect, step, id } = invocation;
  const about = `${escapeLine(tool)} · ${effect} · step ${step} · invocation ${escapeLine(id)}`;
  return section(
    title,
    lines([paint('dim', about), argumentsText(invocation.arguments), ...facts]),
  );
}

function checkText({ at, findings, reply }: NonNullable<Invocation['checks']>[number]): string {
  const said =
    reply &&
    `${escapeLine(reply.tool)} ${reply.state === 'failed' ? 'failed' : 'says'}:\n${indent(quoted(toText(reply.output)))}`;
  return `Checked at ${new Date(at).toISOString()}:\n${indent(lines([...findings.map(describeFinding), said]))}`;
}

/** All that an operator needs to approve a call or to resolve its outcome. `effect` shows what the call does. */
export function decisionCard(invocation: Invocation, effect?: string): string {
  const { askedBy, authority, sentAt, unknown, lateReply, state, lapsed, checks = [] } = invocation;
  const action = describeInvocation(invocation);
  if (state !== 'unknown')
    return card(`Approval needed: ${action}`, invocation, [
      effect,
      lapsed &&
        paint('yellow', 'The earlier approval lapsed: the target changed after it was shown.'),
      askedBy && paint('dim', `(${describeAskedBy(askedBy)})`),
    ]);
  return card(`Outcome unknown: ${action}`, invocation, [
    effect,
    sentAt !== undefined &&
      authority &&
      `Sent at ${new Date(sentAt).toISOString()}, ${describeAuthority(authority)}.`,
    unknown && escapeLine(unknown.message),
    unknown?.mayStillAct &&
      paint('yellow', 'The tool is not known to have stopped, and may still act.'),
    unknown?.log && `The server's last stderr:\n${indent(quoted(unknown.log.trimEnd()))}`,
    lateReply &&
      `A late reply says that it ${lateReply.state}:\n${indent(quoted(toText(lateReply.output)))}`,
    ...checks.map(checkText),
  ]);
}
