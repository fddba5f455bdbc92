import { Readable, pipeline } from 'node:stream';
import { createGzip } from 'node:zlib';
import { expect, test } from 'vitest';
import { Secrets } from '../config/secrets.ts';
import { setUp } from '../testing/harness.ts';
import { listModels, probeModel } from './probe.ts';
import { PROTOCOLS, against, delta, rawServer, startStream } from './testing/providers.ts';

const MEBIBYTE = Buffer.alloc(2 ** 20, 'x');
const { signal } = new AbortController();

/** Sends 48 MiB without a line break, and never ends the response. */
function startFloodServer(status, headers = {}) {
  return rawServer(() => (response) => {
    response.writeHead(status, headers);
    const target = headers['content-encoding'] ? createGzip({ level: 1, flush: 2 }) : response;
    if (target !== response) pipeline(target, response, () => {});
    target.write('data: ');
    Readable.from(Array(48).fill(MEBIBYTE)).pipe(target, { end: false });
  });
}

test.each(PROTOCOLS)('an endless error body from $name is truncated', async ({ provider }) => {
  const t = await against(await startFloodServer(500), {
    provider: { ...provider, maxRetries: 0 },
  });
  expect((await t.run()).run.detail).toContain('had a server error (HTTP 500)');
});

test.each([{}, { 'content-encoding': 'gzip' }])(
  'an endless line with the headers %j fails the request without a retry',
  async (headers) => {
    const server = await startFloodServer(200, headers);
    const { run } = await (await against(server)).run();
    expect(run.detail).toContain('A line of its response is over the limit of 32 MiB');
    expect(server.requests).toHaveLength(1);
  },
);

test('endless events before any output fail the request', async () => {
  const events = Array(20).fill({ type: 'response.unknown', padding: String(MEBIBYTE) });
  const server = await rawServer(() => (response) => startStream(response, events));
  const { run } = await (await against(server, { provider: { apiMode: 'responses' } })).run();
  expect(run.detail).toContain('before any output is over the limit of 16 MiB');
});

test.each([
  [200, 'over the limit of 16 MiB'],
  [401, 'HTTP 401'],
])('an endless list of models with the status %i fails', async (status, expected) => {
  const { url } = await startFloodServer(status);
  await expect(listModels({ mode: 'openai', baseUrl: url }, '', signal)).rejects.toThrow(expected);
});

test('the probe ends a reply that ignores its token limit', async () => {
  const events = Array(50).fill(delta({ content: 'x'.repeat(100) }));
  const { url } = await rawServer(() => (response) => startStream(response, events));
  const provider = { mode: 'openai', model: 'small', baseUrl: url };
  await expect(probeModel(provider, Secrets.fromValues({}), {}, signal)).resolves.toBeUndefined();
});

test('an embedded model cannot send unlimited empty parts', async () => {
  const parts = Array.from({ length: 17_000 }, (_, id) => ({ type: 'text-start', id: `${id}` }));
  const { run } = await (await setUp({ turns: [() => parts] })).run();
  expect(run.detail).toContain('over the limit of 16384 parts');
});
