// Converts an archive's files to and from a zip, in memory only.
import { Uint8ArrayReader, Uint8ArrayWriter, ZipReader, ZipWriter } from '@zip.js/zip.js';
import { ReinsError, getErrorMessage } from '../../util/errors.ts';
import { formatBytes, formatCount } from '../../format/units.ts';

export type Files = Map<string, Buffer>;

const MAX_FILES = 20_000;
const MAX_BYTES = 512 * 2 ** 20;

export function assertWithinLimits(files: number, bytes: number): void {
  if (files <= MAX_FILES && bytes <= MAX_BYTES) return;
  throw new ReinsError(
    'refused',
    `An archive holds at most ${formatCount(MAX_FILES, 'file')} and ${formatBytes(MAX_BYTES)}. This one would have more.`,
  );
}

export async function zipFiles(files: Files, at: number): Promise<Uint8Array> {
  const writer = new ZipWriter(new Uint8ArrayWriter(), {
    lastModDate: new Date(at),
    useWebWorkers: false,
  });
  for (const [name, bytes] of files) await writer.add(name, new Uint8ArrayReader(bytes));
  return writer.close();
}

/** Checks the limits against the declared sizes, which the reader enforces for each file. */
export async function unzipFiles(bytes: Uint8Array): Promise<Files> {
  const reader = new ZipReader(new Uint8ArrayReader(bytes), {
    strictness: 'strict',
    checkCrc32: true,
    useWebWorkers: false,
  });
  try {
    const entries = [];
    let size = 0;
    for await (const entry of reader.getEntriesGenerator())
      assertWithinLimits(entries.push(entry), (size += entry.uncompressedSize));
    const files: Files = new Map();
    for (const entry of entries) {
      if (!entry.directory) files.set(entry.filename, Buffer.from(await entry.arrayBuffer()));
    }
    return files;
  } catch (error) {
    if (error instanceof ReinsError) throw error;
    throw new ReinsError(
      'damaged',
      `The archive is not a sound zip file: ${getErrorMessage(error)}.`,
    );
  }
}
