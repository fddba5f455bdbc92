// Finds a config's rule problems without starting anything, from the tools that Test last listed.
import type { Config } from '../../config/config.ts';
import type { ServerConfig } from '../../config/server-config.ts';
import { getErrorMessage } from '../../util/errors.ts';
import type { CheckedTool } from '../../operations/findings.ts';
import type { JsonObject } from '../../util/json.ts';
import {
  type KnownTool,
  type RuleProblem,
  findRuleProblems,
  listConfiguredTools,
  mayMatchUnlistedTool,
} from '../../policy/rule-problems.ts';
import { compileRules } from '../../policy/rules.ts';
import { discoverTools } from '../../tools/mcp/descriptors.ts';

/** The input schema of each of a server's tools, by remote name. It is unknown for an unused tool. */
type Schemas = Map<string, JsonObject | undefined>;

const getConnectionKey = ({ command, args, cwd, env, envRefs, endpoint }: ServerConfig) =>
  JSON.stringify([command, args, cwd, env, envRefs, endpoint]);

function listServerTools(server: ServerConfig, schemas: Schemas): KnownTool[] {
  const { binding, tools } = server;
  return [...tools, ...discoverTools(server, schemas.keys())].map(({ name, remoteName }) => ({
    name,
    server: { binding, remoteName },
    inputSchema: schemas.get(remoteName),
  }));
}

function findInvalidGlobs({ policy }: Config): RuleProblem[] {
  return policy.rules.flatMap((rule, index): RuleProblem[] => {
    try {
      compileRules([rule]);
      return [];
    } catch (error) {
      return [
        { index, severity: 'error', message: `Rule ${index + 1}: ${getErrorMessage(error)}` },
      ];
    }
  });
}

export class RuleChecker {
  readonly #schemasByConnection = new Map<string, Schemas>();

  recordTools(server: ServerConfig, tools: CheckedTool[]): void {
    this.#schemasByConnection.set(
      getConnectionKey(server),
      new Map(tools.map(({ name, remoteName = name, inputSchema }) => [remoteName, inputSchema])),
    );
  }

  findProblems(config: Config): RuleProblem[] {
    const invalidGlobs = findInvalidGlobs(config);
    if (invalidGlobs.length > 0) return invalidGlobs;
    const unlisted: Config = { ...config, mcp: [] };
    const listedTools: KnownTool[] = [];
    for (const server of config.mcp) {
      const schemas = this.#schemasByConnection.get(getConnectionKey(server));
      if (schemas) listedTools.push(...listServerTools(server, schemas));
      else unlisted.mcp.push(server);
    }
    // A rule that could match a tool that has not been listed is checked from the config alone.
    const isUncertain = config.policy.rules.map(({ tool }) => mayMatchUnlistedTool(unlisted, tool));
    const knownTools = [...listedTools, ...listConfiguredTools(unlisted)];
    return [
      ...findRuleProblems(config).filter(({ index }) => isUncertain[index]),
      ...findRuleProblems(config, knownTools).filter(({ index }) => !isUncertain[index]),
    ].sort((first, second) => first.index - second.index);
  }
}
