// Full-text search. Words match by prefix. Scripts that are written without spaces are indexed one
// character per token, so any substring of them matches.

export const TOKENIZER = `"unicode61 remove_diacritics 2 categories 'L* N* M* Co So'"`;

const UNSPACED_CHARACTER =
  /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{So}]/gu;
const INDEXED_CHARACTER = /[\p{L}\p{N}\p{Co}\p{So}]/u;
const MAX_TERMS = 12;

export const normalizeText = (text: string) => text.normalize('NFKC').replace(/\p{DI}/gu, '');

/** Prepares `text` for the tokenizer. Documents and queries must both pass through it. */
export const separateCharacters = (text: string) =>
  /^\p{ASCII}*$/u.test(text) ? text : normalizeText(text).replace(UNSPACED_CHARACTER, ' $& ');

/** The strings and numbers in a value, without the syntax and escapes of JSON. */
export function extractSearchText(value: unknown): string {
  if (typeof value === 'string' || typeof value === 'number') return String(value);
  return typeof value === 'object' && value
    ? Object.values(value).map(extractSearchText).join(' ')
    : '';
}

/** Splits `query` at whitespace. Double quotes delimit a phrase, and nothing else is syntax. */
export function parseTerms(query: string): string[] {
  return [...normalizeText(query).matchAll(/"([^"]*)"|[^\s"]+/g)]
    .map(([word, phrase]) => phrase ?? word)
    .filter((term) => INDEXED_CHARACTER.test(term))
    .slice(0, MAX_TERMS);
}

/** Builds an FTS5 prefix query. A trailing path separator makes it exact, so `proj/` does not match `proj2`. */
export const toFtsPhrase = (term: string) =>
  `"${separateCharacters(term).replaceAll('\0', ' ')}"${/[/\\]$/.test(term) ? '' : '*'}`;
