// The two servers whose writes can be shown and reverted with no binding in the config.
import { readFile, realpath } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import type { ServerConfig } from './server-config.ts';
import { containsMask } from './secrets.ts';

export interface FileServer {
  kind: 'workspace' | 'filesystem';
  config: ServerConfig;
  /** The argument that names the directory against which it resolves a relative path. */
  root: string;
  /** The arguments that name the directories that it serves. */
  roots: string[];
}

const FILESYSTEM = /(@modelcontextprotocol[/\\]|(^|[/\\])mcp-)server-filesystem\b/;
/** The first filesystem server version that preserves modes and refuses to move onto a file. */
export const FIXED_FILESYSTEM_VERSION = '2026.8.31';

/** Uses only the config, never what a server reports about itself. */
export function detectFileServer(config: ServerConfig): FileServer | undefined {
  const argv = [config.command ?? '', ...config.args];
  if (argv[0] === 'reins' && argv[1] === 'mcp-workspace') {
    const args = argv.flatMap((arg) => arg.split(/(?<=^--root)=/));
    const root = args.includes('--root') ? (args[args.lastIndexOf('--root') + 1] ?? '.') : '.';
    return { kind: 'workspace', config, root, roots: [root] };
  }
  const index = argv.findLastIndex((arg) => FILESYSTEM.test(arg));
  if (index === -1) return undefined;
  return { kind: 'filesystem', config, root: argv[index + 1] ?? '.', roots: argv.slice(index + 1) };
}

/** Returns the version that the config pins, or that of the installed package that it names. */
async function readFilesystemVersion({ config }: FileServer, workingDir: string) {
  const program = [config.command ?? '', ...config.args].findLast((arg) => FILESYSTEM.test(arg));
  const pinned = program?.match(/@(\d+\.\d+\.\d+)$/)?.[1];
  if (pinned || !program) return pinned;
  try {
    const script = await realpath(path.resolve(workingDir, config.cwd ?? '.', program));
    const text = await readFile(path.join(script, '../../package.json'), 'utf8');
    const { name, version } = JSON.parse(text) as { name?: string; version?: string };
    return name === '@modelcontextprotocol/server-filesystem' ? version : undefined;
  } catch {
    return undefined;
  }
}

/** Whether `server` may be a filesystem server older than `FIXED_FILESYSTEM_VERSION`. */
export async function mayBeOutdated(server: FileServer, workingDir: string): Promise<boolean> {
  if (server.kind !== 'filesystem') return false;
  const version = await readFilesystemVersion(server, workingDir);
  return !version || version.localeCompare(FIXED_FILESYSTEM_VERSION, 'en', { numeric: true }) < 0;
}

/** Resolves `segments` from the server's working directory, expanding `~` if the server does. */
export function resolveOnServer(
  { kind, config }: FileServer,
  workingDir: string,
  ...segments: string[]
) {
  const expandHome = (text: string) =>
    kind === 'filesystem' ? text.replace(/^~(?=$|\/)/, () => homedir()) : text;
  return path.resolve(workingDir, config.cwd ?? '.', ...segments.map(expandHome));
}

/** Returns `file` relative to `workingDir` if it is inside it, and otherwise unchanged. */
export function getDisplayPath(workingDir: string, file: string): string {
  const segments = path.relative(workingDir, file).split(path.sep);
  return segments[0] === '..' ? file : segments.join('/');
}

/** Normalises `input`: relative to `workingDir` if it is inside it, and otherwise absolute. */
export function normalizeServerPath(server: FileServer, workingDir: string, input: string) {
  return getDisplayPath(workingDir, resolveOnServer(server, workingDir, server.root, input));
}

/** The name that policy uses for the tool `remoteName`, whether or not the config lists it. */
export function getPolicyToolName(
  { config }: FileServer,
  remoteName: string,
  effect = 'write',
): string {
  const listed = config.tools.find(
    (each) => each.remoteName === remoteName && each.effect === effect,
  );
  return listed?.name ?? `${config.binding}.${remoteName}`;
}

/** The reason that `text`, read from a file, cannot restore that file. A move needs no copy. */
export function getUnrestorableReason(
  { kind }: FileServer,
  text: string | null | undefined,
  use: 'restored' | 'moved' = 'restored',
): string | undefined {
  if (text && containsMask(text))
    return 'The file holds a secret, which is masked in the copy of it.';
  if (use === 'moved') return undefined;
  if (text === undefined)
    return 'The old content could not be read as text, so there is no copy of it.';
  // This server decodes invalid UTF-8 as the replacement character.
  if (kind === 'filesystem' && text?.includes('\uFFFD'))
    return 'The content is not UTF-8 text, so the copy of it is not exact.';
  return undefined;
}

export const getUndeletableReason = ({ kind }: FileServer) =>
  kind === 'filesystem' ? 'The file is new, and its server has no tool that deletes.' : undefined;
