import { afterEach, describe, expect, test, vi } from 'vitest';
import { createUserMessage } from '../journal/conversation.ts';
import { loadRemoteModel } from './connect.ts';
import { createEndpoint } from './endpoint.ts';
import {
  KEY,
  PNG,
  PROTOCOLS,
  SCREEN,
  against,
  aimock,
  entries,
  providerOf,
  rawServer,
  refuses,
  tap,
} from './testing/providers.ts';

afterEach(() => vi.unstubAllEnvs());

const turnsOf = ({ body }) => body.messages ?? body.input ?? body.contents;
const unmarked = (value) =>
  JSON.parse(JSON.stringify(value, (key, item) => (key === 'cache_control' ? undefined : item)));

describe.each(PROTOCOLS)('$name', ({ provider, route }) => {
  test('takes nothing from the environment', async () => {
    const [server, other] = [await tap(await aimock()), await rawServer(() => refuses(500, 'no'))];
    for (const name of ['OPENAI', 'ANTHROPIC', 'GOOGLE_GENERATIVE_AI']) {
      vi.stubEnv(`${name}_API_KEY`, 'from-the-environment');
      vi.stubEnv(`${name}_BASE_URL`, '');
    }
    const t = await against(server, { provider: { ...provider, apiKeyEnv: undefined } });
    expect((await t.run()).run.state).toBe('succeeded');
    for (const name of ['OPENAI', 'ANTHROPIC']) vi.stubEnv(`${name}_BASE_URL`, other.url);
    t.event.externalId = 'b';
    expect((await t.run()).run.state).toBe('succeeded');
    expect(JSON.stringify(server.requests)).not.toContain('from-the-environment');
    expect(other.requests).toEqual([]);
  });

  test('streams a call and an answer, and each request extends the last', async () => {
    const server = await tap(await aimock());
    const t = await against(server, { provider: { ...provider, headers: { 'x-team': 'ops' } } });
    const pieces = [];
    const report = await t.run({ onUpdate: ({ text }) => text && pieces.push(text) });
    expect(report.run).toMatchObject({ state: 'succeeded', output: 'The note is saved.' });
    expect(pieces.length).toBeGreaterThan(1);
    expect(t.effects).toEqual(['over http']);
    expect(entries(report, 'model').map(({ model }) => model)).toEqual([
      provider.model,
      provider.model,
    ]);
    const [first, second] = unmarked(server.requests);
    expect(first.url.split('?')[0]).toBe(route);
    expect(first.headers['x-team']).toBe('ops');
    expect(JSON.stringify(first.headers)).toContain(KEY);
    expect(second.body.tools).toEqual(first.body.tools);
    expect(turnsOf(second).slice(0, turnsOf(first).length)).toEqual(turnsOf(first));
  });

  test('a refused key is not retried, and is named but not shown', async () => {
    const mock = await aimock();
    mock.nextRequestError(401, { message: `Incorrect API key: ${KEY}` });
    const { run } = await (await against(mock, { provider })).run();
    expect(run).toMatchObject({
      reason: 'model_failed',
      resumable: true,
      budgets: { used: { modelCalls: 1 } },
    });
    expect(run.detail).toMatch(
      /Incorrect API key: \[masked secret TEST_KEY\]\. Check the value of TEST_KEY/,
    );
  });

  test('a rate limit is retried', async () => {
    const mock = await aimock();
    mock.nextRequestError(429, { message: 'Slow down' });
    const report = await (await against(mock, { provider })).run();
    expect(report.run).toMatchObject({
      state: 'succeeded',
      budgets: { used: { modelCalls: 3, steps: 2 } },
    });
    expect(entries(report, 'model_errored')).toMatchObject([
      { message: expect.stringContaining('Slow down') },
    ]);
  });

  test('a stream that ends just before its finish dispatches nothing', async () => {
    const whole = await tap(await aimock());
    const server = await rawServer(async ({ url, body }) => {
      const text = await (
        await fetch(whole.url + url, { method: 'POST', body: JSON.stringify(body) })
      ).text();
      const cut = text
        .replace(/,"finishReason":"\w+"/, '')
        .split('\n\n')
        .filter(
          (event) =>
            !/"finish_reason":"|\[DONE\]|response\.completed|message_(delta|stop)/.test(event),
        );
      return {
        status: 200,
        headers: { 'content-type': 'text/event-stream' },
        body: cut.join('\n\n'),
      };
    });
    const t = await against(server, { provider: { ...provider, maxRetries: 1 } });
    const { run, invocations } = await t.run();
    expect(run.detail).toMatch(/broke off its reply.* asked 2 times/);
    expect([invocations, t.effects]).toEqual([[], []]);
  });

  test('a redirect is not followed', async () => {
    const other = await rawServer(() => refuses(500, 'no'));
    const server = await rawServer(() => ({
      status: 307,
      headers: { location: other.url },
      body: '',
    }));
    const { run } = await (await against(server, { provider })).run();
    expect(run.detail).toContain(`redirects to ${other.url}`);
    expect([server.requests.length, other.requests.length]).toEqual([1, 0]);
  });

  test("a tool's image arrives as an image", async () => {
    const server = await tap(await aimock({ name: 'screen_grab', arguments: '{"text":"x"}' }));
    const report = await (await against(server, { provider, config: { mcp: [SCREEN] } })).run();
    expect(report.run.state).toBe('succeeded');
    const sent = JSON.stringify(server.requests[1].body).split(PNG);
    expect(sent).toHaveLength(2);
    expect(sent[0]).toMatch(/(url":"data:image\/png;base64,|"image\/png","data":")$/);
    expect(JSON.stringify(report.messages)).not.toContain(PNG);
  });
});

test.each([
  ['/v1/', '/v1/chat/completions'],
  ['/api/v1', '/api/v1/chat/completions'],
  ['/api/v1/chat/completions', '/api/v1/chat/completions'],
  ['/?api-version=1', '/v1/chat/completions?api-version=1'],
])('the address + %j leads to %s', async (suffix, url) => {
  const server = await tap(await aimock());
  const { run } = await (
    await against(server, { provider: { baseUrl: server.url + suffix } })
  ).run();
  expect([run.state, server.requests[0].url]).toEqual(['succeeded', url]);
});

test.each([
  [undefined, 'openai-chat'],
  ['https://team.openai.azure.com/openai/v1', 'openai-chat'],
  ['https://openrouter.ai/api/v1', 'openrouter'],
  ['http://localhost:11434', 'compatible'],
])('the address %s speaks %s', (baseUrl, protocol) => {
  expect(createEndpoint({ mode: 'openai', baseUrl }, KEY).protocol).toBe(protocol);
});

test.each([
  ['openai-chat', 'gpt-5', { prompt_cache_key: 'run', max_completion_tokens: 50 }],
  [
    'openai-responses',
    'gpt-5',
    { prompt_cache_key: 'run', store: false, include: ['reasoning.encrypted_content'] },
  ],
  ['openrouter', 'anthropic/claude-sonnet-4.5', { cache_control: { type: 'ephemeral' } }],
])('%s asks for caching', async (protocol, id, body) => {
  const server = await tap(await aimock());
  const endpoint = { ...createEndpoint({ mode: 'openai', baseUrl: server.url }, KEY), protocol };
  const model = await loadRemoteModel(endpoint, id, 'run');
  const { stream } = await model.doStream({
    prompt: [createUserMessage('Keep notes.')],
    maxOutputTokens: 50,
  });
  expect(await Array.fromAsync(stream)).toContainEqual(
    expect.objectContaining({ type: 'tool-call', toolName: 'notes_add' }),
  );
  expect(server.requests[0].body).toMatchObject(body);
});

test('Anthropic is asked to cache the instructions, the last request and this one', async () => {
  const server = await tap(await aimock());
  const config = { profile: { systemPrompt: 'Be brief.' } };
  await (await against(server, { provider: providerOf('anthropic'), config })).run();
  const { system, messages } = server.requests[1].body;
  const marks = [system, ...messages.map(({ content }) => content)].map(
    (blocks) => blocks.at(-1).cache_control?.type,
  );
  expect(marks).toEqual(['ephemeral', 'ephemeral', undefined, 'ephemeral']);
});

test('a time-out beyond what fetch allows still reaches the server', async () => {
  const t = await against(await aimock(), { provider: { timeout: '20m' } });
  expect((await t.run()).run.state).toBe('succeeded');
});
