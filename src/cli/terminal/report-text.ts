// A run's report, for people.
import type { Answer, Outcome, RunReport, RunSummary } from '../../harness/runtime/index.ts';
import {
  budgetKeys,
  budgetLabels,
  describeInterruption,
  escapeLine,
  escapeText,
  formatAgo,
  formatBudget,
  formatBytes,
  formatCount,
  formatUsed,
  runStateLabels,
} from '../../harness/format/index.ts';
import type { Diffs } from './diffs.ts';
import { forkText } from './fork-text.ts';
import { callText, stateText } from './invocation-text.ts';
import {
  excerpt,
  lines,
  paint,
  paintState,
  paragraphs,
  quoted,
  section,
  shortId,
  table,
} from './layout.ts';
import { type Place, nextCommands } from './next-commands.ts';
import { cardKey, waitCard } from './wait-cards.ts';

export function runStateText({ state, waits, interrupted, damage }: RunSummary): string {
  if (damage) return damage.closed ? paint('dim', 'Closed') : paint('red', 'Damaged');
  if (interrupted) return paintState('interrupted', 'Interrupted');
  // Some of its calls are decided and others are not, so it needs the operator all the same.
  const shown = state === 'queued' && waits.length > 0 ? 'waiting' : state;
  return paintState(shown, runStateLabels[shown]);
}

function headline(run: RunSummary): string {
  const reason = run.reason && run.reason !== run.state ? ` (${escapeLine(run.reason)})` : '';
  return lines([
    `${runStateText(run)}${reason} · ${escapeLine(run.agent)} · run ${escapeLine(run.id)}`,
    run.detail && escapeText(run.detail),
    run.detached &&
      run.state === 'queued' &&
      'A worker or a console that has its agent drives it, now or when one next starts.',
    run.onWaitFault && paint('yellow', `The onWait command ${escapeLine(run.onWaitFault)}`),
    run.interrupted && run.writeInFlight && 'A write was in flight when its driver stopped.',
    Boolean(run.tornBytes) && 'The last record is half written. The next change sets it aside.',
  ]);
}

const formatTime = (at: number) => `${new Date(at).toISOString()} (${formatAgo(at, Date.now())})`;

/** Empty unless the command executed nothing and only reports an earlier result. */
function describeEarlierResult({ run, alreadyEndedAt }: Outcome): string {
  if (alreadyEndedAt === undefined) return '';
  const advice = run.origin?.message
    ? 'To go on, send a message to this run.'
    : 'For a new run, give the event a new externalId.';
  return paint(
    'yellow',
    `Nothing ran now. This run ended at ${formatTime(alreadyEndedAt)}, and this is its result from then. ${advice}`,
  );
}

const next = (run: RunSummary, place: Place) => section('Next', nextCommands(run, place));

function cards(report: RunReport, diffs?: Diffs, except?: Set<string>): (string | undefined)[] {
  return report.run.waits
    .filter((wait) => !except?.has(cardKey(wait)))
    .map((wait) => waitCard(wait, report, diffs));
}

function artifacts(report: RunReport): string {
  const rows = report.artifacts.map(({ id, type, provenance, bytes, status }) =>
    [id, type, provenance, formatBytes(bytes), status ?? ''].map(escapeLine),
  );
  return section('Artifacts', table(rows));
}

function formatInterruptions({ timeline }: RunReport): string {
  const entries = timeline.filter((entry) => entry.type === 'model_interrupted');
  return section(
    'Interrupted requests',
    lines(
      entries.flatMap((entry) => [
        escapeLine(describeInterruption(entry)),
        entry.text.trim() && quoted(entry.text.trim()),
      ]),
    ),
  );
}

/** "1,200 in (800 cached), 45 out", over the model's requests. */
function tokenSplit({ timeline }: RunReport): string {
  const usages = timeline.flatMap((entry) => ('usage' in entry ? [entry.usage] : []));
  const sum = (key: 'inputTokens' | 'cachedTokens' | 'outputTokens') =>
    usages.reduce((total, usage) => total + (usage[key] ?? 0), 0);
  if (sum('inputTokens') + sum('outputTokens') === 0) return '';
  const cached = sum('cachedTokens') > 0 ? ` (${formatCount(sum('cachedTokens'))} cached)` : '';
  return `${formatCount(sum('inputTokens'))} in${cached}, ${formatCount(sum('outputTokens'))} out`;
}

