import { expect, test } from 'vitest';
import { configSchema } from '../config/config.ts';
import { Secrets } from '../config/secrets.ts';
import { listModels, probeModel } from './probe.ts';
import { KEY, PROTOCOLS, aimock, rawServer, refuses } from './testing/providers.ts';

const { signal } = new AbortController();

async function probe(provider, key = KEY) {
  const config = configSchema.parse({
    schemaVersion: 1,
    provider: { apiKeyEnv: 'TEST_KEY', ...provider },
  });
  return probeModel(config.provider, await Secrets.resolve(config, () => key), {}, signal);
}

test.each(PROTOCOLS)('$name is probed with one request, and no retry', async ({ provider }) => {
  const mock = await aimock();
  await probe({ ...provider, baseUrl: mock.url });
  mock.nextRequestError(503, { message: `Busy, ${KEY}` });
  await expect(probe({ ...provider, baseUrl: mock.url })).rejects.toThrow(
    'Busy, [masked secret TEST_KEY]',
  );
  expect(mock.getRequests()).toHaveLength(2);
});

test('a probe names a missing or mangled key, and a faulty fallback', async () => {
  const provider = { mode: 'openai', model: 'small', baseUrl: (await aimock()).url };
  await expect(probe(provider, '')).rejects.toMatchObject({ code: 'missing_secret' });
  await expect(probe(provider, 'two\nlines')).rejects.toThrow(
    /line break.*Check the value of TEST_KEY/,
  );
  const fallbacks = [{ ...provider, baseUrl: (await rawServer(() => refuses(404, 'No'))).url }];
  await expect(probe({ ...provider, fallbacks })).rejects.toThrow('provider.fallbacks[0].model');
});

test("aimock's models are listed", async () => {
  expect(
    await listModels({ mode: 'openai', baseUrl: (await aimock()).url }, KEY, signal),
  ).toContain('gpt-4o');
});

const gemini = (name, method) => ({ name: `models/${name}`, supportedGenerationMethods: [method] });

test.each([
  [
    'openai',
    'authorization',
    { '/v1/models': { data: [{ id: 'b' }, { id: 'text-embedding-3' }, { id: 'a' }] } },
  ],
  [
    'anthropic',
    'x-api-key',
    {
      '/v1/models': { data: [{ id: 'b' }], has_more: true },
      '/v1/models?after_id=b': { data: [{ id: 'a' }] },
    },
  ],
  [
    'google',
    'x-goog-api-key',
    {
      '/v1beta/models': {
        models: [gemini('a', 'generateContent'), gemini('c', 'predict')],
        nextPageToken: 'n',
      },
      '/v1beta/models?pageToken=n': { models: [gemini('b', 'generateContent')] },
    },
  ],
])('every page of chat models is listed for %s', async (mode, header, pages) => {
  const server = await rawServer(({ url }) => ({ status: 200, body: pages[url] }));
  expect(await listModels({ mode, baseUrl: server.url }, KEY, signal)).toEqual(['a', 'b']);
  expect(server.requests[0].headers[header]).toContain(KEY);
});

test.each([
  [refuses(401, `Bad ${KEY}`), 'Bad [masked key]'],
  [{ status: 200, body: '<html>' }, 'no list of models'],
  [(response) => response.destroy(), 'could not be reached'],
])('a list that fails says why (%#)', async (reply, message) => {
  const server = await rawServer(() => reply);
  await expect(listModels({ mode: 'openai', baseUrl: server.url }, KEY, signal)).rejects.toThrow(
    message,
  );
});
