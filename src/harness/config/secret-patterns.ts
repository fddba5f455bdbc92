// The encodings in which a secret's value can appear in text.

/** For each character of a text, the strings that can represent it. */
type Pattern = string[][];

/** The prefix of the variables that pass values to mask to the bundled workspace server. */
export const MASK_VARIABLE_PREFIX = 'REINS_MASK_';

const MIN_ENCODED_LENGTH = 8;
const MIN_LINE_LENGTH = 16;
/** A regular expression finds the first characters of a pattern. One for a whole key would be slow to compile. */
const ANCHOR_LENGTH = 8;
/** The longest form of one character: four bytes, each URL-encoded twice. */
const MAX_FORM_LENGTH = 20;
const PEM_BOUNDARY = /^-----(BEGIN|END) [A-Z\d ]+-----$/;

const NAMED_ESCAPES: Record<string, string[]> = {
  ' ': ['+'],
  '\n': ['\\n', '\\\\n', '\r\n', '\\r\\n'],
  '\r': ['\\r', '\\\\r'],
  '\t': ['\\t', '\\\\t'],
  '\\': ['\\\\\\\\'],
  '"': ['\\\\\\"', '""', '&quot;'],
  "'": ["''", "'\\''", `'"'"'`, '&apos;', '&#039;'],
  '&': ['&amp;'],
  '<': ['&lt;'],
  '>': ['&gt;'],
};

/** Encoders differ in which characters they escape, so each character can be escaped or not. */
function listCharacterForms(character: string): string[] {
  if (/[a-z\d]/i.test(character)) return [character];
  const bytes = Buffer.from(character);
  const code = character.codePointAt(0) ?? 0;
  const numeric = [false, true].flatMap((isUpperCase) => {
    const toHex = (value: number, width: number) => {
      const digits = value.toString(16).padStart(width, '0');
      return isUpperCase ? digits.toUpperCase() : digits;
    };
    return [
      ...['%', '%25', '\\x'].map((prefix) =>
        [...bytes].map((byte) => prefix + toHex(byte, 2)).join(''),
      ),
      ...['\\u', '\\\\u'].map((prefix) =>
        character
          .split('')
          .map((unit) => prefix + toHex(unit.charCodeAt(0), 4))
          .join(''),
      ),
      `&#x${toHex(code, 2)};`,
    ];
  });
  const forms = [character, `\\${character}`, bytes.toString('latin1'), `&#${code};`, ...numeric];
  return [...new Set([...forms, ...(NAMED_ESCAPES[character] ?? [])])];
}

/** Either alphabet, and a line break before any character after the anchor, since tools wrap base64. */
function listBase64Forms(character: string, index: number): string[] {
  const urlSafe = { '+': ['-'], '/': ['_'], '=': [''] }[character] ?? [];
  const wrapped = index < ANCHOR_LENGTH ? [] : [`\n${character}`, `\r\n${character}`];
  return [...listCharacterForms(character), ...urlSafe, ...wrapped];
}

/** The bytes alone, and at each alignment within longer data such as a Basic header. */
function encodeBase64(bytes: Buffer): string[] {
  const embedded = [0, 1, 2].map((offset) => {
    const encoded = Buffer.concat([Buffer.alloc(offset), bytes]).toString('base64');
    // Only the characters that depend on no neighbouring byte.
    return encoded.slice(
      Math.ceil((offset * 4) / 3),
      Math.floor(((offset + bytes.length) * 4) / 3),
    );
  });
  return [bytes.toString('base64'), ...embedded];
}

/** The patterns for `value`, for its long lines, and for its base64 and hex encodings. */
function listPatterns(value: string): Pattern[] {
  // A key inside a JSON credential has escaped line breaks.
  const lines = value
    .split(/\n|\\n/)
    .map((line) => line.trim())
    .filter((line) => line.length >= MIN_LINE_LENGTH && !PEM_BOUNDARY.test(line));
  const plain = [...new Set([value, ...lines])].map((text) => Array.from(text, listCharacterForms));
  if (value.length < MIN_ENCODED_LENGTH) return plain;
  const bytes = Buffer.from(value);
  return [
    ...plain,
    ...encodeBase64(bytes).map((text) => Array.from(text, listBase64Forms)),
    Array.from(bytes.toString('hex'), (digit) => [...new Set([digit, digit.toUpperCase()])]),
  ];
}

/** The end of the longest match at `start`, and whether more text could complete or extend one. */
function matchPattern(pattern: Pattern, text: string, start: number) {
  let offsets = [start];
  let isPartial = false;
  for (const forms of pattern) {
    const next: number[] = [];
    for (const offset of offsets) {
      for (const form of forms) {
        const end = offset + form.length;
        if (end > text.length) isPartial ||= form.startsWith(text.slice(offset));
        else if (text.startsWith(form, offset) && !next.includes(end)) next.push(end);
      }
    }
    offsets = next;
    if (offsets.length === 0) break;
  }
  return { end: Math.max(start, ...offsets), isPartial };
}

function compileAnchor(patterns: Pattern[]): RegExp {
  const anchors = patterns.map((pattern) =>
    pattern
      .slice(0, ANCHOR_LENGTH)
      .map((forms) => `(?:${forms.map((form) => RegExp.escape(form)).join('|')})`)
      .join(''),
  );
  return new RegExp([...new Set(anchors)].join('|'), 'g');
}

export interface SecretMatch {
  name: string;
  start: number;
  end: number;
}

/** Finds secret values in text, in any of their encodings. */
export class SecretFinder {
  readonly #entries: { name: string; pattern: Pattern }[];
  readonly #anchor: RegExp;

  constructor(values: Map<string, string>) {
    this.#entries = [...values].flatMap(([name, value]) =>
      listPatterns(value).map((pattern) => ({ name, pattern })),
    );
    this.#anchor = compileAnchor(this.#entries.map(({ pattern }) => pattern));
  }

  /** The first index, at or after `from`, at which a pattern may start. */
  #findAnchor(text: string, from: number): number | undefined {
    this.#anchor.lastIndex = from;
    return this.#anchor.exec(text)?.index;
  }

  /** The non-overlapping leftmost-longest matches. */
  findAll(text: string): SecretMatch[] {
    const matches: SecretMatch[] = [];
    for (let start = this.#findAnchor(text, 0); start !== undefined;) {
      let longest = { name: '', start, end: start };
      for (const { name, pattern } of this.#entries) {
        const { end } = matchPattern(pattern, text, start);
        if (end > longest.end) longest = { name, start, end };
      }
      if (longest.end > start) matches.push(longest);
      start = this.#findAnchor(text, Math.max(longest.end, start + 1));
    }
    return matches;
  }

  /** The length of the prefix of `text` whose matches no further text can change. */
  getStableLength(text: string): number {
    // Near the end, an anchor itself can be incomplete.
    const tail = Math.max(0, text.length - ANCHOR_LENGTH * MAX_FORM_LENGTH);
    const findCandidate = (from: number) =>
      from >= tail ? from : Math.min(this.#findAnchor(text, from) ?? tail, tail);
    let start = findCandidate(0);
    while (start < text.length) {
      const results = this.#entries.map(({ pattern }) => matchPattern(pattern, text, start));
      if (results.some(({ isPartial }) => isPartial)) break;
      start = findCandidate(Math.max(start + 1, ...results.map(({ end }) => end)));
    }
    return start;
  }
}
