import { expect, test } from 'vitest';
import { parseJsonText } from '../harness/util/json-codec/parse.ts';
import { inertJson, streamInertJson } from './output.ts';

test('a long result is written in bounded chunks that join to the same JSON', () => {
  const invocation = {
    output: `\u202e${'x'.repeat(60_000)}`,
    arguments: parseJsonText('{"id":1234567890123456789,"tags":[]}'),
    code: undefined,
  };
  const report = { invocations: Array.from({ length: 20 }, () => invocation) };
  const chunks = [...streamInertJson(report)];
  expect(Math.max(...chunks.map(({ length }) => length))).toBeLessThan(130_000);
  expect(chunks.join('')).toBe(`${inertJson(report)}\n`);
  expect(chunks[0]).toContain('"output": "\\u202e');
  expect(chunks[0]).toContain('"id": 1234567890123456789,');
});
