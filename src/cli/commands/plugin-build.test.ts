// `reins plugin new`, `check`, `dev`, `pack` and `link`, in folders outside the checkout.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { getBundledPath } from '../../harness/util/home.ts';
import { openDesk, scripted, until } from '../testing/desk.ts';

const SOURCE = 'example.echo/plugin.ts';
const HELLO = ['--tool', 'example.echo', '--arguments-json', '{"text":"hello"}'];

async function scaffolded(...options) {
  const desk = openDesk();
  expect((await desk.reins('plugin', 'new', 'example.echo', ...options)).code).toBe(0);
  const original = desk.read(SOURCE) ?? '';
  return {
    ...desk,
    plugin: (name, ...args) => desk.reins('plugin', name, 'example.echo', ...args),
    /** Writes the scaffold's source with these replacements. */
    edit: (...pairs) =>
      desk.write(
        SOURCE,
        pairs.reduce((source, [from, to]) => source.replace(from, to), original),
      ),
  };
}

test('the scaffold has types with nothing installed, for configuration and secrets too', async () => {
  const desk = await scaffolded();
  desk.edit(
    ['  tools:', '  config: z.object({ size: z.number() }), secrets: { key: {} },\n  tools:'],
    [
      '({ text }) => text',
      '({ text }, { config, secrets }) => [text.a, config.size.b, secrets.key.c]',
    ],
  );
  fs.copyFileSync(
    getBundledPath('resources/plugins/example.tickets/plugin.ts'),
    path.join(desk.dir, 'example.echo/tickets.ts'),
  );
  const tsc = [getBundledPath('node_modules/typescript/bin/tsc'), '-p', 'example.echo'];
  const { stdout } = spawnSync(process.execPath, tsc, { cwd: desk.dir, encoding: 'utf8' });
  expect(
    stdout
      .trim()
      .replace(/^.*TS\d+: /gm, '')
      .split('\n'),
  ).toEqual([
    "Property 'a' does not exist on type 'string'.",
    "Property 'b' does not exist on type 'number'.",
    "Property 'c' does not exist on type 'string'.",
  ]);
});

test('the scaffold answers on both implementations, and its component packs by itself', async () => {
  const desk = await scaffolded();
  const request = String.raw`{"name":"example.echo","arguments_json":"{\"text\":\"hello\"}"}`;
  const options = ['--implementation', 'all', '--operation', 'execute', '--request-json', request];
  const called = await desk.plugin('dev', ...options);
  expect(called.code, called.stderr).toBe(0);
  expect(called.json()).toMatchObject({
    agree: true,
    results: [
      { implementation: 'wasm', state: 'succeeded', output: 'hello' },
      { implementation: 'process', state: 'succeeded', output: 'hello' },
    ],
  });

  desk.write('reins-plugin.json', { component: 'example.echo/.reins/build/plugin.wasm' });
  expect((await desk.reins('plugin', 'pack')).json()).toMatchObject({
    file: path.join(desk.dir, 'dist/example.echo-0.1.0.reins-plugin'),
    implementations: ['wasm'],
  });
});

test('a packed version never changes', async () => {
  const desk = await scaffolded('--runtime', 'process');
  const first = (await desk.plugin('pack')).json();
  const bytes = fs.readFileSync(first.file);
  expect((await desk.plugin('pack')).json()).toEqual({ ...first, created: false });
  desk.edit(['=> text', '=> text.trim()']);
  expect(await desk.plugin('pack')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Raise the plugin's version"),
  });
  expect(fs.readFileSync(first.file).equals(bytes)).toBe(true);
  expect(fs.readdirSync(path.dirname(first.file))).toEqual([path.basename(first.file)]);
});

test('implementations that describe different plugins are not packed', async () => {
  const desk = await scaffolded();
  desk.edit(["effect: 'read'", "effect: typeof process === 'object' ? 'write' : 'read'"]);
  expect(await desk.plugin('pack')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('tools[0].effect: wasm has "read", process has "write"'),
  });
  expect(fs.existsSync(path.join(desk.dir, 'example.echo/dist'))).toBe(false);
});

