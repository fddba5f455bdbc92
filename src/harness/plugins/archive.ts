// Parses an untrusted zip archive.
import { setImmediate } from 'node:timers/promises';
import { type Entry, type FileEntry, Uint8ArrayReader, ZipReader } from '@zip.js/zip.js';
import { getErrorMessage } from '../util/errors.ts';
import { LIMITS } from '../config/plugin-manifest.ts';

export interface ArchivedFile {
  /** The size and checksum that the archive declares. `stream` enforces them. */
  size: number;
  crc32: number | undefined;
  executable: boolean;
  stream(onChunk: (chunk: Uint8Array) => unknown): Promise<void>;
}

/** Files by path, with forward slashes. Directories are omitted. */
export type Archive = Map<string, ArchivedFile>;

const ENTRIES_PER_YIELD = 500;
const FILE_TYPE = 0o170000;
const ALLOWED_TYPES = new Set([0, 0o100000, 0o040000]);

export const quoteName = (name: string) => JSON.stringify(name.slice(0, 200));

function createArchiveError(error: unknown): Error {
  const { filename, reason } = error as { filename?: string; reason?: string };
  const detail = [getErrorMessage(error), reason, filename && quoteName(filename)].filter(Boolean);
  return new Error(`it is not a sound zip archive (${detail.join(': ')})`);
}

function toArchivedFile(entry: FileEntry): ArchivedFile {
  return {
    size: entry.uncompressedSize,
    crc32: entry.signature,
    executable: entry.executable,
    async stream(onChunk) {
      let remaining = entry.uncompressedSize;
      // An error from `onChunk`, such as a full disk, is not an archive error.
      let failure: Error | undefined;
      const sink = new WritableStream<Uint8Array>({
        async write(chunk) {
          if ((remaining -= chunk.length) < 0) throw new Error('a file is larger than it says');
          try {
            await onChunk(chunk);
          } catch (error) {
            throw (failure = error as Error);
          }
        },
      });
      await entry.getData(sink).catch((error: unknown) => {
        throw failure ?? createArchiveError(error);
      });
    },
  };
}

async function readEntries(bytes: Uint8Array, trailingBytes: number): Promise<Entry[]> {
  const reader = new ZipReader(new Uint8ArrayReader(bytes), {
    strictness: 'strict',
    maxAppendedDataSize: trailingBytes,
    checkSignature: true,
    useWebWorkers: false,
  });
  const entries: Entry[] = [];
  try {
    for await (const entry of reader.getEntriesGenerator()) {
      if (entries.push(entry) > LIMITS.mcpbFiles) break;
      if (entries.length % ENTRIES_PER_YIELD === 0) await setImmediate();
    }
  } catch (error) {
    throw createArchiveError(error);
  }
  if (entries.length > LIMITS.mcpbFiles)
    throw new Error(`it has more than ${LIMITS.mcpbFiles} files`);
  return entries;
}

/** Rejects names that some file system would resolve to another path, or to the same file. */
function checkNames(names: string[]): void {
  const folded = new Set<string>();
  for (const name of names) {
    if (/[\\:\p{Cc}]/u.test(name) || name.length > 1024)
      throw new Error(`it has the unsafe path ${quoteName(name)}`);
    const key = name.normalize('NFC').toLowerCase();
    if (folded.has(key)) throw new Error(`it has two files named like ${quoteName(name)}`);
    folded.add(key);
  }
  for (const name of folded) {
    for (let end = name.indexOf('/'); end > 0; end = name.indexOf('/', end + 1)) {
      if (folded.has(name.slice(0, end)))
        throw new Error(`it has ${quoteName(name.slice(0, end))} as both a file and a folder`);
    }
  }
}

/** Reads only the central directory. An error's message is a clause about "it". */
export async function openArchive(bytes: Uint8Array, trailingBytes = 0): Promise<Archive> {
  const files = (await readEntries(bytes, trailingBytes)).filter((entry) => !entry.directory);
  checkNames(files.map(({ filename }) => filename));
  for (const { filename, externalFileAttributes, encrypted } of files) {
    if (encrypted) throw new Error(`its file ${quoteName(filename)} is encrypted`);
    if (!ALLOWED_TYPES.has((externalFileAttributes >>> 16) & FILE_TYPE))
      throw new Error(`its entry ${quoteName(filename)} is a link or a device, not a file`);
  }
  return new Map(files.map((entry) => [entry.filename, toArchivedFile(entry)]));
}

export async function readFileBytes(file: ArchivedFile): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  await file.stream((chunk) => chunks.push(chunk));
  return Buffer.concat(chunks);
}
