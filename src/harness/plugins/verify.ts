// The only bundle verifier. It runs no bundle code and writes nothing.
import { readFile, stat } from 'node:fs/promises';
import path from 'node:path';
import type { z } from 'zod';
import { parseValue } from '../config/document.ts';
import { hasCode, getErrorMessage, ReinsError } from '../util/errors.ts';
import { findSchemaError } from '../tools/schema-error.ts';
import { forEachConcurrent } from '../util/mutex.ts';
import type { BuiltCode, PluginBuild } from '../config/plugin-api.ts';
import { type Archive, readFileBytes, openArchive, quoteName } from './archive.ts';
import {
  BUNDLE_EXTENSION,
  CODE_FILES,
  COMPONENT_HEADER,
  IMPLEMENTATIONS,
  LIMITS,
  MANIFEST_FILE,
  manifestSchema,
  type PluginManifest,
} from '../config/plugin-manifest.ts';
import { describeMcpb, MCPB_MANIFEST, type McpbManifest, mcpbSchema } from './mcpb.ts';
import { packBundle } from './pack.ts';
import { addVariables } from './settings.ts';

export type Bundle = { bytes: Uint8Array; build: PluginBuild } & (
  | { kind: 'reins'; manifest: PluginManifest; code: BuiltCode }
  | { kind: 'mcpb'; manifest: McpbManifest; archive: Archive; signed: boolean }
);

const LENSO_ERROR = `it is a Lenso plugin, which is for another program. Reins takes ${BUNDLE_EXTENSION} and .mcpb files`;
const MAX_SIGNATURE_BYTES = 65_535;

/** Hashes off the main thread. */
export async function computeDigest(bytes: Uint8Array): Promise<string> {
  const digest = await crypto.subtle.digest('SHA-256', bytes as Uint8Array<ArrayBuffer>);
  return Buffer.from(digest).toString('hex');
}

function checkSize(label: string, bytes: number, limit: number): void {
  if (bytes > limit) throw new Error(`${label} is over the limit of ${limit / 2 ** 20} MiB`);
}

function checkContentSize(archive: Archive, limit: number): void {
  const bytes = archive.values().reduce((sum, { size }) => sum + size, 0);
  checkSize('its content', bytes, limit);
}

async function readManifest<T>(archive: Archive, name: string, schema: z.ZodType<T>): Promise<T> {
  const file = archive.get(name);
  if (!file) throw new Error(`it has no ${MANIFEST_FILE} or ${MCPB_MANIFEST} at its top`);
  checkSize(`its ${name}`, file.size, LIMITS.manifestBytes);
  const text = new TextDecoder().decode(await readFileBytes(file));
  try {
    return parseValue(schema, JSON.parse(text), name);
  } catch (error) {
    throw error instanceof SyntaxError ? new Error(`its ${name} is not JSON`) : error;
  }
}

async function readCode(archive: Archive, { implementations }: PluginManifest): Promise<BuiltCode> {
  const declared = IMPLEMENTATIONS.filter((kind) => implementations[kind]);
  const expected: string[] = [MANIFEST_FILE, ...declared.map((kind) => CODE_FILES[kind])];
  const extra = archive.keys().find((name) => !expected.includes(name));
  if (extra)
    throw new Error(`it has the file ${quoteName(extra)}, which its manifest does not list`);
  const code: BuiltCode = {};
  for (const kind of declared) {
    const file = archive.get(CODE_FILES[kind]);
    if (!file) throw new Error(`it lacks ${CODE_FILES[kind]}`);
    const bytes = (code[kind] = await readFileBytes(file));
    if ((await computeDigest(bytes)) !== implementations[kind]?.sha256)
      throw new Error(`${CODE_FILES[kind]} does not have the digest that the manifest gives`);
    if (kind === 'wasm' && !COMPONENT_HEADER.equals(bytes.subarray(0, COMPONENT_HEADER.length)))
      throw new Error(`${CODE_FILES.wasm} is not a WebAssembly component`);
  }
  return code;
}