const atTop = (line) => ['\n\n', `\n${line}\n`];
test.each([
  ['wasm', atTop('const = 1;'), /plugin\.ts:2:7: Expected identifier/],
  ['wasm', atTop("import 'node:fs';"), /plugin\.ts:2:8: Node's "node:fs" is not available in Wasm/],
  ['wasm', ['=> text', '=> Buffer.from(text)'], /plugin\.ts:14:\d+: `Buffer` is not available/],
  ['wasm', atTop('crypto.randomUUID();'), /same in every Wasm instance.*\n +at .*plugin\.ts:2:/],
  ['process', atTop("throw new Error('Broken.');"), /Broken\.\n +at example\.echo\/plugin\.ts:2:/],
  ['process', ['export default ', ''], /plugin\.ts: it needs `export default definePlugin/],
  ['process', ["'0.1.0'", "'one'"], /version: must be a version/],
])('a fault names its cause and place: %s, %j', async (runtime, change, message) => {
  const desk = await scaffolded('--runtime', runtime);
  desk.edit(change);
  const checked = await desk.plugin('check');
  expect(checked).toMatchObject({ code: 1, stdout: '', stderr: expect.stringMatching(message) });
  expect(checked.stderr).not.toContain('node_modules');
});

test("dev shows the author's line when a hook throws", async () => {
  const desk = await scaffolded('--runtime', 'process');
  desk.edit(['  tools:', "  start() { throw new Error('Broken.'); },\n  tools:"]);
  expect((await desk.plugin('dev', ...HELLO)).stderr).toMatch(
    /Broken\.\n +at example\.echo\/plugin\.ts:7:\d+\n$/,
  );
});

test('bad usage changes nothing', async () => {
  const desk = await scaffolded('--runtime', 'process');
  desk.write(SOURCE, '// mine');
  for (const [args, code, cause] of [
    [['new', 'example.echo'], 1, 'it exists'],
    [['new', '../up'], 2, 'lower-case letters'],
    [['check'], 2, 'has no reins-plugin.json'],
    [['dev', 'example.echo', '--operation', 'execute'], 2, 'name a tool'],
    [['dev', 'example.echo', '--implementation', 'wasm'], 2, 'no wasm implementation'],
  ] as const)
    expect(await desk.reins('plugin', ...args)).toMatchObject({
      code,
      stderr: expect.stringContaining(cause),
    });
  expect(desk.read(SOURCE)).toBe('// mine');
});

test('--watch outlasts a fault, repeats a read, and does not repeat a write', async () => {
  const desk = await scaffolded('--runtime', 'process');
  const { child, seen, ended } = desk.start('plugin', 'dev', 'example.echo', '--watch', ...HELLO);
  const shows = (text) => until(() => expect(seen.stdout + seen.stderr).toContain(text));
  await shows('"hello"');
  desk.edit(atTop("import { word } from './word.ts';"), ['=> text', '=> word']);
  await shows('Could not resolve "./word.ts"');
  desk.write('example.echo/word.ts', "export const word = 'imported';");
  await shows('"imported"');
  desk.edit(["effect: 'read'", "effect: 'write'"], ['=> text', "=> 'first write'"]);
  await shows('"first write"');
  desk.edit(["effect: 'read'", "effect: 'write'"], ['=> text', "=> 'second write'"]);
  await shows('is a write, so it was not repeated');
  child.kill('SIGINT');
  expect(await ended).toMatchObject({ code: 0, stdout: expect.not.stringContaining('second') });
});

test('--watch --yes repeats a write', async () => {
  const desk = await scaffolded('--runtime', 'process');
  const writing = (word) => desk.edit(["effect: 'read'", "effect: 'write'"], ['=> text', word]);
  writing("=> 'first write'");
  const { seen } = desk.start('plugin', 'dev', 'example.echo', '--watch', '--yes', ...HELLO);
  await until(() => expect(seen.stdout).toContain('first write'));
  writing("=> 'second write'");
  await until(() => expect(seen.stdout).toContain('second write'));
});

test('a run uses the last build of a linked plugin', async () => {
  const desk = await scaffolded('--runtime', 'process');
  expect((await desk.plugin('link')).json().linkedFrom).toContain('example.echo');
  desk.edit(atTop("import { sep } from 'node:path/posix';"), ['=> text', '=> sep + text']);
  expect((await desk.plugin('check')).code).toBe(0);
  const script = [
    { calls: [{ tool: 'example.echo', arguments: { text: 'a' } }] },
    { text: 'Done.' },
  ];
  const config = scripted(script, { plugins: [{ id: 'example.echo' }] });
  expect((await desk.reins('run', ...desk.files(config))).json().invocations).toMatchObject([
    { state: 'succeeded', output: '/a' },
  ]);
});
