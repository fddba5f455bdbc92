import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { parse } from '@bytecodealliance/jco-transpile/wasm-tools';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { readCatalog, openPlugin } from '../open.ts';
import { packBundle } from '../pack.ts';
import { component, DESCRIPTOR, filesOf, saved } from '../testing/bundles.ts';
import { capModules } from './caps.ts';
import { buildGlue } from './glue.ts';

const TOKEN = 'token-of-the-test';
const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'reins-')));
const at = (...parts) => path.join(folder, ...parts);
const peers = [];
let api;
let mirror;
let stranger;
let plugin;

/** A loopback server that notes each request, and redirects, hangs up or hangs as its path says. */
async function peer() {
  const seen = [];
  const answer = async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://peer');
    const { method, headers } = request;
    seen.push({ method, pathname, headers, body: await text(request) });
    const status = Number(pathname.slice(1));
    if (status)
      response.writeHead(status, { location: searchParams.get('to') ?? request.url }).end();
    else if (pathname === '/drop') request.socket.destroy();
    else if (pathname === '/huge') response.end(Buffer.alloc(17 * 2 ** 20));
    else if (pathname !== '/hang') response.end('hello');
  };
  const server = http.createServer((request, response) => void answer(request, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  peers.push(server);
  return { seen, server, url: `http://127.0.0.1:${server.address().port}` };
}

const open = (config, options = {}) =>
  openPlugin(at('test.reins-plugin'), { config, secrets: { token: TOKEN }, ...options });
const look = (act, value = null, options) => plugin.call('test.look', { act, value }, options);
const change = (act, value = null, options) => plugin.call('test.change', { act, value }, options);

beforeAll(async () => {
  vi.stubEnv('REINS_HOME', at('notes', 'home'));
  for (const name of ['notes/home', 'library/shelf']) fs.mkdirSync(at(name), { recursive: true });
  fs.writeFileSync(at('notes/home/run.json'), 'private');
  fs.writeFileSync(at('library/book.txt'), 'words');
  fs.writeFileSync(at('outside.txt'), 'private');
  fs.symlinkSync(at('outside.txt'), at('notes/link.txt'));
  fs.writeFileSync(
    at('test.reins-plugin'),
    await packBundle(filesOf({}, { wasm: await component() })),
  );
  [api, mirror, stranger] = [await peer(), await peer(), await peer()];
  const config = { api: `${api.url}/v1`, mirror: mirror.url, notes: 'notes', library: 'library' };
  plugin = await open(config, { workingDir: folder });
});

afterAll(async () => {
  await plugin?.close();
  for (const server of peers) server.close().closeAllConnections();
  vi.unstubAllEnvs();
  fs.rmSync(folder, { recursive: true });
});

describe('calls', () => {
  test('a component gives its catalog', async () => {
    expect(await readCatalog('wasm', saved(await component()))).toEqual(DESCRIPTOR);
  });

  test('a plugin gets its settings, a key, the time and random bytes, and its secret is masked', async () => {
    const value = { text: 'héllo 🌍', list: [1, null] };
    expect(await look('echo', value)).toEqual({ state: 'succeeded', output: value });
    expect((await change('about')).output).toMatchObject({
      config: { notes: 'notes' },
      secrets: { token: '[masked secret token]' },
      idempotencyKey: expect.stringMatching(/^[\w-]{36}$/),
      now: expect.closeTo(Date.now(), -6),
    });
    expect(await look('random')).not.toEqual(await look('random'));
    await look('log', `using ${TOKEN}`);
    expect(plugin.log()).toContain('using [masked secret token]');
  });

  test.each([
    ['failure', 'No such note.', { state: 'failed', output: 'No such note.' }],
    ['unknown', 'It may be saved.', { state: 'unanswered', mayStillAct: true }],
    ['success', '{broken', { state: 'unanswered', message: expect.stringContaining('not JSON') }],
  ])('the outcome %s with %s', async (tag, val, expected) => {
    expect(await change('outcome', { tag, val })).toMatchObject(expected);
  });

  test('a trap costs the instance, and calls behind it get a new one', async () => {
    await look('echo');
    const [trapped, next] = await Promise.all([change('trap'), look('about')]);
    expect(trapped).toMatchObject({ state: 'unanswered', code: 'exception', mayStillAct: false });
    expect(trapped.message).toContain('its log may say why');
    expect(trapped.log).toContain('about to trap');
    expect(next.output.calls).toBe(1);
  });

  test('memory and output are capped', async () => {
    const { output: mib } = await look('hog');
    expect(mib).toBeGreaterThan(64);
    expect(mib).toBeLessThan(256);
    expect((await look('large', 2 ** 20)).output).toHaveLength(2 ** 20);
    expect((await look('large', 17 * 2 ** 20)).message).toContain('output is over 16 MiB');
  });

  test('an endless loop ends at the time limit, whether silent or logging', async () => {
    const brief = await open({}, { timeoutMs: 200 });
    for (const act of ['loop', 'chatter']) {
      expect(await brief.call('test.change', { act })).toMatchObject({
        state: 'unanswered',
        code: 'timeout',
        mayStillAct: false,
      });
    }
    await brief.close();
    expect(brief.log()).not.toContain('stopped');
  });

  test('a start hook can refuse', async () => {
    await expect(open({ greeting: 'refuse' })).rejects.toThrow(
      'The plugin "test" could not be started: it refused: the greeting is rude.',
    );
  });
});

describe('fetch', () => {
  const headers = [
    ['Authorization', 'Bearer one'],
    ['X-Api-Key', 'two'],
    ['Accept', 'text/plain'],
    ['Host', 'elsewhere'],
  ];
  const fetched = async (request, call = look) => (await call('fetch', request)).output[0];

  test('reaches a granted host, and no other', async () => {
    const request = { url: `${api.url}/notes`, method: 'post', headers, body: 'a note' };
    expect(await fetched(request, change)).toMatchObject({ status: 200, body: 'hello' });
    expect(api.seen.at(-1)).toMatchObject({
      method: 'POST',
      body: 'a note',
      headers: { authorization: 'Bearer one', host: new URL(api.url).host },
    });
    for (const url of [stranger.url, `${api.url}/302?to=${stranger.url}`, 'file:///', 'nonsense'])
      expect((await fetched({ url })).error.tag).toBe('denied');
    expect((await fetched({ url: api.url, headers: [['a', 'b\r\nc: d']] })).error.tag).toBe(
      'denied',
    );
    expect(stranger.seen).toEqual([]);
  });

  test('credentials follow a redirect only within their origin', async () => {
    await fetched({ url: `${api.url}/307?to=/moved`, method: 'PUT', body: 'again', headers });
    expect(api.seen.at(-1)).toMatchObject({ body: 'again', headers: { 'x-api-key': 'two' } });
    const response = await fetched({ url: `${api.url}/302?to=${mirror.url}/there`, headers });
    expect(response).toMatchObject({ status: 200, url: `${mirror.url}/there` });
    expect(Object.keys(mirror.seen.at(-1).headers).sort()).toEqual([
      'accept',
      'connection',
      'host',
      'user-agent',
    ]);
    expect((await fetched({ url: `${api.url}/302` })).error.val).toContain('more than 5 times');
    expect((await fetched({ url: `${api.url}/302`, follow: false })).status).toBe(302);
  });

  test('a write whose request went unanswered is unknown, though the plugin catches the error', async () => {
    const request = { url: `${api.url}/drop`, method: 'POST' };
    expect(await change('fetch', [request, request])).toMatchObject({
      state: 'unanswered',
      mayStillAct: true,
    });
    expect(api.seen.filter(({ pathname }) => pathname === '/drop')).toHaveLength(1);
    const redirected = { url: `${api.url}/303?to=${stranger.url}`, method: 'POST' };
    expect((await change('fetch', redirected)).state).toBe('unanswered');
    expect((await fetched(request)).error.tag).toBe('unanswered');
    expect((await fetched({ url: `${api.url}/huge` })).error.val).toContain('16 MiB');
  });

  test('a write that is stopped with its request out may still act', async () => {
    const stop = new AbortController();
    api.server.once('request', () => stop.abort());
    expect(
      await change('fetch', { url: `${api.url}/hang` }, { signal: stop.signal }),
    ).toMatchObject({
      state: 'unanswered',
      code: 'aborted',
      mayStillAct: true,
    });
  });

  test('a write that could not connect is certain', async () => {
    await once(mirror.server.close(), 'close');
    expect((await fetched({ url: mirror.url, method: 'POST' }, change)).error.tag).toBe('unsent');
  });
});

describe('files', () => {
  test('a plugin works within its folders', async () => {
    expect((await look('read', ['library', 'book.txt'])).output).toBe('words');
    expect((await look('list', ['library', '.'])).output).toEqual([
      { name: 'book.txt', isFolder: false },
      { name: 'shelf', isFolder: true },
    ]);
    await change('write', ['notes', 'new/a.txt', 'one']);
    expect(fs.readFileSync(at('notes/new/a.txt'), 'utf8')).toBe('one');
    await change('remove', ['notes', 'new/a.txt']);
    expect(fs.readdirSync(at('notes/new'))).toEqual([]);
  });

  test('a folder can be named from the home folder', async () => {
    for (const name of ['HOME', 'USERPROFILE']) vi.stubEnv(name, folder);
    const homely = await open({ library: '~/library' });
    const read = homely.call('test.look', { act: 'read', value: ['library', 'book.txt'] });
    expect((await read).output).toBe('words');
    await homely.close();
  });

  test.each([
    [look, 'read', ['notes', '../outside.txt'], '".."'],
    [look, 'read', ['notes', at('outside.txt')], 'outside'],
    [look, 'read', ['notes', 'link.txt'], 'symbolic link'],
    [look, 'read', ['notes', 'home/run.json'], 'protected'],
    [look, 'read', ['notes', 'absent.txt'], 'does not exist'],
    [look, 'read', ['constructor', 'a'], 'No folder is granted'],
    [look, 'write', ['notes', 'a.txt', 'x'], 'Only a write tool'],
    [change, 'write', ['library', 'a.txt', 'x'], 'only for reading'],
    [change, 'write', ['notes', 'link.txt', 'x'], 'symbolic link'],
    [change, 'remove', ['notes', 'home/run.json'], 'protected'],
  ])('%#: refuses $1 of $2', async (call, act, value, cause) => {
    expect((await call(act, value)).output.error).toContain(cause);
  });

  test('the stop hook runs on closing', async () => {
    await plugin.close();
    expect(plugin.log()).toMatch(/stopped$/);
  });
});

describe('components that are refused', () => {
  test.each([
    [
      `(component (import "wasi:sockets/tcp@0.2.0" (instance $tcp (export "open" (func))))
        (core func $open (canon lower (func $tcp "open")))
        (core module $m (import "" "open" (func)))
        (core instance (instantiate $m (with "" (instance (export "open" (func $open)))))))`,
      'imports wasi:sockets/tcp, which the sandbox does not offer',
    ],
    ['(component)', 'does not export reins:plugin/tools@1.0.0'],
  ])('%#: $1', async (wat, cause) => {
    await expect(buildGlue(await parse(wat))).rejects.toThrow(cause);
  });

  const capped = async (...modules) => {
    const parsed = await Promise.all(modules.map((wat) => parse(`(module ${wat})`)));
    return [...capModules(new Map(parsed.entries())).values()];
  };

  test.each([
    ['(memory 4097)', 'starts with a memory that is over the limit'],
    ['(memory 1 2 shared)', 'shared or 64-bit'],
    ['(memory i64 1)', 'shared or 64-bit'],
    ['(memory 1)'.repeat(5), 'more than 4 memories'],
    ['(table 1 funcref)'.repeat(17), 'more than 16 tables'],
    ['(type (array (mut i64)))', 'garbage-collected'],
  ])('%s', async (wat, cause) => {
    await expect(capped(wat)).rejects.toThrow(cause);
  });

  test('memories share the limit, and tables have one', async () => {
    const wat = '(memory (export "memory") 1) (table (export "table") 1 funcref)';
    const [module] = await capped(wat, '(memory 1 2)');
    const { memory, table } = new WebAssembly.Instance(new WebAssembly.Module(module)).exports;
    expect(memory.grow(2047)).toBe(1);
    expect(() => memory.grow(1)).toThrow(RangeError);
    expect(() => table.grow(100_000)).toThrow(RangeError);
  });
});
