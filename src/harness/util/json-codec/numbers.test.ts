import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { parseEvent, parseJson } from '../../config/document.ts';
import { computeRunId } from '../../config/event.ts';
import { unzipFiles } from '../../operations/archive/zip.ts';
import { defineTool, ledgerCsv, ledgerOf } from '../../runtime/index.ts';
import { PROTOCOLS, aimock } from '../../models/testing/providers.ts';
import { read, setUp } from '../../testing/harness.ts';
import { EVENTS_TYPE, JSON_TYPE, listen } from '../../tools/mcp/testing/http-peers.ts';
import {
  ID,
  NUMBERS,
  RAW_SERVER,
  readCalls,
  respondStructured,
  respondWith,
  setUpRawRun,
} from './testing/raw-runs.ts';
import { buildReply } from './testing/raw-server.js';

const NEXT_ID = '1234567890123456788';
const updateWith = (literal) => ['update', `{"id":${literal}}`];
const getResultTexts = (t) => t.results().map(({ output }) => output.value);

test('numbers in structured content, text and error data reach the model unchanged', async () => {
  const text = JSON.stringify({ type: 'text', text: NUMBERS });
  const t = await setUpRawRun([
    [
      respondStructured(NUMBERS),
      respondWith(`"result":{"content":[${text}]}`),
      // A server that rounds its structured content still has the digits in its text.
      respondWith(`"result":{"content":[${text}],"structuredContent":{"id":${Number(ID)}}}`),
      respondWith(`"error":{"code":1,"message":"Failed","data":${NUMBERS}}`),
    ],
  ]);
  await t.run();
  const [structured, plain, both, error] = getResultTexts(t);
  expect([structured, plain, both.notes[0]]).toEqual([NUMBERS, NUMBERS, NUMBERS]);
  expect(error).toContain(NUMBERS);
});

test.each([
  ['JSON', JSON_TYPE, (reply) => reply],
  ['an event stream', EVENTS_TYPE, (reply) => `data: ${reply}\n\n`],
])('numbers keep their digits both ways over HTTP with %s', async (_, headers, frameReply) => {
  const peer = await listen((request, response) =>
    request.id === undefined
      ? response.writeHead(request.verb === 'GET' ? 405 : 202).end()
      : response.writeHead(200, headers).end(frameReply(buildReply(request))),
  );
  const t = await setUpRawRun([[respondStructured(NUMBERS), updateWith(ID)]], {}, peer.config);
  await t.run();
  expect(getResultTexts(t)[0]).toBe(NUMBERS);
  expect(peer.calls()[1].body).toContain(`"arguments":{"id":${ID}}`);
});

test('an edited id reaches the tool, the journal, the ledger and the archive', async () => {
  const t = await setUpRawRun([[updateWith(ID)]], { config: { policy: { mode: 'ask' } } });
  const invocationId = (await t.run()).invocations[0].id;
  const edited = parseJson(`{"id": ${NEXT_ID}}`, 'arguments');
  await t.restart().answer({ type: 'approve', invocationId, arguments: edited });
  const report = await t.restart().resume();

  expect(readCalls(t)).toContain(`"arguments":{"id":${NEXT_ID}}`);
  expect(getResultTexts(t)[0]).toContain(`edited the arguments to: {\\"id\\":${NEXT_ID}}`);
  const csv = (await Array.fromAsync(ledgerCsv(ledgerOf(report)))).join('');
  expect(csv).toContain(`"{ ""id"": ${NEXT_ID} }","{ ""id"": ${ID} }"`);
  const files = await unzipFiles((await t.runtime.export(t.id, { store: t.store })).bytes);
  expect(String(files.get('journal.jsonl'))).toContain(`"arguments":{"id":${ID}}`);
  expect(String(files.get('report.html'))).toContain(`<code>${NEXT_ID}</code>`);
});

test("an id in an operator's answer to a form reaches the server", async () => {
  const t = await setUpRawRun([['ask']]);
  const invocationId = (await t.run()).invocations[0].id;
  await t.answer({ type: 'input', invocationId, content: parseJson(`{"id":${ID}}`, 'content') });
  await t.resume();
  expect(readCalls(t)).toContain(`"content":{"id":${ID}}`);
});

