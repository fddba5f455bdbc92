import { structuredPatch } from 'diff';
import type { ChangeText } from '../../harness/runtime/entries/runs.ts';
import { escapeLine, escapeText } from '../../harness/format/index.ts';
import { GUTTER, indent, lines, paint } from './layout.ts';

/** The time that a diff takes grows with the square of this. */
const MOST_EDITS = 2000;

function lineText(line: string): string {
  const colour = line.startsWith('+') ? 'green' : line.startsWith('-') ? 'red' : 'dim';
  return GUTTER + paint(colour, escapeText(line));
}

/** What a write does to one target, as a unified diff. */
export function diffText(change: Omit<ChangeText, 'invocationId'>): string {
  const { warning } = change;
  return lines([warning && paint('yellow', escapeLine(warning)), patchText(change)]);
}

function patchText({ target, before, after, fault }: Omit<ChangeText, 'invocationId'>): string {
  const name = escapeLine(target);
  if (before === undefined)
    return paint('yellow', `No diff: ${name} could not be read. ${escapeLine(fault ?? '')}`);
  if (after === undefined)
    return paint('yellow', `No diff: what ${name} would hold cannot be told.`);
  if (before === after) return `${name} would stay as it is.`;
  const title = `${before === null ? 'Creates' : after === null ? 'Removes' : 'Changes'} ${name}`;
  const options = { context: 3, maxEditLength: MOST_EDITS };
  const hunks = structuredPatch('', '', before ?? '', after ?? '', '', '', options)?.hunks;
  if (!hunks)
    return paint('yellow', `${title}. Over ${MOST_EDITS} lines differ, so no diff is shown.`);
  const body = hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines: own }) => [
    paint('cyan', `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`),
    ...own.map(lineText),
  ]);
  return body.length > 0 ? `${title}:\n${indent(body.join('\n'))}` : `${title}, which is empty.`;
}
