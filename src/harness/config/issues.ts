// Formats validation issues as corrective messages. No message quotes a value, which may be a secret.
import { closest } from 'fastest-levenshtein';
import { type ParseError, printParseErrorCode } from 'jsonc-parser';
import { z } from 'zod';
import { eventSchema } from './event.ts';
import { listKnownKeys } from './normalize.ts';

export interface ValidationIssue {
  keyPath: PropertyKey[];
  message: string;
  isKey?: true;
}

const TYPE_DESCRIPTIONS: Record<string, string> = {
  string: 'text in double quotes',
  number: 'a number, without quotes',
  int: 'a whole number',
  boolean: 'true or false, without quotes',
  array: 'a list in [ ]',
  object: 'an object in { }',
  record: 'an object in { }',
};
const UNITS: Record<string, string> = { string: 'characters', array: 'items' };
const UNION_ERROR = 'has none of the forms that it may take';

function describeBound(relation: string, origin: string, limit: number | bigint): string {
  const unit = UNITS[origin];
  return unit ? `must have ${relation} ${limit} ${unit}` : `must be ${relation} ${limit}`;
}

/** The message for an issue whose schema defines none. */
export const describeIssue: z.core.$ZodErrorMap = (issue) => {
  if (issue.input === undefined) return 'is required';
  switch (issue.code) {
    case 'invalid_type':
      return `must be ${TYPE_DESCRIPTIONS[issue.expected] ?? `of the type ${issue.expected}`}`;
    case 'invalid_value': {
      const values = issue.values.map((value) => JSON.stringify(value));
      return `must be ${new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(values)}`;
    }
    case 'too_small':
      if (UNITS[issue.origin] && issue.minimum === 1) return 'must not be empty';
      return describeBound(issue.inclusive ? 'at least' : 'more than', issue.origin, issue.minimum);
    case 'too_big':
      return describeBound(issue.inclusive ? 'at most' : 'less than', issue.origin, issue.maximum);
    case 'invalid_format':
      return `must match ${issue.pattern ?? `the format ${issue.format}`}`;
    case 'invalid_key':
      return `as a name, it ${issue.issues[0]?.message}`;
    case 'invalid_union':
      return issue.errors.length > 0 ? UNION_ERROR : undefined;
    default:
      return undefined;
  }
};

function describeUnknownKey(schema: z.ZodType, keyPath: PropertyKey[], key: string): string {
  const known = listKnownKeys(schema, keyPath).filter((name) => name !== '$schema');
  const caseVariant = known.find((name) => name.toLowerCase() === key.toLowerCase());
  const nearest = known.length > 0 && closest(key.slice(0, 100), known);
  const hint = caseVariant
    ? ` Spell it "${caseVariant}", and give it once.`
    : nearest && ` The nearest known key is "${nearest}".`;
  const rule =
    schema === eventSchema
      ? ' An event is data: it cannot set policy, tools, commands or a model.'
      : '';
  return `unknown key ${JSON.stringify(z.core.toDotPath([...keyPath, key]))}.${hint || ''}${rule}`;
}

function flattenIssue(
  schema: z.ZodType,
  issue: z.core.$ZodIssue,
  parentPath: PropertyKey[],
): ValidationIssue[] {
  const keyPath = [...parentPath, ...issue.path];
  const createIssues = (message: string) => [
    { keyPath, message: `${z.core.toDotPath(keyPath) || 'the top level'}: ${message}` },
  ];
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.slice(0, 20).map((key) => ({
      keyPath: [...keyPath, key],
      message: describeUnknownKey(schema, keyPath, key),
      isKey: true,
    }));
  }
  if (issue.code !== 'invalid_union' || issue.message !== UNION_ERROR)
    return createIssues(issue.message);
  // The intended variant is the one that has the value's type.
  const intended = issue.errors.find((inner) =>
    inner.every(({ code, path }) => code !== 'invalid_type' || path.length > 0),
  );
  if (intended) return intended.flatMap((inner) => flattenIssue(schema, inner, keyPath));
  const kinds = new Set(issue.errors.flat().map(({ message }) => message.replace('must be ', '')));
  return createIssues(`must be ${[...kinds].join(', or ')}`);
}

export function listIssues(schema: z.ZodType, error: z.ZodError): ValidationIssue[] {
  const issues = error.issues.flatMap((issue) => flattenIssue(schema, issue, []));
  // A misspelt key is often the cause of the other issues.
  return issues.sort((a, b) => Number('isKey' in b) - Number('isKey' in a)).slice(0, 50);
}

function getSyntaxAdvice(code: string, token: string): string | undefined {
  if (code === 'InvalidEscapeCharacter' || code === 'InvalidUnicode')
    return 'Write each backslash of a path twice, or use "/"';
  if (code === 'UnexpectedEndOfString')
    return 'Close the quote, and write a line break in text as \\n';
  if (code === 'EndOfFileExpected') return 'The file must hold one value';
  if (code !== 'InvalidSymbol') return undefined;
  if (token.startsWith('```')) return 'Remove the Markdown fence around it';
  if (/^\s/.test(token)) return 'Replace the special space with a plain one';
  if (/^(NaN|Infinity|True|False|None)\b/.test(token))
    return 'Write a finite number, true, false or null';
  return 'Put keys and text in straight double quotes';
}

export function describeSyntaxError({ error, offset, length }: ParseError, text: string): string {
  const code = printParseErrorCode(error);
  const advice = getSyntaxAdvice(code, text.slice(offset, offset + length));
  return `not valid JSON: ${code.replace(/\B[A-Z]/g, ' $&').toLowerCase()}${advice ? `. ${advice}` : ''}`;
}
