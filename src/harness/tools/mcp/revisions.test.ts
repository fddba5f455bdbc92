import { readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { sdkPeer, sessionPeer } from './testing/http-peers.ts';
import { tempFolder } from '../../testing/harness.ts';
import { connect, done, read, received, SDK_SERVER, until, write } from './testing/servers.ts';

test.each(['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25'])(
  'revision %s works on both transports',
  async (revision) => {
    const folder = tempFolder();
    const local = await connect(folder, { env: { REVISION: revision } });
    expect((await read(local, 'where')).output).toBe(folder);
    expect(received(folder, 'server/discover')).toEqual([]);

    const peer = await sessionPeer({ revision });
    expect((await write(await connect(folder, peer.config), 'act')).output).toBe('done');
    expect(peer.calls()[0].headers['mcp-protocol-version']).toBe(revision);
  },
);

test('a revision that is unknown is named', async () => {
  await expect(connect(tempFolder(), { env: { REVISION: '1999-01-01' } })).rejects.toThrow(
    'not supported: 1999-01-01',
  );
});

test('a stdio server that has only revision 2026-07-28 is started once', async () => {
  const folder = tempFolder();
  const server = await connect(folder, { args: [SDK_SERVER, 'reject'], serverId: 'sdk' });
  expect((await write(server, 'hello')).output).toBe('hi');
  expect(readFileSync(path.join(folder, 'starts'), 'utf8')).toBe('x');
});

describe.each([
  ['stdio', async () => ({ args: [SDK_SERVER, 'reject'] })],
  ['HTTP', async (folder) => (await sdkPeer(folder)).config],
])('revision 2026-07-28 over %s', (_name, configFor) => {
  test('has results, progress, headers from arguments, and cancellation', async () => {
    const folder = tempFolder();
    const server = await connect(folder, await configFor(folder));
    const onProgress = vi.fn();
    expect(await write(server, 'count', {}, undefined, { onProgress })).toEqual({
      state: 'succeeded',
      output: { count: 2 },
      text: 'counted',
    });
    expect(onProgress.mock.calls).toEqual([[{ progress: 1, total: 2 }]]);
    expect((await write(server, 'route', { region: 'Zürich' })).output).toBe('Zürich');

    const cancel = new AbortController();
    const outcome = read(server, 'wait', {}, cancel.signal);
    await until(() => done(folder).includes('waiting'));
    cancel.abort();
    expect(await outcome).toMatchObject({ state: 'unanswered', code: 'aborted' });
    await until(() => done(folder).includes('cancelled'));
    expect((await read(server, 'hello')).output).toBe('hi');
  });

  test('goes on with an unfinished read at once, and with a write only if the operator says so', async () => {
    const folder = tempFolder();
    const server = await connect(folder, await configFor(folder));
    const answering = (action) =>
      write(server, 'stall', {}, undefined, { ask: async () => ({ action, content: {} }) });
    expect(await answering('decline')).toMatchObject({ state: 'failed' });
    expect(await answering('cancel')).toMatchObject({ state: 'failed' });
    expect(done(folder)).toHaveLength(2);
    expect((await answering('accept')).output).toBe('finished');
    expect((await read(server, 'stall')).output).toBe('finished');
  });
});

test('a change that is announced to a subscription is seen before a read', async () => {
  const folder = tempFolder();
  const peer = await sdkPeer(folder);
  const server = await connect(folder, peer.config);
  const { signal } = new AbortController();
  // Until the subscription is open, each refresh lists the tools.
  await until(async () => {
    const before = peer.requests.length;
    await server.refresh('read', signal);
    return peer.requests.length === before;
  });
  vi.setSystemTime(Date.now());
  onTestFinished(() => void vi.useRealTimers());
  peer.state.description = 'New.';
  peer.announce();
  await until(async () => {
    await server.refresh('read', signal);
    return server.listed[0].description === 'New.';
  });
});
