import type { JsonObject } from '../util/json.ts';
import { isPathName } from '../util/paths.ts';
import { isProtectedFile } from './protected-files.ts';

/** Replaces each character that would be glob syntax with `?`, which matches any one character. */
const escapeGlob = (text: string) => text.replace(/[\\*]|\{(?=.*,)/gs, '?');

/** The directory of a path in a subdirectory of the working directory. Any other path, and a protected file, matches only itself. */
function suggestPathGlob(path: string): string {
  const directory = path.slice(0, Math.max(0, path.lastIndexOf('/')));
  const segments = directory.split('/');
  const isTooBroad =
    segments.includes('..') || segments.every((segment) => ['', '.', '~'].includes(segment));
  return isTooBroad || directory.startsWith('/') || isProtectedFile(path)
    ? escapeGlob(path)
    : `${escapeGlob(directory)}/**`;
}

/** Initial globs for a grant: they cover this call's paths and their siblings. */
export function suggestGlobs(args: JsonObject): Record<string, string> {
  return Object.fromEntries(
    Object.entries(args).flatMap(([name, value]) =>
      isPathName(name) && typeof value === 'string' && value
        ? [[name, suggestPathGlob(value)]]
        : [],
    ),
  );
}
