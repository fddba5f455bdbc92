// Bundles an author's source and the SDK into one script for an implementation.
import { SourceMap, type SourceMapPayload, isBuiltin } from 'node:module';
import path from 'node:path';
import { type BuildFailure, type BuildOptions, type Message, type Plugin, build } from 'esbuild';
import { ReinsError } from '../../harness/format/index.ts';
import { getBundledPath } from '../../harness/runtime/entries/files.ts';
import { CODE_FILES, type Implementation } from '../../harness/runtime/entries/plugins.ts';
import { missingGlobals, notInWasm } from './missing-apis.ts';
import { type Project, ZOD_FOLDER } from './project.ts';

export interface Script {
  code: string;
  /** Rewrites the stack traces in a text to name the author's files and lines, and no others. */
  locate: (text: string) => string;
}

const SDK = getBundledPath('dist/plugin');
const MAX_FAULTS_SHOWN = 10;
const sdk = (file: string) => JSON.stringify(path.join(SDK, file));

/** `entry` is given the line that imports the author's source, which must come after the globals. */
const TARGETS: Record<Implementation, BuildOptions & { entry: (source: string) => string }> = {
  wasm: {
    entry: (source) => `import ${sdk('wasm/globals.js')}; ${source}
      import { exportsOf } from ${sdk('wasm/exports.js')};
      export const tools = exportsOf(plugin);`,
    platform: 'browser',
    external: ['reins:*'],
    target: 'es2022',
    // The engine's own promises never settle, so `await` must become calls to the SDK's.
    supported: {
      'async-await': false,
      'async-generator': false,
      'for-await': false,
      'top-level-await': false,
    },
  },
  process: {
    entry: (source) => `import ${sdk('process/globals.js')}; ${source}
      import { serve } from ${sdk('process/serve.js')};
      await serve(plugin);`,
    platform: 'node',
    target: 'node24',
    // The disk code behind granted folders loads this on demand, for locks that no plugin takes.
    external: ['fs-native-extensions'],
    // For CommonJS packages that require Node's modules.
    banner: {
      js: `const require = process.getBuiltinModule('module').createRequire(import.meta.url);`,
    },
  },
};

const isAuthors = (file: string) =>
  !file.startsWith(SDK + path.sep) && !file.split(path.sep).includes('node_modules');

function resolver(kind: Implementation, onInput: (file: string) => void): Plugin {
  return {
    name: 'reins',
    setup(bundler) {
      bundler.onResolve({ filter: /^reins\/plugin$/ }, () => ({
        path: path.join(SDK, 'index.js'),
      }));
      // zod's translations would be a third of each component.
      bundler.onResolve({ filter: /^\.\.\/locales\/index\.js$/ }, ({ importer }) =>
        importer.startsWith(ZOD_FOLDER + path.sep)
          ? { path: path.join(ZOD_FOLDER, 'v4/locales/en.js') }
          : undefined,
      );
      // The author's schemas and the SDK must share one zod. A package keeps its own.
      bundler.onResolve({ filter: /^zod($|\/)/ }, ({ path: name, importer, kind }) =>
        importer && isAuthors(importer)
          ? bundler.resolve(name, { kind, resolveDir: SDK })
          : undefined,
      );
      bundler.onResolve(
        { filter: /^[a-z]/ },
        async ({ path: name, importer, kind: how, resolveDir }) => {
          if (kind !== 'wasm' || !importer || !isBuiltin(name)) return undefined;
          // A package may stand in for a built-in, or be told to do without it.
          const { errors } = await bundler.resolve(name, { kind: how, resolveDir });
          return errors.length > 0
            ? { errors: [{ text: notInWasm(`Node's "${name}"`) }] }
            : undefined;
        },
      );
      bundler.onLoad({ filter: /./, namespace: 'file' }, ({ path: file }) => {
        if (isAuthors(file)) onInput(file);
        return undefined;
      });
    },
  };
}

function refusal(project: Project, faults: Pick<Message, 'text' | 'location'>[]): ReinsError {
  const lines = faults.slice(0, MAX_FAULTS_SHOWN).map(({ text, location }) => {
    if (!location || location.file === '<stdin>')
      return `${path.relative('', project.entry)}: ${text.replace(/^No matching export .*/, 'it needs `export default definePlugin({ … })`')}`;
    const file = path.relative('', path.resolve(project.dir, location.file));
    const said = text.replace(
      /^Top-level await .*/,
      'Wasm has no top-level await. Use the `start` hook.',
    );
    return `${file}:${location.line}:${location.column + 1}: ${said}`;
  });
  return new ReinsError('refused', lines.join('\n'));
}

/** A frame of a stack trace, and its line and column if it lies in the script. */
const FRAME = /\n +at (?:.*?(?:user\.js|plugin\.mjs):(\d+):(\d+))?.*/g;

function locator(project: Project, mapText: string): Script['locate'] {
  let map: SourceMap | undefined;
  return (text) =>
    text.replace(FRAME, (_frame, line?: string, column?: string) => {
      map ??= new SourceMap(JSON.parse(mapText) as SourceMapPayload);
      if (!line) return '';
      const origin = map.findOrigin(Number(line), Number(column));
      if (!('fileName' in origin) || origin.fileName === '<stdin>') return '';
      const file = path.resolve(project.dir, decodeURIComponent(origin.fileName));
      if (!isAuthors(file)) return '';
      return `\n    at ${path.relative('', file)}:${origin.lineNumber}:${origin.columnNumber}`;
    });
}

/** `onInput` is told each of the author's files before it is read. */
export async function buildScript(
  project: Project,
  kind: Implementation,
  onInput: (file: string) => void,
): Promise<Script> {
  const { entry, ...target } = TARGETS[kind];
  const inputs: string[] = [];
  const { outputFiles } = await build({
    ...target,
    stdin: {
      contents: entry(`import plugin from ${JSON.stringify(project.entry)};`),
      resolveDir: project.dir,
    },
    absWorkingDir: project.dir,
    outfile: CODE_FILES.process,
    bundle: true,
    format: 'esm',
    // Also drops the comments that would name folders of the author's machine.
    minifyWhitespace: true,
    lineLimit: 200,
    sourcemap: 'external',
    sourcesContent: false,
    write: false,
    logLevel: 'silent',
    plugins: [
      resolver(kind, (file) => {
        inputs.push(file);
        onInput(file);
      }),
    ],
  }).catch((error: Partial<BuildFailure>) => {
    throw error.errors ? refusal(project, error.errors) : (error as Error);
  });
  const missing = kind === 'wasm' ? (await Promise.all(inputs.map(missingGlobals))).flat() : [];
  if (missing.length > 0) throw new ReinsError('refused', missing.join('\n'));
  const text = (extension: string) =>
    outputFiles.find((file) => file.path.endsWith(extension))?.text ?? '';
  return { code: text('.mjs'), locate: locator(project, text('.map')) };
}
