// The resources that a process provides to every run: tools, models, secrets and clock.
import { existsSync, statSync } from 'node:fs';
import { userInfo } from 'node:os';
import path from 'node:path';
import { type AgentSnapshot, type AgentSource, takeSnapshot } from '../config/snapshot.ts';
import type { Config } from '../config/config.ts';
import type { PluginPin } from '../config/plugin-config.ts';
import { listServerSecrets } from '../config/server-config.ts';
import type { RuntimeOptions } from './options.ts';
import { findBindingError } from './preview/binding.ts';
import { type Clock, systemClock } from '../util/clock.ts';
import { getChildConfig, listDescendants } from '../config/child-agents.ts';
import type { Hooks } from './hooks.ts';
import { ReinsError } from '../util/errors.ts';
import { getReinsHome } from '../util/home.ts';
import { checkModels } from '../models/model.ts';
import { PluginAccess } from '../plugins/access.ts';
import type { Gate } from '../policy/gate.ts';
import { createAncestorGate } from '../policy/ancestor-gate.ts';
import { filterApplicableGrants, type Grant } from '../policy/grants.ts';
import { findRuleProblems } from '../policy/rule-problems.ts';
import { protectsFiles } from '../policy/protected-files.ts';
import { listUnsearchableGlobs } from '../policy/unsearchable.ts';
import type { RunState } from '../journal/state.ts';
import { listMaskedNames, Secrets } from '../config/secrets.ts';
import type { Store } from '../stores/store.ts';
import { LocalAgents } from './local-agents.ts';
import { createCommandSources } from '../tools/commands/source.ts';
import type { Tool } from '../tools/define-tool.ts';
import type { ToolDescriptor } from '../config/tool.ts';
import { Toolbox } from '../tools/toolbox.ts';
import { escapeLine } from '../format/escape.ts';

/** One agent's secrets, gate and tools. Creating one starts no process. */
export interface AgentResources {
  config: Config;
  pins: PluginPin[];
  secrets: Secrets;
  gate: Gate;
  toolbox: Toolbox;
  hooks: Hooks;
  clock: Clock;
  /** The active grants for a tool of a run. Never cached, so that a revocation applies immediately. */
  listGrants: (state: RunState, tool: ToolDescriptor) => Promise<Grant[]>;
}

/** What every operation on stored runs needs. */
export interface StoreScope {
  environment: RuntimeEnvironment;
  store: Store;
}

function getOsUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a user id that has no name.
    return `uid ${process.getuid?.()}`;
  }
}

/** Whether running the agent starts a server or a plugin. */
export const hasServers = ({ mcp, plugins }: Config) => mcp.length + plugins.length > 0;

export function requireSecrets({ missing: names }: Pick<Secrets, 'missing'>): void {
  if (names.length === 0) return;
  const message =
    names.length === 1
      ? `The secret ${names[0]} has no value. Set that environment variable.`
      : `The secrets ${names.join(', ')} have no value. Set those environment variables.`;
  throw new ReinsError('missing_secret', message, { names });
}

/** `onWait` runs without an approval, so no tool may change its program or a script among its arguments. */
function listOnWaitFiles({ config: { onWait }, workingDir }: AgentSource): string[] {
  if (!onWait) return [];
  const { command, args, cwd = '.' } = onWait;
  const files = [
    path.resolve(workingDir, command),
    ...args.map((arg) => path.resolve(workingDir, cwd, arg)),
  ];
  return files.filter((file) => existsSync(file) && statSync(file).isFile());
}

