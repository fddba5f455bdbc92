// Runs an uninstalled plugin for its author, with the same isolation as in a run.
import { execFile } from 'node:child_process';
import { mkdtemp, readFile, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { parseValue } from '../config/document.ts';
import { pluginSchema } from '../config/plugin-config.ts';
import { getErrorMessage, ReinsError } from '../util/errors.ts';
import { getReinsHome } from '../util/home.ts';
import { Secrets } from '../config/secrets.ts';
import { realDisk } from '../util/disk.ts';
import { findSchemaViolation } from '../tools/json-schema.ts';
import { AS_NODE } from '../tools/mcp/launch.ts';
import { joinLogs, ServerLog } from '../tools/mcp/server-log.ts';
import type { Server, ToolCall, ToolOutcome } from '../config/tool.ts';
import type { OpenOptions, OpenPlugin } from '../config/plugin-api.ts';
import { unpackBuild } from './builds.ts';
import { connectBuild } from './connect.ts';
import {
  descriptorSchema,
  type Implementation,
  LIMITS,
  type PluginDescriptor,
} from '../config/plugin-manifest.ts';
import { buildPin } from './pin.ts';
import { verifyFile, verifyDirectory } from './verify.ts';
import { buildGlue } from './wasm/glue.ts';
import { Instance } from './wasm/instance.ts';

const TIMEOUT_MS = 30_000;

async function readWasmCatalog(file: string): Promise<string> {
  const log = new ServerLog((text) => text);
  const instance = new Instance(await buildGlue(await readFile(file)), (text) =>
    log.append('stderr', text),
  );
  const reach = { hosts: [], folders: {}, protectedPaths: [] };
  const result = await instance.call('catalog', [], {
    reach,
    effect: 'read',
    timeoutMs: TIMEOUT_MS,
  });
  await instance.discard();
  if (result.type === 'returned') return result.value;
  throw new Error(`it ${result.message}\n${log.tail()}`);
}

async function readProcessCatalog(file: string): Promise<string> {
  const options = { env: { ...AS_NODE }, timeout: TIMEOUT_MS, maxBuffer: LIMITS.manifestBytes };
  return (await promisify(execFile)(process.execPath, [file, '--catalog'], options)).stdout;
}

/** Runs a built `plugin.wasm` or `plugin.mjs` to read its descriptor. */
export async function readCatalog(kind: Implementation, file: string): Promise<PluginDescriptor> {
  try {
    const text = await (kind === 'wasm' ? readWasmCatalog : readProcessCatalog)(path.resolve(file));
    return parseValue(descriptorSchema, JSON.parse(text), 'descriptor');
  } catch (error) {
    if (error instanceof ReinsError) throw error;
    const message = `The ${kind} implementation gave no catalog: ${getErrorMessage(error).trim()}`;
    throw new ReinsError('invalid_input', message);
  }
}

/** Starts a build directory or a `.reins-plugin` file. */
export async function openPlugin(source: string, options: OpenOptions = {}): Promise<OpenPlugin> {
  const isDirectory = (await stat(source).catch(() => undefined))?.isDirectory();
  const bundle = await (isDirectory ? verifyDirectory : verifyFile)(source);
  if (bundle.kind !== 'reins')
    throw new ReinsError('invalid_input', 'An .mcpb runs only once it is installed.');
  const { manifest } = bundle;
  const { implementation, config, secrets: values = {}, timeoutMs = 60_000 } = options;
  // Each secret maps to its own name, and a name that the manifest lacks is rejected.
  const names = [...manifest.secrets.map(({ name }) => name), ...Object.keys(values)];
  const secretRefs = Object.fromEntries(names.map((name) => [name, name]));
  const input = { id: manifest.id, implementation, config, secretRefs, timeout: `${timeoutMs}ms` };
  const entry = parseValue(pluginSchema, input, 'plugin');
  const pin = buildPin(bundle.build, entry);
  const secrets = Secrets.fromValues(values);
  const context = {
    workingDir: path.resolve(options.workingDir ?? '.'),
    secrets: secrets.values,
    mask: secrets.mask,
    protectedPaths: [getReinsHome()],
  };

  const code = { [pin.implementation]: bundle.code[pin.implementation] };
  const directory = await mkdtemp(path.join(tmpdir(), 'reins-plugin-'));
  const build = { bundle: { ...bundle, code }, directory };
  const unpacked = unpackBuild(build).then(() => build);
  const cleanUp = () => realDisk.remove(directory);
  const connect = () =>
    connectBuild(unpacked, { entry, pin }, context, new ServerLog(secrets.mask));
  let earlierLog = '';
  let server: Server = await connect().catch((error: unknown) =>
    cleanUp().then(() => Promise.reject(error)),
  );

  async function send(name: string, call: Omit<ToolCall, 'effect'>): Promise<ToolOutcome> {
    const tool = manifest.tools.find((each) => each.name === name);
    const toolNames = manifest.tools.map((each) => each.name).join(', ');
    if (!tool)
      return { state: 'failed', output: `There is no tool ${name}. Its tools: ${toolNames}.` };
    const errorMessage = findSchemaViolation(tool.inputSchema, call.arguments);
    if (errorMessage) return { state: 'failed', output: errorMessage };
    if (!server.connected) {
      await server.close();
      earlierLog = joinLogs(earlierLog, server.log());
      server = await connect();
    }
    return server.call(name, { ...call, effect: tool.effect });
  }

  return {
    manifest,
    implementation: pin.implementation,
    async call(name, args, { signal = new AbortController().signal } = {}) {
      const outcome = await send(name, {
        invocationId: crypto.randomUUID(),
        arguments: args,
        signal,
        ask: async () => ({ action: 'decline' }),
        onProgress() {},
      });
      return secrets.maskAll(outcome);
    },
    log: () => joinLogs(earlierLog, server.log()),
    close: () => server.close().finally(cleanUp),
  };
}
