// Converts a tool's schema to the JSON Schema subset that every provider accepts. The result may
// admit more than the original, never less, and arguments are validated against the original.
import { type Json, type JsonObject, isObject } from '../util/json.ts';

/** References are not followed once a schema has this many nodes, since each can double it. */
const MAX_NODES = 2000;
const MAX_DEPTH = 32;

const BOUND_KEY = /^((exclusiveM|m)(in|ax)imum|(min|max)(Length|Items))$/;
const COPIED_KEYS = new Set(['type', 'title', 'description', 'enum', 'default']);
/** Moved to the description: servers that compile a schema to a grammar often reject these. */
const HINT_KEYS = ['format', 'pattern', 'multipleOf', 'uniqueItems'];

const toArray = (value: Json | undefined) => (Array.isArray(value) ? value : []);
const toObject = (value: Json | undefined) => (isObject(value) ? value : {});

function resolveRef(root: JsonObject, ref: string): Json | undefined {
  if (!/^#(\/|$)/.test(ref)) return undefined;
  let found: Json | undefined = root;
  for (const segment of ref.split('/').slice(1)) {
    const key = (
      new URLSearchParams(`k=${segment.replace(/[+&]/g, encodeURIComponent)}`).get('k') ?? ''
    )
      .replaceAll('~1', '/')
      .replaceAll('~0', '~');
    found = Array.isArray(found) ? found[Number(key)] : toObject(found)[key];
  }
  return found;
}

/** Merges two schemas. On a conflict, `second` takes precedence. */
function intersectSchemas(first: JsonObject, second: JsonObject): JsonObject {
  const merged = { ...first, ...second };
  if (first.properties && second.properties)
    merged.properties = { ...toObject(first.properties), ...toObject(second.properties) };
  if (first.required && second.required)
    merged.required = [...new Set([...toArray(first.required), ...toArray(second.required)])];
  return merged;
}

const buildUnion = (options: JsonObject[]): JsonObject =>
  options.length > 1 ? { anyOf: options } : (options[0] ?? {});

function createSimplifier(root: JsonObject) {
  let nodeCount = 0;
  /** `ancestors` holds the schemas that are being expanded, to detect a cycle. */
  return function simplifySchema(schema: Json | undefined, ancestors: JsonObject[]): JsonObject {
    if (!isObject(schema)) return {};
    nodeCount++;
    if (ancestors.includes(schema) || ancestors.length > MAX_DEPTH)
      return schema.type === 'object' ? { type: 'object' } : {};
    const inner = (child: Json | undefined) => simplifySchema(child, [...ancestors, schema]);
    const node: JsonObject = Object.fromEntries(
      Object.entries(schema).filter(
        ([key, value]) =>
          COPIED_KEYS.has(key) || (BOUND_KEY.test(key) && typeof value === 'number'),
      ),
    );
    if (schema.const !== undefined) node.enum = [schema.const];
    if (Array.isArray(schema.required)) node.required = schema.required;
    if (isObject(schema.properties)) {
      const entries = Object.entries(schema.properties);
      node.properties = Object.fromEntries(entries.map(([name, child]) => [name, inner(child)]));
    }
    const { additionalProperties: extra, patternProperties, items, prefixItems, $ref } = schema;
    if (extra !== undefined && !patternProperties)
      node.additionalProperties = isObject(extra) ? inner(extra) : extra;
    if (items || prefixItems || [schema.type].flat().includes('array'))
      node.items = buildUnion(
        [...toArray(prefixItems), ...[items].flat()].filter(isObject).map(inner),
      );
    const options = toArray(schema.anyOf ?? schema.oneOf);
    if (options.length > 0) node.anyOf = options.map(inner);
    const hints = HINT_KEYS.filter((key) => schema[key] && !(key === 'pattern' && schema.format))
      .map((key) => `${key}: ${JSON.stringify(schema[key])}`)
      .join(', ');
    if (hints)
      node.description =
        `${typeof node.description === 'string' ? node.description : ''} (${hints})`.trim();
    const target =
      typeof $ref === 'string' && nodeCount < MAX_NODES ? [resolveRef(root, $ref)] : [];
    return [...[...target, ...toArray(schema.allOf)].map(inner), node].reduce(intersectSchemas);
  };
}

/** Providers require an object at the root, so root alternatives merge into one with all their properties. */
function flattenToObject({ anyOf: alternatives, enum: _, ...schema }: JsonObject): JsonObject {
  const options = toArray(alternatives).filter(isObject).map(flattenToObject);
  const entries = options.flatMap(({ properties }) => Object.entries(toObject(properties)));
  const properties = [...Map.groupBy(entries, ([name]) => name)].map(([name, group]) => {
    const distinct = new Map(group.map(([, child]) => [JSON.stringify(child), toObject(child)]));
    return [name, buildUnion([...distinct.values()])] as const;
  });
  const required = toArray(options[0]?.required).filter((name) =>
    options.every((option) => toArray(option.required).includes(name)),
  );
  const shared = {
    properties: Object.fromEntries(properties),
    ...(required.length > 0 && { required }),
  };
  return { ...intersectSchemas(shared, schema), type: 'object' };
}

export function toPortableSchema(schema: JsonObject): JsonObject {
  return flattenToObject(createSimplifier(schema)(schema, []));
}
