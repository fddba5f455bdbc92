import type { Invocation } from '../../journal/report.ts';
import type { Connection } from '../indexing/connection.ts';
import { toFtsPhrase, normalizeText, extractSearchText } from '../indexing/terms.ts';
import type { EntryWith } from './view-types.ts';
import { IDS_PER_RUN } from './tables.ts';

const EXCERPT = { before: 30, length: 200 };

export function getEntryText(entry: EntryWith<Invocation>): string {
  if ('reasoning' in entry) return extractSearchText([entry.text, entry.reasoning]).trim();
  if (entry.type !== 'invocation')
    return extractSearchText([
      'text' in entry && entry.text,
      'message' in entry && entry.message,
    ]).trim();
  const { tool, arguments: args, output, text, decision, resolution } = entry.invocation;
  return extractSearchText([tool, args, output, text, decision?.reason, resolution?.note]);
}

/** Maps the key of each run that contains `term` to the index of its last matching document. */
export function findMatches(sql: Connection, term: string): Map<number, number> {
  // One JSON array is several times faster to fetch than one row per hit.
  const [ids = []] = sql.queryJson<number[]>(
    'SELECT json_group_array(rowid) FROM search WHERE search MATCH ?',
    toFtsPhrase(term),
  );
  const hits = new Map<number, number>();
  for (const id of ids) hits.set(Math.floor(id / IDS_PER_RUN), id % IDS_PER_RUN);
  return hits;
}

/** Returns one line of `text` around `term`. */
export function buildExcerpt(text: string, term: string): string {
  const normalized = normalizeText(text);
  const start = Math.max(0, normalized.toLowerCase().indexOf(term.toLowerCase()) - EXCERPT.before);
  const line = normalized.slice(start, start + EXCERPT.length).replace(/\s+/g, ' ');
  return `${start > 0 ? '…' : ''}${line.toWellFormed()}`;
}
