import { loadAgent } from '../../config/document.ts';
import type { AgentSource } from '../../config/snapshot.ts';
import { getChildConfig, listDescendants } from '../../config/child-agents.ts';
import { getErrorMessage } from '../../util/errors.ts';
import { listCommandErrors, locateProgram } from '../../tools/commands/preflight.ts';
import type { LaunchCheck } from '../views.ts';
import type { ServiceContext } from '../context.ts';

/** Lists why each stdio server cannot start in `workingDir`. */
async function listServerErrors({ config, workingDir }: AgentSource): Promise<string[]> {
  const errors: string[] = [];
  for (const server of config.mcp.filter(({ transport }) => transport === 'stdio')) {
    await locateProgram(server, workingDir).catch((error: unknown) =>
      errors.push(`The server "${server.binding}" cannot start: ${getErrorMessage(error)}.`),
    );
  }
  return errors;
}

/** Reports what would prevent a launch, without starting anything. */
export async function checkLaunch(
  { runtime, agents, pathHandles, ruleChecker }: ServiceContext,
  { agentId, folderId }: { agentId: string; folderId?: string },
): Promise<LaunchCheck> {
  try {
    const source = await loadAgent(agents.getPath(agentId), folderId && pathHandles.get(folderId));
    const secrets = await runtime.missingSecrets(source.config);
    const listErrors = async (agent: AgentSource) => [
      ...(folderId
        ? [...(await listServerErrors(agent)), ...(await listCommandErrors(agent))]
        : []),
      ...(await runtime.pluginFaults(agent.config)),
    ];
    const errors = await listErrors(source);
    for (const entry of listDescendants(source.config)) {
      const config = getChildConfig(entry);
      const childErrors = config
        ? await listErrors({ ...source, config, configPath: entry.configPath })
        : [];
      errors.push(
        ...childErrors.map((errorMessage) => `In the agent "${entry.name}": ${errorMessage}`),
      );
    }
    // Without its servers and plugins, a config compiles with nothing started and no request made.
    // Its rules would then seem to match no tool, so they are checked separately.
    const policy = { ...source.config.policy, rules: [] };
    await runtime
      .compile({ ...source.config, policy, mcp: [], commands: [], plugins: [] })
      .catch((error: unknown) => errors.push(getErrorMessage(error)));
    const { mode, script } = source.config.provider;
    const ruleProblems = ruleChecker.findProblems(source.config);
    return { secrets, faults: errors, ruleProblems, lacksModel: mode === 'fixture' && !script };
  } catch (error) {
    return { secrets: [], faults: [getErrorMessage(error)], ruleProblems: [], lacksModel: false };
  }
}
