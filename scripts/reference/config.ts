// The fields of a config and an event, from the schemas that validate them.
import { z } from 'zod';
import { buildConfigJsonSchema } from '../../src/harness/config/config.ts';
import { eventSchema } from '../../src/harness/config/event.ts';
import { code, table } from './markdown.ts';

type Schema = z.core.JSONSchema.JSONSchema;
type Place = { at: string; order: string[] };

const HEAD = ['Field', 'Type', 'Meaning'];
/** From this many, fields that an earlier object has too are named and not explained again. */
const SHARED = 2;
const LONGEST_LIST = 4;
const REQUIRED = ' (required)';

const sectionOf = (path: string) => /\w+/.exec(path)?.[0] ?? '';
const formsOf = (schema: Schema) => schema.anyOf ?? schema.oneOf ?? [schema];

function typeOf(schema: Schema): string {
  const words = formsOf(schema).flatMap((form) => {
    const values = form.enum ?? (form.const === undefined ? undefined : [form.const]);
    if (values) return values.flatMap((value) => (value === '' ? [] : [code(String(value))]));
    if (form.type === 'array') return `list of ${typeOf(form.items as Schema)}`;
    if (form.type === 'object' && !form.properties) return 'map';
    // A safe integer's own bound says nothing.
    const isBounded = form.maximum !== undefined && form.maximum < Number.MAX_SAFE_INTEGER;
    return isBounded ? `${form.minimum} to ${form.maximum}` : String(form.type);
  });
  return [...new Set(words)].join(', ');
}

/** The objects that a field holds, each with what leads from the field's name to it. */
function objectsIn(schema: Schema, step = ''): [step: string, object: Schema][] {
  const variants = formsOf(schema).filter((form) => form.properties);
  if (variants.length > 0) return [[step, merged(variants)]];
  return formsOf(schema).flatMap((form) => {
    if (form.type === 'array') return objectsIn(form.items as Schema, `${step}[]`);
    const entry = form.additionalProperties;
    return typeof entry === 'object' ? objectsIn(entry, `${step}.NAME`) : [];
  });
}

/** The variants of an object as one, whose fields take any form that they have in some variant. */
function merged(variants: Schema[]): Schema {
  const fields = variants.flatMap(({ properties = {} }) => Object.entries(properties));
  const properties = Map.groupBy(fields as [string, Schema][], ([name]) => name)
    .entries()
    .map(([name, group]) => {
      const anyOf = group.flatMap(([, field]) => formsOf(field));
      return [name, { ...group[0]?.[1], anyOf }] as const;
    });
  return { ...variants[0], properties: Object.fromEntries(properties) };
}

function defaultOf({ default: value }: Schema): string {
  const text = JSON.stringify(value) ?? '';
  return ['', '{}', '[]'].includes(text) ? '' : ` (default ${code(text)})`;
}

/** A long stretch of one object's fields is named by its ends. */
function namesOf(names: string[], order: string[]): string {
  const start = order.indexOf(names[0] ?? '');
  const isStretch = names.every((name, index) => order[start + index] === name);
  return isStretch && names.length > LONGEST_LIST
    ? `the fields from ${code(names[0] ?? '')} to ${code(names.at(-1) ?? '')}`
    : names.map(code).join(', ');
}

/** `seen` tells which object first had each field. */
function rowsOf(object: Schema, at: string, seen: Map<string, Place>): string[][] {
  const fields = Object.entries(object.properties ?? {}) as [string, Schema][];
  const place = { at, order: fields.map(([name]) => name) };
  const byFirst = Map.groupBy(fields, (field) => seen.get(JSON.stringify(field)));
  const shared = [...byFirst].filter(([first, group]) => first && group.length >= SHARED);
  const own = fields.filter((field) => !shared.some(([, group]) => group.includes(field)));
  for (const field of own)
    if (!seen.has(JSON.stringify(field))) seen.set(JSON.stringify(field), place);
  return [
    ...own.flatMap(([name, field]) => {
      if (name === '$schema') return [];
      const path = at ? `${at}.${name}` : name;
      const fallback = object.required?.includes(name) ? REQUIRED : defaultOf(field);
      return [
        [code(path), typeOf(field) + fallback, field.description ?? ''],
        ...objectsIn(field).flatMap(([step, inner]) => rowsOf(inner, path + step, seen)),
      ];
    }),
    ...shared.map(([first = place, group]) => {
      const names = namesOf(
        group.map(([name]) => name),
        first.order,
      );
      const link = `[${code(first.at)}](#fields-of-${sectionOf(first.at).toLowerCase()})`;
      return [code(`${at}.…`), '', `As in ${link}: ${names}.`];
    }),
  ];
}

const withinSection = ([path = '', ...cells]: string[]) => [
  path.replace(/\w+(\[])?\./, ''),
  ...cells,
];

export function configReference(): string {
  const event = z.toJSONSchema(eventSchema, { io: 'input', unrepresentable: 'any' });
  const rows = rowsOf(buildConfigJsonSchema() as Schema, '', new Map());
  const sections = Map.groupBy(rows, ([path = '']) => sectionOf(path));
  const plain = [...sections.values()].filter((section) => section.length === 1).flat();
  const nested = [...sections.values()].flatMap(([[path, type, meaning] = [], ...rest]) =>
    rest.length > 0
      ? [
          `### Fields of ${path}`,
          `${type?.endsWith(REQUIRED) ? 'Required. ' : ''}${meaning}`,
          table(HEAD, rest.map(withinSection)),
        ]
      : [],
  );
  return [
    '### Fields of an event',
    table(HEAD, rowsOf(event, '', new Map())),
    '### Fields of a config',
    table(HEAD, plain),
    ...nested,
  ].join('\n\n');
}
