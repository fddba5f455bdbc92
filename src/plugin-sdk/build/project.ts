// A plugin's folder, and the files that Reins keeps in it.
import { existsSync } from 'node:fs';
import { mkdir, realpath } from 'node:fs/promises';
import { createRequire } from 'node:module';
import path from 'node:path';
import { getBundledPath, replaceFile } from '../../harness/runtime/entries/files.ts';
import { z } from 'zod';
import { parseText, readDocument } from '../../harness/runtime/entries/config.ts';
import { ReinsError } from '../../harness/format/index.ts';
import { IMPLEMENTATIONS, type Implementation } from '../../harness/runtime/entries/plugins.ts';

export const PROJECT_FILE = 'reins-plugin.json';
/** Everything in this folder can be made again. */
export const WORK_FOLDER = '.reins';
export const ZOD_FOLDER = path.dirname(createRequire(import.meta.url).resolve('zod/package.json'));

const runtime = z.enum(['multi', ...IMPLEMENTATIONS]);
export type PluginRuntime = z.output<typeof runtime>;

const projectSchema = z
  .strictObject({
    source: z.string().min(1).optional(),
    runtime: runtime.optional(),
    component: z.string().min(1).optional(),
  })
  .refine(
    ({ source, runtime, component }) => (component ? !source && !runtime : source),
    'must have either "source", with or without "runtime", or "component"',
  );

export interface Project {
  dir: string;
  workDir: string;
  /** What `entry` is: TypeScript to build, or a component that another toolchain built. */
  kind: 'source' | 'component';
  entry: string;
  implementations: readonly Implementation[];
}

export async function loadProject(folder: string): Promise<Project> {
  const file = path.join(folder, PROJECT_FILE);
  if (!existsSync(file))
    throw new ReinsError(
      'invalid_input',
      `${path.resolve(folder)} is not a plugin's folder: it has no ${PROJECT_FILE}. \`reins plugin new ID\` makes one.`,
    );
  const given = parseText(projectSchema, await readDocument(file), file);
  const dir = await realpath(folder);
  const runtime = given.component ? 'wasm' : (given.runtime ?? 'multi');
  return {
    dir,
    workDir: path.join(dir, WORK_FOLDER),
    kind: given.component ? 'component' : 'source',
    entry: path.resolve(dir, given.component ?? given.source ?? ''),
    implementations: runtime === 'multi' ? IMPLEMENTATIONS : [runtime],
  };
}

/** Makes the work folder, and points editors at the types of this installation of Reins. */
export async function prepareWorkDir({ workDir, kind }: Project): Promise<void> {
  await mkdir(workDir, { recursive: true });
  await replaceFile(path.join(workDir, '.gitignore'), '*\n');
  if (kind !== 'source') return;
  const compilerOptions = {
    target: 'esnext',
    lib: ['esnext', 'webworker'],
    module: 'preserve',
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    allowImportingTsExtensions: true,
    paths: {
      'reins/plugin': [getBundledPath('dist/types/plugin-sdk/index.d.ts')],
      zod: [path.join(ZOD_FOLDER, 'index.d.ts')],
    },
  };
  const text = `${JSON.stringify({ compilerOptions }, null, 2)}\n`;
  await replaceFile(path.join(workDir, 'tsconfig.json'), text);
}
