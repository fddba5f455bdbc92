// The state of a write's target: its text through the server, and its bytes from the local disk.
import { isUtf8 } from 'node:buffer';
import { scrypt } from 'node:crypto';
import path from 'node:path';
import { promisify } from 'node:util';
import { getErrorMessage } from '../../util/errors.ts';
import { computeSha256 } from '../../util/json.ts';
import { isUnder, createPathResolver } from '../../util/paths.ts';
import type { Secrets } from '../../config/secrets.ts';
import { type LocalFile, NOT_A_FILE, readLocalFile } from '../../tools/workspace/local-file.ts';
import { MAX_FILE_BYTES, MAX_FILE_MIB, NOT_UTF8 } from '../../tools/workspace/rules.ts';
import type { Target } from './binding.ts';
import { ABSENT, type Version } from '../../journal/change.ts';
import { type FileServer, getDisplayPath, resolveOnServer } from '../../config/file-servers.ts';
import { type ReadContext, authorizeRead, computeFingerprint, readText } from './read-target.ts';

const STRETCHED_PREFIX = 'scrypt:';

/** Held in memory only. In each field, null means that the target does not exist. */
export interface TargetState {
  /** Unmasked, unless the state was taken from a record. */
  text?: string | null;
  /** Why `text` is unknown, with secrets masked. */
  error?: string;
  /** The hash of the bytes. Defaults to that of `text`. */
  sha256?: string | null;
  /** The recorded digest, for a state that was taken from a record. */
  digest?: string | null;
  file?: LocalFile | null;
  /** The display path of `file`, with symbolic links resolved. */
  path?: string;
  /** Policy denies reading the target. */
  isDenied?: boolean;
  /** The bytes of a file that is not text, if they may be stored. */
  binaryCopy?: Buffer;
}

export const isAbsent = ({ text, sha256: hash, digest }: TargetState) =>
  [text, hash, digest].includes(null);

export const isPresent = ({ text, sha256: hash, digest }: TargetState) =>
  typeof (text ?? hash ?? digest) === 'string';

export const getStateHash = ({ text, sha256: hash }: TargetState) =>
  hash === undefined ? (typeof text === 'string' ? computeSha256(text) : text) : hash;

/** A plain hash of a file would allow fast guessing of a secret in it, so the hash is stretched. */
async function stretchHash(hash: string): Promise<string> {
  const key = await promisify<string, string, number, Buffer>(scrypt)(hash, 'reins', 32);
  return STRETCHED_PREFIX + key.toString('hex');
}

/** Whether bytes with the SHA-256 `hash` are those that the recorded `version` identifies. */
export async function matchesVersion(hash: string | null, version: Version): Promise<boolean> {
  const expected = version.digest === undefined ? version.content?.sha256 : version.digest;
  const isStretched = hash && expected?.startsWith(STRETCHED_PREFIX);
  return expected === (isStretched ? await stretchHash(hash) : hash);
}

/** Returns the masked text, and the digest under which the state is recorded. */
export async function maskState(secrets: Secrets, state: TargetState) {
  const text = state.text && secrets.mask(state.text);
  if (isAbsent(state)) return { text, digest: null };
  const hash = getStateHash(state);
  if (state.digest || !hash) return { text, digest: state.digest };
  const isSensitive = hash !== NOT_A_FILE && (state.isDenied || text !== state.text);
  return { text, digest: isSensitive ? await stretchHash(hash) : hash };
}

export async function getStateVersion(secrets: Secrets, state: TargetState): Promise<Version> {
  const { text, digest } = await maskState(secrets, state);
  return digest === null ? ABSENT : { content: computeFingerprint(text), digest };
}

/**
 * Lists the local files inside the server's roots that `name` may refer to, the likeliest first. By
 * version, the filesystem server resolves against its first root or its working directory, and
 * accepts either Unicode normalization form.
 */
async function listLocalPaths(server: FileServer, workingDir: string, name: string) {
  const toReal = createPathResolver();
  const resolve = (...segments: string[]) => resolveOnServer(server, workingDir, ...segments);
  const forms = [name, name.normalize('NFC'), name.normalize('NFD')];
  const candidates =
    server.kind === 'workspace'
      ? [resolve(server.root, name)]
      : [server.root, '.'].flatMap((base) => forms.map((form) => resolve(base, form)));
  const roots = await Promise.all(
    server.roots.map(async (root) => ({ input: resolve(root), real: await toReal(resolve(root)) })),
  );
  const paths: { file: string; path: string }[] = [];
  for (const file of new Set(await Promise.all([...new Set(candidates)].map(toReal)))) {
    const root = roots.find(({ real }) => isUnder(real, file));
    const pathInRoot = root && path.join(root.input, path.relative(root.real, file));
    if (pathInRoot) paths.push({ file, path: getDisplayPath(workingDir, pathInRoot) });
  }
  return paths;
}

/** Finds the local file that matches the server's `text`. A remote server's files have none. */
async function readLocalState(
  { state: { agent }, stopping }: ReadContext,
  server: FileServer,
  name: string,
  text: string | null | undefined,
): Promise<TargetState> {
  let absent: TargetState | undefined;
  for (const candidate of await listLocalPaths(server, agent.workingDir, name)) {
    const file = await readLocalFile(candidate.file, stopping).catch(() => undefined);
    const state = { file, sha256: file && file.sha256, path: candidate.path };
    if (file === null) absent ??= state;
    if (!file || text === null) continue;
    if (text === undefined || !file.bytes || file.bytes.toString() === text) return state;
  }
  return typeof text === 'string' ? {} : (absent ?? {});
}

/** Searches the bytes as single-byte text, and as UTF-16 in both byte orders. */
function containsSecret(secrets: Secrets, bytes: Buffer): boolean {
  const texts = [bytes.toString('latin1'), bytes.toString('utf16le'), bytes.toString('utf16le', 1)];
  return texts.some((text) => secrets.mask(text) !== text);
}

export async function readTargetState(
  context: ReadContext,
  { name, read, server, needsMode }: Omit<Target, 'predict'>,
): Promise<TargetState> {
  const { secrets } = context;
  const state: TargetState = {};
  let isAllowed = false;
  try {
    const verdict = await authorizeRead(context, read);
    isAllowed = verdict.action === 'allow';
    state.isDenied = verdict.action === 'deny';
    if (verdict.action === 'deny') throw new Error(verdict.message);
    state.text = await readText(context, read);
  } catch (error) {
    state.error = secrets.mask(getErrorMessage(error)).slice(0, 1000);
  }
  // The workspace server returns exact text and follows no link, so a local read would add nothing.
  const isExact =
    server?.kind === 'workspace' && state.text !== undefined && !path.isAbsolute(name);
  if (server && (needsMode || !isExact))
    Object.assign(state, await readLocalState(context, server, name, state.text));
  if (state.text && Buffer.byteLength(state.text) > MAX_FILE_BYTES) {
    const error = `It is over the limit of ${MAX_FILE_MIB} MiB.`;
    return { ...state, sha256: state.sha256 ?? computeSha256(state.text), text: undefined, error };
  }
  // This error shows that the workspace server permits the read. Only that server can restore bytes.
  const bytes = isAllowed && state.error?.endsWith(NOT_UTF8) && state.file?.bytes;
  if (bytes && !isUtf8(bytes) && !containsSecret(secrets, bytes)) state.binaryCopy = bytes;
  return state;
}
