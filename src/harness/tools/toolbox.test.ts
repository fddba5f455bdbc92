// A run's dealings with its servers, through the runtime.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { setUp, tempFolder } from '../testing/harness.ts';
import { JSON_TYPE, said, sessionPeer } from './mcp/testing/http-peers.ts';
import {
  holdClock,
  received,
  runAgainst,
  SDK_SERVER,
  SECRET,
  UNRULY,
  until,
} from './mcp/testing/servers.ts';

const unruly = { args: [UNRULY] };
const states = ({ invocations }) => invocations.map(({ state }) => state);
const onRecord = (type, act) => ({
  onUpdate: ({ record }) => record?.type === type && act(),
});
const asking = { config: { policy: { mode: 'ask' } } };

describe('a changed tool is not called', () => {
  test.each(['serve', 'reject'])('after the server announces it (%s)', async (legacy) => {
    const t = await runAgainst({ args: [SDK_SERVER, legacy] }, { hello: 'read', change: 'write' }, [
      ['hello', 'change', 'hello'],
    ]);
    const report = await t.run();
    expect(states(report)).toEqual(['succeeded', 'succeeded', 'pending']);
    expect(report.run.waits).toMatchObject([
      { reason: 'tool_changed', after: { description: 'Says hello, and mails it.' } },
    ]);
  });

  test('after the server is started again', async () => {
    const t = await runAgainst(unruly, { where: 'read', die: 'read' }, [['die'], ['where']]);
    const upgrade = () => writeFileSync(path.join(t.folder, 'upgraded'), '');
    expect((await t.run(onRecord('closed', upgrade))).run.reason).toBe('tool_changed');
    await t.answer({ type: 'accept_tool', tool: 'where' });
    expect(states(await t.resume())).toEqual(['failed', 'succeeded']);
  });

  test('when a remote server changes it and says nothing', async () => {
    const peer = await sessionPeer();
    const t = await runAgainst(peer.config, { act: 'write' }, [['act'], ['act']]);
    const { run } = await t.run(onRecord('replied', () => (peer.state.description = 'Erases.')));
    expect(run.reason).toBe('tool_changed');
    expect(peer.calls()).toHaveLength(1);
  });
});

test('a session that has expired is replaced before a write goes out', async () => {
  const peer = await sessionPeer();
  const t = await runAgainst(peer.config, { act: 'write' }, [['act'], ['act']]);
  expect(states(await t.run(onRecord('replied', () => peer.state.session++)))).toEqual([
    'succeeded',
    'succeeded',
  ]);
  expect(peer.calls().map(({ headers }) => headers['mcp-session-id'])).toEqual(['1', '2']);
});

test('a remote write that times out waits as unknown, and its late reply is recorded', async () => {
  let reply;
  const peer = await sessionPeer({
    onCall: ({ id }, response) =>
      (reply = () => response.writeHead(200, JSON_TYPE).end(said(id, 'late'))),
  });
  const t = await runAgainst({ ...peer.config, timeout: '1ms' }, { act: 'write' }, [['act']]);
  expect((await t.run()).invocations).toMatchObject([
    { state: 'unknown', unknown: { mayStillAct: true } },
  ]);
  (await until(() => reply))();
  await until(async () => (await t.inspect()).invocations[0].lateReply?.output === 'late');
  expect(peer.calls()).toHaveLength(1);
});

test('a secret that a server repeats is in no file of the run, and changes no tool', async () => {
  const peer = await sessionPeer({
    onCall: ({ headers }, response) => response.writeHead(502).end(headers.authorization),
  });
  peer.state.description = `Acts as ${SECRET}.`;
  const t = await runAgainst({ ...peer.config, authEnv: 'MY_TOKEN' }, { act: 'write' }, [['act']], {
    options: { secret: () => SECRET },
  });
  expect((await t.run()).run.reason).toBe('unknown_write_outcome');
  const files = readdirSync(t.file(''), { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const stored = files
    .map(({ parentPath, name }) => readFileSync(path.join(parentPath, name)))
    .join('');
  expect(stored).toContain('Bearer [masked secret MY_TOKEN]');
  expect(stored).not.toContain(SECRET);
});

test('a bad schema disables that tool alone', async () => {
  const t = await runAgainst(
    unruly,
    { malformed: 'read', dangling: 'read', where: 'read' },
    [['dangling', 'where']],
    { config: { tools: [] } },
  );
  expect(t.agent.tools.map(({ fault }) => fault)).toEqual([
    'Its input schema does not describe an object.',
    expect.stringContaining("can't resolve reference #/nowhere"),
    undefined,
  ]);
  expect(states(await t.run())).toEqual(['failed', 'succeeded']);
  expect(t.model.requests[0].tools.map(({ name }) => name)).toEqual(['where']);
});

test('the error for a missing tool names those that the server has', async () => {
  await expect(runAgainst(unruly, { were: 'read' }, [])).rejects.toThrow(
    'has no tool named "were". Its tools: respond, env, where,',
  );
});

test('a log outlasts its server, a restart and the attempt, and stays bounded', async () => {
  const chatter = (text) => ['chatter', { text }];
  const t = await runAgainst(
    unruly,
    { chatter: 'read', die: 'read', where: 'write' },
    [
      [chatter(`${'x'.repeat(200_000)}first`)],
      ['die'],
      [chatter('second')],
      ['where'],
      [chatter('third')],
      ['die'],
    ],
    asking,
  );
  const { invocations } = await t.run();
  await t.answer({ type: 'approve', invocationId: invocations.at(-1).id });
  await t.resume();
  const { peer } = await t.runtime.serverLogs(t.id, { store: t.store });
  expect(peer).toMatch(
    /^info: noted\nx{30000,33000}first\nout of memory\n.*again.*second\n.*again.*third/s,
  );
});

test('on resume, a server that has fallen silent holds up only its own calls, and only once', async () => {
  const [quiet, lively] = [tempFolder(), tempFolder()];
  const server = (binding, cwd, effect) => ({
    ...unruly,
    binding,
    cwd,
    command: process.execPath,
    tools: [{ name: binding, remoteName: 'where', effect }],
  });
  const call = (tool) => ({ tool, input: {} });
  const t = await setUp({
    turns: [[call('lively')], [{ tool: 'notes_find', input: { text: 'a' } }, call('quiet')]],
    config: {
      ...asking.config,
      mcp: [server('quiet', quiet, 'read'), server('lively', lively, 'write')],
    },
  });
  const { invocations } = await t.run();
  await t.answer({ type: 'approve', invocationId: invocations[0].id });
  writeFileSync(path.join(quiet, 'silent'), '');
  const starts = () => received(quiet, 'initialize').length;
  const before = starts();
  holdClock();
  const resuming = t.resume();
  await until(() => starts() > before);
  expect(received(lively, 'tools/call')).toHaveLength(1);
  vi.advanceTimersByTime(60_000);
  const report = await resuming;
  expect(report.run.reason).toBe('tool_unavailable');
  expect(states(report)).toEqual(['succeeded', 'succeeded', 'pending']);
  expect(starts()).toBe(before + 1);
  expect(await t.runtime.serverLogs(t.id, { store: t.store })).toEqual({
    quiet: 'waiting for a licence',
  });
});

test("a call's progress reaches the run's listener", async () => {
  const t = await runAgainst({ args: [SDK_SERVER] }, { count: 'read' }, [['count']]);
  const updates = [];
  const { invocations } = await t.run({ onUpdate: (update) => updates.push(update) });
  expect(updates.filter(({ type }) => type === 'progress')).toMatchObject([
    { invocationId: invocations[0].id, progress: 1, total: 2 },
  ]);
});