/** Throws for rules that would fail to restrict a call, and warns of other ineffective rules. */
function reportRuleProblems(
  { config, ancestors = [] }: AgentSource,
  tools: ToolDescriptor[],
): void {
  // A caller's launch could not see this agent's schemas. A rule with a wildcard may be meant for the caller's tools.
  const inherited = ancestors.flatMap(({ agent, policy }) =>
    findRuleProblems({ ...config, policy }, tools)
      .filter(({ index }) => tools.some(({ name }) => name === policy.rules[index]?.tool))
      .map((problem) => ({ ...problem, message: `In ${agent}'s policy: ${problem.message}` })),
  );
  const { error: errors, warning: warnings = [] } = Object.groupBy(
    [...findRuleProblems(config, tools), ...inherited],
    ({ severity }) => severity,
  );
  if (errors)
    throw new ReinsError('invalid_input', errors.map(({ message }) => message).join('\n'));
  for (const { message } of warnings) process.emitWarning(escapeLine(message));
}

export class RuntimeEnvironment {
  readonly options: RuntimeOptions;
  readonly clock: Clock;
  readonly plugins: PluginAccess;
  readonly localAgents: LocalAgents;
  /** Erases deleted runs from the search indexes, which belong to a higher layer. */
  readonly purgeIndexes: (runIds: string[]) => Promise<void>;
  readonly #closing = new AbortController();
  readonly #tools = new Map<string, Tool>();

