import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { tempFolder } from '../../testing/harness.ts';
import {
  connect,
  holdClock,
  isRunning,
  OFFICIAL,
  read,
  received,
  SECRET,
  UNRULY,
  until,
  write,
} from './testing/servers.ts';

afterEach(() => vi.unstubAllEnvs());

const script = (file, text, mode = 0o755) => writeFileSync(file, text, { mode });
const pidIn = (folder) => readFileSync(path.join(folder, 'pid'), 'utf8');

test('drives the official filesystem server', async () => {
  const folder = tempFolder();
  const server = await connect(folder, {
    args: [OFFICIAL.filesystem, folder],
    serverId: 'secure-filesystem-server',
    discover: true,
  });
  expect(server.tools.find((tool) => tool.name === 'peer.write_file')).toMatchObject({
    inputSchema: { required: ['path', 'content'] },
  });

  const hints = Object.fromEntries(server.listed.map((tool) => [tool.remoteName, tool]));
  expect(hints).toMatchObject({
    read_text_file: { readOnlyHint: true, description: expect.stringContaining('Read') },
    write_file: { readOnlyHint: false },
  });

  const file = path.join(folder, 'a.png');
  expect(await write(server, 'write_file', { path: file, content: 'héllo' })).toMatchObject({
    state: 'succeeded',
  });
  expect(readFileSync(file, 'utf8')).toBe('héllo');
  expect(await read(server, 'read_text_file', { path: file })).toEqual({
    state: 'succeeded',
    output: { content: 'héllo' },
  });
  const image = await read(server, 'read_media_file', { path: file });
  expect(image.files).toEqual([{ mediaType: 'image/png', bytes: Buffer.from('héllo') }]);
  expect(JSON.stringify(image.output)).not.toContain(Buffer.from('héllo').toString('base64'));
  expect(await read(server, 'read_text_file', { path: `${file}.missing` })).toMatchObject({
    state: 'failed',
    output: expect.stringContaining('ENOENT'),
  });

  await server.close();
  expect(server.connected).toBe(false);
  expect(await isRunning(server.process.pid)).toBe(false);
});

test('"reins" is the built program, and its workspace server is told what to protect', async () => {
  const folder = tempFolder();
  vi.stubEnv('REINS_HOME', path.join(folder, 'home'));
  const server = await connect(
    folder,
    { command: 'reins', args: ['mcp-workspace', '--root', '.'], serverId: 'reins-workspace' },
    { protectedPaths: [path.join(folder, 'agent.json')] },
  );
  const stateOf = async (file) =>
    (await write(server, 'write_file', { path: file, content: '' })).state;
  expect(await stateOf('note.txt')).toBe('succeeded');
  expect(await stateOf('agent.json')).toBe('failed');
  expect(await stateOf('home/runs/1')).toBe('failed');
});

describe('the child', () => {
  test('gets its configured variables and no others', async () => {
    const folder = tempFolder();
    vi.stubEnv('NODE_V8_COVERAGE', folder);
    vi.stubEnv('PASSED', 'through');
    const server = await connect(folder, {
      env: { LITERAL: '$HOME' },
      envRefs: { TOKEN: 'MY_TOKEN' },
      inheritEnv: ['PASSED', 'NOT_SET_ANYWHERE'],
    });
    // macOS gives this one to itself.
    const { __CF_USER_TEXT_ENCODING, ...env } = (await read(server, 'env')).output;
    expect(env).toEqual({ LITERAL: '$HOME', TOKEN: SECRET, PASSED: 'through' });
  });

  test.each(['serve', 'bin/serve'])('is found as %s and starts in its cwd', async (command) => {
    const folder = tempFolder();
    for (const name of ['bin', 'inner']) mkdirSync(path.join(folder, name));
    script(path.join(folder, 'bin/serve'), `#!/bin/sh\nexec "${process.execPath}" "$@"\n`);
    vi.stubEnv('PATH', path.join(folder, 'bin'));
    const server = await connect(folder, { command, cwd: 'inner', env: { PATH: '/nowhere' } });
    expect((await read(server, 'where')).output).toBe(path.join(folder, 'inner'));
  });
});

test('from a desktop, the login shell is asked for its PATH once, and only when needed', async () => {
  const folder = tempFolder();
  const bin = path.join(folder, 'bin');
  mkdirSync(bin);
  script(path.join(bin, 'serve'), `#!/bin/sh\nexec "${process.execPath}" "$@"\n`);
  for (const profile of ['.profile', '.zprofile'])
    script(path.join(folder, profile), `printf x >> "$HOME/asked"; export PATH="${bin}:$PATH"\n`);
  vi.stubEnv('HOME', folder);
  vi.stubEnv('PATH', '/venv:/usr/bin:/bin');
  await expect(connect(folder, { command: 'serve' })).rejects.toThrow('(/venv:/usr/bin:/bin)');

  process.versions.electron = '1.0.0';
  onTestFinished(() => {
    delete process.versions.electron;
  });
  await connect(folder);
  expect(existsSync(path.join(folder, 'asked'))).toBe(false);
  const server = await connect(folder, { command: 'serve', inheritEnv: ['PATH'] });
  expect((await read(server, 'env')).output.PATH).toContain(`/venv:${bin}:`);
  await expect(connect(folder, { command: 'absent' })).rejects.toThrow(`PATH (/venv:${bin}:`);
  expect(readFileSync(path.join(folder, 'asked'), 'utf8')).toBe('x');
});

