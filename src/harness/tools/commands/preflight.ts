import type { AgentSource } from '../../config/snapshot.ts';
import { getErrorMessage } from '../../util/errors.ts';
import { type Program, resolveLaunch } from '../mcp/launch.ts';

/** Returns the executable's path, or rejects with the cause. Starts nothing and needs no secret. */
export async function locateProgram(program: Program, workingDir: string): Promise<string> {
  const context = { workingDir, secrets: new Map<string, string>(), protectedPaths: [] };
  return (await resolveLaunch({ ...program, envRefs: {} }, context)).file;
}

/** Returns an error message for each command tool that cannot start in `workingDir`. */
export async function listCommandErrors({ config, workingDir }: AgentSource): Promise<string[]> {
  const errors = config.commands.map((command) =>
    locateProgram(command, workingDir).then(
      () => [],
      (error: unknown) => [`The tool ${command.name} cannot start: ${getErrorMessage(error)}.`],
    ),
  );
  return (await Promise.all(errors)).flat();
}
