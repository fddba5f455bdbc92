import type { LedgerEntry } from '../../operations/ledger-entry.ts';
import { saveLedgerCsv } from '../../projections/ledger/save-csv.ts';
import type { Store } from '../../stores/store.ts';
import { describeInvocation } from '../../format/invocation.ts';
import { describeDecider, describeOutcome, describeReporter } from '../../format/ledger.ts';
import { DAY_MS } from '../../format/units.ts';
import { LedgerIndex } from '../../projections/ledger/ledger-index.ts';
import type { LedgerSearch } from '../fields.ts';
import type { LedgerRow, LedgerRows } from '../views.ts';

function buildRow(entry: LedgerEntry): LedgerRow {
  const { arguments: args, originalArguments, ...rest } = entry;
  return {
    ...rest,
    title: describeInvocation(entry),
    decider: describeDecider(entry),
    outcome: describeOutcome(entry),
    reporter: describeReporter(entry),
  };
}

const buildFilter = ({ text, days, ...filter }: LedgerSearch) => ({
  ...filter,
  since: days && Date.now() - days * DAY_MS,
});

export function createLedgerReader(store: Store) {
  const ledger = new LedgerIndex(store);
  return {
    async searchLedger(search: LedgerSearch, after?: string): Promise<LedgerRows> {
      const query = { text: search.text, filter: buildFilter(search), after };
      const { entries, ...page } = await ledger.search(query);
      return { ...page, rows: entries.map(buildRow) };
    },
    saveLedger: (search: LedgerSearch, file: string) =>
      saveLedgerCsv(file, ledger.iterateEntries(search.text, buildFilter(search)), {
        overwrite: true,
      }),
  };
}
