// One source, packed once, must do the same as Wasm and as a process.
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { openDesk } from '../cli/testing/desk.ts';
import { parseJsonText } from '../harness/util/json-codec/parse.ts';
import { openPlugin } from '../harness/plugins/open.ts';
import { loopback, packCopy } from './testing/rig.ts';

const cleanUps: (() => void)[] = [];
const atEnd = (clean) => void cleanUps.push(clean);
const desk = openDesk(atEnd);
let bundle, server, config;

beforeAll(async () => {
  server = await loopback(atEnd, ({ method, url, headers, body }, response) => {
    if (url === '/drop') return response.destroy();
    if (url === '/moved') return response.writeHead(302, { location: '/echo' }).end();
    if (url === '/empty') return response.writeHead(204).end();
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify([method, url, headers['content-type'], body]));
  });
  config = { server: server.url, files: path.join(desk.dir, 'granted') };
  bundle = await packCopy(desk, path.join(import.meta.dirname, 'testing/probe'));
});
afterAll(() => cleanUps.forEach((clean) => clean()));

describe.each(['wasm', 'process'] as const)('%s', (implementation) => {
  let plugin;
  const end = (how) => plugin.call('probe.end', { how });
  beforeAll(async () => {
    plugin = await openPlugin(bundle, { implementation, config, secrets: { token: 'sesame' } });
    return () => plugin.close();
  });

  test('has the standard APIs, its configuration and its secret', async () => {
    expect(await plugin.call('probe.apis', { both: { a: 1, b: 2 } })).toEqual({
      state: 'succeeded',
      output: {
        greeting: 'Hello, world',
        count: 1,
        tokenLength: 6,
        order: ['now', 'job', 'after 1', 'after 60', 'tick', 'tick'],
        counted: [1, 2],
        text: 'é🐎\ufffd',
        url: 'https://xn--bcher-kva.example/b?x=1%202#%C3%A9',
        cloned: '1970-01-01T00:00:00.000Z',
        base64: 'aGk=',
        web: {
          json: ['POST', '/echo?q=%C3%A9', 'text/plain;charset=UTF-8', '{"é":"🐎"}'],
          form: ['PUT', '/echo', 'application/x-www-form-urlencoded;charset=UTF-8', 'a=b+c'],
          bytes: ['POST', '/echo', null, 'hi'],
          moved: [200, true, true, '/echo'],
          type: 'application/json',
          cloned: true,
          readTwice: 'TypeError',
          manual: 302,
          empty: '',
          headers: [
            ['a', '2'],
            ['b', '1, 3'],
          ],
          aborted: 'TimeoutError',
          ungranted: 'denied',
        },
      },
    });
  });

  test.each([{ extra: 1 }, { nested: { extra: 1 } }, { both: { a: 1, b: 2, extra: 1 } }])(
    'refuses the field in %j',
    async (args) => {
      expect(await plugin.call('probe.apis', args)).toMatchObject({
        state: 'failed',
        output: expect.stringContaining('extra'),
      });
    },
  );

  test('receives and returns a 64-bit integer, and returns a deep value', async () => {
    const id = parseJsonText('1234567890123456789');
    const { output } = await plugin.call('probe.echo', { id });
    expect(output).toMatchObject({ id, type: 'bigint' });
    expect(output.deep.flat(Infinity)).toEqual([expect.stringMatching(/^\[+\]+$/)]);
  });

  test('uses a granted folder', async () => {
    expect((await end('file')).output).toEqual(['é', [{ name: 'a', isFolder: true }], 'ToolError']);
  });

  test('tells an expected error from an unknown outcome', async () => {
    expect(await end('error')).toEqual({ state: 'failed', output: 'No such thing.' });
    expect(await end('unknown')).toMatchObject({
      state: 'unanswered',
      message: expect.stringContaining('The queue gave no receipt.'),
    });
  });

  test('a write is unknown if a request that it did not await goes unanswered', async () => {
    server.seen.length = 0;
    expect(await end('dropped')).toMatchObject({ state: 'unanswered' });
    expect(server.seen).toHaveLength(1);
  });

  test('a bug is a crash, and the next instance has chance and a clock of its own', async () => {
    const draws = [];
    for (const how of ['crash', 'stray']) {
      expect(await end(how)).toMatchObject({ state: 'unanswered' });
      const before = Date.now();
      const { times, ...drawn } = (await plugin.call('probe.chance', {})).output;
      expect(Math.min(...times)).toBeGreaterThanOrEqual(before);
      expect(drawn.uuid).toMatch(/^\w{8}-\w{4}-4\w{3}-[89ab]\w{3}-\w{12}$/);
      draws.push(drawn);
    }
    for (const key of ['idempotencyKey', 'random', 'uuid', 'words'])
      expect(draws[0][key]).not.toEqual(draws[1][key]);
    expect(plugin.log()).toMatch(/RangeError: A bug\.[^]*A stray rejection\./);
  });

  test('a crash names the exception', async () => {
    expect((await end('crash')).message).toMatch(/crashed: .*A bug\.$/);
  });

  test.runIf(implementation === 'wasm').each([
    ['recursion', 'ran out of stack'],
    ['nesting', 'ran out of stack'],
    ['buffers', 'ran out of memory'],
    ['objects', 'ran out of memory at 85 MiB'],
  ])('a crash from %s says that it %s', async (how, cause) => {
    expect((await plugin.call('probe.exhaust', { how })).message).toContain(cause);
  });

  test('logs from the top level and from the stop hook', async () => {
    await end('error');
    await plugin.close();
    expect(plugin.log()).toMatch(/loaded[^]*stopped after 1 ms \{ ?"?clean"?: ?true ?\}/);
  });

  test('does not start if its hook refuses', async () => {
    await expect(
      openPlugin(bundle, { implementation, config: { ...config, name: 'nobody' } }),
    ).rejects.toThrow('Nobody cannot be greeted.');
  });
});

const writingTwice = () => [
  ...'plugin dev --implementation all --tool probe.end'.split(' '),
  '--arguments-json={"how":"dropped"}',
  `--config-json=${JSON.stringify(config)}`,
];

test('dev --implementation all --yes sends a write once from each form', async () => {
  server.seen.length = 0;
  expect((await desk.reins(...writingTwice(), '--yes')).json()).toMatchObject({
    agree: true,
    results: [
      { implementation: 'wasm', state: 'unknown' },
      { implementation: 'process', state: 'unknown' },
    ],
  });
  expect(server.seen).toHaveLength(2);
});

test('dev --implementation all asks before it repeats a write', async () => {
  const dev = writingTwice();
  server.seen.length = 0;
  expect(await desk.reins(...dev)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Add --yes'),
  });
  expect(server.seen).toHaveLength(0);

  if (process.platform !== 'linux') return;
  const terminal = desk.onTerminal(...dev);
  await terminal.answer('Call it again, as process?', 'n\r');
  await terminal.ended;
  expect(terminal.screen()).toContain('wasm unknown');
  expect(server.seen).toHaveLength(1);
});

test('dev --implementation all fails if the outputs differ, and says where', async () => {
  const dev = ['plugin', 'dev', '--implementation', 'all', '--tool', 'probe.chance'];
  const compared = await desk.reins(...dev, '--config-json', JSON.stringify(config));
  expect(compared.code).toBe(1);
  expect(compared.json()).toMatchObject({
    agree: false,
    differences: expect.arrayContaining([expect.stringMatching(/^output\.uuid: wasm has "/)]),
  });
});