  constructor(options: RuntimeOptions, purgeIndexes: RuntimeEnvironment['purgeIndexes']) {
    this.purgeIndexes = purgeIndexes;
    this.options = options;
    this.clock = options.clock ?? systemClock;
    this.plugins = new PluginAccess(options.pluginsDir, this.clock);
    this.localAgents = new LocalAgents(options.agents, async (config) =>
      listMaskedNames(config, [
        ...(await this.plugins.getUsablePins(config)),
        ...(await this.#listDescendantPins(config)),
      ]),
    );
    for (const tool of options.tools ?? []) {
      const { name } = tool.descriptor;
      if (this.#tools.has(name))
        throw new ReinsError('invalid_input', `Two tools are named "${name}".`);
      this.#tools.set(name, tool);
    }
  }

  get operator(): string {
    return this.options.operator ?? getOsUser();
  }

  /** Returns a signal that is aborted with `signal`, or when the runtime closes. */
  linkSignal(signal?: AbortSignal): AbortSignal {
    if (this.#closing.signal.aborted) throw new ReinsError('refused', 'The runtime is closed.');
    return AbortSignal.any([this.#closing.signal, ...(signal ? [signal] : [])]);
  }

  close(): void {
    this.#closing.abort();
  }

  #listProtectedPaths(agent: AgentSource, store: Store | undefined): string[] {
    const configs = [agent, ...(agent.ancestors ?? []), ...listDescendants(agent.config)].map(
      ({ configPath }) => configPath,
    );
    const { grants } = this.options;
    return [
      getReinsHome(),
      store?.folder,
      grants?.folder,
      this.plugins.customDirectory,
      ...configs,
      ...listOnWaitFiles(agent),
    ].filter((protectedPath) => protectedPath !== undefined);
  }

  createGate(agent: AgentSource, store: Store | undefined): Gate {
    const builtIn = createAncestorGate(agent, this.#listProtectedPaths(agent, store));
    return this.options.gate?.(builtIn, agent) ?? builtIn;
  }

  readonly listGrants: AgentResources['listGrants'] = async ({ manifest: { id }, agent }, tool) => {
    const grants = (await this.options.grants?.list()) ?? [];
    return filterApplicableGrants(grants, { id, agent }, tool, this.clock.now());
  };

  /** The plugin pins of the agent's descendants. */
  #listDescendantPins(config: Config): Promise<PluginPin[]> {
    const plugins = listDescendants(config).flatMap(
      (entry) => getChildConfig(entry)?.plugins ?? [],
    );
    return this.plugins.getUsablePins({ ...config, plugins });
  }

  async resolveSecrets(
    { config, ancestors }: Pick<AgentSource, 'config' | 'ancestors'>,
    pins: PluginPin[],
  ): Promise<Secrets> {
    const allPins = [...pins, ...(await this.#listDescendantPins(config))];
    return Secrets.resolve(config, this.options.secret, allPins, ancestors);
  }

  /** With a shared store, `agent` must be local: call `adoptLocalAgent` first. */
  async createResources(
    agent: AgentSource | AgentSnapshot,
    store?: Store,
  ): Promise<AgentResources> {
    if (store?.shared && !this.localAgents.has(agent))
      throw new ReinsError('refused', 'Nothing is started for a config from a shared store.');
    return this.#build(agent, store);
  }

  /** For masking and authorizing an operator's answer. It can start nothing, so it needs no local config. */
  async createDecisionResources(agent: AgentSource, store: Store): Promise<AgentResources> {
    const resources = await this.#build(agent, store);
    resources.toolbox.seal();
    return resources;
  }

  async #build(agent: AgentSource | AgentSnapshot, store?: Store): Promise<AgentResources> {
    await store?.refuseUse?.();
    const { config, workingDir } = agent;
    const pins = await this.plugins.getPins(agent, store);
    const secrets = await this.resolveSecrets(agent, pins);
    const context = {
      workingDir,
      secrets: secrets.values,
      mask: secrets.mask,
      protectedPaths: this.#listProtectedPaths(agent, store),
      unsearchable: listUnsearchableGlobs(agent),
      skipProtected: [config, ...(agent.ancestors ?? [])].some(({ policy }) =>
        protectsFiles(policy),
      ),
    };
    const sources = [
      ...this.plugins.createSources(config, pins),
      ...createCommandSources(config, { ...context, secrets, clock: this.clock }),
    ];
    const toolbox = new Toolbox(config, this.#tools, context, this.clock, sources);
    return {
      config,
      pins,
      secrets,
      gate: this.createGate(agent, store),
      listGrants: this.listGrants,
      toolbox,
      hooks: this.options.hooks ?? {},
      clock: this.clock,
    };
  }

  /** Starts the agent's servers only to list their tools. */
  async createSnapshot(source: AgentSource, signal: AbortSignal): Promise<AgentSnapshot> {
    const resources = await this.createResources(source);
    return this.compile(source, resources, signal).finally(() => resources.toolbox.close());
  }

  /** Refuses a config that cannot be run here, or must not be stored. */
  async validateSource(
    source: AgentSource,
    secrets: Secrets,
    pins: PluginPin[] = [],
  ): Promise<void> {
    await checkModels(source.config, this.options.models);

    const stored = JSON.stringify([source.config, pins.map((pin) => pin.config)]);
    const exposed = secrets.findSecretName(stored);
    if (exposed) {
      throw new ReinsError(
        'invalid_input',
        `The config contains the value of the secret ${exposed}, and configs are stored with their runs. Refer to it by name only.`,
      );
    }
  }

  /** Leaves the toolbox's servers running, for a run that starts immediately. */
  async compile(
    source: AgentSource,
    { secrets, toolbox, pins }: AgentResources,
    signal: AbortSignal,
    { checkRules = true } = {},
  ): Promise<AgentSnapshot> {
    await this.validateSource(source, secrets, pins);
    const requiredNames = [
      ...source.config.mcp.flatMap(listServerSecrets),
      ...pins.flatMap((pin) => pin.secrets.map(({ variable }) => variable)),
    ];
    requireSecrets({ missing: secrets.missing.filter((name) => requiredNames.includes(name)) });
    if (source.config.commands.length > 0) {
      const { listCommandErrors } = await import('../tools/commands/preflight.ts');
      const errors = await listCommandErrors(source);
      if (errors.length > 0) throw new ReinsError('server_unavailable', errors.join('\n'));
    }
    const tools = await toolbox.describe(signal);
    const errorMessage = findBindingError(source.config, tools);
    if (errorMessage) throw new ReinsError('invalid_input', errorMessage);
    const maskedTools = secrets.maskAll(tools);
    if (checkRules) reportRuleProblems(source, maskedTools);
    return takeSnapshot({ ...source, pins: pins.length > 0 ? pins : undefined }, maskedTools);
  }
}
