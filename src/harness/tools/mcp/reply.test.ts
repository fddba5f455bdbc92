import { expect, test } from 'vitest';
import { toToolReply } from './reply.ts';

const text = (value) => ({ type: 'text', text: value });
const link = { type: 'resource_link', uri: 'file:///a', name: 'a' };
const structuredContent = { id: 7, body: 'Hello' };

test.each([
  ['nothing', {}, { output: '' }],
  ['texts', { content: [text('a'), text('b')] }, { output: 'a\nb' }],
  ['a link', { content: [link] }, { output: JSON.stringify(link) }],
  [
    'embedded resources',
    {
      content: [
        { type: 'resource', resource: { uri: 'a:', text: 'inside' } },
        { type: 'resource', resource: { uri: 'b:', blob: 'AQI=' } },
      ],
    },
    {
      output: 'inside',
      files: [{ mediaType: 'application/octet-stream', bytes: Buffer.from([1, 2]) }],
    },
  ],
  [
    'text that only repeats',
    { structuredContent, content: [text('{ "body": "Hello", "id": 7 }'), text('Hello'), text('')] },
    { output: structuredContent },
  ],
  [
    'a list, repeated item by item',
    { structuredContent: { result: [1, { a: 2 }] }, content: [text('1'), text('{"a": 2}')] },
    { output: { result: [1, { a: 2 }] } },
  ],
  [
    'text that says more',
    { structuredContent, content: [text('Hello'), text('Quota nearly spent.')] },
    { output: structuredContent, text: 'Quota nearly spent.' },
  ],
])('reads a result of %s', (_name, result, reply) => {
  expect(toToolReply(result)).toEqual({ state: 'succeeded', ...reply });
});
