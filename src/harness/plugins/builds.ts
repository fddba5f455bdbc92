// The builds on disk, each in a directory named by its digest. A run always loads its pinned build.
import { createReadStream } from 'node:fs';
import { mkdir, open, readFile } from 'node:fs/promises';
import path from 'node:path';
import { crc32 } from 'node:zlib';
import { hasCode, ignoreNotFound, getErrorMessage } from '../util/errors.ts';
import { computeSha256 } from '../util/json.ts';
import { realDisk } from '../util/disk.ts';
import { forEachConcurrent } from '../util/mutex.ts';
import type { ArchivedFile } from './archive.ts';
import { CODE_FILES } from '../config/plugin-manifest.ts';
import { getEntryPoint } from './mcpb.ts';
import { type Bundle, computeDigest, openBundle } from './verify.ts';
import { GLUE_FORMAT, buildGlue } from './wasm/glue.ts';

/** A verified bundle, and where it has been unpacked. */
export interface Build {
  bundle: Bundle;
  directory: string;
}

const BUNDLE = 'bundle';
const USERS = 'users';
const GLUE = 'glue';
const CHECKSUM_LENGTH = 64;

/** The directory that a process runs from. Wasm needs no files. */
export const getFilesDirectory = ({ directory: folder }: Build) => path.join(folder, 'files');

const computeGlueChecksum = ({ build }: Bundle, glue: string) =>
  computeSha256(`${GLUE_FORMAT} ${build.digest} ${glue}`);
const writeBuildFile = (file: string, content: string | Uint8Array) =>
  realDisk.writeFile(file, typeof content === 'string' ? Buffer.from(content) : content, {
    flush: true,
  });

/** Regenerates the glue if it is missing, damaged or from another version of Reins. */
export async function loadGlue({ bundle, directory: folder }: Build): Promise<string> {
  const file = path.join(folder, GLUE);
  const text = await readFile(file, 'utf8').catch(() => '');
  if (text.slice(0, CHECKSUM_LENGTH) === computeGlueChecksum(bundle, text.slice(CHECKSUM_LENGTH)))
    return text.slice(CHECKSUM_LENGTH);
  if (bundle.kind !== 'reins' || !bundle.code.wasm) throw new Error('it has no Wasm');
  const glue = await buildGlue(bundle.code.wasm);
  // The checksum detects a torn write, and the file is only a cache.
  await writeBuildFile(file, computeGlueChecksum(bundle, glue) + glue).catch(() => {});
  return glue;
}

/** Writes the bundle's runtime files into a new directory. Throws a clause about "it". */
export async function unpackBuild(build: Build): Promise<void> {
  const { bundle } = build;
  const files = getFilesDirectory(build);
  await realDisk.makeDirectory(files);
  switch (bundle.kind) {
    case 'reins':
      if (bundle.code.wasm) await loadGlue(build);
      if (bundle.code.process)
        await writeBuildFile(path.join(files, CODE_FILES.process), bundle.code.process);
      return realDisk.flushDirectory(files);
    case 'mcpb':
      // Node would otherwise take the module type from a package.json above the plugins directory.
      await writeBuildFile(path.join(build.directory, 'package.json'), '{}');
      // Flushing thousands of files would take minutes. A file lost to a power failure fails `checkFiles`.
      return forEachConcurrent(bundle.archive, async ([name, file]) => {
        const target = path.join(files, name);
        const isExecutable = file.executable || name === getEntryPoint(bundle.manifest);
        await mkdir(path.dirname(target), { recursive: true });
        await using handle = await open(target, 'wx', isExecutable ? 0o700 : 0o600);
        await file.stream((chunk) => handle.appendFile(chunk));
      });
  }
}

async function matchesArchivedFile(target: string, file: ArchivedFile): Promise<boolean> {
  let [size, checksum] = [0, 0];
  for await (const chunk of createReadStream(target) as AsyncIterable<Buffer>) {
    size += chunk.length;
    checksum = crc32(chunk, checksum);
  }
  return size === file.size && checksum === file.crc32;
}