async function openReins(bytes: Uint8Array, archive: Archive, digest: string): Promise<Bundle> {
  checkSize('it', bytes.length, LIMITS.bundleBytes);
  checkContentSize(archive, LIMITS.bundleBytes);
  const manifest = await readManifest(archive, MANIFEST_FILE, manifestSchema);
  const code = await readCode(archive, manifest);
  const { format, secrets, ...metadata } = manifest;
  const build: PluginBuild = {
    kind: 'reins',
    ...metadata,
    digest,
    implementations: IMPLEMENTATIONS.filter((kind) => code[kind]),
    sandboxed: code.wasm !== undefined,
    secrets: addVariables(manifest.id, secrets),
  };
  return { kind: 'reins', bytes, build, manifest, code };
}

/** Skips verifying an `.mcpb`'s files and the schemas, so it suits only a bundle verified before. */
export async function openBundle(bytes: Uint8Array, digest: string): Promise<Bundle> {
  const signed = Buffer.from(bytes.subarray(-12)).toString('latin1') === 'MCPB_SIG_END';
  const archive = await openArchive(bytes, signed ? MAX_SIGNATURE_BYTES : 0);
  if (archive.has(MANIFEST_FILE) && !archive.has(MCPB_MANIFEST))
    return openReins(bytes, archive, digest);
  if (!archive.has(MCPB_MANIFEST) && archive.keys().some((name) => /^lenso\b/i.test(name)))
    throw new Error(LENSO_ERROR);
  checkContentSize(archive, LIMITS.mcpbUnpackedBytes);
  const manifest = await readManifest(archive, MCPB_MANIFEST, mcpbSchema);
  const build = describeMcpb(manifest, archive, digest);
  return { kind: 'mcpb', bytes, build, manifest, archive, signed };
}

async function verifyBundleBytes(bytes: Uint8Array): Promise<Bundle> {
  const bundle = await openBundle(bytes, await computeDigest(bytes));
  if (bundle.kind === 'mcpb')
    await forEachConcurrent(bundle.archive.values(), (file) => file.stream(() => {}));
  const { tools, configSchema } = bundle.build;
  const schemas = [...tools, { name: 'its configuration', inputSchema: configSchema }];
  for (const { name, inputSchema } of schemas) {
    const errorMessage = inputSchema && (await findSchemaError(inputSchema));
    if (errorMessage) throw new Error(`the schema of ${name} cannot be used: ${errorMessage}`);
  }
  return bundle;
}

/** Wraps a clause about "it", from reading or verifying the bytes, in an error that names the bundle. */
export async function verifyBundle(
  bytes: Uint8Array | Promise<Uint8Array>,
  name = 'The bundle',
): Promise<Bundle> {
  try {
    return await verifyBundleBytes(await bytes);
  } catch (error) {
    const cause = hasCode(error, 'ENOENT') ? 'it does not exist' : getErrorMessage(error);
    throw new ReinsError('invalid_input', `${name} is refused: ${cause.replace(/\.$/, '')}.`);
  }
}

async function readUpTo(file: string, label: string, limit: number): Promise<Buffer> {
  const stats = await stat(file);
  if (!stats.isFile()) throw new Error(`${label} is not a file`);
  checkSize(label, stats.size, limit);
  return readFile(file);
}

async function readBundleFile(file: string): Promise<Uint8Array> {
  if (/\.lenso-plugin$/i.test(file)) throw new Error(LENSO_ERROR);
  const isMcpb = /\.(mcpb|dxt)$/i.test(file);
  return readUpTo(file, 'it', isMcpb ? LIMITS.mcpbBytes : LIMITS.bundleBytes);
}

/** Verifies the bytes that were read, so a later change to `file` has no effect. */
export const verifyFile = (file: string) => verifyBundle(readBundleFile(file), path.basename(file));

async function zipDirectory(directory: string): Promise<Uint8Array> {
  await stat(directory);
  const files = new Map<string, Uint8Array>();
  for (const name of [MANIFEST_FILE, ...Object.values(CODE_FILES)]) {
    await readUpTo(path.join(directory, name), name, LIMITS.bundleBytes).then(
      (bytes) => files.set(name, bytes),
      (error: unknown) => hasCode(error, 'ENOENT', 'ENOTDIR') || Promise.reject(error),
    );
  }
  if (!files.has(MANIFEST_FILE))
    throw new Error(`it is not a built plugin's folder, since it has no ${MANIFEST_FILE}`);
  return packBundle(files);
}

/** Verifies a build directory as the bundle that packing it would produce. */
export const verifyDirectory = (directory: string) =>
  verifyBundle(zipDirectory(directory), directory);
