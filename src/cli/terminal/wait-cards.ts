// What an operator must see to answer a wait.
import type { Invocation, RunReport, Wait } from '../../harness/runtime/index.ts';
import { type Question, buildCommandLine } from '../../harness/runtime/entries/runs.ts';
import {
  describeInvocation,
  escapeLine,
  listChangedParts,
  listFormFields,
} from '../../harness/format/index.ts';
import type { Diffs } from './diffs.ts';
import { fieldText } from './form-fields.ts';
import { card, decisionCard } from './invocation-text.ts';
import { indent, lines, paint, quoted, section, shellWord, table } from './layout.ts';

export function questionCard(invocation: Invocation, question: Question): string {
  const fields = listFormFields(question).map((field) => [
    paint('cyan', escapeLine(field.name)),
    fieldText(field),
  ]);
  return card(`Input needed: ${describeInvocation(invocation)}`, invocation, [
    `The tool asks:\n${indent(quoted(question.message))}`,
    fields.length > 0 && `Fields:\n${indent(table(fields))}`,
  ]);
}

function changeCard({ tool, before, after }: Wait & { reason: 'tool_changed' }): string {
  if (!after) return section(`Tool gone: ${escapeLine(tool)}`, 'Its server no longer lists it.');
  const changes = listChangedParts(before, after).flatMap((part) => [
    `${paint('red', `${part.label} before:`)}\n${indent(quoted(part.before))}`,
    `${paint('green', `${part.label} after:`)}\n${indent(quoted(part.after))}`,
  ]);
  return section(`Tool changed: ${escapeLine(tool)}`, lines(changes));
}

/** Tells one wait's card from another's. */
export const cardKey = (wait: Wait) =>
  `${wait.reason} ${'invocationId' in wait ? wait.invocationId : wait.since}`;

/** Undefined for a wait whose `detail` says it all. */
export function waitCard(
  wait: Wait,
  { invocations, snapshot }: RunReport,
  diffs?: Diffs,
): string | undefined {
  if (wait.reason === 'tool_changed') return changeCard(wait);
  const invocation =
    'invocationId' in wait && invocations.find(({ id }) => id === wait.invocationId);
  if (!invocation) return undefined;
  if (wait.reason === 'input_required') return questionCard(invocation, wait.question);
  const words = buildCommandLine(snapshot?.config.commands ?? [], invocation);
  const command = words && `Command: ${escapeLine(words.map(shellWord).join(' '))}`;
  return decisionCard(invocation, lines([command, diffs?.get(invocation.id)]));
}
