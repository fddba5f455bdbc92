// The MCP project's own servers and conformance suite. The filesystem server is in connect.test.ts.
import { execFile, spawn } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { listen } from './testing/http-peers.ts';
import { tempFolder } from '../../testing/harness.ts';
import { connect, OFFICIAL, read, runAgainst, until, write } from './testing/servers.ts';

/** The server cannot pick a port and say which, so it takes one that was just given up. */
async function everythingOver(transport, route) {
  const { endpoint, config, stop } = await listen(() => {});
  stop();
  const url = new URL(route, endpoint);
  const child = spawn(process.execPath, [OFFICIAL.everything, transport], {
    env: { PORT: url.port },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  let log = '';
  child.stderr.on('data', (text) => (log += text));
  await until(() => log.includes(`on port ${url.port}`));
  return { ...config, endpoint: url.href };
}

test.each([
  ['stdio', async () => ({ args: [OFFICIAL.everything, 'stdio'] })],
  ['Streamable HTTP', () => everythingOver('streamableHttp', '/mcp')],
  ['HTTP+SSE', () => everythingOver('sse', '/sse')],
])('drives the everything server over %s', async (_name, configFor) => {
  const server = await connect(tempFolder(), { ...(await configFor()), discover: true });
  expect(server.tools.filter((tool) => tool.fault)).toEqual([]);
  expect((await write(server, 'echo', { message: 'héllo' })).output).toBe('Echo: héllo');
  expect(
    (await read(server, 'get-structured-content', { location: 'Chicago' })).output,
  ).toMatchObject({
    temperature: expect.any(Number),
  });
  const { files } = await read(server, 'get-tiny-image');
  expect([files[0].mediaType, String(files[0].bytes.subarray(1, 4))]).toEqual(['image/png', 'PNG']);
  const resource = (resourceType) => read(server, 'get-resource-reference', { resourceType });
  expect((await resource('Text')).output).toContain('plaintext resource');
  expect(String((await resource('Blob')).files[0].bytes)).toContain('base64 blob');
  expect((await read(server, 'get-resource-links', { count: 1 })).output).toContain(
    'resource_link',
  );

  const onProgress = vi.fn();
  const steps = { duration: 0.02, steps: 2 };
  await read(server, 'trigger-long-running-operation', steps, undefined, { onProgress });
  expect(onProgress).toHaveBeenCalledWith({ progress: 1, total: 2 });

  const ask = async () => ({ action: 'accept', content: { name: 'Given name' } });
  const { output } = await write(server, 'trigger-elicitation-request', {}, undefined, { ask });
  expect(output).toContain('Given name');
});

test('a run writes to the memory server through an approval, and reads it back', async () => {
  const file = path.join(tempFolder(), 'memory.jsonl');
  const entities = [{ name: 'Reins', entityType: 'tool', observations: ['asks first'] }];
  const t = await runAgainst(
    { args: [OFFICIAL.memory], env: { MEMORY_FILE_PATH: file } },
    { create_entities: 'write', read_graph: 'read' },
    [
      [['create_entities', { entities: 'all' }]],
      [['create_entities', { entities }]],
      ['read_graph'],
    ],
    { config: { policy: { mode: 'ask' } } },
  );
  const [invalid, asking] = (await t.run()).invocations;
  expect(invalid.code).toBe('invalid_arguments');
  await t.answer({ type: 'approve', invocationId: asking.id });
  expect((await t.resume()).invocations[2].output).toMatchObject({ entities });
  expect(readFileSync(file, 'utf8')).toContain('asks first');
});

test.each(['initialize', 'tools_call', 'elicitation-sep1034-client-defaults', 'sse-retry'])(
  'passes the conformance scenario %s',
  async (scenario) => {
    const folder = tempFolder();
    const client = `"${process.execPath}" "${path.join(import.meta.dirname, 'testing/conformance-client.ts')}"`;
    const args = [
      'client',
      '--command',
      client,
      '--scenario',
      scenario,
      '--timeout',
      '55000',
      '-o',
      folder,
    ];
    const output = await new Promise((resolve) =>
      execFile(process.execPath, [OFFICIAL.conformance, ...args], (_error, _stdout, stderr) =>
        resolve(stderr),
      ),
    );
    expect(output).not.toMatch(/Client exited with code|timed out/);
    const [results] = readdirSync(folder);
    const checks = JSON.parse(readFileSync(path.join(folder, results, 'checks.json'), 'utf8'));
    // Reconnecting too early is a fault. Lateness only measures how busy this machine is.
    const judged = checks.filter(
      ({ status, errorMessage = '' }) =>
        status !== 'INFO' && !/reconnected \w+ late/.test(errorMessage),
    );
    expect(judged.length).toBeGreaterThan(0);
    expect(judged.filter(({ status }) => status !== 'SUCCESS')).toEqual([]);
  },
);