function budgets(report: RunReport): string {
  const { limits } = report.run.budgets;
  const rows = budgetKeys.map((key) => [
    budgetLabels[key],
    formatUsed(key, report.run.budgets),
    paint('dim', limits[key] ? `of ${formatBudget(key, limits[key])}` : 'no limit'),
    key === 'tokens' ? tokenSplit(report) : '',
  ]);
  return section('Budgets', table(rows));
}

function formatSpending(run: RunSummary): string {
  const keys = (['steps', 'toolCalls', 'tokens', 'elapsedMs', 'costUsd'] as const).filter(
    (key) => run.budgets.used[key] !== 0,
  );
  const terms = keys.map((key) => `${budgetLabels[key]} ${formatUsed(key, run.budgets)}`);
  return terms.length > 0 ? paint('dim', terms.join(' · ')) : '';
}

/** Why the run stopped, and the commands that take it further. */
export function statusText(report: Outcome, place: Place): string {
  const { run } = report;
  // Their commands make no sense without the form or the change.
  const asking = run.waits.filter(
    ({ reason }) => reason === 'input_required' || reason === 'tool_changed',
  );
  return lines([
    describeEarlierResult(report),
    headline(run),
    formatSpending(run),
    ...asking.map((wait) => waitCard(wait, report)),
    next(run, place),
  ]);
}

/** What is on the screen already, and need not be shown again. */
export interface Shown {
  reply: string;
  /** By `cardKey`. */
  cards?: Set<string>;
}

/** What follows an attempt's live progress. */
export function outcomeText(report: Outcome, place: Place, shown: Shown, diffs?: Diffs): string {
  const { run } = report;
  const answer = run.output?.trim();
  return `\n${paragraphs([
    answer && answer !== shown.reply.trim() && section('Answer', quoted(answer)),
    ...cards(report, diffs, shown.cards),
    artifacts(report),
    lines([describeEarlierResult(report), headline(run), formatSpending(run)]),
    next(run, place),
  ])}`;
}

export function reportText(report: RunReport, place: Place, diffs?: Diffs): string {
  const { run } = report;
  const calls = report.invocations.map((invocation) => [
    shortId(invocation.id),
    stateText(invocation),
    callText(invocation),
  ]);
  return paragraphs([
    place.archive &&
      paint('dim', `From the archive ${escapeLine(place.archive)}, verified and read-only.`),
    headline(run),
    table([
      ['Goal', excerpt(run.goal, 400)],
      ['Folder', escapeLine(report.workingDir ?? report.snapshot?.workingDir ?? 'unknown')],
      ['Created', formatTime(run.createdAt)],
      ['Updated', formatTime(run.updatedAt)],
    ]),
    forkText(report),
    section('Invocations', table(calls)),
    formatInterruptions(report),
    run.output && section('Answer', quoted(run.output.trim())),
    artifacts(report),
    budgets(report),
    ...cards(report, diffs),
    next(run, place),
  ]);
}

const RECORDED: Record<Answer['type'], string> = {
  approve: 'The approval is recorded. This command sent nothing.',
  deny: 'The denial is recorded.',
  resolve: 'The outcome is recorded.',
  top_up: 'The top-up is recorded.',
  message: 'The message is recorded.',
  input: 'The answer is recorded.',
  accept_tool: 'The change is accepted.',
  drop_tool: 'The tool is dropped.',
  accept_directory: 'The new directory is accepted.',
  pause: 'The pause is recorded.',
  cancel: 'The cancel is recorded. Nothing more is dispatched.',
  close: 'The damage is acknowledged.',
};

export function acknowledgement(answer: Answer, report: RunReport, place: Place): string {
  return paragraphs([RECORDED[answer.type], statusText(report, place)]);
}

export const checkedText = (report: RunReport, place: Place) =>
  paragraphs([...cards(report), statusText(report, place)]);
