import {
  describeDecider,
  describeInvocation,
  describeOutcome,
  describeReporter,
  escapeLine,
} from '../../harness/format/index.ts';
import type { LedgerPage } from '../../harness/runtime/entries/ledger.ts';
import { excerpt, headed, lines, localTime, paint, paintState, shortId } from './layout.ts';

export function ledgerTable({ entries, next }: LedgerPage, search: string | undefined): string {
  if (entries.length === 0) return search ? 'No write matches.' : 'No run has asked for a write.';
  const rows = entries.map((entry) => [
    localTime(entry.at),
    shortId(entry.runId),
    excerpt(entry.agent, 20),
    paintState(entry.state, describeOutcome(entry)),
    describeInvocation(entry) +
      paint(
        'dim',
        [
          entry.directory && `in ${escapeLine(entry.directory)}`,
          describeDecider(entry),
          entry.reportedBy === 'operator' && describeReporter(entry),
        ]
          .map((note) => (note ? ` · ${note}` : ''))
          .join(''),
      ) +
      (entry.damage ? paint('red', ' · from a damaged run') : ''),
  ]);
  return lines([
    headed(['TIME', 'RUN', 'AGENT', 'OUTCOME', 'WRITE'], rows),
    next && paint('dim', 'There are older ones. Use --search, --limit, --csv or --json.'),
  ]);
}
