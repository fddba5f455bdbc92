import { findCommandByBinding } from '../config/command-config.ts';
import type { Config, Effect } from '../config/config.ts';
import {
  type ServerConfig,
  listEnabledTools,
  getArtifactMapping,
} from '../config/server-config.ts';
import type { Clock } from '../util/clock.ts';
import { describeAgents } from '../config/child-agents.ts';
import { ReinsError, getErrorMessage } from '../util/errors.ts';
import { toNativeNumbers } from '../util/json-codec/exact-number.ts';
import { toCanonicalJson, type JsonObject } from '../util/json.ts';
import { compileTextGlob } from '../util/glob.ts';
import { ASK_OPERATOR, isBuiltinTool, READ_ARTIFACT } from '../config/builtin-tools.ts';
import { buildArgv } from '../config/command-arguments.ts';
import { type Tool, callTool } from './define-tool.ts';
import { joinLogs, ServerLog } from './mcp/server-log.ts';
import type {
  Server,
  ServerContext,
  ServerProcess,
  ToolCall,
  ToolDescriptor,
  ToolOutcome,
} from '../config/tool.ts';

/** A tool that is connected and still matches its descriptor. */
export interface ReadyTool {
  process?: ServerProcess;
  call(call: ToolCall, input: unknown): Promise<ToolOutcome>;
}

/** The tool's live descriptor, or undefined if it no longer exists. */
export interface ToolChange {
  changed: ToolDescriptor | undefined;
}

/** An MCP server, a plugin or a command, and how to start it. */
export interface ServerSource {
  binding: string;
  /** The tools that the config requires. */
  tools: { name: string; remoteName: string }[];
  connect(context: ServerContext, log: ServerLog): Promise<Server>;
}

const createServerSource = (config: ServerConfig): ServerSource => ({
  binding: config.binding,
  tools: listEnabledTools(config),
  connect: async (...rest) => (await import('./mcp/connect.ts')).connectServer(config, ...rest),
});

const MAX_LISTED_TOOLS = 60;

const createUnavailableError = (message: string) => new ReinsError('server_unavailable', message);

/** The fields that an operator relied on when approving calls to a tool. */
function serializeContract(tool: ToolDescriptor): string {
  const { version, description, effect, inputSchema, server } = tool;
  const mapping = server && tool.artifact;
  return toCanonicalJson({ version, description, effect, inputSchema, server, mapping });
}

function formatToolNames({ listed }: Server): string {
  const names = listed.slice(0, MAX_LISTED_TOOLS).map(({ remoteName }) => remoteName);
  const omittedCount = listed.length - names.length;
  return `${names.join(', ') || 'none'}${omittedCount > 0 ? ` and ${omittedCount} more` : ''}`;
}

/** The tools of one config: in-process tools, and those of its servers, which start lazily. */
export class Toolbox {
  readonly #config: Config;
  readonly #tools: ReadonlyMap<string, Tool>;
  readonly #context: ServerContext;
  readonly #clock: Clock;
  readonly #sources: ServerSource[];
  readonly #servers = new Map<string, Server>();
  /** Start errors by binding. A retry in the same attempt (`signal`) would only double the wait. */
  readonly #failures = new Map<string, { error: unknown; signal: AbortSignal }>();
  readonly #logs = new Map<string, { earlier: string; current: ServerLog }>();
  /** Live descriptors that have been compared with the snapshot's. */
  readonly #matched = new WeakSet<ToolDescriptor>();
  #isSealed = false;

  constructor(
    config: Config,
    own: ReadonlyMap<string, Tool>,
    context: ServerContext,
    clock: Clock,
    extraSources: ServerSource[] = [],
  ) {
    this.#config = config;
    this.#tools = own;
    this.#context = context;
    this.#clock = clock;
    this.#sources = [...config.mcp.map(createServerSource), ...extraSources];
  }

