// Steps of the build that shorten every start of the CLI and the console.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { normalizePath } from 'vite';

const BUILTIN_IMPORT = /^import (?:([\w$]+),? )?(?:(\{[^}]*\}) )?from ("node:[\w/]+");$/gm;

function asDeclarations(_, whole, members, id) {
  const targets = [whole, members?.replaceAll(' as ', ': ')].filter(Boolean);
  return targets
    .map((target) => `const ${target} = globalThis.process.getBuiltinModule(${id});`)
    .join(' ');
}

/**
 * Importing a built-in module as ESM reads all its exports, and so loads everything that it would
 * have loaded lazily. Asking for the module itself does not.
 */
export const lazyBuiltins = {
  name: 'lazy-builtins',
  // An entry must load on an old Node too, to say that it is too old.
  renderChunk: (code, { isEntry }) =>
    isEntry ? code : code.replace(BUILTIN_IMPORT, asDeclarations),
};

const ENTRY_IMPORT = /^import \{([^}]*)\} from '(\..*\/harness\/.*(?:index|entries\/.+)\.ts)';$/gm;
const RE_EXPORT = /^export (?:\*|\{([^}]*)\}) from '(\..+)';$/gm;
const EXPORTED_VALUE = /(?<=^export (?:(?:async )?function\*?|class|const) )\w+/gm;

const listValueSpecifiers = (clause) =>
  clause
    .split(',')
    .map((specifier) => specifier.trim())
    .filter((specifier) => specifier !== '' && !specifier.startsWith('type '));

/** Maps each value that `entryFile` re-exports to the file that it comes from. */
function readReExports(entryFile) {
  const matches = [...readFileSync(entryFile, 'utf8').matchAll(RE_EXPORT)];
  return new Map(
    matches.flatMap(([, clause, source]) => {
      const file = path.resolve(entryFile, '..', source);
      const names = clause
        ? listValueSpecifiers(clause)
        : (readFileSync(file, 'utf8').match(EXPORTED_VALUE) ?? []);
      return names.map((name) => [name, file]);
    }),
  );
}

/**
 * Rewrites the imports of harness entry points in `code` to import the defining modules. Chunks are
 * assigned per module, so an importer would otherwise load everything that its entry point exports.
 */
export function rewriteEntryImports(code, importer) {
  return code.replace(ENTRY_IMPORT, (_, clause, source) => {
    const entryFile = path.resolve(importer, '..', source);
    const definingFiles = readReExports(entryFile);
    return listValueSpecifiers(clause)
      .map((specifier) => {
        const file = definingFiles.get(specifier.split(' as ')[0]) ?? entryFile;
        return `import { ${specifier} } from ${JSON.stringify(normalizePath(file))};`;
      })
      .join('\n');
  });
}

export const directImports = {
  name: 'direct-imports',
  enforce: 'pre',
  transform: { filter: { id: /\.tsx?$/ }, handler: rewriteEntryImports },
};

/** Puts all that some files import statically in one chunk, since each file costs a round of the module loader. */
export function chunkOf(name, files, priority) {
  let members;
  const closure = (context) => {
    // Module ids have forward slashes on Windows too.
    const found = new Set(files.map(normalizePath));
    for (const id of found)
      for (const imported of context.getModuleInfo(id)?.importedIds ?? []) found.add(imported);
    return found;
  };
  return {
    priority,
    debugName: name,
    name: (id, context) => ((members ??= closure(context)).has(id) ? name : null),
  };
}

/**
 * V8 caches only the functions that it has compiled before the page's first render. This comment, at
 * the very start of a script, has it compile and so cache them all.
 */
export const eagerEntry = {
  name: 'eager-entry',
  generateBundle: {
    order: 'post',
    handler(_options, files) {
      for (const file of Object.values(files))
        if (file.isEntry) file.code = `//# allFunctionsCalledOnLoad\n${file.code}`;
    },
  },
};