describe('tools', () => {
  test('are the configured ones that the server has, on whatever page', async () => {
    const { tools } = await connect(tempFolder(), {
      tools: [
        { name: 'a.first', remoteName: 'respond', effect: 'read', description: 'Mine.' },
        { name: 'a.absent', effect: 'read' },
        { name: 'breed', effect: 'write', artifactType: 'action', externalIdField: 'id' },
      ],
    });
    const shared = { version: 'v1', inputSchema: { type: 'object' } };
    expect(tools).toEqual([
      {
        ...shared,
        name: 'a.first',
        description: 'Mine.',
        effect: 'read',
        server: { binding: 'peer', remoteName: 'respond' },
      },
      {
        ...shared,
        name: 'breed',
        description: 'Does breed.',
        effect: 'write',
        server: { binding: 'peer', remoteName: 'breed' },
        artifact: {
          artifactType: 'action',
          artifactSchemaVersion: 'v1',
          artifactProvenance: 'observed',
          externalIdField: 'id',
        },
      },
    ]);
  });

  test('that are discovered are writes with plain, distinct names', async () => {
    const { tools } = await connect(tempFolder(), {
      args: [UNRULY, 'circular'],
      discover: true,
      tools: [{ name: 'peer.die', remoteName: 'env', effect: 'read' }],
    });
    const names = Object.fromEntries(tools.map((tool) => [tool.server.remoteName, tool.name]));
    expect(names).toMatchObject({
      env: 'peer.die',
      hang: 'peer.hang',
      die: expect.stringMatching(/^peer\.die_\w{8}$/),
      'odd/name': expect.stringMatching(/^peer\.odd_name_\w{8}$/),
    });
    expect(tools).toHaveLength(Object.keys(names).length);
    expect(tools.filter((tool) => tool.effect === 'read')).toHaveLength(1);
  });
});

describe('a server that cannot start', () => {
  test.each([
    [
      { command: 'no-such-program' },
      `"no-such-program" was not found on PATH (${process.env.PATH})`,
    ],
    [{ command: './plain' }, 'plain is not an executable file'],
    [{ command: './no-interpreter' }, 'no-interpreter names an interpreter that does not exist'],
    [{ command: './needs-path' }, 'code 127. It was given no PATH, so try "inheritEnv": ["PATH"]'],
    [{ cwd: 'missing' }, 'missing does not exist'],
    [{ cwd: 'plain' }, 'plain is a file'],
    [{ envRefs: { TOKEN: 'UNSET' } }, 'the secret UNSET has no value'],
    [{ args: ['a\0b'] }, 'null bytes'],
    [
      { args: [UNRULY, 'crash'], envRefs: { TOKEN: 'MY_TOKEN' } },
      'it exited with code 3.\nIts last output:\nbad token [masked]',
    ],
  ])('is named with the cause: %j', async (config, cause) => {
    const folder = tempFolder();
    script(path.join(folder, 'plain'), '', 0o644);
    script(path.join(folder, 'no-interpreter'), '#!/no/such/shell\n');
    script(path.join(folder, 'needs-path'), '#!/usr/bin/env no-such-runtime\n');
    const error = await connect(folder, config).catch((thrown) => thrown);
    expect(error.code).toBe('server_unavailable');
    expect(error.message).toContain('The server "peer" could not be started');
    expect(error.message).toContain(cause);
  });

  test('is stopped when it has another name than serverId', async () => {
    const folder = tempFolder();
    await expect(connect(folder, { serverId: 'tame' })).rejects.toThrow('"unruly", not "tame"');
    expect(await isRunning(pidIn(folder))).toBe(false);
  });

  test('is stopped at the deadline, and quoted', async () => {
    const folder = tempFolder();
    holdClock();
    const connecting = connect(folder, { args: [UNRULY, 'silent'], timeout: '5m' });
    await until(() => received(folder, 'initialize').length);
    vi.advanceTimersByTime(300_000);
    await expect(connecting).rejects.toThrow(/not ready within 5 minutes.*waiting for a licence/s);
    expect(await isRunning(pidIn(folder))).toBe(false);
  });

  test('is stopped when the start is cancelled', async () => {
    const folder = tempFolder();
    const cancel = new AbortController();
    const connecting = connect(folder, { args: [UNRULY, 'silent'] }, { signal: cancel.signal });
    await until(() => received(folder, 'initialize').length);
    cancel.abort();
    await expect(connecting).rejects.toThrow('the start was cancelled');
    expect(await isRunning(pidIn(folder))).toBe(false);
  });

  test('is never started once cancelled', async () => {
    const folder = tempFolder();
    await expect(connect(folder, {}, { signal: AbortSignal.abort() })).rejects.toThrow('cancelled');
    expect(existsSync(path.join(folder, 'pid'))).toBe(false);
  });
});
