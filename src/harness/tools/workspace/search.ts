import { isUtf8 } from 'node:buffer';
import { lstat, readdir } from 'node:fs/promises';
import path from 'node:path';
import { runWithCpuLimit } from '../../util/cpu-limit.ts';
import { hasCode } from '../../util/errors.ts';
import { compileSegments } from '../../util/glob.ts';
import { expandPathGlob } from '../../util/path-glob.ts';
import { foldCase } from '../../util/paths.ts';
import { MASK_VARIABLE_PREFIX } from '../../config/secret-patterns.ts';
import { Secrets } from '../../config/secrets.ts';
import type { Boundary, WorkspacePath } from './boundary.ts';
import { readBytes } from './files.ts';
import { isGitDirectoryName } from './rules.ts';

export const MAX_MATCHES = 200;
const MAX_FILES = 50_000;
const MAX_SEARCH_MS = 20_000;
const MAX_PATTERN_MS = 2000;
/** Each CPU limit starts a thread, so the files that start within this interval share one. */
const MATCH_SLICE_MS = 20;
const FILE_BATCH_SIZE = 16;
const EXCERPT_CHARACTERS = 240;

export interface Search {
  name?: string;
  text?: string;
  regex?: boolean;
  caseSensitive?: boolean;
}

interface Match {
  path: string;
  line?: number;
  text?: string;
}

interface Omissions {
  unread: string[];
  withheldCount: number;
}

const secrets = Secrets.fromValues(
  Object.fromEntries(
    Object.entries(process.env).flatMap(([name, value = '']) =>
      name.startsWith(MASK_VARIABLE_PREFIX)
        ? [[name.slice(MASK_VARIABLE_PREFIX.length), value]]
        : [],
    ),
  ),
);

/** Silently excludes protected files, and counts those that policy withholds. */
function isSearchable({ file }: WorkspacePath, boundary: Boundary, omissions: Omissions): boolean {
  if (boundary.isProtected(file)) return false;
  const isWithheld = boundary.isWithheld(file);
  if (isWithheld) omissions.withheldCount++;
  return !isWithheld;
}

/** Yields the files of each directory. Does not follow symlinks. */
async function* walkDirectory(
  directory: WorkspacePath,
  boundary: Boundary,
  omissions: Omissions,
): AsyncGenerator<WorkspacePath[]> {
  const listed = await readdir(directory.file, { withFileTypes: true }).catch((error: unknown) => {
    if (!hasCode(error, 'EACCES', 'EPERM', 'ENOENT')) throw error;
    omissions.unread.push(directory.name);
    return [];
  });
  const entries = listed
    .filter(({ name }) => !isGitDirectoryName(name) && name !== 'node_modules')
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .map((entry) => ({
      entry,
      file: path.join(directory.file, entry.name),
      name: path.posix.join(directory.name, entry.name),
    }))
    .filter((entry) => isSearchable(entry, boundary, omissions));
  yield entries.filter(({ entry }) => entry.isFile());
  for (const child of entries)
    if (child.entry.isDirectory()) yield* walkDirectory(child, boundary, omissions);
}

/** Truncates a long line between tokens, so that a client that masks secrets sees no partial secret. */
function buildExcerpt(line: string, column: number): string {
  if (line.length <= EXCERPT_CHARACTERS) return line;
  const start = Math.max(0, column - EXCERPT_CHARACTERS / 4);
  const end = start + EXCERPT_CHARACTERS;
  let text = line.slice(start, end);
  if (start > 0) text = text.replace(/^[\w+/=.~%-]*/, '…');
  if (end < line.length) text = text.replace(/[\w+/=.~%-]*$/, '…');
  return text.toWellFormed();
}

function findMatchingLines(
  name: string,
  bytes: Buffer,
  pattern: RegExp,
  isLiteral: boolean,
): Match[] {
  if (bytes.includes(0) || !isUtf8(bytes)) return [];
  // Masked before matching, or repeated searches could reconstruct a secret.
  const text = secrets.maskLines(new TextDecoder().decode(bytes));
  if (isLiteral && !pattern.test(text)) return [];
  const found: Match[] = [];
  text.split(/\r?\n/).some((line, index) => {
    const column = line.search(pattern);
    if (column !== -1)
      found.push({ path: name, line: index + 1, text: buildExcerpt(line, column) });
    return found.length > MAX_MATCHES;
  });
  return found;
}

