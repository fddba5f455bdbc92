// Parses JSON from a tool, a model, an operator or a journal.
import type { Json, JsonObject } from '../json.ts';
import { NUMBER_KEY, losesDigits, mapExactNumbers, toDouble } from './exact-number.ts';

/** An array or object below this many levels is kept as its JSON text, so recursion over a value is safe. */
export const MAX_JSON_DEPTH = 100;
/** For stored records and views, which wrap such values in further levels. */
export const MAX_STORED_DEPTH = 128;
/** Deeper arguments are refused, since keeping a part as text would change the call. */
export const MAX_ARGUMENT_DEPTH = 64;

/** A double holds every literal of this length that has no exponent. */
const MAX_SAFE_LITERAL_LENGTH = 15;
const [QUOTE, BACKSLASH, PLUS, MINUS, DOT] = [0x22, 0x5c, 0x2b, 0x2d, 0x2e];
const [OPEN_BRACE, CLOSE_BRACE, LETTER_E] = [0x7b, 0x7d, 0x65];
/** Maps "[" to "{", "]" to "}" and "E" to "e". */
const CASE_BIT = 0x20;

const isDigit = (code: number) => code >= 0x30 && code <= 0x39;

/** The index of the quote that closes the string opened at `start`. */
function findStringEnd(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); ; end = text.indexOf('"', end + 1)) {
    let backslashCount = 0;
    while (text.charCodeAt(end - 1 - backslashCount) === BACKSLASH) backslashCount++;
    if (backslashCount % 2 === 0) return end;
  }
}

/**
 * Rewrites valid JSON so that `JSON.parse` loses no digit and exceeds no depth. Returns undefined
 * if there is nothing to rewrite. One scan costs a fraction of what a reviver does.
 */
function rewriteJson(text: string, maxDepth: number): string | undefined {
  let output = '';
  let copiedLength = 0;
  let depth = 0;
  let subtreeStart = 0;
  const replaceRange = (start: number, end: number, replacement: string) => {
    output += text.slice(copiedLength, start) + replacement;
    copiedLength = end;
  };
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code === QUOTE) index = findStringEnd(text, index);
    else if ((code | CASE_BIT) === OPEN_BRACE) {
      if (depth++ === maxDepth) subtreeStart = index;
    } else if ((code | CASE_BIT) === CLOSE_BRACE) {
      if (--depth !== maxDepth) continue;
      replaceRange(subtreeStart, index + 1, JSON.stringify(text.slice(subtreeStart, index + 1)));
    } else if (depth <= maxDepth && (code === MINUS || isDigit(code))) {
      const start = index;
      let hasExponent = false;
      for (; ; index++) {
        const next = text.charCodeAt(index + 1);
        if ((next | CASE_BIT) === LETTER_E) hasExponent = true;
        else if (!isDigit(next) && next !== DOT && next !== PLUS && next !== MINUS) break;
      }
      if (!hasExponent && index - start < MAX_SAFE_LITERAL_LENGTH) continue;
      const literal = text.slice(start, index + 1);
      if (losesDigits(literal)) replaceRange(start, index + 1, `{"${NUMBER_KEY}":"${literal}"}`);
    }
  }
  return copiedLength === 0 ? undefined : output + text.slice(copiedLength);
}

/** As `JSON.parse`, with an `ExactNumber` where a double would lose digits, and text below `maxDepth`. */
export function parseJsonText(text: string, maxDepth = MAX_JSON_DEPTH): Json {
  // This also validates the text, which `rewriteJson` requires.
  const value = JSON.parse(text) as Json;
  const rewritten = rewriteJson(text, maxDepth);
  return rewritten === undefined ? value : (JSON.parse(rewritten) as Json);
}

/** Parses a protocol message. Only numbers at `dataPaths` stay exact: libraries require doubles elsewhere. */
export function parseMessageText(text: string, dataPaths: RegExp): Json {
  return mapExactNumbers(parseJsonText(text), (number, path) =>
    dataPaths.test(path) ? number : toDouble(number),
  );
}

/** Text for which `JSON.parse` equals `parseMessageText`. Invalid JSON is returned unchanged. */
export function rewriteMessageText(text: string, dataPaths: RegExp): string {
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  if (rewriteJson(text, MAX_JSON_DEPTH) === undefined) return text;
  return JSON.stringify(parseMessageText(text, dataPaths));
}

/** Whether `value` has more than `maxDepth` levels. True for a cycle. */
export function exceedsDepth(value: unknown, maxDepth: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (maxDepth === 0) return true;
  if (Array.isArray(value)) return value.some((item) => exceedsDepth(item, maxDepth - 1));
  // Runs for every journal record, and `for…in` allocates no array.
  for (const key in value) if (exceedsDepth((value as JsonObject)[key], maxDepth - 1)) return true;
  return false;
}
