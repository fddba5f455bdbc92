import type { RunSummary } from '../../harness/runtime/index.ts';
import { escapeLine, formatAgo, formatUsed } from '../../harness/format/index.ts';
import { excerpt, headed, shortId } from './layout.ts';
import { runStateText } from './report-text.ts';

export function runTable(runs: RunSummary[]): string {
  if (runs.length === 0) return 'No runs yet. Start one: reins run --config FILE --goal TEXT';
  const now = Date.now();
  const rows = runs.map((run) => [
    shortId(run.id),
    runStateText(run),
    escapeLine(run.waits[0]?.reason ?? (run.state === 'failed' ? (run.reason ?? '') : '')),
    formatAgo(run.updatedAt, now),
    formatUsed('costUsd', run.budgets),
    excerpt(run.agent, 24),
    excerpt(run.goal, 40),
  ]);
  const heads = ['RUN', 'STATE', 'REASON', 'UPDATED', 'COST', 'AGENT', 'GOAL'];
  return headed(heads, rows);
}
