import { mkdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import { ReinsError, hasCode } from '../../harness/format/index.ts';
import { computeSha256, createFile } from '../../harness/runtime/entries/files.ts';
import {
  BUNDLE_EXTENSION,
  packBundle,
  verifyBundle,
} from '../../harness/runtime/entries/plugins.ts';
import type { Build } from './build.ts';
import type { Project } from './project.ts';

export interface Packed {
  file: string;
  digest: string;
  bytes: number;
  /** False if the file already held these very bytes. */
  created: boolean;
}

/** The bundle appears under its name only whole and verified, and never in place of another. */
export async function pack(project: Project, { descriptor, files }: Build): Promise<Packed> {
  const dist = path.join(project.dir, 'dist');
  const file = path.join(dist, `${descriptor.id}-${descriptor.version}${BUNDLE_EXTENSION}`);
  await mkdir(dist, { recursive: true });
  const bytes = Buffer.from(await packBundle(files));
  await verifyBundle(bytes);
  const packed = { file, digest: computeSha256(bytes), bytes: bytes.length };
  try {
    await createFile(file, bytes);
    return { ...packed, created: true };
  } catch (error) {
    if (!hasCode(error, 'EEXIST')) throw error;
    if (bytes.equals(await readFile(file))) return { ...packed, created: false };
    throw new ReinsError(
      'refused',
      `${path.relative('', file)} holds another build of version ${descriptor.version}, and a packed version never changes. Raise the plugin's version.`,
    );
  }
}
