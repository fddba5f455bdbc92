import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, test, vi } from 'vitest';
import { EVENTS_TYPE, JSON_TYPE, listen, said, sessionPeer } from './testing/http-peers.ts';
import { connect, holdClock, read, SECRET, until, write } from './testing/servers.ts';

const reach = (peer, config, context) =>
  connect('.', { ...peer.config, authEnv: 'MY_TOKEN', ...config }, context);
const status = (code, headers, body) => (_request, response) =>
  response.writeHead(code, headers).end(body);
const hang = () => {};

test('sends the token, the headers and the session, and ends the session', async () => {
  const peer = await sessionPeer();
  const server = await reach(peer, {
    headers: { 'X-Team': 'blue' },
    headerRefs: { 'X-API-Key': 'MY_TOKEN' },
  });
  await write(server, 'act');
  await server.close();
  for (const { headers } of peer.requests)
    expect(headers).toMatchObject({
      authorization: `Bearer ${SECRET}`,
      'x-team': 'blue',
      'x-api-key': SECRET,
    });
  expect(peer.calls()).toMatchObject([
    { headers: { 'mcp-session-id': '1' }, params: { _meta: { 'reins/invocationId': 'inv-1' } } },
  ]);
  expect(peer.requests.at(-1)).toMatchObject({
    verb: 'DELETE',
    headers: { 'mcp-session-id': '1' },
  });
});

describe('a write is sent once', () => {
  const lost = (words) => ({
    state: 'unanswered',
    mayStillAct: true,
    message: expect.stringContaining(words),
  });
  const refused = (words) => ({ state: 'failed', output: expect.stringContaining(words) });
  const errorFor = ({ id }) =>
    JSON.stringify({ jsonrpc: '2.0', id, error: { code: 1, message: 'No' } });
  const cutOff = (type, start) => (_request, response) =>
    response.writeHead(200, type).write(start, () => response.destroy());

  test.each([
    ['401', status(401, { 'www-authenticate': 'Bearer' }), refused('HTTP 401')],
    ['404', status(404, {}, `Session over for ${SECRET}`), refused('Session over for [masked]')],
    ['429', status(429, { 'retry-after': '0' }), refused('HTTP 429')],
    ['408', status(408), lost('HTTP 408')],
    ['421', status(421), lost('HTTP 421')],
    ['307', status(307, { location: '/mcp/' }), lost('HTTP 307')],
    ['502', status(502, {}, '<h1>Bad\ngateway</h1>'), lost('(<h1>Bad gateway</h1>)')],
    [
      '500 with an MCP error',
      (request, response) => response.writeHead(500, JSON_TYPE).end(errorFor(request)),
      lost('HTTP 500'),
    ],
    ['a web page', status(200, { 'content-type': 'text/html' }, 'Log in'), lost('text/html')],
    ['a reset', (_request, response) => response.destroy(), lost('dropped the connection')],
    ['half a body', cutOff(JSON_TYPE, '{"jsonrpc"'), lost('dropped the connection')],
    ['a broken stream', cutOff(EVENTS_TYPE, ': working\n\n'), lost('closed the stream')],
    ['an empty stream', status(200, EVENTS_TYPE), lost('closed the stream')],
    [
      'a stream that cannot be resumed',
      cutOff(EVENTS_TYPE, 'id: 1\nretry: 1\ndata:\n\n'),
      lost('closed the stream'),
    ],
    [
      'an endless 403 that claims to be a stream',
      (_request, response) => response.writeHead(403, EVENTS_TYPE).write(':\n\n'.repeat(2 ** 19)),
      refused('HTTP 403'),
    ],
    [
      'an endless 202 that claims to be a stream',
      (_request, response) =>
        response
          .writeHead(202, EVENTS_TYPE)
          .write(Buffer.alloc(65 * 2 ** 20, `:${' '.repeat(9999)}\n\n`)),
      lost('over the limit of 64 MiB'),
    ],
    [
      'a flood of requests',
      (_request, response) => {
        const pings = Array.from({ length: 300 }, (_, id) => ({
          jsonrpc: '2.0',
          id,
          method: 'ping',
        }));
        const events = pings.map((ping) => `data: ${JSON.stringify(ping)}\n\n`);
        response.writeHead(200, EVENTS_TYPE).write(events.join(''));
      },
      lost('left 256 messages unacknowledged'),
    ],
    [
      'too much',
      (_request, response) =>
        response.writeHead(200, JSON_TYPE).end(Buffer.alloc(65 * 2 ** 20, 32)),
      lost('over the limit of 64 MiB'),
    ],
  ])('after %s', async (_name, onCall, outcome) => {
    const peer = await sessionPeer({ onCall });
    const server = await reach(peer);
    expect(await write(server, 'act')).toMatchObject(outcome);
    await server.close();
    expect(peer.calls()).toHaveLength(1);
  });

  test('when its reply comes on a resumed stream', async () => {
    const peer = await sessionPeer({
      onCall: cutOff(EVENTS_TYPE, 'id: 7\nretry: 1\ndata:\n\n'),
      before: ({ headers }, response) =>
        headers['last-event-id'] === '7' &&
        response
          .writeHead(200, EVENTS_TYPE)
          .end(`data: ${said(peer.calls()[0].id, 'resumed')}\n\n`),
    });
    expect((await write(await reach(peer), 'act')).output).toBe('resumed');
    expect(peer.calls()).toHaveLength(1);
  });
});

