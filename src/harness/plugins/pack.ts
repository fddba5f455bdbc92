import { Uint8ArrayReader, Uint8ArrayWriter, ZipWriter } from '@zip.js/zip.js';
import { computeSha256 } from '../util/json.ts';
import type { BuiltCode } from '../config/plugin-api.ts';
import {
  CODE_FILES,
  IMPLEMENTATIONS,
  MANIFEST_FILE,
  type PluginDescriptor,
} from '../config/plugin-manifest.ts';

export type BundleFiles = Map<string, Uint8Array>;

/** The earliest zip date, in DOS encoding, so that no time zone shifts it. */
const FIXED_DATE = 0x0021_0000;

export function buildBundleFiles(descriptor: PluginDescriptor, code: BuiltCode): BundleFiles {
  const built = IMPLEMENTATIONS.flatMap((kind) =>
    code[kind] ? [{ kind, bytes: code[kind] }] : [],
  );
  const implementations = Object.fromEntries(
    built.map(({ kind, bytes }) => [kind, { sha256: computeSha256(bytes) }]),
  );
  const manifest = JSON.stringify({ format: 1, ...descriptor, implementations }, null, 2);
  return new Map<string, Uint8Array>([
    [MANIFEST_FILE, Buffer.from(`${manifest}\n`)],
    ...built.map(({ kind, bytes }) => [CODE_FILES[kind], bytes] as const),
  ]);
}

/** Deterministic: the same `files` produce the same bytes. */
export async function packBundle(files: BundleFiles): Promise<Uint8Array> {
  const zip = new ZipWriter(new Uint8ArrayWriter(), {
    rawLastModDate: FIXED_DATE,
    extendedTimestamp: false,
    useWebWorkers: false,
  });
  for (const [name, bytes] of files) await zip.add(name, new Uint8ArrayReader(bytes));
  return zip.close();
}
