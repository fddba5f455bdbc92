// Resolves the paths in an `.mcpb` manifest, so that none of them names a file of the run's directory.
import path from 'node:path';
import { type JsonObject, getValueAt } from '../util/json.ts';
import { findPathFields } from '../util/paths.ts';
import type { Archive } from './archive.ts';

/** Variables that list the directories or files from which code is loaded. */
const SEARCH_PATH_VARIABLE =
  /^((NODE_|PYTHON|CLASS|GEM_|LD_LIBRARY_|DYLD_\w+_)?PATH|PYTHONHOME|RUBYLIB|PERL5LIB)$/i;
const PATH_VARIABLE = /(PATH|DIR|FILE|HOME|ROOT)S?$/i;
const INTERPRETER = /^(node|py|python[\d.]*w?|sh|bash|ruby|perl)(\.exe)?$/i;
/** An interpreter option that names no module or code, such as `-u` or `--stack-size=2000`. */
const PLAIN_OPTION = /^(-[uBOsEI]+|--(?!require|import|loader|eval)[a-z-]+(=\d+)?)$/;

export class BundlePaths {
  readonly #directory: string;
  readonly #archive: Archive;
  readonly #topLevelNames: Set<string | undefined>;

  /** `directory` is where `archive` has been unpacked. */
  constructor(directory: string, archive: Archive) {
    this.#directory = directory;
    this.#archive = archive;
    this.#topLevelNames = new Set(archive.keys().map((name) => name.split('/')[0]));
  }

  /** Whether the path, absolute or relative to the bundle, names one of the bundle's files. */
  hasFile(file: string): boolean {
    const relative = path.relative(this.#directory, this.resolve(file));
    const name = relative.replaceAll(path.sep, '/');
    return this.#archive.has(name) || this.#archive.has(`${name}.exe`);
  }

  resolve(file: string): string {
    return path.resolve(this.#directory, file);
  }

  /**
   * Resolves text that starts with `./` or `../`, or with a top-level name of the bundle. A bare
   * word may be a subcommand or a mode, so it is resolved only with `isPathExpected`.
   */
  #resolveIfPath(text: string, isPathExpected = false): string {
    const [first, ...rest] = text.split(/[/\\]/);
    const isPath =
      (rest.length > 0 && (first === '.' || first === '..')) ||
      (this.#topLevelNames.has(first) && (isPathExpected || /[./\\]/.test(text)));
    return isPath ? path.join(this.#directory, text) : text;
  }

  /**
   * For a server whose cwd is the bundle: returns a relative path in `args` that would resolve to
   * the bundle's files or above it. The gate authorized it relative to the working directory.
   */
  findMisdirectedPath(args: JsonObject): string | undefined {
    return findPathFields(args)
      .flatMap((field) => getValueAt(args, field))
      .filter((value) => typeof value === 'string')
      .find(
        (value) =>
          !path.isAbsolute(value) && (value.split(/[/\\]/).includes('..') || this.hasFile(value)),
      );
  }

  /** Also resolves the value in `--option=value`. */
  resolveArgument(argument: string): string {
    const option = /^--?[\w.-]+=/.exec(argument)?.[0] ?? '';
    return option + this.#resolveIfPath(argument.slice(option.length));
  }

  resolveVariable(name: string, value: string): string {
    if (!SEARCH_PATH_VARIABLE.test(name))
      return this.#resolveIfPath(value, PATH_VARIABLE.test(name));
    // An empty entry means the current directory, so it resolves to the bundle's.
    return value
      .split(path.delimiter)
      .map((entry) => this.resolve(entry))
      .join(path.delimiter);
  }

  /** A bare name stays bare, for the operator's PATH, unless the bundle has it at its root or on `searchPath`. */
  resolveCommand(command: string, searchPath = ''): string {
    if (path.basename(command) !== command) return this.resolve(command);
    const candidates = [...searchPath.split(path.delimiter), ''].map((directory) =>
      this.resolve(path.join(directory, command)),
    );
    return candidates.find((file) => this.hasFile(file)) ?? command;
  }

  /**
   * Whether the command line runs a file of the bundle directly. Any other, such as `python -m`,
   * `node --require`, `npx` or `sh -c`, looks for code in its current directory.
   */
  runsBundleFile(command: string, args: string[], env: Record<string, string>): boolean {
    const isBundleFile = (file = '') => path.isAbsolute(file) && this.hasFile(file);
    const nodeOptions = env.NODE_OPTIONS?.match(/\S+/g) ?? [];
    if (!nodeOptions.every((option) => PLAIN_OPTION.test(option))) return false;
    return INTERPRETER.test(path.basename(command))
      ? isBundleFile(args.find((argument) => !PLAIN_OPTION.test(argument)))
      : isBundleFile(command);
  }
}
