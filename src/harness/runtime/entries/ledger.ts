// The ledger index and its CSV export.
export { MAX_SHEET_ROWS, splitLedgerCsv } from '../../projections/ledger/csv.ts';
export { LedgerIndex, type LedgerPage } from '../../projections/ledger/ledger-index.ts';
export { saveLedgerCsv } from '../../projections/ledger/save-csv.ts';
