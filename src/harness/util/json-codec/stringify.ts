// Writes JSON for a tool, a model, an operator or a journal.
import type { Json } from '../json.ts';
import { NUMBER_KEY, isExactNumber, losesDigits } from './exact-number.ts';
import { parseJsonText } from './parse.ts';

/** Cannot match inside a string, where each quote is escaped. */
const EXACT_NUMBER_TEXT = new RegExp(String.raw`\{\s*"${NUMBER_KEY}": ?"([-+.\deE]+)"\s*\}`, 'g');
const CYCLE_PLACEHOLDER = '"[circular reference]"';

/** As `JSON.stringify`, with each `ExactNumber` written as a number. */
export function stringifyJson(value: unknown, indent?: number): string {
  const text = JSON.stringify(value, null, indent) ?? 'null';
  if (!text.includes(NUMBER_KEY)) return text;
  return text.replace(EXACT_NUMBER_TEXT, (match, literal: string) =>
    losesDigits(literal) ? literal : match,
  );
}

const isOmitted = (value: unknown) =>
  value === undefined || typeof value === 'function' || typeof value === 'symbol';

function applyToJson(value: unknown): unknown {
  const method = (value as { toJSON?: unknown } | null | undefined)?.toJSON;
  return typeof method === 'function' ? method.call(value) : value;
}

/** Each member, with the text that precedes its value. */
function* listMembers(container: object, colon: string): Generator<[string, unknown]> {
  if (Array.isArray(container)) {
    for (const item of container) yield ['', applyToJson(item)];
    return;
  }
  for (const [key, member] of Object.entries(container)) {
    const value = applyToJson(member);
    if (!isOmitted(value)) yield [JSON.stringify(key) + colon, value];
  }
}

/**
 * The text of `stringifyJson` in tokens, without recursion, so that neither its length nor its
 * depth is limited. A `BigInt` is written as a number, and a cycle as a placeholder.
 */
export function* streamJson(root: unknown, indent = 0): Generator<string> {
  const stack: { container: object; members: Generator<[string, unknown]>; isEmpty: boolean }[] =
    [];
  const ancestors = new Set<object>();
  const startLine = () => (indent ? `\n${' '.repeat(indent * stack.length)}` : '');
  const startValue = (value: unknown): string => {
    if (typeof value === 'bigint') return String(value);
    if (typeof value !== 'object' || value === null) return JSON.stringify(value) ?? 'null';
    if (isExactNumber(value)) return value[NUMBER_KEY];
    // QuickJS, which runs plugins, may lack this function.
    if (JSON.isRawJSON?.(value)) return value.rawJSON;
    if (ancestors.has(value)) return CYCLE_PLACEHOLDER;
    ancestors.add(value);
    const members = listMembers(value, indent ? ': ' : ':');
    stack.push({ container: value, members, isEmpty: true });
    return Array.isArray(value) ? '[' : '{';
  };
  yield startValue(applyToJson(root));
  for (let frame = stack.at(-1); frame; frame = stack.at(-1)) {
    const member = frame.members.next();
    if (member.done) {
      stack.pop();
      ancestors.delete(frame.container);
      yield (frame.isEmpty ? '' : startLine()) + (Array.isArray(frame.container) ? ']' : '}');
      continue;
    }
    const [label, value] = member.value;
    const prefix = (frame.isEmpty ? '' : ',') + startLine() + label;
    frame.isEmpty = false;
    yield prefix + startValue(value);
  }
}

/** Serializes what tool code returned, also with a `BigInt`, a cycle or any depth. Throws if a getter or `toJSON` does. */
export function stringifyNativeValue(value: unknown): string {
  try {
    return stringifyJson(value);
  } catch {
    return [...streamJson(value)].join('');
  }
}

/** A JSON copy of a value from code, as `parseJsonText` would return it. */
export const copyAsJson = (value: unknown): Json => parseJsonText(stringifyNativeValue(value));