test('a write whose connection is refused is unsent', async () => {
  const peer = await sessionPeer();
  const server = await reach(peer);
  peer.stop();
  expect(await write(server, 'act')).toEqual({
    state: 'unsent',
    message: expect.stringMatching(/could not be reached at 127.*ECONNREFUSED/),
  });
});

test('a write that times out is heard even after closing, and only then does the session end', async () => {
  let reply;
  const peer = await sessionPeer({
    onCall: ({ id }, response) =>
      (reply = () => response.writeHead(200, JSON_TYPE).end(said(id, 'late'))),
  });
  const server = await reach(peer, { timeout: '10m' });
  holdClock();
  const calling = write(server, 'act');
  await until(() => reply);
  vi.advanceTimersByTime(600_000);
  const outcome = await calling;
  expect(outcome).toMatchObject({ state: 'unanswered', code: 'timeout', mayStillAct: true });
  await server.close();
  expect(peer.requests.at(-1).verb).not.toBe('DELETE');
  reply();
  expect(await outcome.late).toEqual({ state: 'succeeded', output: 'late' });
  await until(() => peer.requests.at(-1).verb === 'DELETE');
});

test('listening for a late reply does not keep a program from exiting', async () => {
  const peer = await sessionPeer({ onCall: hang });
  const program = path.join(import.meta.dirname, 'testing/slow-write.ts');
  const { stdout } = await promisify(execFile)(process.execPath, [program, peer.endpoint]);
  expect(stdout).toBe('timeout true\n');
});

test.each([
  ['read', read],
  ['write', write],
])('a %s that is stopped is cancelled at the server', async (_name, call) => {
  const peer = await sessionPeer({ onCall: hang });
  const cancel = new AbortController();
  const outcome = call(await reach(peer), 'act', {}, cancel.signal);
  await until(() => peer.calls().length);
  cancel.abort();
  expect(await outcome).toMatchObject({ state: 'unanswered', code: 'aborted', mayStillAct: true });
  const notice = await until(() =>
    peer.requests.find(({ method }) => method?.endsWith('cancelled')),
  );
  expect(notice.params.requestId).toBe(peer.calls()[0].id);
});

describe('connecting', () => {
  test('follows a redirect within the origin, and calls go straight there', async () => {
    const peer = await sessionPeer({
      before: ({ url }, response) =>
        url === '/mcp' && response.writeHead(307, { location: '/mcp/' }).end(),
    });
    expect((await write(await reach(peer), 'act')).output).toBe('done');
    expect(peer.calls().map(({ url }) => url)).toEqual(['/mcp/']);
  });

  test.each([302, 307])('follows no %i to another origin', async (code) => {
    const other = await sessionPeer();
    const peer = await listen(status(code, { location: other.endpoint }));
    await expect(reach(peer)).rejects.toThrow(`Redirect to ${other.endpoint} not followed`);
    expect(other.requests).toEqual([]);
  });

  test('gets past an older server that breaks on the newer opening', async () => {
    const peer = await sessionPeer({
      before: ({ method }, response) =>
        method === 'server/discover' && response.writeHead(500).end(),
    });
    expect((await reach(peer)).listed).toHaveLength(1);
  });

  test.each([
    [status(401), 'it answered HTTP 401 Unauthorized (It needs a valid bearer token'],
    [status(404, {}, 'No such page'), 'it answered HTTP 404 Not Found (No such page)'],
    [status(503, {}, `Down, ${SECRET}`), 'HTTP 503 Service Unavailable (Down, [masked])'],
    [status(200, { 'content-type': 'text/html' }, 'Hello'), 'content type: text/html'],
  ])('names the cause of a failure: %#', async (handle, cause) => {
    await expect(reach(await listen(handle))).rejects.toThrow(cause);
  });

  test('refuses a token that no header can hold, without showing it', async () => {
    const secrets = new Map([['MY_TOKEN', 'two\nlines']]);
    await expect(reach(await listen(hang), {}, { secrets })).rejects.toThrow(
      'The server "peer" could not be used: the secret MY_TOKEN is not one line of ASCII text.',
    );
  });

  test('gives up on a silent server at the deadline', async () => {
    const peer = await listen(hang);
    holdClock();
    const connecting = reach(peer);
    await until(() => peer.requests.length);
    vi.advanceTimersByTime(60_000);
    await expect(connecting).rejects.toThrow('not ready within 1 minute');
  });
});
