import fs from 'node:fs';
import { expect, test } from 'vitest';
import { computeSha256 } from '../util/json.ts';
import { tempFolder } from '../testing/harness.ts';
import { isHostGranted } from './hosts.ts';
import { packBundle } from './pack.ts';
import { bundle, DESCRIPTOR, filesOf, saved, shelf, zipOf } from './testing/bundles.ts';

const sound = [...filesOf()];
const [manifest, code] = sound;
const withFile = (...entry) => zipOf([...sound, entry]);
const packed = (...how) => packBundle(filesOf(...how));
const replaced = (bytes, from, to) =>
  Buffer.from(bytes.toString('latin1').replaceAll(from, to), 'latin1');
const tool = (changes) => ({ tools: [{ ...DESCRIPTOR.tools[0], ...changes }] });

/** Sets the unpacked size of the last file, in both places that state it. */
async function stating(size) {
  const bytes = await zipOf([manifest, [...code, { dataDescriptor: false }]]);
  bytes.writeUInt32LE(size, bytes.lastIndexOf('PK\x03\x04') + 22);
  bytes.writeUInt32LE(size, bytes.lastIndexOf('PK\x01\x02') + 24);
  return bytes;
}

test.each([
  ['no zip', () => Buffer.from('hello'), 'not a sound zip'],
  ['nothing', () => Buffer.alloc(0), 'not a sound zip'],
  ['half a zip', async () => (await packed()).subarray(0, 900), 'not a sound zip'],
  ['bytes after the zip', async () => Buffer.concat([await packed(), code[1]]), 'not a sound zip'],
  [
    'a changed byte',
    async () => replaced(await zipOf([manifest, [...code, { level: 0 }]]), 'rude', 'Rude'),
    'not a sound zip',
  ],
  ['a size that is too small', () => stating(10), 'not a sound zip'],
  ['content over the limit', () => stating(2 ** 30), 'its content is over the limit of 64 MiB'],
  ['a path upwards', async () => replaced(await withFile('aa/x', ''), 'aa/x', '../x'), '"../x"'],
  ['an absolute path', async () => replaced(await withFile('aa/x', ''), 'aa/x', '/a/x'), '"/a/x"'],
  ['a backslash', () => withFile('a\\b', ''), 'unsafe path'],
  [
    'one name twice',
    async () => replaced(await withFile('plugin.xyz', ''), 'plugin.xyz', 'plugin.mjs'),
    'not a sound zip',
  ],
  ['names that differ in case', () => withFile('Plugin.mjs', ''), 'two files named like'],
  ['a file as a folder', () => withFile('plugin.mjs/a', ''), 'both a file and a folder'],
  ['a link', () => withFile('a', 'b', { unixMode: 0o120777 }), 'a link or a device'],
  ['a stray file', () => withFile('extra.js', ''), '"extra.js", which its manifest does not list'],
  ['a missing file', () => zipOf([manifest]), 'it lacks plugin.mjs'],
  ['other code', () => zipOf([manifest, ['plugin.mjs', 'other']]), 'does not have the digest'],
  ['no manifest', () => zipOf([code]), 'it has no plugin.json or manifest.json'],
  ['a manifest that is no JSON', () => zipOf([['plugin.json', '{']]), 'plugin.json is not JSON'],
  ['a huge manifest', () => zipOf([['plugin.json', ' '.repeat(2 ** 21)]]), 'limit of 1 MiB'],
  ['a later format', () => packed({ format: 2 }), 'this version of Reins'],
  ['an id that is a path', () => packed({ id: '../x' }), 'lower-case letters'],
  ['a built-in name', () => packed(tool({ name: 'reins.read_artifact' })), 'built-in'],
  ['any host', () => packed({ permissions: { hosts: ['*.com'] } }), 'hosts'],
  [
    'a schema that cannot be used',
    () => packed(tool({ inputSchema: { type: 'object', $ref: '#/none' } })),
    'the schema of test.look cannot be used',
  ],
  ['no component', () => packed({}, { wasm: code[1] }), 'not a WebAssembly component'],
])('%s is refused, and leaves nothing behind', async (_, make, cause) => {
  const { plugins, pluginsDir } = await shelf();
  const bytes = await make();
  const file = saved(bytes);
  const refusal = { code: 'invalid_input', message: expect.stringContaining(cause) };
  await expect(plugins.review(file)).rejects.toMatchObject(refusal);
  await expect(plugins.install(file, computeSha256(bytes))).rejects.toMatchObject(refusal);
  expect(fs.existsSync(pluginsDir)).toBe(false);
});

test('what is no bundle is refused unread, and named', async () => {
  const { plugins } = await shelf();
  const huge = saved('');
  fs.truncateSync(huge, 2 ** 32);
  await expect(plugins.review(huge)).rejects.toThrow(
    'test.reins-plugin is refused: it is over the limit of 64 MiB.',
  );
  await expect(plugins.review(saved('', 'a.lenso-plugin'))).rejects.toThrow('a Lenso plugin');
  await expect(plugins.review(tempFolder())).rejects.toThrow('it is not a file');
  await expect(plugins.review(`${huge}.absent`)).rejects.toThrow('it does not exist');
});

test('packing is repeatable, and the digest is that of the file', async () => {
  const { plugins } = await shelf();
  const { build } = await plugins.review(await bundle());
  expect(build.digest).toBe(computeSha256(await packed()));
});

test.each([
  ['api.example.com', 'https://api.example.com/a', true],
  ['api.example.com', 'https://API.example.com:443', true],
  ['api.example.com:443', 'https://api.example.com', true],
  ['api.example.com', 'http://api.example.com', false],
  ['api.example.com', 'https://api.example.com:8443', false],
  ['api.example.com', 'https://api.example.com.example.org', false],
  ['api.example.com', 'https://api.example.com@example.org', false],
  ['api.example.com', 'https://user:word@api.example.com', false],
  ['*.example.com', 'https://a.b.example.com', true],
  ['*.example.com', 'https://example.com', false],
  ['*.example.com', 'https://badexample.com', false],
  ['localhost:8080', 'http://localhost:8080', true],
  ['localhost', 'http://localhost:8080', false],
  ['https://example.com', 'https://example.com/any', true],
])('the host %s and %s: %s', (host, url, granted) => {
  expect(isHostGranted([host], new URL(url))).toBe(granted);
});
