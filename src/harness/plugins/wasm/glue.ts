// V8 runs only core modules, so a component is transpiled to those and the JavaScript that links them.
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import manifest from '../../../../package.json' with { type: 'json' };
import { ReinsError } from '../../util/errors.ts';
import { getBundledPath } from '../../util/home.ts';

/** The glue is this object, serialized as JSON. */
export interface Glue {
  script: string;
  /** Base64, by the name that `script` requests. */
  modules: Record<string, string>;
}

export type GlueResult = { glue: string } | { refused: string };

/** Glue that was generated under another value is regenerated. */
export const GLUE_FORMAT = `${manifest.version} ${manifest.devDependencies['@bytecodealliance/jco-transpile']}`;

const TIMEOUT_MS = 120_000;

/** Runs no component code. Rejects a component that does not fit the WIT world or the sandbox. */
export async function buildGlue(component: Uint8Array): Promise<string> {
  const worker = new Worker(getBundledPath('dist/node/plugin-glue.js'), {
    workerData: component,
    execArgv: [],
  });
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const [result] = (await once(worker, 'message', { signal }).catch((error: unknown) =>
      signal.aborted ? [{ refused: 'takes too long to prepare' }] : Promise.reject(error),
    )) as [GlueResult];
    if ('glue' in result) return result.glue;
    throw new ReinsError('invalid_input', `The plugin's Wasm component ${result.refused}.`);
  } finally {
    await worker.terminate();
  }
}
