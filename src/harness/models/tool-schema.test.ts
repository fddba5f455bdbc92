import { expect, test } from 'vitest';
import { z } from 'zod';
import { defineTool } from '../runtime/index.ts';
import { against, aimock, providerOf, tap } from './testing/providers.ts';
import { toPortableSchema } from './tool-schema.ts';

const text = { type: 'string' };
const object = (properties, rest = {}) => ({ type: 'object', properties, ...rest });

test.each([
  [
    'a reference',
    { $ref: '#/$defs/a~1b%20c', description: 'Mine' },
    { ...text, description: 'Mine' },
  ],
  ['a remote reference', { $ref: 'other.json#/x' }, {}],
  ['a reference to the whole', { $ref: '#' }, { type: 'object' }],
  ['an array without items', { type: ['array', 'null'] }, { type: ['array', 'null'], items: {} }],
  [
    'a tuple',
    { type: 'array', items: [text, { const: 1 }] },
    { type: 'array', items: { anyOf: [text, { enum: [1] }] } },
  ],
  ['oneOf', { oneOf: [text, true] }, { anyOf: [text, {}] }],
  [
    'allOf',
    { allOf: [object({ a: text }, { required: ['a'] }), object({ b: text }, { required: ['b'] })] },
    object({ a: text, b: text }, { required: ['a', 'b'] }),
  ],
  ['a pattern', { ...text, pattern: '(?=a)' }, { ...text, description: '(pattern: "(?=a)")' }],
  [
    'draft 4 and private keywords',
    { minimum: 1, exclusiveMinimum: true, 'x-mine': 1 },
    { minimum: 1 },
  ],
  [
    'properties named like keywords',
    object({ $ref: text, pattern: text }),
    object({ $ref: text, pattern: text }),
  ],
])('%s', (_, given, sent) => {
  const schema = object({ value: given }, { $schema: 'any', $defs: { 'a/b c': text } });
  expect(toPortableSchema(schema)).toEqual(object({ value: sent }));
});

test.each([
  [{}, object({})],
  [
    {
      anyOf: [
        object({ kind: { const: 'a' }, x: text }, { required: ['kind', 'x'] }),
        object({ kind: { const: 'b' } }, { required: ['kind'] }),
      ],
    },
    object(
      { kind: { anyOf: [{ enum: ['a'] }, { enum: ['b'] }] }, x: text },
      { required: ['kind'] },
    ),
  ],
])('the top of %j is one object', (given, sent) => {
  expect(toPortableSchema(given)).toEqual(sent);
});

test('references that double at every level stay small', () => {
  const $defs = Array.from({ length: 60 }, (_, n) =>
    object({ a: { $ref: `#/$defs/${n + 1}` }, b: { $ref: `#/$defs/${n + 1}` } }),
  );
  expect(JSON.stringify(toPortableSchema({ $ref: '#/$defs/0', $defs })).length).toBeLessThan(
    100_000,
  );
});

test('Gemini gets no reference, and arguments still meet the original', async () => {
  const node = z.object({
    name: z.string().regex(/^n/),
    get children() {
      return z.array(node);
    },
  });
  const tools = [
    defineTool({
      name: 'tree',
      description: '',
      effect: 'write',
      input: z.object({ node }),
      execute: () => 1,
    }),
  ];
  const args = { node: { name: 'n', children: [{ name: 'wrong', children: [] }] } };
  const server = await tap(await aimock({ name: 'tree', arguments: JSON.stringify(args) }));
  const { invocations, snapshot } = await (
    await against(server, { provider: providerOf('google'), tools })
  ).run();
  expect(JSON.stringify(snapshot.tools)).toContain('$ref');
  expect(JSON.stringify(server.requests[0].body.tools)).not.toMatch(/\$ref|\$schema|definitions/);
  expect(invocations).toMatchObject([{ code: 'invalid_arguments' }]);
});
