// Globs over paths: the segments before the first wildcard are resolved like any path, and the rest is matched below them.
import path from 'node:path';
import { compileSegments, compileWildcards, expandBraces, hasWildcard } from './glob.ts';
import {
  foldCase,
  getRelativePath,
  isUnder,
  type PathResolver,
  createPathResolver,
  resolveCandidatePaths,
} from './paths.ts';

export interface PathGlobOptions {
  /**
   * For deny and ask rules, which must match every form of a path: letter case is ignored, and `*`
   * also matches slashes, as it does when the same glob is applied to the argument's text.
   */
  broad?: boolean;
  /** A directory that matches covers its contents. */
  descendants?: boolean;
}

export interface PathMatcher {
  /** Takes a normalised absolute path, as `encloses` does. */
  matches: (file: string) => boolean;
  /** Whether the glob's base directory is at or below `directory`. */
  encloses: (directory: string) => boolean;
}

/** The alternatives of `glob`, with forward slashes. Punctuation escaped for another glob dialect is literal too. */
export function expandPathGlob(glob: string): string[] {
  const variants =
    path.sep === '/'
      ? [glob, glob.replace(/\\([()[\]{}!+@| ])/g, '$1')]
      : [glob.replaceAll(path.sep, '/')];
  return [...new Set(variants)].flatMap((variant) => expandBraces(variant));
}

/**
 * Rewrites the extglobs, ranges and character classes of other dialects as a glob that matches at
 * least the same names. Brackets and parentheses of ordinary names, such as `[id]`, are unchanged.
 */
export function translateForeignSyntax(glob: string): string {
  return glob
    .replace(/(?<=^|[/.*])!\([^()/]*\)|\{\d+\.\.\d+\}/g, '*')
    .replace(
      /[@+?]?(?<!\\)\(([^()/|]*\|[^()/]*)\)/g,
      (_, choices: string) => `{${choices.replaceAll('|', ',')}}`,
    )
    .replace(/(?<!\\)\[([!^]?(a-[a-z]|\d-\d)[^[\]/]*|([a-z])\3)\]/gi, '?')
    .replace(
      /(?<=\*[^/*]{0,255}\.)\[(\w+)\]/g,
      (_, members: string) => `{${members.split('').join()}}`,
    )
    .replace(/\[([[\]()])\]/g, '$1');
}

/** The interpretations of a deny or ask rule's glob, which must not fail open in another dialect. */
export const listRestrictiveGlobs = (glob: string) => [
  ...new Set([glob, translateForeignSyntax(glob)]),
];

function compileAlternative(alternative: string, { broad = false, descendants }: PathGlobOptions) {
  const segments = alternative.split('/');
  const index = segments.findIndex(hasWildcard);
  if (index === -1) {
    const isDirectory = alternative.endsWith('/');
    return { base: alternative, matches: (rest: string) => rest === '' || isDirectory };
  }
  const base = segments.slice(0, index).map((segment) => `${segment}/`);
  const tail = path.posix.normalize(segments.slice(index).join('/')).replace(/\/$/, '/**');
  const pattern = broad ? foldCase(tail) : tail;
  const patterns = descendants ? [pattern, `${pattern}/**`] : [pattern];
  const segmentMatchers = patterns.map(compileSegments);
  const textMatchers = (broad ? patterns : [])
    .flatMap((each) => [...new Set([each, each.replace(/^\*\*\//, '')])])
    .map(compileWildcards);
  return {
    base: base.join(''),
    hasPattern: true,
    matches: (rest: string) =>
      segmentMatchers.some((matches) => matches(rest)) ||
      (rest !== '' && textMatchers.some((matches) => matches(rest))),
  };
}

/** Compiles the results of `expandPathGlob`. The function that it returns resolves them against `directories`. */
export function compilePathGlob(alternatives: string[], options: PathGlobOptions = {}) {
  const { broad = false, descendants } = options;
  const compiled = alternatives.map((alternative) => compileAlternative(alternative, options));
  const groups = [...Map.groupBy(compiled, ({ base }) => base)];

  return async (
    directories: string[],
    resolvePath: PathResolver = createPathResolver(),
  ): Promise<PathMatcher> => {
    const resolved = await Promise.all(
      groups.map(async ([base, members]) => {
        const { written, real } = await resolveCandidatePaths(base, directories, resolvePath);
        const roots = [...new Set([...written, ...real])];
        // A rule on "." or "/" matches that directory, not everything in the workspace.
        const coversContents =
          descendants &&
          members.some(({ hasPattern }) => !hasPattern) &&
          !roots.some((root) => isUnder(root, directories[0] ?? root));
        return { base, members, coversContents, roots: broad ? roots.map(foldCase) : roots };
      }),
    );
    return {
      matches(input) {
        const file = broad ? foldCase(input) : input;
        return resolved.some(({ base, members, coversContents, roots }) => {
          const remainders = roots.flatMap((root) => getRelativePath(root, file) ?? []);
          // A leading wildcard also matches outside the directories.
          if (remainders.length === 0 && broad && base === '')
            remainders.push(file.split(path.sep).slice(1).join('/'));
          return remainders.some(
            (rest) => coversContents || members.some(({ matches }) => matches(rest)),
          );
        });
      },
      encloses(input) {
        const directory = broad ? foldCase(input) : input;
        return resolved.some(({ roots }) =>
          roots.some((root) => getRelativePath(directory, root) !== undefined),
        );
      },
    };
  };
}
