// Exposes a plugin as a server behind the toolbox, so that its calls share the code path of all others.
import { chmod } from 'node:fs/promises';
import path from 'node:path';
import { toMs } from '../config/fields.ts';
import { type PluginConfig, type PluginPin, getPluginBinding } from '../config/plugin-config.ts';
import { getArtifactMapping } from '../config/server-config.ts';
import { getErrorMessage, ReinsError } from '../util/errors.ts';
import type { ServerLog } from '../tools/mcp/server-log.ts';
import type { Server, ServerContext, ToolDescriptor } from '../config/tool.ts';
import { type Build, getFilesDirectory, loadGlue } from './builds.ts';
import { CODE_FILES, type PluginManifest } from '../config/plugin-manifest.ts';
import { BundlePaths } from './mcpb-paths.ts';
import { buildMcpbLaunch } from './mcpb.ts';
import type { RunningPlugin, Session } from './session.ts';
import { computeReach } from './settings.ts';
import { startWasm } from './wasm/start.ts';

interface PluginUse {
  entry: PluginConfig;
  pin: PluginPin;
}

type PluginServer = Omit<Server, 'log'>;

function attachManifest(running: RunningPlugin, { id, tools }: PluginManifest): PluginServer {
  const listing: Omit<PluginServer, keyof RunningPlugin> = {
    tools: tools.map((tool) => ({
      ...tool,
      version: '',
      server: { binding: id, remoteName: tool.name },
    })),
    listed: tools.map(({ name, description }) => ({ remoteName: name, description })),
    refresh: async () => {},
  };
  return Object.assign(running, listing);
}

async function startBuild(build: Build, pin: PluginPin, session: Session): Promise<PluginServer> {
  const { bundle } = build;
  if (bundle.kind === 'reins' && pin.implementation === 'wasm') {
    const running = await startWasm(session, bundle.manifest, await loadGlue(build));
    return attachManifest(running, bundle.manifest);
  }
  const { startProcess, startServer } = await import('./process.ts');
  const directory = getFilesDirectory(build);
  if (bundle.kind === 'reins') {
    const running = await startProcess(session, path.join(directory, CODE_FILES.process));
    return attachManifest(running, bundle.manifest);
  }
  const { workingDir } = session.context;
  const paths = new BundlePaths(directory, bundle.archive);
  const launch = buildMcpbLaunch(bundle.manifest, { paths, workingDir, ...session.start });
  // A zip may carry no modes, and unpacking makes only the entry point executable.
  if (path.isAbsolute(launch.command) && paths.hasFile(launch.command))
    await chmod(launch.command, 0o700).catch(() => {});
  const server = await startServer(session, launch);
  if (!launch.cwd) return server;
  const send = server.call.bind(server);
  server.call = async (name, call) => {
    const misdirected = paths.findMisdirectedPath(call.arguments);
    if (misdirected === undefined) return send(name, call);
    const message = `The plugin would resolve ${JSON.stringify(misdirected)} in its own directory. Give an absolute path.`;
    return { state: 'unsent', message };
  };
  return server;
}

function buildToolDescriptor(tool: ToolDescriptor, { entry, pin }: PluginUse): ToolDescriptor {
  const { id, version, digest, implementation, linked } = pin;
  const override = entry.tools.find(({ name }) => name === tool.name);
  const artifact = override && getArtifactMapping(override);
  return {
    ...tool,
    version: linked ? `${version} (linked)` : version,
    description: override?.description ?? tool.description,
    effect: override?.effect ?? tool.effect,
    server: { binding: getPluginBinding(id), remoteName: tool.server?.remoteName ?? tool.name },
    plugin: { id, digest, implementation, ...(linked && { linked }) },
    ...(artifact && { artifact }),
  };
}

function checkEffects({ bundle }: Build, { entry }: PluginUse): void {
  if (bundle.kind === 'mcpb') return;
  for (const { name, effect } of bundle.manifest.tools) {
    if (effect === 'read' || !entry.tools.some((it) => it.name === name && it.effect === 'read'))
      continue;
    const message = `The plugin "${entry.id}" declares ${name} a write, so it cannot be made a read.`;
    throw new ReinsError('invalid_input', message);
  }
}

function resolveStart({ bundle }: Build, pin: PluginPin, context: ServerContext): Session['start'] {
  const { config, secrets: refs } = pin;
  const secrets: Record<string, string> = {};
  for (const { name, variable, optional } of refs) {
    const value = context.secrets.get(variable);
    if (value !== undefined) secrets[name] = value;
    else if (!optional) throw new Error(`the secret ${variable} has no value`);
  }
  return { config, secrets, reach: computeReach(bundle.build, config, context) };
}

/** Starts a build. On failure nothing is left running. */
export async function connectBuild(
  loading: Promise<Build>,
  use: PluginUse,
  context: ServerContext,
  log: ServerLog,
): Promise<Server> {
  let started: PluginServer;
  try {
    const build = await loading;
    checkEffects(build, use);
    const start = resolveStart(build, use.pin, context);
    const session = { id: use.pin.id, start, timeoutMs: toMs(use.entry.timeout), context, log };
    started = await startBuild(build, use.pin, session);
  } catch (error) {
    if (error instanceof ReinsError) throw error;
    const cause = getErrorMessage(error).replace(/\.$/, '');
    const message = context.mask(`The plugin "${use.pin.id}" could not be started: ${cause}.`);
    throw new ReinsError('server_unavailable', log.withTail(message));
  }
  // The toolbox compares a descriptor with the run's only once, so each must keep its identity.
  const cache = new WeakMap<ToolDescriptor[], ToolDescriptor[]>();
  return {
    get tools() {
      const { tools } = started;
      const cached = cache.get(tools) ?? tools.map((tool) => buildToolDescriptor(tool, use));
      cache.set(tools, cached);
      return cached;
    },
    get listed() {
      return started.listed;
    },
    get connected() {
      return started.connected;
    },
    process: started.process,
    refresh: (effect, signal) => started.refresh(effect, signal),
    call: (name, call) => started.call(name, call),
    log: () => log.text(),
    close: () => started.close(),
  };
}
