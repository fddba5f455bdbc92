import { expect, test } from 'vitest';
import { getValidator, findSchemaViolation } from './json-schema.ts';
import { listen } from './mcp/testing/http-peers.ts';
import { findSchemaError } from './schema-error.ts';

const DRAFT_07 = 'http://json-schema.org/draft-07/schema#';
const DRAFT_2020 = 'https://json-schema.org/draft/2020-12/schema';
const of = (a, more) => ({ type: 'object', properties: { a }, ...more });
const text = { type: 'string' };

test.each([
  ['draft-07', of({ items: [text] }, { $schema: DRAFT_07 }), ['x'], [1]],
  ['2020-12', of({ prefixItems: [text] }, { $schema: DRAFT_2020 }), ['x'], [1]],
  ['undeclared draft-07', of({ items: [text] }), ['x'], [1]],
  ['undeclared 2020-12', of({ $ref: '#/$defs/text' }, { $defs: { text } }), 'x', 1],
  ['a Unicode pattern', of({ pattern: '^\\p{L}+$' }), 'é', '1'],
  ['a loose pattern', of({ pattern: '^\\_$' }), '_', 'x'],
])('a schema works: %s', async (_name, schema, good, bad) => {
  expect(await findSchemaError(schema)).toBeUndefined();
  expect(findSchemaViolation(schema, { a: good })).toBeUndefined();
  expect(findSchemaViolation(schema, { a: bad })).toContain('arguments.a');
});

test('a schema has a fault exactly when it does not compile', async () => {
  const keywords =
    'default const $schema title format minimum minLength items additionalProperties propertyNames anyOf oneOf allOf properties type required enum pattern $ref nullable';
  const values = [
    null,
    true,
    -1.5,
    '(',
    'string',
    [],
    ['a'],
    [['string']],
    [text],
    {},
    text,
    { b: text },
  ];
  for (const keyword of keywords.split(' ')) {
    for (const value of values) {
      const schema = of({ [keyword]: value }, { $schema: DRAFT_2020 });
      const compiles = await Promise.try(() => Boolean(getValidator(schema))).catch(() => false);
      expect([keyword, value, !(await findSchemaError(schema))]).toEqual([
        keyword,
        value,
        compiles,
      ]);
    }
  }
});

test('a remote $ref is a fault, and is not fetched', async () => {
  const peer = await listen((_request, response) => response.end('{}'));
  expect(await findSchemaError(of({ $ref: peer.endpoint }))).toContain("can't resolve reference");
  expect(peer.requests).toEqual([]);
});
