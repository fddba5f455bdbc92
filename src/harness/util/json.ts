import { hash } from 'node:crypto';
import { NUMBER_KEY, getIntegerText, isExactNumber } from './json-codec/exact-number.ts';
import { stringifyJson } from './json-codec/stringify.ts';

export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

export function isObject(value: unknown): value is JsonObject {
  return (
    typeof value === 'object' && value !== null && !Array.isArray(value) && !isExactNumber(value)
  );
}

/** The value at a dotted path. A key that equals the whole `path` takes precedence. */
export function getValueAt(root: Json | undefined, path: string): Json | undefined {
  if (isObject(root) && Object.hasOwn(root, path)) return root[path];
  let value = root;
  for (const key of path.split('.')) {
    if (!(isObject(value) || Array.isArray(value)) || !Object.hasOwn(value, key)) return undefined;
    value = Array.isArray(value) ? value[Number(key)] : value[key];
  }
  return value;
}

export function toText(value: Json): string {
  return typeof value === 'string' ? value : stringifyJson(value);
}

export function computeSha256(content: string | Uint8Array): string {
  return hash('sha256', content);
}

/** Sorts an object's keys, and writes an exact integer in plain digits. */
function normalizeValue(_key: string, value: unknown): unknown {
  if (isExactNumber(value)) return { [NUMBER_KEY]: getIntegerText(value) ?? value[NUMBER_KEY] };
  return isObject(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;
}

/** JSON with sorted keys. Unlike RFC 8785, it accepts any JSON, including lone surrogates. */
export function toCanonicalJson(value: unknown): string {
  return JSON.stringify(value, normalizeValue) ?? '';
}

export function computeJsonDigest(value: unknown): string {
  return computeSha256(toCanonicalJson(value));
}
