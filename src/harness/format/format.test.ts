import { expect, test } from 'vitest';
import { describeInReport, describeInvocation } from './invocation.ts';
import { formatAgo, formatBudget, formatCount, formatDuration } from './units.ts';
import { escapeText, escapeJson, splitEscapedParts } from './escape.ts';

test.each([
  [0, '0 ms'],
  [999.7, '1 s'],
  [2540, '2.5 s'],
  [59_800, '1 min'],
  [90_000, '1 min 30 s'],
  [3_605_000, '1 h'],
  [90_000_000, '1 d 1 h'],
])('%d ms reads as %s', (ms, text) => expect(formatDuration(ms)).toBe(text));

test.each([
  ['costUsd', 0.42, '$0.42'],
  ['costUsd', 0.00031, '$0.00031'],
  ['costUsd', null, 'unknown'],
  ['outputBytes', 0, '0 B'],
  ['outputBytes', 1536, '1.5 KiB'],
  ['tokens', 1204, '1,204'],
  ['tokens', 20_000_000, '20M'],
] as const)('%s of %s reads as %s', (key, value, text) =>
  expect(formatBudget(key, value)).toBe(text),
);

test('ages and counts', () => {
  expect([formatAgo(5000, 0), formatAgo(0, 200_000)]).toEqual(['just now', '3 min ago']);
  expect([formatCount(1, 'step'), formatCount(0, 'step')]).toEqual(['1 step', '0 steps']);
});

test.each([
  ['files.write_file', { path: 'config/app.yaml', content: 'x' }, 'Write config/app.yaml'],
  ['files.createDirectory', { path: 'out' }, 'Create directory out'],
  ['tickets.escalate', { id: 'T-1' }, 'Call tickets.escalate on T-1'],
  ['tickets.create', { title: 'Disk is full' }, 'Create “Disk is full”'],
  ['notes.add', { text: 'x' }, 'Call notes.add'],
  ['files.write', { path: 'a\n\u202Eb' }, 'Write a<U+000A><U+202E>b'],
])('%s is described', (tool, args, text) =>
  expect(describeInvocation({ tool, arguments: args })).toBe(text),
);

test.each([
  ['files.search', { text: 'teh\n' }, 'Search for “teh<U+000A>”', 'Call files.search'],
  ['files.search', { path: 'docs', name: '*.md' }, 'Search docs for “*.md”', 'Search docs'],
  ['hub.search_issues', { query: 'slow' }, 'Search issues for “slow”', 'Search issues slow'],
])('%s says what it looks for, while a report keeps its words', (tool, args, text, reported) => {
  expect(describeInvocation({ tool, arguments: args })).toBe(text);
  expect(describeInReport({ tool, arguments: args })).toBe(reported);
});

test.each([
  ['plain\ttext\n中文 ⚠️', 'plain\ttext\n中文 ⚠️'],
  ['\u001B[2K\rgone', '<U+001B>[2K<U+000D>gone'],
  ['a\u200B\u00A0\u2066\u3164\uFE0F', 'a<U+200B><U+00A0><U+2066><U+3164><U+FE0F>'],
  ['\u{E0041}\uD800', '<U+E0041><U+D800>'],
])('hidden characters in %j are spelled out', (text, shown) => {
  expect(escapeText(text)).toBe(shown);
  const parts = splitEscapedParts(text).map((part) => (part.hidden ? `<${part.text}>` : part.text));
  expect(parts.join('')).toBe(shown);
  const json = escapeJson(text);
  expect([escapeText(json), JSON.parse(json)]).toEqual([json, text]);
});
