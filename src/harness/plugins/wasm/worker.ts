// The thread of one Wasm instance. Its owner terminates it on timeout.
import { parentPort, receiveMessageOnPort, workerData } from 'node:worker_threads';
import { LIMITS } from '../../config/plugin-manifest.ts';
import { capModules } from './caps.ts';
import { type Memory, describeCrash } from './crash.ts';
import type { Glue } from './glue.ts';
import {
  type Ending,
  type Exports,
  HOST_INTERFACE,
  type Message,
  type Request,
  type HostImports,
  TOOLS_INTERFACE,
  type WorkerStart,
} from './protocol.ts';
import { getRandomBytes, sleep, buildWasiImports } from './wasi.ts';

/** Node's types omit these. */
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object, imports?: object) => { exports: object };
  Memory: new () => Memory;
};

type Instantiate = (
  compile: (name: string) => object,
  imports: object,
  instantiate: (module: object, imports?: object) => object,
) => Record<typeof TOOLS_INTERFACE, Exports>;

const { glue, answers, answered } = workerData as WorkerStart;
const postMessage = (message: Message) => parentPort?.postMessage(message);
const createSizeError = () => new Error(`its output is over ${LIMITS.transferBytes / 2 ** 20} MiB`);

/**
 * Many strings can alias one memory range, so the memory cap does not bound their decoded size.
 * Text may be decoded more than once as it passes through a component.
 */
const MAX_DECODED_BYTES = 6 * LIMITS.transferBytes;
const BYTES_PER_STRING = 64;
let decodedBytes = 0;
globalThis.TextDecoder = class extends TextDecoder {
  override decode(...[input, options]: Parameters<InstanceType<typeof TextDecoder>['decode']>) {
    decodedBytes += (input?.byteLength ?? 0) + BYTES_PER_STRING;
    if (decodedBytes > MAX_DECODED_BYTES) throw createSizeError();
    return super.decode(input, options);
  }
};

const memories: Memory[] = [];
let lastLog = '';

/** Waiting for each answer also keeps a plugin from flooding its owner. */
const bindImport =
  (name: keyof HostImports) =>
  (...args: unknown[]): unknown => {
    decodedBytes = 0;
    lastLog = name === 'log' ? String(args[0]) : '';
    Atomics.store(answered, 0, 0);
    postMessage({ type: 'import', name, args });
    while (Atomics.load(answered, 0) === 0) Atomics.wait(answered, 0, 0);
    return receiveMessageOnPort(answers)?.message;
  };

const write = (text: string) => void bindImport('log')(text);
const imports = {
  ...buildWasiImports(write),
  [HOST_INTERFACE]: {
    fetch: bindImport('fetch'),
    readFile: bindImport('readFile'),
    listFolder: bindImport('listFolder'),
    writeFile: bindImport('writeFile'),
    removeFile: bindImport('removeFile'),
    log: (message: string) => write(`${message}\n`),
    randomBytes: getRandomBytes,
    nowMs: Date.now,
    sleepMs: sleep,
  },
};

const { script, modules } = JSON.parse(glue) as Glue;
const address = `data:text/javascript;base64,${Buffer.from(script).toString('base64')}`;
const { instantiate } = (await import(/* @vite-ignore */ address)) as { instantiate: Instantiate };

function createInstance(): Exports {
  const capped = capModules(
    new Map(Object.entries(modules).map(([name, text]) => [name, Buffer.from(text, 'base64')])),
  );
  const used = new Set<object>();
  return instantiate(
    (name) => new WebAssembly.Module(capped.get(name) ?? new Uint8Array()),
    imports,
    (module, input) => {
      if (used.has(module)) throw new Error('it instantiates a module twice');
      used.add(module);
      const created = new WebAssembly.Instance(module, input);
      memories.push(
        ...Object.values(created.exports).filter((it) => it instanceof WebAssembly.Memory),
      );
      return created;
    },
  )[TOOLS_INTERFACE];
}

let instance: Exports | undefined;

function runRequest({ name, args }: Request): Ending {
  decodedBytes = 0;
  lastLog = '';
  try {
    // Instantiation runs plugin code too, so it counts against the first call's timeout.
    instance ??= createInstance();
    const value: unknown = Reflect.apply(instance[name], undefined, args);
    const text: unknown = Object(value) === value ? Reflect.get(value as object, 'val') : value;
    if (typeof text === 'string' && Buffer.byteLength(text) > LIMITS.transferBytes)
      throw createSizeError();
    return { type: 'returned', value };
  } catch (error) {
    if (typeof error === 'string') return { type: 'refused', message: error };
    return { type: 'trapped', message: describeCrash(error, lastLog, memories) };
  }
}

parentPort?.on('message', (request: Request) => postMessage(runRequest(request)));
