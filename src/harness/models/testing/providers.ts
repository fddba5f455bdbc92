// Servers for the model tests: aimock for the protocols, and a raw one for what it cannot send.
import { once } from 'node:events';
import http from 'node:http';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { LLMock } from '@copilotkit/aimock';
import { onTestFinished } from 'vitest';

import { systemClock } from '../../util/clock.ts';

import { setUp } from '../../testing/harness.ts';

export const KEY = 'planted-key-value';

export const PROTOCOLS = [
  {
    name: 'compatible',
    provider: { mode: 'openai', model: 'small' },
    route: '/v1/chat/completions',
  },
  {
    name: 'responses',
    provider: { mode: 'openai', apiMode: 'responses', model: 'gpt-5' },
    route: '/v1/responses',
  },
  {
    name: 'anthropic',
    provider: { mode: 'anthropic', model: 'claude-sonnet-4-5' },
    route: '/v1/messages',
  },
  {
    name: 'google',
    provider: { mode: 'google', model: 'gemini-2.5-pro' },
    route: '/v1beta/models/gemini-2.5-pro:streamGenerateContent',
  },
];

export const providerOf = (name) => PROTOCOLS.find((protocol) => protocol.name === name).provider;

export const entries = ({ timeline }, type) => timeline.filter((entry) => entry.type === type);

/** Calls a tool, and answers once it has a result. */
export async function aimock(
  call = { name: 'notes_add', arguments: '{"text":"over http"}' },
  options = {},
) {
  const mock = new LLMock({ port: 0, host: '127.0.0.1', chunkSize: 4 });
  mock.on(
    { predicate: ({ messages }) => messages.some(({ role }) => role === 'tool') },
    { content: 'The note is saved.' },
  );
  mock.on({ userMessage: 'Keep notes' }, { toolCalls: [call] }, options);
  mock.on({ userMessage: 'Say OK' }, { content: 'OK' });
  await mock.start();
  onTestFinished(() => mock.stop());
  return mock;
}

/** `answer` gets each request and its number, and returns events to stream, a reply with a status, or a function of the response. */
export async function rawServer(answer) {
  const requests = [];
  const handle = async (incoming, response) => {
    const { url, headers, method } = incoming;
    const request = { url, headers, body: method === 'POST' ? await json(incoming) : undefined };
    const reply = await answer(request, requests.push(request) - 1);
    if (typeof reply === 'function') return reply(response);
    if (Array.isArray(reply)) return startStream(response, reply).end();
    response.writeHead(reply.status, { 'content-type': 'application/json', ...reply.headers });
    response.end(typeof reply.body === 'string' ? reply.body : JSON.stringify(reply.body));
  };
  const server = http.createServer((incoming, response) => void handle(incoming, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

/** Records each request as it was sent, which aimock's own journal does not, and passes it on. */
export function tap(mock) {
  return rawServer(async ({ url, body }) => {
    const reply = await fetch(mock.url + url, { method: 'POST', body: JSON.stringify(body) });
    const headers = { 'content-type': reply.headers.get('content-type') };
    return { status: reply.status, headers, body: await reply.text() };
  });
}

export function startStream(response, events) {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.write(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(''));
  return response;
}

export const delta = (content) => ({ choices: [{ delta: content }] });
export const end = (reason = 'stop', usage = { prompt_tokens: 100, completion_tokens: 10 }) => ({
  choices: [{ delta: {}, finish_reason: reason }],
  usage,
});
export const says = (content) => [delta({ content }), end()];
export const calls = (name, args, fields = { index: 0, id: 'call_0' }) =>
  delta({ tool_calls: [{ ...fields, function: { name, arguments: args } }] });
export const refuses = (status, message, headers = {}) => ({
  status,
  headers,
  body: { error: { message } },
});

const TOOL_TIMEOUT_MS = 60_000;

/** Skips the waits between retries, and notes them. Time-outs and the driver's own short timer run as usual. */
function hastyClock() {
  const waits = [];
  let skipped = 0;
  return {
    waits,
    now: () => Date.now() + skipped,
    monotonic: () => performance.now() + skipped,
    after(delayMs, callback) {
      const isWait = delayMs >= 1000 && delayMs < 200_000 && delayMs !== TOOL_TIMEOUT_MS;
      if (!isWait) return systemClock.after(delayMs, callback);
      waits.push(delayMs);
      skipped += delayMs;
      return systemClock.after(0, callback);
    },
  };
}

/** A run against a server, by default a compatible one. */
export async function against(server, { provider = {}, config = {}, ...rest } = {}) {
  const clock = rest.clock ?? hastyClock();
  const t = await setUp({
    ...rest,
    options: { clock, secret: () => KEY },
    config: {
      provider: {
        mode: 'openai',
        model: 'small',
        baseUrl: server.url,
        apiKeyEnv: 'TEST_KEY',
        ...provider,
      },
      ...config,
    },
  });
  return Object.assign(t, { clock });
}

/** One grey pixel. */
export const PNG =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg==';

/** The `mcp` entry of a server whose one tool, `screen.grab`, returns that pixel. */
export const SCREEN = {
  binding: 'screen',
  command: process.execPath,
  args: [path.join(import.meta.dirname, 'screen-server.ts'), PNG],
  tools: [{ name: 'screen.grab', remoteName: 'grab', effect: 'read' }],
};
