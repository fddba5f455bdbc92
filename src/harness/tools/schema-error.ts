import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { getErrorMessage } from '../util/errors.ts';
import { MAX_JSON_DEPTH, exceedsDepth } from '../util/json-codec/parse.ts';
import { isObject, type Json, type JsonObject } from '../util/json.ts';

const TYPES = new Set<Json>(['object', 'array', 'string', 'number', 'integer', 'boolean', 'null']);
const MAX_DEPTH = 32;
/** A tool list nests each schema four levels deep, so a deeper schema may be partly stored as text. */
const MAX_SCHEMA_DEPTH = MAX_JSON_DEPTH - 5;

type KeywordCheck = (value: Json, isSchema: (value: Json) => boolean) => boolean;

const isString = (value: Json) => typeof value === 'string';
const mapKeywords = (keywords: string, check: KeywordCheck) =>
  keywords.split(' ').map((keyword) => [keyword, check] as const);

/** The common keywords, each with the values that every dialect accepts for it. */
const KEYWORD_CHECKS = new Map<string, KeywordCheck>([
  ...mapKeywords('default examples const deprecated', () => true),
  ...mapKeywords('$schema title description format', isString),
  ...mapKeywords(
    'minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength minItems maxItems',
    (value) => typeof value === 'number',
  ),
  ...mapKeywords('items additionalProperties propertyNames', (value, isSchema) => isSchema(value)),
  ...mapKeywords(
    'anyOf oneOf allOf',
    (value, isSchema) => Array.isArray(value) && value.every(isSchema),
  ),
  ['properties', (value, isSchema) => isObject(value) && Object.values(value).every(isSchema)],
  ['type', (value) => [value].flat().every((type) => TYPES.has(type))],
  ['required', (value) => Array.isArray(value) && value.every(isString)],
  ['enum', (value) => Array.isArray(value) && value.length > 0],
]);

function isSimpleSchema(schema: Json, depth = 0): boolean {
  if (!isObject(schema) || depth > MAX_DEPTH) return typeof schema === 'boolean';
  return Object.entries(schema).every(([keyword, value]) =>
    KEYWORD_CHECKS.get(keyword)?.(value, (subschema) => isSimpleSchema(subschema, depth + 1)),
  );
}

/**
 * Returns why `schema` is unusable, if it is. Most schemas are simple enough to be certain to
 * compile, so they compile on their first call, and startup need not load the compiler.
 */
export async function findSchemaError(schema: JsonObject): Promise<string | undefined> {
  if (![schema.type ?? 'object'].flat().includes('object'))
    return 'Its input schema does not describe an object.';
  if (exceedsDepth(schema, MAX_SCHEMA_DEPTH))
    return `Its input schema is nested over ${MAX_SCHEMA_DEPTH} levels.`;
  if (isSimpleSchema(schema)) return undefined;
  const { getValidator } = await import('./json-schema.ts');
  await yieldToEventLoop();
  try {
    getValidator(schema);
    return undefined;
  } catch (error) {
    return `Its input schema does not compile: ${getErrorMessage(error)}`;
  }
}
