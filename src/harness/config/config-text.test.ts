import { expect, test } from 'vitest';
import { setField } from './config-text.ts';

test.each([
  ['{ "a": 1, "b": 2 }', ['a'], '{ "b": 2 }'],
  ['{ "a": 1, "b": 2 }', ['b'], '{ "a": 1 }'],
  ['{"a":[1,2]}', ['a', 1], '{"a":[1]}'],
  ['{"a":[[1,2]],"b":3}', ['a', 0], '{"a":[],"b":3}'],
  ['{ "a": 1, }', ['a'], '{ }'],
  ['{ "a": 1 }', ['b', 'c'], '{ "a": 1 }'],
  ['{\r\n  "a": 1, // one, two\r\n  "b": 2\r\n}', ['b'], '{\r\n  "a": 1 // one, two\r\n}'],
  ['{\n  // a\n  "a": 1,\n  // b\n  "b": 2\n}', ['a'], '{\n  // a\n  // b\n  "b": 2\n}'],
  ['{ "a": 1, // one\n "b": 2 }', ['b'], '{ "a": 1 // one\n  }'],
])('removing from %j at %j keeps the rest, comments too', (text, at, expected) => {
  expect(setField(text, at, undefined)).toBe(expected);
});

test.each([
  ['{ "a": 1 }', ['b'], false, '{ "a": 1, "b": false }'],
  ['{\n  "a": 1 // one\n}', ['b'], 2, '{\n  "a": 1, // one\n  "b": 2\n}'],
  ['[\n  1, /* one */ // uno\n]', [-1], 2, '[\n  1, /* one */ // uno\n  2,\n]'],
  ['{"a":[1, /* one */ 2]}', ['a'], [1, 2], '{"a":[1, /* one */ 2]}'],
  ['{"a":[1, /* two */ 2, 3]}', ['a'], [1, 2, 4, 3], '{"a":[1, /* two */ 2, 4, 3]}'],
  ['{"a":[\n 1,\n 2,\n 3 // three\n]}', ['a'], [1, 3], '{"a":[\n 1,\n 3 // three\n]}'],
  ['{"a":[1]}', ['a'], [0, 1], '{"a":[0, 1]}'],
  ['{"a":[1, 2]}', ['a'], [], '{"a":[]}'],
])('setting in %j at %j rewrites nothing else', (text, at, value, expected) => {
  expect(setField(text, at, value)).toBe(expected);
});

test('an added value takes the indentation and line ends of the text', () => {
  expect(setField('{\r\n\t// Mine.\r\n\t"a": 1,\r\n}', ['b', -1], 2)).toBe(
    '{\r\n\t// Mine.\r\n\t"a": 1,\r\n\t"b": [\r\n\t\t2\r\n\t],\r\n}',
  );
});

test.each([
  ['{"mcp":null}', ['mcp', -1], 1, { mcp: [1] }],
  ['{"Policy":{"Mode":"ask"}}', ['policy', 'mode'], 'restrict', { Policy: { Mode: 'restrict' } }],
  ['{"profile":{"SystemPrompt":"a"}}', ['profile', 'systemPrompt'], undefined, { profile: {} }],
])('an edit of %s goes where the config is read from', (text, at, value, expected) => {
  expect(JSON.parse(setField(text, at, value))).toEqual(expected);
});