  async #connect(source: ServerSource, signal: AbortSignal): Promise<Server> {
    if (this.#isSealed) throw createUnavailableError('Nothing is started for a decision.');
    const { binding } = source;
    const failure = this.#failures.get(binding);
    if (failure?.signal === signal) throw failure.error;
    await this.#servers.get(binding)?.close();
    const current = new ServerLog(this.#context.mask);
    this.#logs.set(binding, { earlier: this.#getLog(binding), current });
    try {
      const server = await source.connect({ ...this.#context, signal }, current);
      this.#servers.set(binding, server);
      return server;
    } catch (error) {
      this.#failures.set(binding, { error, signal });
      throw error;
    }
  }

  /** Returns the server, with a tool list that is fresh enough for a call with `effect`. */
  async #getServer(source: ServerSource, effect: Effect, signal: AbortSignal): Promise<Server> {
    const existing = this.#servers.get(source.binding);
    if (!existing?.connected) return this.#connect(source, signal);
    return existing.refresh(effect, signal).then(
      () => existing,
      () => this.#connect(source, signal),
    );
  }

  #describeInProcessTools(): ToolDescriptor[] {
    const selected = new Map<string, ToolDescriptor>();
    this.#config.tools.forEach((entry, index) => {
      const glob = typeof entry === 'string' ? entry : entry.name;
      const artifact = typeof entry === 'string' ? undefined : getArtifactMapping(entry);
      if (glob === ASK_OPERATOR.name) return void selected.set(glob, ASK_OPERATOR);
      const matches = compileTextGlob(glob);
      const found = [...this.#tools.values()].filter(({ descriptor }) => matches(descriptor.name));
      if (found.length === 0) {
        const existing = [...this.#tools.keys(), ASK_OPERATOR.name].join(', ');
        throw new ReinsError(
          'invalid_input',
          `tools[${index}]: "${glob}" matches none of this runtime's tools (${existing}).`,
        );
      }
      for (const { descriptor } of found) {
        if (artifact) selected.set(descriptor.name, { ...descriptor, artifact });
        else if (!selected.has(descriptor.name)) selected.set(descriptor.name, descriptor);
      }
    });
    return [...selected.values()];
  }

  async #describeServer(source: ServerSource, signal: AbortSignal): Promise<ToolDescriptor[]> {
    const server = await this.#connect(source, signal);
    const { tools } = server;
    const missing = source.tools.filter(({ name }) => !tools.some((tool) => tool.name === name));
    if (missing.length === 0) return tools;
    const names = missing.map((tool) => `"${tool.remoteName}"`).join(' or ');
    throw createUnavailableError(
      this.#context.mask(
        `The server "${source.binding}" has no tool named ${names}. Its tools: ${formatToolNames(server)}.`,
      ),
    );
  }

  /** Prevents any further server start. */
  seal(): void {
    this.#isSealed = true;
  }

  /**
   * Whether the config could have produced `tool`, as far as can be checked without starting a
   * server. A server's tool is compared with the live one before each call.
   */
  isConfiguredTool(tool: ToolDescriptor): boolean {
    const { name, server } = tool;
    if (server) {
      const isConfigured = this.#sources.some(({ binding }) => binding === server.binding);
      return isConfigured && tool.agent === undefined && !isBuiltinTool(name);
    }
    const serializeAuthority = ({ effect, agent, artifact }: ToolDescriptor) =>
      toCanonicalJson({ effect, agent, artifact });
    return [...this.#describeInProcessTools(), ...describeAgents(this.#config), READ_ARTIFACT].some(
      (own) => own.name === name && serializeAuthority(own) === serializeAuthority(tool),
    );
  }

  /** Every tool's descriptor, for a new snapshot. Starts all servers. */
  async describe(signal: AbortSignal): Promise<ToolDescriptor[]> {
    const own = [...this.#describeInProcessTools(), ...describeAgents(this.#config)];
    const starting = this.#sources.map((source) => this.#describeServer(source, signal));
    await Promise.allSettled(starting);
    const tools = [...own, ...(await Promise.all(starting)).flat()];
    for (const [name, group] of Map.groupBy(tools, (tool) => tool.name)) {
      if (group.length > 1) throw new ReinsError('invalid_input', `Two tools are named "${name}".`);
    }
    return tools;
  }

  /** Validates `args` against an in-process tool's own schema, or else against the snapshot's. */
  async parse(
    descriptor: ToolDescriptor,
    args: JsonObject,
  ): Promise<{ input: unknown } | { error: string }> {
    const own = descriptor.server ? undefined : this.#tools.get(descriptor.name);
    try {
      if (!own) {
        const { findSchemaViolation } = await import('./json-schema.ts');
        const error = findSchemaViolation(descriptor.inputSchema, args);
        if (error) return { error };
        const command = findCommandByBinding(this.#config, descriptor.server?.binding);
        const commandLine = command && buildArgv(command, args);
        return commandLine && 'error' in commandLine ? commandLine : { input: args };
      }
      // A copy, so that the tool cannot change the history.
      const copy = toNativeNumbers(JSON.parse(JSON.stringify(args)));
      const result = await own.schema['~standard'].validate(copy);
      if (!result.issues) return { input: result.value };
      const formatPath = (path: (typeof result.issues)[number]['path'] = []) =>
        path.map((step) => `.${String(typeof step === 'object' ? step.key : step)}`).join('');
      return {
        error: `${result.issues
          .slice(0, 5)
          .map(({ path, message }) => `arguments${formatPath(path)}: ${message}`)
          .join('; ')}.`,
      };
    } catch (error) {
      return { error: `The tool's schema could not be applied: ${getErrorMessage(error)}` };
    }
  }

  /** Returns the change if `live` differs from the run's `recorded` descriptor. */
  #diffTool(recorded: ToolDescriptor, live: ToolDescriptor | undefined): ToolChange | undefined {
    if (!live) return { changed: undefined };
    if (this.#matched.has(live)) return undefined;
    // The run's copy has its secrets masked.
    const { mask } = this.#context;
    if (mask(serializeContract(live)) !== mask(serializeContract(recorded)))
      return { changed: { ...live, artifact: live.server ? live.artifact : recorded.artifact } };
    this.#matched.add(live);
    return undefined;
  }

  /** Rejects if the tool cannot be reached. Nothing has been sent then. */
  async prepareTool(
    descriptor: ToolDescriptor,
    signal: AbortSignal,
  ): Promise<ReadyTool | ToolChange> {
    const source = this.#sources.find(({ binding }) => binding === descriptor.server?.binding);
    if (!source || !descriptor.server) {
      const tool = this.#tools.get(descriptor.name);
      if (!tool)
        throw createUnavailableError(
          `The tool ${descriptor.name} belongs to the program that started this run. Resume the run there.`,
        );
      return (
        this.#diffTool(descriptor, tool.descriptor) ?? {
          call: (call, input) => callTool(tool, input, call, this.#clock),
        }
      );
    }
    const server = await this.#getServer(source, descriptor.effect, signal);
    const { remoteName } = descriptor.server;
    const live = server.tools.find(({ name }) => name === descriptor.name);
    return (
      this.#diffTool(descriptor, live) ?? {
        process: server.process,
        call: (call) => server.call(remoteName, call),
      }
    );
  }

  /** Prepares a configured server's tool that the config need not list, for internal reads. */
  async prepareUnlistedTool(
    { binding, remoteName }: NonNullable<ToolDescriptor['server']>,
    signal: AbortSignal,
  ): Promise<ReadyTool | undefined> {
    const source = this.#sources.find((candidate) => candidate.binding === binding);
    const server = source && (await this.#getServer(source, 'read', signal));
    return server && { call: (call) => server.call(remoteName, call) };
  }

  #getLog(binding: string): string {
    const { earlier, current } = this.#logs.get(binding) ?? {};
    return joinLogs(earlier, current?.text());
  }

  /** Returns each server's log tail by binding, including servers that exited or failed to start. */
  getLogs(): Record<string, string> {
    const logs = [...this.#logs.keys()].map((binding) => [binding, this.#getLog(binding)] as const);
    return Object.fromEntries(logs.filter(([, log]) => log));
  }

  async close(): Promise<void> {
    await Promise.all([...this.#servers.values()].map((server) => server.close()));
  }
}
