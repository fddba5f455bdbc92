// Byte-level reads of a local file, shared by previews and by the workspace server's write precondition.
import { createHash } from 'node:crypto';
import { type BigIntStats, constants } from 'node:fs';
import { lstat, open } from 'node:fs/promises';
import { hasCode } from '../../util/errors.ts';
import { computeSha256 } from '../../util/json.ts';
import { MAX_FILE_BYTES } from './rules.ts';

/** The digest of anything that exists and is not a regular file. */
export const NOT_A_FILE = 'not-a-file';

export interface LocalFile {
  /** The SHA-256 of the content, or `NOT_A_FILE`. */
  sha256: string;
  /** What `readFileVersion` returns for as long as the file is unmodified. */
  version: string;
  mode: number;
  /** Absent above `MAX_FILE_BYTES`. */
  bytes?: Buffer;
}

async function statFile(file: string): Promise<BigIntStats | null> {
  try {
    return await lstat(file, { bigint: true });
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return null;
    throw error;
  }
}

const getStatVersion = ({ ino, size, mtimeNs }: BigIntStats) => `${ino}:${size}:${mtimeNs}`;

/** Returns null if `file` does not exist. A file above `MAX_FILE_BYTES` is hashed as a stream. */
export async function readLocalFile(file: string, signal?: AbortSignal): Promise<LocalFile | null> {
  const stats = await statFile(file);
  if (!stats) return null;
  const mode = Number(stats.mode) & 0o777;
  if (!stats.isFile()) return { sha256: NOT_A_FILE, version: NOT_A_FILE, mode };
  const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = constants;
  await using handle = await open(file, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  if (stats.size <= MAX_FILE_BYTES) {
    const bytes = await handle.readFile();
    const digest = computeSha256(bytes);
    return { sha256: digest, version: digest, mode, bytes };
  }
  const hash = createHash('sha256');
  for await (const chunk of handle.createReadStream({ signal, autoClose: false }))
    hash.update(chunk as Buffer);
  return { sha256: hash.digest('hex'), version: getStatVersion(stats), mode };
}

/** Hashing a large file could exceed the call's timeout, so its version comes from its metadata. */
export async function readFileVersion(file: string): Promise<string | null> {
  const stats = await statFile(file);
  if (stats?.isFile() && stats.size > MAX_FILE_BYTES) return getStatVersion(stats);
  return (await readLocalFile(file))?.version ?? null;
}
