// Anyone who can write to a shared store can write a run with a valid chain. So a run's authority
// comes from an agent that this process was given, and the stored snapshot only selects that agent.
import type { Config } from '../config/config.ts';
import { type AgentSnapshot, type AgentSource, diffConfigs } from '../config/snapshot.ts';
import { getChildConfig, buildChildSource } from '../config/child-agents.ts';
import { ReinsError } from '../util/errors.ts';
import { toCanonicalJson, computeJsonDigest } from '../util/json.ts';
import type { RunState } from '../journal/state.ts';

/** The number of most recently registered agents that are retained. */
const MAX_CACHED_AGENTS = 1000;

type Agent = AgentSource | AgentSnapshot;
/** Lists the secrets that a run of `config` masks, including those of the agents that it calls. */
type MaskedNameLookup = (config: Config) => Promise<Record<string, number>>;

/** Without the paths of its children's files, which differ between machines. */
function toPortableConfig(config: Config): Config {
  const agents = config.agents.map((entry) => {
    const child = getChildConfig(entry);
    return {
      ...entry,
      config: child ? toPortableConfig(child) : entry.config,
      configPath: undefined,
    };
  });
  return { ...config, agents };
}

const computeIdentity = ({ config, ancestors = [] }: Pick<AgentSource, 'config' | 'ancestors'>) =>
  computeJsonDigest([
    toPortableConfig(config),
    ancestors.map(({ agent, policy }) => ({ agent, policy })),
  ]);

const identities = new WeakMap<AgentSource, string>();

/** The same on every machine that has the agent's config. */
export function getAgentIdentity(agent: AgentSource): string {
  const identity = identities.get(agent) ?? computeIdentity(agent);
  identities.set(agent, identity);
  return identity;
}

/** A run's calls refer to its working directory, so the first call fixes that directory. */
export const getPinnedDirectory = ({ invocations, agent }: RunState) =>
  invocations.size > 0 ? agent.workingDir : undefined;

/** Returns the candidate that may drive the run, or the reason that none may. */
export function matchLocalAgent(state: RunState, candidates: Agent[]): Agent | string {
  const { agent, manifest } = state;
  const { provider, mcp, profile } = agent.config;
  // Limits and the contract are read from the snapshot, so a rebinding must have changed nothing else.
  const original = { ...manifest.snapshot, config: { ...manifest.snapshot.config, provider, mcp } };
  const identity = computeIdentity(agent);
  const matches = candidates.filter((each) => getAgentIdentity(each) === identity);
  if (matches.length === 0 || computeIdentity(original) !== identity) {
    const sameName = candidates.find(({ config }) => config.profile.name === profile.name);
    const fields =
      sameName && diffConfigs(toPortableConfig(agent.config), toPortableConfig(sameName.config));
    return fields?.length
      ? `the local config of its agent differs in ${fields.slice(0, 10).join(', ')}`
      : `there is no local config for its agent, ${JSON.stringify(profile.name)}`;
  }
  const sameDirectory = matches.filter(({ workingDir }) => workingDir === agent.workingDir);
  return (
    sameDirectory.find(({ configPath }) => configPath === agent.configPath) ??
    sameDirectory[0] ??
    (getPinnedDirectory(state) === undefined ? matches[0] : undefined) ??
    `it has worked in the folder ${agent.workingDir}, and its agent here works in ${matches[0]?.workingDir}`
  );
}

export const createNotDrivableError = (runId: string, reason: string) =>
  new ReinsError(
    'refused',
    `Run ${runId} is in a shared store, so it runs only where a local config matches it, and ${reason}.`,
  );

/** The agents that this process received from a source other than a shared store. */
export class LocalAgents {
  readonly #listAgents: () => Agent[] | Promise<Agent[]>;
  readonly #listMaskedNames: MaskedNameLookup;
  readonly #cache = new Map<string, Agent>();
  readonly #reserved = new Map<string, Agent>();
  readonly #trusted = new WeakSet<AgentSource>();

  constructor(agents: Agent[] | (() => Agent[] | Promise<Agent[]>) = [], lookup: MaskedNameLookup) {
    this.#listMaskedNames = lookup;
    this.#listAgents = typeof agents === 'function' ? agents : () => agents;
  }

  has(agent: AgentSource): boolean {
    return this.#trusted.has(agent);
  }

  /** For an agent that a caller provided, or that was derived only from a local one. */
  markTrusted<Source extends AgentSource>(agent: Source): Source {
    this.#trusted.add(agent);
    return agent;
  }

  /** Allows `agent` to drive the stored runs that it matches. */
  register(agent: Agent): void {
    const key = toCanonicalJson([getAgentIdentity(agent), agent.workingDir, agent.configPath]);
    this.#cache.delete(key);
    this.#cache.set(key, this.markTrusted(agent));
    const [oldest = ''] = this.#cache.keys();
    if (this.#cache.size > MAX_CACHED_AGENTS) this.#cache.delete(oldest);
  }

  /** Allows only `agent` to drive the run `runId`, until the returned function is called. */
  reserve(runId: string, agent: Agent): () => void {
    this.#reserved.set(runId, this.markTrusted(agent));
    return () => this.#reserved.delete(runId);
  }

  async #addDescendants(agents: Agent[]): Promise<Agent[]> {
    const result = [...agents];
    // Children are appended during the iteration, so their own children are added too.
    for (const agent of result) {
      if (agent.config.agents.length === 0) continue;
      const masked = await this.#listMaskedNames(agent.config);
      result.push(
        ...agent.config.agents.flatMap(({ name }) => buildChildSource(agent, name, masked) ?? []),
      );
    }
    return result;
  }

  async match(state: RunState): Promise<Agent> {
    const { id, parent } = state.manifest;
    const reserved = this.#reserved.get(id);
    const agents = reserved ? [reserved] : [...this.#cache.values(), ...(await this.#listAgents())];
    const match = matchLocalAgent(
      state,
      parent && !reserved ? await this.#addDescendants(agents) : agents,
    );
    if (typeof match === 'string') throw createNotDrivableError(id, match);
    return this.markTrusted(match);
  }
}
