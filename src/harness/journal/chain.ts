// A journal line is its record as JSON, with one last member: "hash", the SHA-256 of the previous
// line's hash followed by this line's bytes up to that member.
import { isUtf8 } from 'node:buffer';
import { MAX_STORED_DEPTH, exceedsDepth, parseJsonText } from '../util/json-codec/parse.ts';
import { stringifyJson } from '../util/json-codec/stringify.ts';
import { NUMBER_KEY } from '../util/json-codec/exact-number.ts';
import { computeSha256 } from '../util/json.ts';
import type { JournalRecord } from './records.ts';

export const NEWLINE = 0x0a;
const formatHashSuffix = (hash: string) => `,"hash":"${hash}"}`;
const HASH_SUFFIX_LENGTH = formatHashSuffix('').length + 64;

/** Ends the body of a record that may hold an exact number, so that no other line is scanned for one. */
const EXACT_NUMBERS_MEMBER = ',"exactNumbers":true';

/** The record's JSON without its closing brace. */
function serializeRecord(record: JournalRecord): string {
  const text = JSON.stringify(record);
  if (!text.includes(NUMBER_KEY)) return text.slice(0, -1);
  return stringifyJson(record).slice(0, -1) + EXACT_NUMBERS_MEMBER;
}

function parseRecord(body: string): JournalRecord {
  const hasExactNumbers = body.endsWith(EXACT_NUMBERS_MEMBER);
  const text = `${hasExactNumbers ? body.slice(0, -EXACT_NUMBERS_MEMBER.length) : body}}`;
  if (!hasExactNumbers) {
    const record = JSON.parse(text) as JournalRecord;
    // Release 0.2.0 stored values of any depth. Each level takes at least two characters.
    if (text.length <= 2 * MAX_STORED_DEPTH || !exceedsDepth(record, MAX_STORED_DEPTH))
      return record;
  }
  return parseJsonText(text, MAX_STORED_DEPTH) as JournalRecord;
}

export function sealRecord(
  record: JournalRecord,
  previousHash: string,
): { line: Buffer; hash: string } {
  const body = serializeRecord(record);
  const hash = computeSha256(previousHash + body);
  return { line: Buffer.from(`${body}${formatHashSuffix(hash)}\n`), hash };
}

/** The record in a line (without its newline), if the line is intact and follows `previousHash`. */
export function unsealRecord(
  line: Buffer,
  previousHash: string,
): { record: JournalRecord; hash: string } | undefined {
  const text = line.toString();
  // Invalid UTF-8 decodes to U+FFFD, and must not verify as a real U+FFFD.
  if (text.includes('\uFFFD') && !isUtf8(line)) return undefined;
  const body = text.slice(0, -HASH_SUFFIX_LENGTH);
  const hash = computeSha256(previousHash + body);
  if (text.slice(body.length) !== formatHashSuffix(hash)) return undefined;
  return { record: parseRecord(body), hash };
}

/** Describes the damage in `rest`, the bytes from the expected offset of record `seq`. */
export function describeBreak(rest: Buffer, seq: number, previousHash: string): string {
  const seqPrefix = `{"seq":${seq},`;
  const foundSeq = Number(/^\{"seq":(\d+),/.exec(rest.toString('latin1', 0, 32))?.[1] ?? seq);
  const line = rest.subarray(0, rest.indexOf(NEWLINE));
  const renumbered = Buffer.concat([Buffer.from(seqPrefix), line.subarray(line.indexOf(',') + 1)]);
  if (foundSeq === seq || unsealRecord(renumbered, previousHash))
    return `record ${seq} was changed: it does not match its hash`;
  const problem = rest.includes(`\n${seqPrefix}`) ? 'is out of order' : 'is missing';
  return `record ${seq} ${problem}: record ${foundSeq} stands in its place`;
}
