import { stringifyJson } from '../../util/json-codec/stringify.ts';
import { type Json, type JsonObject, isObject } from '../../util/json.ts';
import type { Invocation, TimelineEntry } from '../../journal/report.ts';
import { describeFinding } from '../../format/evidence.ts';
import {
  describeAskedBy,
  describeAuthority,
  describeInReport,
  invocationStateLabels,
} from '../../format/invocation.ts';
import { describeInterruption, describeNote } from '../../format/timeline.ts';
import { budgetKeys, budgetLabels, formatBudget } from '../../format/units.ts';
import { type Content, type Html, html, renderText } from './html.ts';

/** UTC, so that the report is the same in every time zone. */
export const formatUtc = (at: number) => new Date(at).toISOString().slice(0, 19).replace('T', ' ');

export const renderBadge = (state: string, label: string) =>
  html`<span class="state ${state}">${label}</span>`;

export const renderFacts = (rows: [name: string, value: Content][]) =>
  html`<dl>${rows.map(([name, value]) => value && html`<dt>${renderText(name)}</dt><dd>${value}</dd>`)}</dl>`;

const formatValue = (value: Json) =>
  renderText(typeof value === 'string' ? value : stringifyJson(value, 2));

export const renderDetails = (title: string, value: Json) =>
  html`<details><summary>${title}</summary><pre>\n${formatValue(value)}</pre></details>`;

const renderFields = (args: JsonObject) =>
  renderFacts(
    Object.entries(args).map(([name, value]) => [name, html`<code>${formatValue(value)}</code>`]),
  );

function listHistory(call: Invocation): string[] {
  const { askedBy, decision, authority, unknown, checks = [], resolution, lateReply } = call;
  const formatNote = (note: string | undefined) => (note ? `: ${note}` : '');
  return [
    call.inherited && 'made in the run that this one came from',
    askedBy && describeAskedBy(askedBy),
    call.lapsed && 'an earlier approval lapsed, because its target changed',
    decision &&
      `${decision.action} by ${decision.operator} at ${formatUtc(decision.at)}${formatNote(decision.reason)}`,
    authority && authority.by !== 'operator' && describeAuthority(authority),
    ...(call.inputs ?? []).map(
      ({ question, answer, operator }) =>
        `the tool asked: ${question.message}${answer ? ` ${operator} answered ${stringifyJson(answer)}` : ''}`,
    ),
    call.child && `delegated to run ${call.child.runId}`,
    unknown && `no answer came: ${unknown.message}`,
    ...checks.flatMap(({ operator, findings, reply }) =>
      [
        ...findings.map(describeFinding),
        ...(reply ? [`${reply.tool} said ${stringifyJson(reply.output)}`] : []),
      ].map((found) => `checked by ${operator}: ${found}`),
    ),
    resolution &&
      `recorded as ${resolution.state} by ${resolution.operator} at ${formatUtc(resolution.at)}${formatNote(resolution.note)}`,
    lateReply && `a late reply said that it ${lateReply.state}`,
  ].filter((line) => typeof line === 'string');
}

function renderInvocation(call: Invocation): Html {
  const { state, originalArguments, output, changes = [] } = call;
  const hasOutput = output !== null && !(isObject(output) && Object.keys(output).length === 0);
  return html`<article>
<h3>${renderBadge(state, invocationStateLabels[state])}${describeInReport(call)}</h3>
<small>${renderText(call.tool)} · ${call.effect} · ${call.id}${call.code && ` · ${call.code}`}</small>
${renderFields(call.arguments)}
${listHistory(call).map((line) => html`<p>${renderText(line.charAt(0).toUpperCase() + line.slice(1))}</p>`)}
${originalArguments && renderDetails("The model's arguments, before the edit", originalArguments)}
${changes.map(({ before }) => before?.text !== undefined && renderDetails('Content before the write', before.text))}
${hasOutput && renderDetails('Result', output)}
</article>`;
}

function describeEntry(
  entry: Exclude<TimelineEntry, { type: 'model' | 'model_interrupted' | 'invocation' }>,
) {
  switch (entry.type) {
    case 'attempt_started':
    case 'succeeded':
      return undefined;
    case 'waiting':
      return `Waited: ${entry.reason.replaceAll('_', ' ')}`;
    case 'failed':
      return `Failed: ${entry.message}`;
    case 'cancelled':
      return `${entry.operator} cancelled the run`;
    case 'pause_requested':
      return `${entry.operator} paused the run`;
    case 'reminded':
      return `The model was reminded: ${entry.text}`;
    case 'message':
      return `${entry.operator} said: ${entry.text}`;
    case 'topped_up': {
      const added = budgetKeys.flatMap((key) =>
        entry.amounts[key] ? `${budgetLabels[key]} +${formatBudget(key, entry.amounts[key])}` : [],
      );
      return `${entry.operator} topped up: ${added.join(', ')}`;
    }
    case 'tail_set_aside':
      return 'A half-written record was set aside';
    default:
      return describeNote(entry);
  }
}

export function renderTimelineItem(entry: TimelineEntry, calls: Map<string, Invocation>): Content {
  const time = html`<time title="${formatUtc(entry.at)}">${formatUtc(entry.at).slice(11)}</time>`;
  if (entry.type === 'invocation') {
    const call = calls.get(entry.invocationId);
    return call && html`<li id="call-${call.id}">${time}${renderInvocation(call)}</li>\n`;
  }
  if (entry.type === 'model') {
    return html`<li>${time}<div><h3>Step ${entry.step} <small>${renderText(entry.model ?? '')}</small></h3>
${entry.reasoning && renderDetails('Reasoning', entry.reasoning)}<p>${renderText(entry.text)}</p></div></li>\n`;
  }
  if (entry.type === 'model_interrupted') {
    return html`<li>${time}<div><p><small>${renderText(`${describeInterruption(entry)} · ${entry.model}`)}</small></p>
${entry.reasoning && renderDetails('Reasoning', entry.reasoning)}<p>${renderText(entry.text)}</p></div></li>\n`;
  }
  const sentence = describeEntry(entry);
  return sentence && html`<li>${time}<p><small>${renderText(sentence)}</small></p></li>\n`;
}
