// The agents that a config may call, as configs and as tools.
import { type Config, configSchema } from './config.ts';
import type { AgentSource } from './snapshot.ts';
import type { ToolDescriptor } from './tool.ts';

type Entry = Config['agents'][number];

const cache = new WeakMap<Entry, Config>();

/** Requires a loaded config, in which each child's path is replaced by its normalised config. */
export function getChildConfig(entry: Entry): Config | undefined {
  const config = cache.get(entry) ?? configSchema.safeParse(entry.config, { jitless: true }).data;
  if (config) cache.set(entry, config);
  return config;
}

/** The entries of this agent's children, recursively. */
export function listDescendants({ agents }: Pick<Config, 'agents'>): Entry[] {
  return agents.flatMap((entry) => [
    entry,
    ...listDescendants(getChildConfig(entry) ?? { agents: [] }),
  ]);
}

/** The effect is `read`, since starting or resuming a child is idempotent. Its own writes are gated as writes. */
export function describeAgents({ agents }: Config): ToolDescriptor[] {
  return agents.map(({ name, description }) => ({
    name: `agents.${name}`,
    version: 'v1',
    description: description ?? `Give a task to the agent "${name}", and get its answer.`,
    effect: 'read',
    agent: name,
    inputSchema: {
      type: 'object',
      properties: {
        goal: {
          type: 'string',
          pattern: '\\S',
          maxLength: 16_000,
          description: 'The whole task. The agent sees nothing else.',
        },
      },
      required: ['goal'],
      additionalProperties: false,
    },
  }));
}

export function buildChildSource(
  { config, workingDir, configPath, ancestors = [] }: AgentSource,
  name: string | undefined,
  secrets?: Record<string, number>,
): AgentSource | undefined {
  const entry = config.agents.find((each) => each.name === name);
  const child = entry && getChildConfig(entry);
  const parent = { agent: config.profile.name, policy: config.policy, configPath, secrets };
  return (
    child && {
      config: child,
      workingDir,
      configPath: entry.configPath,
      ancestors: [...ancestors, parent],
    }
  );
}
