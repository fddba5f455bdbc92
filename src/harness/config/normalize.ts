// Normalises the equivalent forms of a document before validation.
import { z } from 'zod';
import { isObject } from '../util/json.ts';

type Schema = z.core.$ZodType;

/** The variants of `schema`, without the wrappers that add defaults and transforms. */
function listVariants(schema: Schema): Schema[] {
  if (schema instanceof z.ZodPipe) return listVariants(schema.in);
  if (schema instanceof z.ZodUnion) return schema.options.flatMap(listVariants);
  const isWrapper =
    schema instanceof z.ZodOptional ||
    schema instanceof z.ZodDefault ||
    schema instanceof z.ZodPrefault;
  return isWrapper ? listVariants(schema.unwrap()) : [schema];
}

function listFields(schemas: Schema[]): [string, Schema][] {
  return schemas.flatMap((each) =>
    each instanceof z.ZodObject ? Object.entries<Schema>(each.shape) : [],
  );
}

/** The variants of the value at one key or index. */
function listChildVariants(schemas: Schema[], key: PropertyKey): Schema[] {
  return schemas.flatMap((each) => {
    if (each instanceof z.ZodArray) return listVariants(each.element);
    if (each instanceof z.ZodRecord) return listVariants(each.valueType);
    return listFields([each]).flatMap(([name, field]) => (name === key ? listVariants(field) : []));
  });
}

/** The keys that the object at a path may have. */
export function listKnownKeys(schema: Schema, keyPath: PropertyKey[]): string[] {
  return listFields(keyPath.reduce(listChildVariants, listVariants(schema))).map(([name]) => name);
}

const isStringSchema = (each: Schema) => each instanceof z.ZodString;
/** An enum or a URL, in which surrounding white space is insignificant. */
const isEnumOrUrl = (each: Schema) => each instanceof z.ZodEnum || each instanceof z.ZodURL;

function matchEnumValue(schemas: Schema[], text: string): unknown {
  const choices = schemas.flatMap((each) => (each instanceof z.ZodEnum ? each.options : []));
  return choices.find((choice) => choice === text.toLowerCase()) ?? text;
}

function normalizeFields(schemas: Schema[], input: Record<string, unknown>) {
  const names = new Map(listFields(schemas).map(([name]) => [name.toLowerCase(), name]));
  const fields = new Map<string, unknown>();
  for (const [key, value] of Object.entries(input)) {
    const name = names.get(key.toLowerCase());
    // A key that is repeated in another letter case is unchanged, and is rejected as unknown.
    if (!name || (name !== key && (fields.has(name) || Object.hasOwn(input, name)))) {
      fields.set(key, value);
      continue;
    }
    const children = listChildVariants(schemas, name);
    const field = normalizeValue(children, value);
    const isEmpty = field === null || (field === '' && children.some(isEnumOrUrl));
    fields.set(name, isEmpty ? undefined : field);
  }
  return Object.fromEntries(fields.entries().filter(([, value]) => value !== undefined));
}

function normalizeValue(schemas: Schema[], value: unknown): unknown {
  if (schemas.length === 0) return value;
  if (typeof value === 'string')
    return schemas.some(isEnumOrUrl) ? matchEnumValue(schemas, value.trim()) : value;
  if (Array.isArray(value)) {
    const items = listChildVariants(schemas, 0);
    return value.map((item) => normalizeValue(items, item));
  }
  if (!isObject(value)) return value;
  if (schemas.some((each) => each instanceof z.ZodObject)) return normalizeFields(schemas, value);
  if (!schemas.some((each) => each instanceof z.ZodRecord)) return value;
  const entries = listChildVariants(schemas, '');
  if (!entries.some((each) => isStringSchema(each) || each instanceof z.ZodObject)) return value;
  // Dropping a null entry could widen a rule. As an empty string, it is rejected where that matters.
  const mapEntry = (entry: unknown) =>
    entry === null && entries.some(isStringSchema) ? '' : normalizeValue(entries, entry);
  return Object.fromEntries(Object.entries(value).map(([key, entry]) => [key, mapEntry(entry)]));
}

/**
 * Returns `value` with known keys and enum values in the schema's letter case, and without null or
 * empty enum fields. Data, such as a payload or the names of variables, is unchanged.
 */
export function normalizeInput(schema: Schema, value: unknown): unknown {
  return normalizeValue(listVariants(schema), value);
}
