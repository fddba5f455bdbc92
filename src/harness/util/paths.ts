// Resolves path arguments to the files that they may refer to.
import { readlink, realpath, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import { isObject, type Json } from './json.ts';

const MAX_PATH_LENGTH = 4096;
const MAX_LINKS = 40;
const IGNORES_CASE = process.platform !== 'linux';

/** Whether an argument's name indicates a path, even if no config declares it as one. */
export function isPathName(field: string): boolean {
  return /(path|file|filename|dir|directory|folder)s?$|^(source|destination|src|dest|cwd|root)$/i.test(
    field,
  );
}

/** The dotted fields, at any depth, that are paths by their name or that hold a `file:` URL. */
export function findPathFields(value: Json, prefix = ''): string[] {
  if (!isObject(value) && !Array.isArray(value)) return [];
  return Object.entries(value).flatMap(([key, child]) => {
    const isPath = isPathName(key) || (typeof child === 'string' && /^file:\//i.test(child));
    return [...(isPath ? [prefix + key] : []), ...findPathFields(child, `${prefix}${key}.`)];
  });
}

/** Follows the symbolic links, dangling ones included, in the part of `target` that exists. */
export type PathResolver = (target: string) => Promise<string>;

/** The resolver caches each result, so use it for one decision only. */
export function createPathResolver(): PathResolver {
  const cache = new Map<string, Promise<string>>();
  async function followLinks(target: string, depth: number): Promise<string> {
    // No system opens so long a path, and following it would take quadratic time.
    if (target.length > MAX_PATH_LENGTH) return path.resolve(target);
    const real = await realpath(target).catch(() => undefined);
    const parent = path.dirname(target);
    if (real || parent === target) return real ?? target;
    const directory = await resolveCached(parent, depth);
    const candidate = path.join(directory, path.basename(target));
    const link = depth < MAX_LINKS ? await readlink(candidate).catch(() => undefined) : undefined;
    return link ? resolveCached(path.resolve(directory, link), depth + 1) : candidate;
  }
  function resolveCached(target: string, depth: number): Promise<string> {
    // `depth` is part of the key, or a cycle of links would await its own promise.
    const key = `${depth} ${target}`;
    const resolved = cache.get(key) ?? followLinks(target, depth);
    cache.set(key, resolved);
    return resolved;
  }
  return (target) => resolveCached(target, 0);
}

export const resolveRealPath: PathResolver = (target) => createPathResolver()(target);

/** The ways in which a tool may interpret `text` before resolving it. */
function listInterpretations(text: string): string[] {
  const expanded = /^~($|[/\\])/.test(text) ? path.join(homedir(), text.slice(1)) : text;
  const fromUrl = /^file:/i.test(text) ? URL.parse(text)?.pathname : undefined;
  const decoded = fromUrl?.replace(/(%[0-9a-f]{2})+/gi, (codes) =>
    Buffer.from(codes.replaceAll('%', ''), 'hex').toString(),
  );
  return [...new Set([text, expanded, decoded ?? text, text.split('\0', 1)[0] ?? text])];
}

/** Every path that `text` may refer to from `directories`: as written, and with links followed. */
export async function resolveCandidatePaths(
  text: string,
  directories: string[],
  resolvePath: PathResolver,
): Promise<{ written: string[]; real: string[] }> {
  const pairs = [...new Set(directories)].flatMap((directory) =>
    listInterpretations(text).map((variant) => [directory, variant] as const),
  );
  const written = [...new Set(pairs.map((pair) => path.resolve(...pair)))];
  // The system follows a link before it applies "..", and path.resolve does the opposite.
  const unresolved = text.includes('..')
    ? pairs.map(([directory, variant]) =>
        path.isAbsolute(variant) ? variant : `${directory}${path.sep}${variant}`,
      )
    : [];
  return {
    written,
    real: await Promise.all([...written, ...unresolved].map((target) => resolvePath(target))),
  };
}

export const foldCase = (text: string) => text.normalize().toLowerCase();

/** The path from `root` to `target`, with forward slashes, if `target` is under it. Both are normalised and absolute. */
export function getRelativePath(root: string, target: string): string | undefined {
  if (target === root) return '';
  const prefix = root.endsWith(path.sep) ? root : root + path.sep;
  return target.startsWith(prefix)
    ? target.slice(prefix.length).replaceAll(path.sep, '/')
    : undefined;
}

/** Whether a write removes the path in `field`, and with it every descendant. */
export function isRemovingArgument(tool: string, field: string): boolean {
  return (
    /^(source|src|from|old)/i.test(field) ||
    (/delete|remove|trash|move|rename|\brm/i.test(tool) && !/^(dest|to|new|target)/i.test(field))
  );
}

/** Folds the letter case of a path on platforms whose file systems ignore it. */
export const toComparablePath = (target: string) => (IGNORES_CASE ? foldCase(target) : target);

export function isUnder(root: string, target: string): boolean {
  const normalize = (file: string) => toComparablePath(path.resolve(file));
  return getRelativePath(normalize(root), normalize(target)) !== undefined;
}

/** Those of a server's `args` that name directories. File servers resolve relative paths against them. */
export async function findDirectoryArguments(args: string[], cwd: string): Promise<string[]> {
  const paths = args.map((arg) => path.resolve(cwd, arg.replace(/^--[\w-]+=/, '')));
  const stats = await Promise.all(paths.map((target) => stat(target).catch(() => undefined)));
  return paths.filter((_, index) => stats[index]?.isDirectory());
}
