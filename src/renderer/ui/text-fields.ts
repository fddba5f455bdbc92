// Arguments that are all text, however deep, are easier to read and to edit than their escaped JSON.
import { type Json, type JsonObject, isExactNumber } from '../../harness/format/index.ts';

const MOST_FIELDS = 50;

export interface TextField {
  path: string[];
  label: string;
  text: string;
}

/** Undefined if the value holds anything but text, or too much of it. */
export function textFieldsOf(value: JsonObject): TextField[] | undefined {
  const fields: TextField[] = [];
  const visit = (node: Json, path: string[], names: (string | number)[]): boolean => {
    if (typeof node === 'string')
      return fields.push({ path, label: names.join(' › '), text: node }) <= MOST_FIELDS;
    if (isExactNumber(node)) return false;
    const entries = typeof node === 'object' && node ? Object.entries(node) : [];
    return (
      entries.length > 0 &&
      entries.every(([key, child], index) =>
        visit(child, [...path, key], [...names, Array.isArray(node) ? index + 1 : key]),
      )
    );
  };
  return visit(value, [], []) ? fields : undefined;
}

export function withText(value: Json, [key, ...rest]: string[], text: string): Json {
  if (key === undefined) return text;
  const child = withText((value as JsonObject)[key] as Json, rest, text);
  return Array.isArray(value)
    ? value.with(Number(key), child)
    : { ...(value as JsonObject), [key]: child };
}
