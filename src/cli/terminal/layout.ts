// Every function in this folder that returns text returns it safe for a terminal.
import { stripVTControlCharacters, styleText } from 'node:util';
import type { InvocationState, RunStatus } from '../../harness/runtime/entries/runs.ts';
import { escapeText } from '../../harness/format/index.ts';

type Style = Parameters<typeof styleText>[0];

/** Plain when stdout is no terminal, or with NO_COLOR. */
export const paint = (style: Style, text: string) => styleText(style, text);

const STATE_COLOURS: Record<RunStatus | InvocationState, Style> = {
  succeeded: 'green',
  failed: 'red',
  rejected: 'red',
  unknown: 'red',
  waiting: 'yellow',
  awaiting_approval: 'yellow',
  interrupted: 'yellow',
  running: 'cyan',
  pending: 'cyan',
  queued: 'cyan',
  cancelled: 'dim',
};

export const paintState = (state: RunStatus | InvocationState, text: string) =>
  paint(STATE_COLOURS[state], text);

/** Long enough to be unique in any runs folder, and short enough to type. */
export const shortId = (id: string) => escapeText(id.slice(0, 12));

export const GUTTER = '│ ';

/** Text from a model or a tool, behind a gutter so that none of its lines can pass for ours. */
export const quoted = (text: string) => GUTTER + escapeText(text).replaceAll('\n', `\n${GUTTER}`);

export const indent = (text: string) => text.replace(/^(?=.)/gm, '  ');

export const section = (title: string, body: string) =>
  body && `${paint('bold', title)}\n${indent(body)}`;

export const lines = (parts: (string | false | null | undefined)[]) =>
  parts.filter(Boolean).join('\n');

export const paragraphs = (parts: (string | false | null | undefined)[]) =>
  parts.filter(Boolean).join('\n\n');

/** Aligned columns. Free text belongs in the last, which is not padded. */
export function table(rows: string[][]): string {
  const widthOf = (cell: string) => stripVTControlCharacters(cell).length;
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((widest, row) => Math.max(widest, widthOf(row[column] ?? '')), 0),
  );
  const padded = (cell: string, column: number) =>
    cell + ' '.repeat((widths[column] ?? 0) - widthOf(cell));
  return rows.map((row) => row.map(padded).join('  ').trimEnd()).join('\n');
}

export const headed = (heads: string[], rows: string[][]) =>
  table([heads.map((head) => paint('dim', head)), ...rows]);

/** As "2027-01-02 15:04:05". */
export const localTime = (at: number) => new Date(at).toLocaleString('sv');

/** The start of a text, on one line. */
export function excerpt(text: string, length: number): string {
  const line = text.slice(0, length * 4).replace(/\s+/g, ' ');
  return escapeText(line.length > length ? `${line.slice(0, length - 1)}…` : line);
}

/** One word of a command that is fit to paste. */
export function shellWord(word: string): string {
  if (/^[\w@+=:,./-]+$/.test(word)) return word;
  return process.platform === 'win32'
    ? `"${word.replace(/(\\*)("|$)/g, (_, slashes: string, quote) => slashes.repeat(2) + (quote ? '\\"' : ''))}"`
    : `'${word.replaceAll("'", `'\\''`)}'`;
}
