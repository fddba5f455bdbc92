import { expect, test } from 'vitest';
import { setUp } from '../testing/harness.ts';
import { findSchemaViolation } from './json-schema.ts';

const PATTERN = '([a-z0-9]+-?)+';
const HOSTILE = `${'a'.repeat(63)}!`;

test('a pattern that backtracks without end fails the call, and the run goes on', async () => {
  const parameters = { name: { type: 'string', pattern: PATTERN } };
  const t = await setUp({
    turns: [HOSTILE, 'web-1'].map((name) => [{ tool: 'greet', input: { name } }]),
    config: {
      commands: [
        { name: 'greet', effect: 'read', command: 'echo', args: ['{{name}}'], parameters },
      ],
    },
  });
  expect((await t.run()).invocations).toMatchObject([
    { code: 'invalid_arguments', output: expect.stringContaining(PATTERN) },
    { state: 'succeeded' },
  ]);
});

test('references that multiply are bounded too', () => {
  const levels = Array.from({ length: 60 }, (_, level) => {
    const next = { $ref: `#/$defs/${level + 1}` };
    return [level, { allOf: [next, next] }];
  });
  const schema = { $ref: '#/$defs/0', $defs: Object.fromEntries([...levels, [60, true]]) };
  expect(findSchemaViolation(schema, {})).toContain('could not be matched against the schema');
});
