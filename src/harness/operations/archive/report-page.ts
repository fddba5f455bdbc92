// The archive's report: one page with no script or external resource. It is a pure function of its
// arguments, so that verification can regenerate and compare it.
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type { Json } from '../../util/json.ts';
import { type LedgerEntry, ledgerOf } from '../ledger-entry.ts';
import type { Artifact, RunReport } from '../../journal/report.ts';
import { describeInReport, runStateLabels } from '../../format/invocation.ts';
import { describeDecider, describeOutcome, describeReporter } from '../../format/ledger.ts';
import { formatBytes, formatCount, formatDuration, formatUsed } from '../../format/units.ts';
import type { Provenance } from './contents.ts';
import { type Content, Html, html, renderText } from './html.ts';
import { STYLE } from './report-style.ts';
import {
  renderBadge,
  renderFacts,
  renderDetails,
  renderTimelineItem,
  formatUtc,
} from './report-timeline.ts';
import { assertWithinLimits } from './zip.ts';

const FRAGMENTS_PER_YIELD = 200;
const MAX_HEADING_LENGTH = 200;

function* renderTable<Item>(titles: string[], items: Item[], renderRow: (item: Item) => Html) {
  yield html`<table><thead><tr>${titles.map((title) => html`<th>${title}</th>`)}</tr></thead><tbody>`;
  for (const item of items) yield renderRow(item);
  yield html`</tbody></table>`;
}

const renderTableRow = (...cells: Content[]) =>
  html`<tr>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>\n`;

const renderWrite = (write: LedgerEntry) =>
  renderTableRow(
    html`<time>${formatUtc(write.at)}</time>`,
    html`<a href="#call-${write.invocationId}">${describeInReport(write)}</a><small>${renderText(write.tool)}</small>`,
    describeDecider(write),
    html`${renderBadge(write.state, describeOutcome(write))}<small>${describeReporter(write)}</small>`,
  );

const renderArtifactRow = ({ id, type, provenance, status, bytes, sha256 }: Artifact) =>
  renderTableRow(
    html`${renderText(type)}<small>${renderText(id)}</small>`,
    [provenance, status && `, ${status}`],
    formatBytes(bytes),
    html`<code>${sha256 ? `artifacts/${sha256}` : 'journal.jsonl'}</code>`,
  );

function renderHeader({ run, snapshot }: RunReport): Html {
  const { goal, origin, parent, budgets } = run;
  const { steps, toolCalls, tokens, elapsedMs } = budgets.used;
  const isLong = goal.length > MAX_HEADING_LENGTH;
  const used = [
    formatCount(steps, 'step'),
    formatCount(toolCalls, 'tool call'),
    `${budgets.estimated ? 'about ' : ''}${formatCount(tokens, 'token')}`,
    `${formatDuration(elapsedMs)} active`,
    `cost ${formatUsed('costUsd', budgets)}`,
  ];
  return html`<header><small>Reins run report</small>
<h1>${renderText(isLong ? `${goal.slice(0, MAX_HEADING_LENGTH).toWellFormed()}…` : goal)}</h1>
<p>${renderBadge(run.state, runStateLabels[run.state])} ${renderText(run.detail ?? 'The run had not ended when it was exported.')}</p>
${renderFacts([
  ['Goal', isLong && renderText(goal)],
  ['Agent', renderText(run.agent)],
  ['Run', html`<code>${run.id}</code>`],
  ['Came from', origin && html`<code>${origin.from}</code> at step ${origin.step}`],
  ['Delegated by', parent && html`<code>${parent.runId}</code>`],
  ['Time (UTC)', `${formatUtc(run.createdAt)} to ${formatUtc(run.updatedAt)}`],
  ['Used', used.join(' · ')],
  ['Working folder', snapshot && html`<code>${renderText(snapshot.workingDir)}</code>`],
  ['Config fingerprint', html`<code>${run.fingerprint}</code>`],
])}</header>`;
}

/** The page in fragments, since the whole can exceed the maximum string length. */
function* renderPage(report: RunReport, source: Provenance): Generator<Html> {
  const { run, artifacts, event, snapshot, reboundConfig } = report;
  const calls = new Map(report.invocations.map((call) => [call.id, call]));
  const writes = ledgerOf(report);
  yield html`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Reins run ${run.id.slice(0, 12)}</title>
<style>${new Html(STYLE)}</style></head><body>
${renderHeader(report)}
<main>
${run.output && html`<h2>Answer</h2><p>${renderText(run.output)}</p>`}
<h2>Writes</h2>
`;
  if (writes.length === 0) yield html`<p>The run asked for no write.</p>`;
  else yield* renderTable(['Time (UTC)', 'Write', 'Authority', 'Outcome'], writes, renderWrite);
  yield html`\n<h2>Timeline</h2>\n<ol>`;
  for (const entry of report.timeline) yield html`${renderTimelineItem(entry, calls)}`;
  yield html`</ol>\n`;
  if (artifacts.length > 0) {
    yield html`<h2>Artifacts</h2>`;
    yield* renderTable(['Type', 'Provenance', 'Size', 'Stored in'], artifacts, renderArtifactRow);
  }
  yield html`
<h2>Inputs</h2>
${renderDetails('Event', event as Json)}
${renderDetails('Config', snapshot?.config as Json)}
${reboundConfig && renderDetails('Config, as an operator corrected it', reboundConfig as Json)}
</main>
<footer>${renderFacts([
    [
      'Exported',
      renderText(
        `${formatUtc(source.exportedAt)} UTC by ${source.exportedBy}, with Reins ${source.reinsVersion}`,
      ),
    ],
    ['Journal', formatCount(source.records, 'record')],
    ['Last hash', html`<code>${source.lastHash}</code>`],
  ])}
<small>To check this page and its journal, run <code>reins verify</code> on the archive. An archive is not signed: compare the last hash with one that you trust.</small>
</footer></body></html>
`;
}

/** Rejects as soon as the page and the archive's `otherBytes` exceed an archive's limit. */
export async function renderReport(
  report: RunReport,
  source: Provenance,
  otherBytes = 0,
): Promise<Buffer> {
  const fragments: Buffer[] = [];
  let totalBytes = otherBytes;
  for (const { markup } of renderPage(report, source)) {
    const fragment = Buffer.from(markup);
    assertWithinLimits(1, (totalBytes += fragment.length));
    // A long run must not block the event loop.
    if (fragments.push(fragment) % FRAGMENTS_PER_YIELD === 0) await yieldToEventLoop();
  }
  return Buffer.concat(fragments);
}