test('rules match the digits of a number, and a deny rule every spelling of it', async () => {
  const rules = [
    { tool: 'update', arguments: { id: NEXT_ID }, action: 'deny' },
    { tool: 'update', arguments: { id: '5' }, action: 'deny' },
    { tool: 'update', arguments: { id: ID }, action: 'allow' },
  ];
  const denied = [NEXT_ID, `${NEXT_ID}.0`, `0.${NEXT_ID}e19`, '5.00000000000000000001'];
  const literals = [...denied, ID, '6.00000000000000000001', '1234567890123456790'];
  const t = await setUpRawRun([literals.map(updateWith)], {
    config: { policy: { mode: 'ask', rules } },
  });
  expect((await t.run()).invocations.map(({ state }) => state)).toEqual([
    ...denied.map(() => 'rejected'),
    'succeeded',
    'failed',
    'awaiting_approval',
  ]);
});

test('a secret that a tool returns as a long number is masked', async () => {
  const t = await setUpRawRun(
    [[updateWith(1)]],
    { options: { secret: () => NEXT_ID } },
    { ...RAW_SERVER, envRefs: { PIN: 'TEST_PIN' } },
  );
  await t.run();
  expect(fs.readFileSync(t.file('journal.jsonl'), 'utf8')).toContain(
    '"updated":"[masked secret TEST_PIN]"',
  );
});

test('a command receives and returns exact numbers', async () => {
  const command = {
    name: 'lookup',
    effect: 'read',
    command: process.execPath,
    args: ['lookup.js', '{{id}}'],
    parameters: { id: { type: 'integer' } },
    stdout: 'json',
  };
  const t = await setUp({
    turns: [[{ tool: 'lookup', input: `{"id":${ID}}` }]],
    config: { commands: [command] },
  });
  const script = `console.log('${NUMBERS}'.replace('${ID}', process.argv[2]))`;
  fs.writeFileSync(path.join(t.folder, 'lookup.js'), script);
  await t.run();
  expect(getResultTexts(t)[0]).toContain(`"stdout":${NUMBERS}`);
});

test('an embedded tool receives and returns a BigInt, and never a rounded integer', async () => {
  const defineEcho = (name, id) =>
    defineTool({
      name,
      description: 'Returns its input.',
      effect: 'read',
      input: z.object({ id }),
      execute: (input) => input,
    });
  const t = await setUp({
    turns: [[...['any', 'double'].map((tool) => ({ tool, input: `{"id":${ID}}` })), read('x')]],
    tools: [defineEcho('any', z.unknown()), defineEcho('double', z.number())],
    onRead: () => ({ id: BigInt(ID) }),
  });
  await t.run();
  expect(getResultTexts(t)).toEqual([
    `{"id":${ID}}`,
    expect.stringContaining('invalid_arguments: arguments.id'),
    `{"id":${ID}}`,
  ]);
});

test("a payload's numbers reach the model, and the event keeps its run id", async () => {
  const buildEvent = (payload) => parseEvent(`{"goal":"Look.","payload":${payload}}`, 'event');
  const t = await setUp({});
  t.event = buildEvent(NUMBERS);
  await t.run();
  expect(t.model.requests[0].prompt.at(-1).content[0].text).toContain(
    NUMBERS.replace(ID, `"${ID}"`),
  );
  expect(computeRunId(buildEvent(`{"id":${ID},"ratio":0.${ID}}`))).toBe(
    computeRunId(buildEvent(`{"id":"${ID}","ratio":${Number(`0.${ID}`)}}`)),
  );
});

test.each(PROTOCOLS)('$name sends and is sent the digits of a number', async ({ provider }) => {
  // The mock would round the id, so a proxy substitutes it for a placeholder.
  const mock = await aimock({ name: 'update', arguments: '{"id":7777}' }, { chunkSize: 1000 });
  const proxy = await listen(async ({ url, body }, response) => {
    const reply = await fetch(mock.url + url, { method: 'POST', body });
    response.writeHead(reply.status, { 'content-type': reply.headers.get('content-type') });
    response.end((await reply.text()).replaceAll(':7777}', `:${ID}}`));
  });
  const baseUrl = new URL(proxy.endpoint).origin;
  const t = await setUpRawRun([], {
    config: { provider: { ...provider, baseUrl, apiKeyEnv: 'TEST_KEY' } },
    options: { secret: () => 'planted-key-value' },
  });
  expect((await t.run()).run.state).toBe('succeeded');
  expect(readCalls(t)).toContain(`"arguments":{"id":${ID}}`);
  const sentText = proxy.requests.at(-1).body.replaceAll('\\"', '"');
  expect(sentText).toContain(`{"id":${ID}}`);
  expect(sentText).toContain(`{"updated":${NEXT_ID}}`);
});
