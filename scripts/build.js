// Builds dist/. With arguments, only those parts: node, preload, renderer, types.
import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import react from '@vitejs/plugin-react';
import { build as bundle } from 'esbuild';
import { build } from 'vite';
import {
  chunkOf,
  directImports,
  eagerEntry,
  lazyBuiltins,
  rewriteEntryImports,
} from './quick-start.js';

const root = path.dirname(import.meta.dirname);
const inRoot = (file) => path.join(root, file);
const shared = { configFile: false, logLevel: 'warn', root };

// `reins/plugin`, and what the plugin build puts around an author's source. That build bundles
// these files again, with the packages that they import.
async function buildPluginSdk() {
  const entries = ['index', 'wasm/globals', 'wasm/exports', 'process/globals', 'process/serve'];
  rmSync(inRoot('dist/plugin'), { recursive: true, force: true });
  await bundle({
    entryPoints: entries.map((entry) => inRoot(`src/plugin-sdk/${entry}.ts`)),
    outdir: inRoot('dist/plugin'),
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'neutral',
    minify: true,
    external: ['node:*', 'reins:*', 'zod', '@modelcontextprotocol/*', 'fs-native-extensions'],
    plugins: [
      {
        name: directImports.name,
        setup: (bundler) =>
          bundler.onLoad({ filter: /\.ts$/ }, ({ path: file }) => ({
            contents: rewriteEntryImports(readFileSync(file, 'utf8'), file),
            loader: 'ts',
          })),
      },
    ],
  });
}

// The bundled transpiler reads its Wasm from ../vendor. As a dependency it would bring 110 MB that
// Reins never runs.
function copyTranspiler() {
  rmSync(inRoot('dist/vendor'), { recursive: true, force: true });
  cpSync(inRoot('node_modules/@bytecodealliance/jco-transpile/vendor'), inRoot('dist/vendor'), {
    recursive: true,
    filter: (file) => /^(vendor|js-component-bindgen.*\.wasm)$/.test(path.basename(file)),
  });
}

// The licences of the packages that a part bundles.
const license = { fileName: 'LICENSES.md' };

const parts = {
  // The library, the CLI and Electron's main process share chunks. Packages are bundled, since
  // a few large files load several times faster than hundreds of small ones.
  async node() {
    await build({
      ...shared,
      plugins: [directImports],
      ssr: {
        noExternal: true,
        external: [
          'electron',
          'better-sqlite3',
          'fs-native-extensions',
          '@bytecodealliance/preview2-shim',
          'componentize-qjs',
          'esbuild',
          'pg',
          'pg-boss',
        ],
      },
      resolve: { mainFields: ['module', 'main'] },
      build: {
        ssr: true,
        // An old Node parses the whole library before node-check can refuse it.
        target: 'node20',
        license,
        outDir: inRoot('dist/node'),
        rolldownOptions: {
          checks: { moduleLevelDirective: false },
          input: {
            index: inRoot('src/harness/runtime/index.ts'),
            'node-check': inRoot('src/harness/runtime/node-check.ts'),
            cli: inRoot('src/cli/cli.ts'),
            main: inRoot('src/main/start.ts'),
            'journal-worker': inRoot('src/harness/service/workers/journal-worker.ts'),
            'run-index': inRoot('src/harness/service/workers/run-index-worker.ts'),
            'plugin-worker': inRoot('src/harness/plugins/wasm/worker.ts'),
            'plugin-glue': inRoot('src/harness/plugins/wasm/glue-worker.ts'),
          },
          plugins: [lazyBuiltins],
          output: {
            entryFileNames: '[name].js',
            chunkFileNames: '[name]-[hash].js',
            comments: { jsdoc: false },
            // As an import in the source, it would land behind other chunks.
            banner: ({ fileName }) => (fileName === 'index.js' ? "import './node-check.js';" : ''),
            codeSplitting: {
              groups: [
                chunkOf(
                  'base',
                  [
                    'util/errors',
                    'util/home',
                    'util/json',
                    'format/escape',
                    'util/disk',
                    'stores/postgres/address',
                  ].map((name) => inRoot(`src/harness/${name}.ts`)),
                  5,
                ),
                chunkOf(
                  'paths',
                  [
                    inRoot('src/harness/util/paths.ts'),
                    inRoot('src/harness/tools/workspace/rules.ts'),
                  ],
                  4,
                ),
                { name: 'zod', test: /node_modules[/\\]zod[/\\]/, priority: 4 },
                chunkOf(
                  'harness',
                  ['index', 'home-runtime'].map((name) => inRoot(`src/harness/runtime/${name}.ts`)),
                  3,
                ),
                chunkOf('program', [inRoot('src/cli/program.ts')], 2),
                chunkOf('run', [inRoot('src/cli/commands/run.ts')], 1),
              ],
            },
          },
        },
      },
    });
    chmodSync(inRoot('dist/node/cli.js'), 0o755);
    copyTranspiler();
    await buildPluginSdk();
  },
  // A sandboxed preload script must be one CommonJS file.
  preload: () =>
    build({
      ...shared,
      build: {
        outDir: inRoot('dist/preload'),
        lib: { entry: inRoot('src/preload/preload.ts'), formats: ['cjs'], fileName: 'preload' },
        rolldownOptions: { external: ['electron'] },
      },
    }),
  renderer: () =>
    build({
      ...shared,
      root: inRoot('src/renderer'),
      base: './',
      plugins: [directImports, react(), eagerEntry],
      build: {
        outDir: inRoot('dist/renderer'),
        emptyOutDir: true,
        license,
        reportCompressedSize: false,
        chunkSizeWarningLimit: 5000,
      },
    }),
  types() {
    const tsc = inRoot('node_modules/typescript/bin/tsc');
    execFileSync(process.execPath, [tsc, '-p', inRoot('tsconfig.library.json')], {
      stdio: 'inherit',
    });
  },
};

const chosen = process.argv.slice(2);
for (const name of chosen.length > 0 ? chosen : Object.keys(parts)) await parts[name]();