/** A glob without a slash is matched against a file's base name, and any other against its path. */
function createNameFilter(start: WorkspacePath, { name: glob, caseSensitive }: Search) {
  if (!glob) return (files: WorkspacePath[]) => files;
  const normalize = (text: string) => (caseSensitive ? text : foldCase(text));
  const matchers = expandPathGlob(glob).map((alternative) =>
    compileSegments(normalize(alternative).replace(/^\.\//, '')),
  );
  const getCandidateNames = ({ name }: WorkspacePath) =>
    glob.includes('/') ? [name, path.posix.relative(start.name, name)] : [path.basename(name)];
  return (files: WorkspacePath[]) =>
    files.filter((file) =>
      getCandidateNames(file).some((name) => matchers.some((matches) => matches(normalize(name)))),
    );
}

export async function searchFiles(start: WorkspacePath, boundary: Boundary, search: Search) {
  const { text, regex, caseSensitive } = search;
  const pattern = text && new RegExp(regex ? text : RegExp.escape(text), caseSensitive ? '' : 'i');
  const filterByName = createNameFilter(start, search);
  const deadline = performance.now() + MAX_SEARCH_MS;
  const matches: Match[] = [];
  const omissions: Omissions = { unread: [], withheldCount: 0 };
  const { unread } = omissions;
  const buildResult = (limit?: string) => ({
    matches: matches.slice(0, MAX_MATCHES),
    ...(unread.length > 0 && { unread: unread.slice(0, MAX_MATCHES) }),
    ...(omissions.withheldCount > 0 && {
      withheld: `Policy keeps ${omissions.withheldCount} of the files and directories out of searches.`,
    }),
    ...(matches.length === 0 &&
      /[[!]/.test(search.name ?? '') && { note: 'In name, only *, **, ? and {a,b} are special.' }),
    ...(limit && { incomplete: `The search stopped after ${limit}. Narrow it.` }),
  });

  async function matchFiles(files: WorkspacePath[], expression: RegExp): Promise<void> {
    const queue = await Promise.all(
      files.map(async (file) => ({ ...file, bytes: await readBytes(file).catch(() => undefined) })),
    );
    // It can be interrupted and rerun, so it has no side effects.
    const matchSlice = () => {
      const sliceEnd = performance.now() + MATCH_SLICE_MS;
      const results: Match[][] = [];
      for (const { name, bytes } of queue) {
        results.push(bytes ? findMatchingLines(name, bytes, expression, !regex) : []);
        if (performance.now() >= sliceEnd) break;
      }
      return results;
    };
    const createError = () => new Error('The pattern takes too long to match. Use a simpler one.');
    for (const { name, bytes } of queue) if (!bytes) unread.push(name);
    while (queue.length > 0 && performance.now() <= deadline) {
      const results = runWithCpuLimit(MAX_PATTERN_MS, matchSlice, createError);
      queue.splice(0, results.length);
      matches.push(...results.flat());
    }
  }

  let fileCount = 0;
  const directories = (await lstat(start.file)).isFile()
    ? [[start].filter((file) => isSearchable(file, boundary, omissions))]
    : walkDirectory(start, boundary, omissions);
  for await (const files of directories) {
    for (const queue = filterByName(files); queue.length > 0 && performance.now() <= deadline;) {
      const batch = queue.splice(0, FILE_BATCH_SIZE);
      if (pattern) await matchFiles(batch, pattern);
      else matches.push(...batch.map(({ name }) => ({ path: name })));
      if (matches.length > MAX_MATCHES) return buildResult(`${MAX_MATCHES} matches`);
    }
    if (performance.now() > deadline) return buildResult(`${MAX_SEARCH_MS / 1000} s`);
    if ((fileCount += files.length) > MAX_FILES) return buildResult(`${fileCount} files`);
  }
  return buildResult();
}
