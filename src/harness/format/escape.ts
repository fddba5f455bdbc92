// An operator must see exactly what they approve. Text from a model or a tool can contain
// characters that are invisible, reorder adjacent text or control a terminal.
import { stringifyJson } from '../util/json-codec/stringify.ts';

/**
 * Controls but tab and line feed, format and ignorable characters, lone surrogates, every space
 * but the plain one, and the blank Braille cell. The presentation selector that follows an emoji
 * changes only how it is drawn, so one may stay.
 */
const HIDDEN =
  /(?![\t\n ]|(?<=\p{Extended_Pictographic})\uFE0F)[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;

function formatCodePoint(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  return `U+${code.toString(16).toUpperCase().padStart(4, '0')}`;
}

/** Plain text for a terminal, with each hidden character written as `<U+202E>`. Keeps tabs and line feeds. */
export function escapeText(text: string): string {
  return text.replace(HIDDEN, (character) => `<${formatCodePoint(character)}>`);
}

/** As `escapeText`, on one line, for a title or a table cell. */
export function escapeLine(text: string): string {
  return escapeText(text).replace(/[\t\n]/g, (character) => `<${formatCodePoint(character)}>`);
}

/** Indented JSON in which each hidden character is an escape, so that it parses back to the value. */
export function escapeJson(value: unknown): string {
  const escapeCodeUnit = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return stringifyJson(value, 2).replace(HIDDEN, (character) =>
    character.split('').map(escapeCodeUnit).join(''),
  );
}

/** If `hidden`, the text is the name of one character, such as `U+202E`. */
export interface TextPart {
  text: string;
  hidden: boolean;
}

/** Splits `text` into parts, for a view that highlights hidden characters. */
export function splitEscapedParts(text: string): TextPart[] {
  const parts: TextPart[] = [];
  let end = 0;
  for (const { 0: character, index } of text.matchAll(HIDDEN)) {
    if (index > end) parts.push({ text: text.slice(end, index), hidden: false });
    parts.push({ text: formatCodePoint(character), hidden: true });
    end = index + character.length;
  }
  if (end < text.length) parts.push({ text: text.slice(end), hidden: false });
  return parts;
}
