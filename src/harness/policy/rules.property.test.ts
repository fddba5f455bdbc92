import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { configSchema } from '../config/config.ts';
import { tempFolder } from '../testing/harness.ts';
import { createGate } from './gate.ts';
import { translateForeignSyntax } from '../util/path-glob.ts';
import { suggestGlobs } from './suggest.ts';

const seeded = { seed: 1, numRuns: Number(process.env.PROPERTY_RUNS ?? 25) };

const PLAIN = Array.from('ab0 .-_()[]{},!+@|^$#%&;:=~\'"ÉéßΣ日😀');
const WORDS = ['(admin)', '[id]', '[...slug]', 'Reports (2026)', '{{name}}', '[a-z]', '+(x|y)'];
const buildNames = (units) =>
  fc
    .array(fc.constantFrom(...units), { minLength: 1, maxLength: 4 })
    .map((parts) => parts.join(''))
    .filter((name) => name !== '.' && name !== '..');
const anyName = buildNames([...PLAIN, ...WORDS, '*', '?', '\\', '{a,b}']);
const buildPaths = (name) => fc.array(name, { minLength: 2, maxLength: 3 });

/** Creates the file in a new working directory, with a link to its directory. */
function createTree(rootName, segments) {
  const workingDir = path.join(tempFolder(), rootName);
  const file = path.join(workingDir, ...segments);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, '');
  fs.symlinkSync(path.dirname(file), path.join(workingDir, 'link'));
  return { workingDir, file };
}

async function decideCall(workingDir, policy, args) {
  const config = configSchema.parse({ schemaVersion: 1, provider: { mode: 'fixture' }, policy });
  const gate = createGate({ config, workingDir }, []);
  return (await gate.decide({ tool: 'files.put', effect: 'write', arguments: [args] })).action;
}

const buildPolicy = (mode, action, glob) => ({
  mode,
  rules: [{ tool: 'files.*', arguments: { path: glob }, action }],
});

test('a deny rule made from a real path denies every spelling of it', async () => {
  await fc.assert(
    fc.asyncProperty(anyName, buildPaths(anyName), async (rootName, segments) => {
      const { workingDir, file } = createTree(rootName, segments);
      const [relative, name] = [segments.join('/'), String(segments.at(-1))];
      const directory = segments.slice(0, -1).join('/');
      const globs = [
        relative,
        `./${relative}`,
        file,
        `**/${name}`,
        `{other,unused}/../${relative}`,
        directory,
        `${directory}/`,
        `${directory}/*`,
        `${String(segments[0])}/**`,
      ];
      const spellings = [
        relative,
        `./${relative}`,
        file,
        `${relative}/`,
        segments.join('//'),
        `x/../${relative}`,
        `../${rootName}/${relative}`,
        `link/${name}`,
        relative.normalize('NFD'),
        relative.replace(/[ab]/g, (each) => each.toUpperCase()),
        pathToFileURL(file).href,
      ];
      for (const glob of globs) {
        const policy = buildPolicy('allow-all', 'deny', glob);
        const actions = await Promise.all(
          spellings.map((spelling) => decideCall(workingDir, policy, { path: spelling })),
        );
        expect({ glob, missed: spellings.filter((_, index) => actions[index] !== 'deny') }).toEqual(
          {
            glob,
            missed: [],
          },
        );
      }
    }),
    seeded,
  );
});

test('a rule made from a real directory without wildcards matches no other directory', async () => {
  const name = buildNames([...PLAIN.filter((unit) => unit !== ',' && unit !== '~'), ...WORDS]);
  const fold = (text) => text.normalize().toLowerCase();
  const workingDir = tempFolder();
  await fc.assert(
    fc.asyncProperty(name, name, async (directory, other) => {
      fc.pre(fold(directory) !== fold(other));
      const decideBoth = (mode, action) =>
        Promise.all(
          [directory, other].map((each) =>
            decideCall(workingDir, buildPolicy(mode, action, `${directory}/**`), {
              path: `./${each}/a.md`,
            }),
          ),
        );
      if (translateForeignSyntax(directory) === directory)
        expect(await decideBoth('allow-all', 'deny')).toEqual(['deny', 'allow']);
      expect(await decideBoth('ask', 'allow')).toEqual(['allow', 'ask']);
    }),
    seeded,
  );
});

test("a grant's suggested glob covers the call that it was made from", async () => {
  const workingDir = tempFolder();
  await fc.assert(
    fc.asyncProperty(buildPaths(anyName), async (segments) => {
      const args = { path: `./${segments.join('/')}` };
      const policy = buildPolicy('ask', 'allow', suggestGlobs(args).path);
      expect(await decideCall(workingDir, policy, args)).toBe('allow');
    }),
    seeded,
  );
});

test.each([
  ['*.[ch]', 'src/a.c', 'src/a.o'],
  ['**/*.test.[jt]s', 'a.test.ts', 'a.test.cs'],
  ['**/*.+(sql|db)', 'data/a.db', 'data/a.md'],
  ['@(api|web)/**', 'web/a', 'docs/a'],
  ['(api|web)/**', 'api/a', 'docs/a'],
  ['app/!(src)/**', 'app/lib/a', 'lib/a'],
  ['log[0-9][0-9][0-9][0-9]', 'log2026', 'logs'],
  ['[Pp]rivate/**', 'Private/a', 'public/a'],
  ['v{1..3}/**', 'v2/a', 'docs/a'],
  ['app/[[]id[]]/**', 'app/[id]/a', 'app/i/a'],
  ['app/[id]/**', 'app/[id]/a', 'app/i/a'],
  ['\\[1-3\\]/**', '[1-3]/a', '2/a'],
])('a deny rule on %s denies %s and not %s', async (glob, ...files) => {
  const [workingDir, policy] = [tempFolder(), buildPolicy('allow-all', 'deny', glob)];
  const actions = await Promise.all(
    files.map((file) => decideCall(workingDir, policy, { path: file })),
  );
  expect(actions).toEqual(['deny', 'allow']);
});

test("an allow rule reads another dialect's syntax only literally", async () => {
  const policy = buildPolicy('ask', 'allow', '!(src)/**');
  expect(await decideCall(tempFolder(), policy, { path: 'src/a' })).toBe('ask');
});
