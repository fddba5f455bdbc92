// Real bundles for tests: a component built from guest.js, and server.js as the process.
import fs from 'node:fs';
import path from 'node:path';
import { TextReader, Uint8ArrayReader, Uint8ArrayWriter, ZipWriter } from '@zip.js/zip.js';
import { componentize } from 'componentize-qjs';
import { onTestFinished } from 'vitest';
import { getBundledPath } from '../../util/home.ts';
import { createRuntime } from '../../runtime/index.ts';
import { tempFolder } from '../../testing/harness.ts';
import { descriptorSchema } from '../../config/plugin-manifest.ts';
import { buildBundleFiles, packBundle } from '../pack.ts';

const inputSchema = {
  type: 'object',
  properties: { act: { type: 'string' }, value: {} },
  required: ['act'],
  additionalProperties: false,
};
const text = { type: 'string' };

export const DESCRIPTOR = descriptorSchema.parse({
  id: 'test',
  version: '1.0.0',
  tools: [
    { name: 'test.look', description: 'Look.', effect: 'read', inputSchema },
    { name: 'test.change', description: 'Change.', effect: 'write', inputSchema },
  ],
  configSchema: {
    type: 'object',
    properties: { greeting: text, api: text, mirror: text, notes: text, library: text },
    additionalProperties: false,
  },
  secrets: [{ name: 'token', optional: true }],
  permissions: {
    hosts: [{ setting: 'api' }, { setting: 'mirror' }],
    folders: [
      { setting: 'notes', access: 'write' },
      { setting: 'library', access: 'read' },
    ],
  },
});

const sourceOf = (name) =>
  `globalThis.DESCRIPTOR = ${JSON.stringify(JSON.stringify(DESCRIPTOR))};\n` +
  fs.readFileSync(path.join(import.meta.dirname, name), 'utf8');

export const PROCESS = Buffer.from(sourceOf('server.js'));

let building;
export const component = () =>
  (building ??= componentize({
    witPath: getBundledPath('wit/plugin.wit'),
    jsSource: sourceOf('guest.js'),
    sync: true,
  }).then((built) => built.component));

export function saved(bytes, name = 'test.reins-plugin') {
  const file = path.join(tempFolder(), name);
  fs.writeFileSync(file, bytes);
  return file;
}

export const filesOf = (changes = {}, code = { process: PROCESS }) =>
  buildBundleFiles({ ...DESCRIPTOR, ...changes }, code);

export const bundle = async (...how) => saved(await packBundle(filesOf(...how)));

/** Entries are a name, a content and zip.js's options, which can make an archive that packing never would. */
export async function zipOf(entries) {
  const zip = new ZipWriter(new Uint8ArrayWriter(), { useWebWorkers: false });
  for (const [name, content, options] of entries) {
    const reader =
      typeof content === 'string' ? new TextReader(content) : new Uint8ArrayReader(content);
    await zip.add(name, reader, options);
  }
  return Buffer.from(await zip.close());
}

/** The plugins of a new folder, or of a given one as another runtime sees them. */
export async function shelf(pluginsDir = path.join(tempFolder(), 'plugins')) {
  const runtime = createRuntime({ pluginsDir });
  onTestFinished(() => runtime.close());
  const plugins = await runtime.plugins();
  const add = async (file) => plugins.install(file, (await plugins.review(file)).build.digest);
  return { pluginsDir, plugins, add };
}
