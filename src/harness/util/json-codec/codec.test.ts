import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { isExactNumber, toValidationValue } from './exact-number.ts';
import { MAX_JSON_DEPTH, exceedsDepth, parseJsonText } from './parse.ts';
import { rewriteResponse } from './response.ts';
import { copyAsJson, streamJson, stringifyJson } from './stringify.ts';

const ID = '1234567890123456789';

test.each([ID, `-${ID}`, `0.${ID}`, '1e400', '-1E-400', '9007199254740993', `1${'0'.repeat(23)}`])(
  '%s keeps its digits through a structured clone',
  (literal) => {
    const text = `{"a\\\\":[${literal},"\\"${literal}"],"b":${literal}}`;
    expect(stringifyJson(structuredClone(parseJsonText(text)))).toBe(text);
    expect(stringifyJson(parseJsonText(literal), 2)).toBe(literal);
  },
);

test.each(['0', '-0', '1.50', '1E3', '0.000000000000000000', '0.30000000000000004', '5e-324'])(
  '%s is an ordinary number',
  (literal) => expect(parseJsonText(literal)).toBe(Number(literal)),
);

test('ordinary JSON is parsed and written as by the built-in functions', async () => {
  const property = fc.property(fc.json(), fc.constantFrom(0, 2), (text, indent) => {
    const value = JSON.parse(text);
    expect(parseJsonText(text)).toEqual(value);
    expect([...streamJson(value, indent)].join('')).toBe(JSON.stringify(value, null, indent));
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test('data that only resembles an exact number is unchanged', () => {
  const values = [
    { 'reins/number': '5' },
    { 'reins/number': '1,"admin":true' },
    { 'reins/number': `0${ID}` },
    { 'reins/number': ID, other: 1 },
    `{"reins/number":"${ID}"}`,
  ];
  expect(values.filter(isExactNumber)).toEqual([]);
  expect(stringifyJson(values)).toBe(JSON.stringify(values));
});

test('a subtree below the depth limit is kept as its source text', () => {
  const buildNested = (depth) => `${'['.repeat(depth)}${ID}${']'.repeat(depth)}`;
  expect(stringifyJson(parseJsonText(buildNested(MAX_JSON_DEPTH)))).toBe(
    buildNested(MAX_JSON_DEPTH),
  );
  const value = parseJsonText(buildNested(100_000));
  expect(exceedsDepth(value, MAX_JSON_DEPTH)).toBe(false);
  expect(value.flat(Infinity)).toEqual([buildNested(100_000 - MAX_JSON_DEPTH)]);
  expect(() => parseJsonText(buildNested(200).replace(ID, 'invalid'))).toThrow(SyntaxError);
});

test('a value from code keeps its BigInt, its repeated members and all but its cycle', () => {
  const shared = { at: new Date(0), omitted: undefined };
  const value = { id: BigInt(ID), small: 5n, pair: [shared, shared] };
  value.self = value;
  const member = '{"at":"1970-01-01T00:00:00.000Z"}';
  expect(stringifyJson(copyAsJson(value))).toBe(
    `{"id":${ID},"small":5,"pair":[${member},${member}],"self":"[circular reference]"}`,
  );
});

test('a fraction next to an integer validates as a fraction on the same side of it', () => {
  const convert = (literal) => toValidationValue(parseJsonText(literal));
  expect(convert('50.00000000000000000001')).toBeGreaterThan(50);
  expect(convert('0.99999999999999999999')).toBeLessThan(1);
  expect(convert('-1e-400')).toBeLessThan(0);
  expect(convert('1e400')).toBe(Number.MAX_VALUE);
});

test('adjacent ids validate as distinct, and equal ids as equal', () => {
  const ids = toValidationValue(parseJsonText(`[${ID},1234567890123456788,${ID}]`));
  expect(ids.map((id) => ids.indexOf(id))).toEqual([0, 1, 0]);
});

test('an event stream is rewritten identically at every chunk size', async () => {
  const source = Buffer.from(
    `event: endpoint\r\ndata: /é?id=${ID}\r\n\r\n: ping\n\ndata: {"data":${ID},\nid: ${ID}\ndata: "total":${ID}}\r\rdata: {`,
  );
  for (const size of [1, 2, 7, source.length]) {
    const chunks = Array.from({ length: Math.ceil(source.length / size) }, (_, index) =>
      source.subarray(index * size, (index + 1) * size),
    );
    const headers = { 'content-type': 'text/event-stream' };
    const response = new Response(ReadableStream.from(chunks), { headers });
    expect(await rewriteResponse(response, /^data$/).text()).toBe(
      `event: endpoint\ndata: /é?id=${ID}\n\n: ping\n\nid: ${ID}\ndata:{"data":{"reins/number":"${ID}"},"total":${Number(ID)}}\n\ndata: {`,
    );
  }
});
