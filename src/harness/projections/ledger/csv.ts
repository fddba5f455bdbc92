// RFC 4180, for spreadsheets. Quoting alone does not stop one from reading a cell as a formula, a
// number or a date, so such a cell gets a leading apostrophe.
import type { JsonObject } from '../../util/json.ts';
import { describeDecider } from '../../format/ledger.ts';
import { escapeText, escapeJson } from '../../format/escape.ts';
import type { LedgerEntry } from '../../operations/ledger-entry.ts';

/** One write per row would cost more than formatting the rows. */
const CHUNK_LENGTH = 65_536;
/** A spreadsheet cell holds 32,767 UTF-16 code units, and one may be the leading apostrophe. */
const MAX_CELL_LENGTH = 32_766;
/** The row limit of Excel and LibreOffice. */
export const MAX_SHEET_ROWS = 1_048_576;
const BYTE_ORDER_MARK = '\uFEFF';
/** Includes the apostrophe, so that removing one leading apostrophe always restores the text. */
const FORMULA_PREFIX = /^\s*[=+\-@＝＋－＠'#]|^\s|^(true|false)\s*$/i;
const DATE_OR_NUMBER_LETTERS =
  /jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?|[ap]m|e/gi;

type CellValue = string | number | null | undefined;

const isParsedAsValue = (text: string) =>
  /\p{Nd}/u.test(text) && !/\p{L}/u.test(text.replace(DATE_OR_NUMBER_LETTERS, ''));

function formatCell(text: string): string {
  const guard = FORMULA_PREFIX.test(text) || isParsedAsValue(text) ? "'" : '';
  return `"${guard}${text.replaceAll('"', '""')}"`;
}

/** Splits a value into cells of at most `MAX_CELL_LENGTH`, never within a surrogate pair. */
function splitIntoCells(value: CellValue): string[] {
  if (typeof value === 'number') return [String(value)];
  const text = escapeText(value ?? '');
  const cells: string[] = [];
  let start = 0;
  do {
    let end = start + MAX_CELL_LENGTH;
    if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end--;
    cells.push(formatCell(text.slice(start, end)));
    start = end;
  } while (start < text.length);
  return cells;
}

const formatJsonCell = (value: JsonObject | null) =>
  value && escapeJson(value).replace(/\n */g, ' ');

const COLUMNS: Record<string, (entry: LedgerEntry) => CellValue> = {
  time: ({ at }) => new Date(at).toISOString(),
  agent: ({ agent }) => agent,
  tool: ({ tool }) => tool,
  target: ({ target }) => target,
  state: ({ state }) => state,
  code: ({ code }) => code,
  sent: ({ sent }) => (sent ? 'yes' : 'no'),
  authority: describeDecider,
  grant: ({ authority }) => (authority?.by === 'grant' ? authority.grant : null),
  reported_by: ({ reportedBy }) => reportedBy,
  resolved_by: ({ resolvedBy }) => resolvedBy,
  note: ({ note }) => note,
  arguments: (entry) => formatJsonCell(entry.arguments),
  original_arguments: ({ originalArguments }) => formatJsonCell(originalArguments),
  run: ({ runId }) => runId,
  step: ({ step }) => step,
  invocation: ({ invocationId }) => invocationId,
  config_fingerprint: ({ fingerprint }) => fingerprint,
  damage: ({ damage }) => damage,
  directory: ({ directory }) => directory,
};

const HEADER = `${BYTE_ORDER_MARK}${Object.keys(COLUMNS).join(',')},part\r\n`;
/** Repeated in a continuation row, so that it can be matched to its entry after sorting. */
const KEY_COLUMNS = new Set(['run', 'invocation']);

/** One row, followed by continuation rows if a value is longer than a cell. */
function formatRows(entry: LedgerEntry): string[] {
  const columns = Object.entries(COLUMNS).map(([name, getValue]) => ({
    isKey: KEY_COLUMNS.has(name),
    cells: splitIntoCells(getValue(entry)),
  }));
  const rowCount = Math.max(...columns.map(({ cells }) => cells.length));
  return Array.from({ length: rowCount }, (_, rowIndex) => {
    const row = columns.map(({ isKey, cells }) => cells[isKey ? 0 : rowIndex] ?? '""');
    return `${row.join(',')},${rowIndex + 1}\r\n`;
  });
}

type Entries = Iterable<LedgerEntry> | AsyncIterable<LedgerEntry>;

/**
 * Yields the content of consecutive CSV files of at most `maxRows` rows, each with the header. The
 * rows of one entry stay in one file. Consume each file before requesting the next.
 */
export async function* splitLedgerCsv(
  entries: Entries,
  maxRows = MAX_SHEET_ROWS,
): AsyncGenerator<AsyncGenerator<string>> {
  await using rowsByEntry = (async function* () {
    for await (const entry of entries) yield formatRows(entry);
  })();
  let next = await rowsByEntry.next();
  async function* generateFile(): AsyncGenerator<string> {
    yield HEADER;
    let chunk = '';
    for (let rowCount = 1; !next.done; next = await rowsByEntry.next()) {
      if (rowCount > 1 && rowCount + next.value.length > maxRows) break;
      rowCount += next.value.length;
      chunk += next.value.join('');
      if (chunk.length < CHUNK_LENGTH) continue;
      yield chunk;
      chunk = '';
    }
    if (chunk) yield chunk;
  }
  do yield generateFile();
  while (!next.done);
}

/** One file of any length, in chunks of whole rows. */
export async function* ledgerCsv(entries: Entries): AsyncGenerator<string> {
  for await (const file of splitLedgerCsv(entries, Infinity)) yield* file;
}
