import { existsSync } from 'node:fs';
import { lstat, mkdir } from 'node:fs/promises';
import path from 'node:path';
import { hasCode, getErrorMessage, ReinsError } from '../../util/errors.ts';
import { compilePathGlob, expandPathGlob } from '../../util/path-glob.ts';
import { resolveRealPath } from '../../util/paths.ts';
import { isProtectedFile } from '../../policy/protected-files.ts';
import { checkPathSyntax, createPathError } from './rules.ts';

export interface WorkspacePath {
  file: string;
  /** The canonical path: relative to the root, with forward slashes. */
  name: string;
}

export interface SearchExclusions {
  /** Globs that searches exclude. */
  skip?: string[];
  /** Searches also skip the files that usually hold credentials. */
  skipCredentials?: boolean;
}

/** Case-sensitive on every platform, since the rest of the path is then walked from `directory`. */
function containsPath(directory: string, file: string): boolean {
  const relative = path.relative(directory, file);
  return relative.split(path.sep)[0] !== '..' && !path.isAbsolute(relative);
}

/** Many file systems ignore case and Unicode normalization, so protection must too. */
const foldPath = (file: string) => file.normalize('NFC').toLowerCase();

export class Boundary {
  readonly #inputRoot: string;
  readonly #root: string;
  readonly #protected: string[];
  #skipped: ((file: string) => boolean)[] = [];

  private constructor(inputRoot: string, root: string, protectedPaths: string[]) {
    this.#inputRoot = inputRoot;
    this.#root = root;
    this.#protected = protectedPaths.map(foldPath);
  }

  /** Creates `root` if it is missing. It may be a symlink, since the operator configured it. */
  static async create(
    root: string,
    protect: string[],
    { skip = [], skipCredentials = false }: SearchExclusions = {},
  ): Promise<Boundary> {
    const input = path.resolve(root);
    const realRoot = await resolveRealPath(input);
    const paths = await Promise.all(protect.map((file) => resolveRealPath(path.resolve(file))));
    const boundary = new Boundary(input, realRoot, paths);
    const createRootError = (cause: string) =>
      new ReinsError('invalid_input', `${input} cannot be a workspace: ${cause}.`);
    if (boundary.isProtected(realRoot))
      throw createRootError("it lies in a protected folder, such as Reins's own data");
    await mkdir(realRoot, { recursive: true }).catch((error: unknown) => {
      throw createRootError(hasCode(error, 'EEXIST') ? 'it is a file' : getErrorMessage(error));
    });
    const resolveGlobs = compilePathGlob(skip.flatMap(expandPathGlob), {
      broad: true,
      descendants: true,
    });
    const { matches } = await resolveGlobs([process.cwd(), realRoot]);
    boundary.#skipped = skipCredentials ? [matches, isProtectedFile] : [matches];
    return boundary;
  }

  /** Whether policy excludes `file` from searches. It can still be requested by name. */
  isWithheld(file: string): boolean {
    return this.#skipped.some((matches) => matches(file));
  }

  isProtected(file: string): boolean {
    return this.#protected.some((directory) => containsPath(directory, foldPath(file)));
  }

  /** Throws, with a message for the model, unless `input` is allowed. It need not exist. */
  async resolvePath(input: string): Promise<WorkspacePath> {
    const toError = (cause: string) => createPathError(input, cause);
    checkPathSyntax(input);
    const absolute = path.resolve(this.#root, input);
    const root = [this.#root, this.#inputRoot].find((directory) =>
      containsPath(directory, absolute),
    );
    if (!root) throw toError('is outside the workspace');

    if (!existsSync(this.#root))
      throw new Error(`The workspace root ${this.#inputRoot} has been moved or deleted.`);

    const segments = path.relative(root, absolute).split(path.sep).filter(Boolean);
    let file = this.#root;
    for (const segment of segments) {
      file = path.join(file, segment);
      const stats = await lstat(file).catch((error: unknown) => {
        if (!hasCode(error, 'ENOENT')) throw error;
      });
      if (!stats) break;
      if (stats.isSymbolicLink()) throw toError('goes through a symbolic link, which is refused');
    }
    file = path.join(this.#root, ...segments);
    // Resolved again, since Windows has path aliases other than symlinks.
    if (this.isProtected(await resolveRealPath(file))) throw toError('is protected');
    return { file, name: segments.join('/') || '.' };
  }
}
