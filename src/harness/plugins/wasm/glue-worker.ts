// Generates one component's glue. That takes a second and much memory, so it runs in a worker.
import { parentPort, workerData } from 'node:worker_threads';
import { callBindgen, generate } from '@bytecodealliance/jco-transpile/component';
import { getErrorMessage } from '../../util/errors.ts';
import { capModules } from './caps.ts';
import type { Glue, GlueResult } from './glue.ts';
import { HOST_INTERFACE, TOOLS_INTERFACE } from './protocol.ts';
import { buildWasiImports } from './wasi.ts';

const ALLOWED_IMPORTS = new Set([HOST_INTERFACE, ...Object.keys(buildWasiImports(() => {}))]);

async function generateGlue(component: Uint8Array): Promise<string> {
  const { files, imports, exports } = await callBindgen(() =>
    generate(component, {
      name: 'plugin',
      instantiation: { tag: 'sync' },
      noTypescript: true,
      noComponentErrorWrapping: true,
      base64Cutoff: 0,
      perfSyncFastPath: true,
    }),
  ).catch((error: unknown) => {
    throw new Error(
      `cannot be read (${getErrorMessage(error).replace(/\s+/g, ' ').slice(0, 300)})`,
    );
  });
  const forbidden = imports.filter((name) => !ALLOWED_IMPORTS.has(name));
  if (forbidden.length > 0)
    throw new Error(
      `imports ${forbidden.slice(0, 5).join(', ')}, which the sandbox does not offer`,
    );
  if (!exports.some(([name]) => name === TOOLS_INTERFACE))
    throw new Error(`does not export ${TOOLS_INTERFACE}`);

  const modules = new Map(files.filter(([name]) => name.endsWith('.wasm')));
  capModules(modules);
  const glue: Glue = {
    script: new TextDecoder().decode(new Map(files).get('plugin.js')),
    modules: Object.fromEntries(
      modules.entries().map(([name, bytes]) => [name, Buffer.from(bytes).toString('base64')]),
    ),
  };
  return JSON.stringify(glue);
}

const result: GlueResult = await generateGlue(workerData as Uint8Array).then(
  (glue) => ({ glue }),
  (error: unknown) => ({ refused: getErrorMessage(error) }),
);
parentPort?.postMessage(result);
