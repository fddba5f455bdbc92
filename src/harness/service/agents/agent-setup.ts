// A saved config, as the Agents screen shows it.
import path from 'node:path';
import type { Config } from '../../config/config.ts';
import type { ServerConfig } from '../../config/server-config.ts';
import { formatCommand } from '../../format/plugin.ts';
import type { AgentSetup } from '../views.ts';
import { formatCommandLine } from './command-line.ts';
import { buildModelView } from './model-services.ts';

type Connection = Partial<
  Pick<ServerConfig, 'command' | 'args' | 'endpoint' | 'envRefs' | 'headerRefs' | 'authEnv'>
>;

export function formatTarget({ command, args = [], endpoint }: Connection): string {
  return command ? formatCommandLine([command, ...args]) : (endpoint ?? '');
}

export const listConnectionSecrets = ({ envRefs = {}, headerRefs = {}, authEnv }: Connection) => [
  ...new Set([
    ...Object.values(envRefs),
    ...Object.values(headerRefs),
    ...(authEnv ? [authEnv] : []),
  ]),
];

export function buildSetup(
  { provider, profile, policy, mcp, plugins, commands, agents }: Config,
  missingKeys: string[],
  agentsDir: string,
): Omit<AgentSetup, 'ruleProblems'> {
  const { mode, ...lists } = policy;
  const modelFields = (['price', 'contextWindow'] as const).filter((field) => provider[field]);
  return {
    model: {
      ...buildModelView(provider),
      modelFields: modelFields.length > 0 ? modelFields : undefined,
      hasHeaders: Object.keys(provider.headers).length > 0,
    },
    missingKeys,
    instructions: profile.systemPrompt ?? '',
    policy: mode,
    policyHasMore: Object.values(lists).some((list) => list.length > 0),
    pluginIds: plugins.map(({ id }) => id),
    commands: commands.map(({ name, effect, ...program }) => ({
      name,
      effect,
      line: formatCommand([program.command, ...program.args]),
    })),
    delegates: agents.map(({ name, description, configPath }) => ({
      name,
      note: description ?? configPath ?? 'Its config is in this file.',
      agentId:
        configPath && path.dirname(configPath) === agentsDir
          ? path.basename(configPath)
          : undefined,
    })),
    servers: mcp.map((server) => ({
      binding: server.binding,
      target: formatTarget(server),
      local: server.transport === 'stdio',
      discover: server.discover,
      tools: server.tools.map(({ name, remoteName, effect, enabled }) => ({
        name,
        remoteName,
        effect: enabled === false ? 'off' : effect,
      })),
    })),
  };
}
