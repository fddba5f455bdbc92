import { mkdir, readFile, rm } from 'node:fs/promises';
import path from 'node:path';
import {
  computeJsonDigest,
  getBundledPath,
  replaceFile,
} from '../../harness/runtime/entries/files.ts';
import manifest from '../../../package.json' with { type: 'json' };
import { ReinsError, getErrorMessage, hasCode } from '../../harness/format/index.ts';
import { COMPONENT_HEADER } from '../../harness/runtime/entries/plugins.ts';
import type { Project } from './project.ts';
import type { Script } from './script.ts';

const WORLD = getBundledPath('wit/plugin.wit');

const readIfThere = (file: string) =>
  readFile(file).catch((error: unknown) => {
    if (!hasCode(error, 'ENOENT')) throw error;
  });

/** No two builds give the same bytes, so the last one is kept for as long as its script is the same. */
export async function buildComponent(project: Project, script: Script): Promise<Uint8Array> {
  const cache = path.join(project.workDir, 'component');
  const compiler = manifest.dependencies['componentize-qjs'];
  const file = path.join(
    cache,
    computeJsonDigest([script.code, await readFile(WORLD, 'utf8'), compiler]),
  );
  const kept = await readIfThere(file);
  if (kept) return kept;

  const { componentize } = await import('componentize-qjs');
  const options = { witPath: WORLD, jsSource: script.code, sync: true, stubWasi: true };
  const { component } = await componentize(options).catch((error: unknown) => {
    const cause = script.locate(getErrorMessage(error)).replace(/^.*module evaluation: /s, '');
    throw new ReinsError('refused', `the source failed while loading for Wasm: ${cause.trim()}`);
  });
  await rm(cache, { recursive: true, force: true });
  await mkdir(cache, { recursive: true });
  await replaceFile(file, component);
  return component;
}

/** A component that another toolchain built. */
export async function readComponent(file: string): Promise<Uint8Array> {
  const bytes = await readIfThere(file);
  if (bytes?.subarray(0, COMPONENT_HEADER.length).equals(COMPONENT_HEADER)) return bytes;
  const fault = !bytes
    ? 'does not exist. Build it first.'
    : bytes.subarray(0, 4).equals(COMPONENT_HEADER.subarray(0, 4))
      ? 'is a core Wasm module, not a component. `wasm-tools component new` makes one of it.'
      : 'is not a Wasm component.';
  throw new ReinsError('refused', `${path.relative('', file)} ${fault}`);
}
