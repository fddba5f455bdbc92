// From a plugin's folder to the files of a bundle.
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { realDisk, replaceFile } from '../../harness/runtime/entries/files.ts';
import { ReinsError, getErrorMessage } from '../../harness/format/index.ts';
import {
  type BuiltCode,
  type BundleFiles,
  CODE_FILES,
  type Implementation,
  MANIFEST_FILE,
  type PluginDescriptor,
  buildBundleFiles,
  readCatalog,
} from '../../harness/runtime/entries/plugins.ts';
import { buildComponent, readComponent } from './component.ts';
import { differenceLines } from './differences.ts';
import { type Project, prepareWorkDir } from './project.ts';
import { type Script, buildScript } from './script.ts';

export interface Build {
  /** The one descriptor that every built implementation gave when it was run. */
  descriptor: PluginDescriptor;
  files: BundleFiles;
  /** Holds `files` until the build is disposed of. */
  folder: string;
  locate(implementation: Implementation, text: string): string;
  [Symbol.asyncDispose](): Promise<void>;
}

export interface BuildOptions {
  /** Default: every declared implementation. */
  only?: Implementation;
  /** Told each of the author's files before it is read. */
  onInput?: (file: string) => void;
}

/** Holds the last build of every declared implementation, and is what a link points at. */
export const linkedFolder = (project: Project) => path.join(project.workDir, 'build');

async function codeOf(
  project: Project,
  kind: Implementation,
  onInput: (file: string) => void,
): Promise<{ bytes: Uint8Array; locate: Script['locate'] }> {
  onInput(project.entry);
  if (project.kind === 'component')
    return { bytes: await readComponent(project.entry), locate: (text) => text };
  if (!existsSync(project.entry))
    throw new ReinsError('refused', `${path.relative('', project.entry)} does not exist.`);
  const script = await buildScript(project, kind, onInput);
  const bytes = kind === 'wasm' ? await buildComponent(project, script) : Buffer.from(script.code);
  return { bytes, locate: script.locate };
}

function agreed([first, second]: PluginDescriptor[]): PluginDescriptor {
  const lines = second ? differenceLines(first, second) : [];
  if (first && lines.length === 0) return first;
  const heading = 'the implementations describe different plugins:';
  throw new ReinsError('refused', [heading, ...lines].join('\n  '));
}

/** The manifest goes last, so that a reader in between finds a digest that does not match. */
async function publish(folder: string, files: BundleFiles): Promise<void> {
  await mkdir(folder, { recursive: true });
  for (const name of [...Object.values(CODE_FILES), MANIFEST_FILE]) {
    const bytes = files.get(name);
    const file = path.join(folder, name);
    await (bytes ? replaceFile(file, bytes) : rm(file, { force: true }));
  }
}

export async function buildPlugin(
  project: Project,
  { only, onInput = () => {} }: BuildOptions = {},
): Promise<Build> {
  if (only && !project.implementations.includes(only))
    throw new ReinsError('invalid_input', `this plugin has no ${only} implementation.`);
  const kinds = only ? [only] : project.implementations;
  await prepareWorkDir(project);
  await using cleanUp = new AsyncDisposableStack();
  const folder = await mkdtemp(path.join(os.tmpdir(), 'reins-build-'));
  cleanUp.defer(() => realDisk.remove(folder));

  const code: BuiltCode = {};
  const locators = new Map<Implementation, Script['locate']>();
  const descriptors: PluginDescriptor[] = [];
  for (const kind of kinds) {
    const { bytes, locate } = await codeOf(project, kind, onInput);
    const file = path.join(folder, CODE_FILES[kind]);
    await writeFile(file, bytes);
    code[kind] = bytes;
    locators.set(kind, locate);
    descriptors.push(
      await readCatalog(kind, file).catch((error: unknown) => {
        const where = path.relative('', project.entry);
        const cause = locate(getErrorMessage(error)).replace(/Command failed: .*\n/, '');
        throw new ReinsError('refused', `${where}: ${cause}`);
      }),
    );
  }
  const descriptor = agreed(descriptors);
  const files = buildBundleFiles(descriptor, code);
  await writeFile(path.join(folder, MANIFEST_FILE), files.get(MANIFEST_FILE) ?? '');
  if (kinds.length === project.implementations.length) await publish(linkedFolder(project), files);

  const kept = cleanUp.move();
  return {
    descriptor,
    files,
    folder,
    locate: (kind, text) => locators.get(kind)?.(text) ?? text,
    [Symbol.asyncDispose]: () => kept.disposeAsync(),
  };
}
