import {
  LedgerIndex,
  MAX_SHEET_ROWS,
  saveLedgerCsv,
  splitLedgerCsv,
} from '../../harness/runtime/entries/ledger.ts';
import type { LedgerEntry } from '../../harness/runtime/index.ts';
import { escapeLine, formatCount } from '../../harness/format/index.ts';
import { inertJson, isForPeople, printNote, printPieces, printResult } from '../output.ts';
import { type SessionOptions, withSession } from '../session.ts';
import { shortId } from '../terminal/layout.ts';
import { ledgerTable } from '../terminal/ledger-table.ts';

const ON_A_SCREEN = 50;

interface LedgerOptions extends SessionOptions {
  search?: string;
  limit?: number;
  csv?: boolean;
  output?: string;
  force?: boolean;
}

async function* jsonArray(entries: Iterable<LedgerEntry> | AsyncIterable<LedgerEntry>) {
  let before = '[';
  for await (const entry of entries) {
    yield `${before}\n${inertJson(entry, 0)}`;
    before = ',';
  }
  yield before === '[' ? '[]\n' : '\n]\n';
}

/** stdout is one file, so rows beyond a spreadsheet's limit can only be reported. */
async function* streamCsv(entries: Iterable<LedgerEntry> | AsyncIterable<LedgerEntry>) {
  let fileCount = 0;
  for await (const content of splitLedgerCsv(entries)) {
    // Only the first header is printed.
    if (fileCount++ > 0) await content.next();
    yield* content;
  }
  if (fileCount > 1)
    printNote(
      `reins: the CSV exceeds a spreadsheet's limit of ${formatCount(MAX_SHEET_ROWS, 'row')}. Use --output FILE to split it into several files.`,
    );
}

export const ledger = (options: LedgerOptions) =>
  withSession(options, ({ store }) => printLedger(new LedgerIndex(store), options));

async function printLedger(index: LedgerIndex, options: LedgerOptions): Promise<void> {
  const { search: text, csv, output, force } = options;
  const inWords = isForPeople(options) && !csv && output === undefined;
  const limit = options.limit ?? (inWords ? ON_A_SCREEN : undefined);
  try {
    const page = await index.search({ text, limit });
    const entries = limit === undefined && page.next ? index.iterateEntries(text) : page.entries;
    if (output !== undefined) {
      const files = await saveLedgerCsv(output, entries, { overwrite: force });
      printResult(options, { files }, () => escapeLine(`Saved ${files.join(', ')}.`));
    } else if (inWords) await printPieces([`${ledgerTable(page, text)}\n`]);
    else await printPieces((csv ? streamCsv : jsonArray)(entries));
    // Reading on may have come upon more damage.
    const { errors } = entries === page.entries ? page : await index.search({ limit: 1 });
    for (const { runId, message } of errors)
      printNote(`reins: writes of run ${shortId(runId)} may be missing: ${escapeLine(message)}`);
  } finally {
    await index.close();
  }
}