/** A server may add files, such as caches, but those of its bundle must be unmodified. */
async function checkFiles(build: Build): Promise<void> {
  const { bundle } = build;
  const toPath = (name: string) => path.join(getFilesDirectory(build), name);
  const toError = (name: string) => new Error(`${toPath(name)} has changed since it was installed`);
  switch (bundle.kind) {
    case 'reins': {
      const code = bundle.code.process;
      if (code && !(await readFile(toPath(CODE_FILES.process))).equals(code))
        throw toError(CODE_FILES.process);
      return;
    }
    case 'mcpb':
      return forEachConcurrent(bundle.archive, async ([name, file]) => {
        if (!(await matchesArchivedFile(toPath(name), file))) throw toError(name);
      });
  }
}

const getBuildDirectory = (pluginsDir: string, digest: string) =>
  path.join(pluginsDir, 'builds', digest);
const getStagingDirectory = (pluginsDir: string) => path.join(pluginsDir, 'staging');

/** Holds a marker for each store that has used the build. If it is missing, any store may have. */
export const getUsersDirectory = (pluginsDir: string, digest: string) =>
  path.join(getBuildDirectory(pluginsDir, digest), USERS);

export const isDigest = (name: string) => /^[\da-f]{64}$/.test(name);

export const listStoredDigests = async (pluginsDir: string) =>
  ((await ignoreNotFound(realDisk.list(getBuildDirectory(pluginsDir, '')))) ?? []).filter(isDigest);

/** Verifies the build against `digest`. Throws a clause that names the cause and the fix. */
export async function loadBuild(pluginsDir: string, digest: string): Promise<Build> {
  const directory = getBuildDirectory(pluginsDir, digest);
  try {
    const file = path.join(directory, BUNDLE);
    const bytes = await readFile(file);
    if ((await computeDigest(bytes)) !== digest)
      throw new Error(`${file} has changed since it was installed`);
    const build = { bundle: await openBundle(bytes, digest), directory };
    await checkFiles(build);
    return build;
  } catch (error) {
    const cause = hasCode(error, 'ENOENT')
      ? `${(error as NodeJS.ErrnoException).path} is missing`
      : getErrorMessage(error);
    throw new Error(`${cause}. Install the bundle with the digest ${digest} again`);
  }
}

/** Replaces a damaged build's entries one by one, so that an interruption cannot lose its `users`. */
async function repairBuild(stagingDirectory: string, buildDirectory: string): Promise<void> {
  for (const name of await realDisk.list(stagingDirectory)) {
    await realDisk.remove(path.join(buildDirectory, name));
    await realDisk.rename(path.join(stagingDirectory, name), path.join(buildDirectory, name));
  }
  await realDisk.flushDirectory(buildDirectory);
}

/** Adds the build atomically, or repairs it. The caller holds the plugins directory's lock. */
export async function storeBuild(pluginsDir: string, bundle: Bundle): Promise<void> {
  const { digest } = bundle.build;
  if (await loadBuild(pluginsDir, digest).catch(() => false)) return;
  const directory = getBuildDirectory(pluginsDir, digest);
  const staging = getStagingDirectory(pluginsDir);
  try {
    await realDisk.remove(staging);
    await unpackBuild({ bundle, directory: staging });
    await writeBuildFile(path.join(staging, BUNDLE), bundle.bytes);
    if (await realDisk.exists(directory)) return await repairBuild(staging, directory);
    await realDisk.makeDirectory(path.join(staging, USERS));
    await realDisk.flushDirectory(staging);
    await realDisk.makeDirectory(path.dirname(directory));
    await realDisk.rename(staging, directory);
    await realDisk.flushDirectory(path.dirname(directory));
  } finally {
    await realDisk.remove(staging);
  }
}

/** Atomic. The caller holds the plugins directory's lock. */
export async function removeBuild(pluginsDir: string, digest: string): Promise<void> {
  const staging = getStagingDirectory(pluginsDir);
  await realDisk.remove(staging);
  await realDisk.rename(getBuildDirectory(pluginsDir, digest), staging);
  await realDisk.remove(staging);
}
