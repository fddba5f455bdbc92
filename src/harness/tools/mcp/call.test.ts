import { existsSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { tempFolder } from '../../testing/harness.ts';
import { connect, holdClock, isRunning, read, received, until, write } from './testing/servers.ts';

const withToken = { envRefs: { TOKEN: 'MY_TOKEN' } };
const calls = (folder) => received(folder, 'tools/call');
const text = (value) => ({ type: 'text', text: value });

test('a write carries its invocation id, and a read does not', async () => {
  const folder = tempFolder();
  const server = await connect(folder);
  await write(server, 'where');
  await read(server, 'where');
  expect(calls(folder).map((call) => call.params._meta['reins/invocationId'])).toEqual([
    'inv-1',
    undefined,
  ]);
});

describe('a write is sent once, whatever comes back', () => {
  const unreadable = { state: 'unanswered', code: 'exception', mayStillAct: false };
  test.each([
    [{ result: { structuredContent: { off: 'schema' } } }, { output: { off: 'schema' } }],
    [{ result: { content: [text('no')], isError: true } }, { state: 'failed', output: 'no' }],
    [
      { error: { code: -32020, message: 'Header mismatch', data: 'try again' } },
      { state: 'failed', output: 'Header mismatch (MCP error -32020)\ntry again' },
    ],
    [{ result: { content: 'done' } }, unreadable],
    [{ result: { resultType: 'input_required', requestState: 'again' } }, unreadable],
    [{ result: { task: { taskId: '1' } } }, unreadable],
    [{ result: { content: [text('ok')] }, error: null, took: 3 }, { output: 'ok' }],
    [{ result: null }, unreadable],
    [{ error: 'no' }, unreadable],
  ])('%j', async (body, outcome) => {
    const folder = tempFolder();
    const server = await connect(folder);
    expect(await write(server, 'respond', { body })).toMatchObject({
      state: 'succeeded',
      ...outcome,
    });
    await server.close();
    expect(calls(folder)).toHaveLength(1);
  });
});

test('nothing is sent after a cancel, or to a server that has gone', async () => {
  const folder = tempFolder();
  const server = await connect(folder);
  expect((await write(server, 'where', {}, AbortSignal.abort())).state).toBe('unsent');
  process.kill(server.process.pid, 'SIGKILL');
  await until(() => !server.connected);
  await server.close();
  expect(await write(server, 'where')).toEqual({
    state: 'unsent',
    message: 'The server "peer" was ended by SIGKILL before the call was sent.',
  });
  expect(calls(folder)).toEqual([]);
});

describe('an unanswered write', () => {
  test('waits out a long time-out, then stops the whole tree before it reports', async () => {
    const folder = tempFolder();
    const server = await connect(folder, { ...withToken, timeout: '10m' });
    const grandchild = (await read(server, 'breed')).output;
    holdClock();
    const outcome = write(server, 'hang');
    await vi.advanceTimersByTimeAsync(599_000);
    expect((await read(server, 'where')).state).toBe('succeeded');
    vi.advanceTimersByTime(1000);
    expect(await outcome).toEqual({
      state: 'unanswered',
      code: 'timeout',
      message: 'The server "peer" did not answer within 10 minutes.',
      mayStillAct: false,
      log: 'working with [masked]',
    });
    expect([await isRunning(server.process.pid), await isRunning(grandchild)]).toEqual([
      false,
      false,
    ]);
    expect(server.connected).toBe(false);
    expect(calls(folder).filter((call) => call.params.name === 'hang')).toHaveLength(1);
  });

  test.each([
    ['hang', { state: 'unanswered', code: 'aborted', mayStillAct: false }, 'received'],
    ['answerWhenStopped', { state: 'succeeded', output: 'done after all' }, 'trapped'],
  ])('that is aborted stops the server: %s', async (tool, expected, sign) => {
    const folder = tempFolder();
    const server = await connect(folder);
    const cancel = new AbortController();
    const outcome = write(server, tool, {}, cancel.signal);
    await until(() => calls(folder).length && existsSync(path.join(folder, sign)));
    cancel.abort();
    expect(await outcome).toMatchObject(expected);
    expect(await isRunning(server.process.pid)).toBe(false);
  });

  test.each([
    ['die', { message: expect.stringContaining('exited with code 7'), log: 'out of memory' }],
    ['hangUp', { message: expect.stringContaining('closed its connection') }],
  ])('whose server goes away takes its children along: %s', async (tool, expected) => {
    const server = await connect(tempFolder());
    const grandchild = (await read(server, 'breed', { holdPipes: true })).output;
    expect(await write(server, tool)).toMatchObject({
      state: 'unanswered',
      code: 'disconnected',
      mayStillAct: false,
      ...expected,
    });
    expect(await isRunning(grandchild)).toBe(false);
  });

  test('cannot act later through a daemon that its server started', async () => {
    const server = await connect(tempFolder());
    const daemon = (await read(server, 'breed', { detached: true, holdPipes: true })).output;
    const outcome = await write(server, 'die');
    expect(await isRunning(daemon)).toBe(false);
    expect(outcome).toMatchObject({ state: 'unanswered', mayStillAct: false });
  });
});

test('an unanswered read is cancelled, and leaves the server running', async () => {
  const folder = tempFolder();
  const server = await connect(folder);
  holdClock();
  const outcome = read(server, 'hang');
  await vi.advanceTimersByTimeAsync(60_000);
  expect(await outcome).toMatchObject({ state: 'unanswered', code: 'timeout', mayStillAct: true });
  expect((await read(server, 'where')).output).toBe(folder);
  expect(received(folder, 'notifications/cancelled')).toHaveLength(1);
});

test('a reply counts even if the server exits before ending the line', async () => {
  const outcome = await write(await connect(tempFolder()), 'lastWords');
  expect(outcome.output).toHaveLength(2 ** 20);
});

test('noise goes to a short, masked log, and the call succeeds', async () => {
  const server = await connect(tempFolder(), withToken);
  expect(await read(server, 'noisy')).toEqual({ state: 'succeeded', output: 'heard' });
  const { log } = await read(server, 'die');
  expect(log).toMatch(/^Listening\.\.\.\n{"level":"info"}\n{broken\n.*\[masked\] out of memory$/s);
  expect(log).not.toMatch(/\d/);
  expect(log.length).toBeLessThan(5000);
});

test('a result of many megabytes arrives whole, and one over the limit is refused', async () => {
  const server = await connect(tempFolder());
  const { output } = await read(server, 'big', { mib: 20 });
  expect(output === 'é'.repeat(10 * 2 ** 20)).toBe(true);
  expect(await read(server, 'big', { mib: 65 })).toMatchObject({
    state: 'unanswered',
    message: expect.stringContaining('over the limit of 64 MiB'),
  });
});
