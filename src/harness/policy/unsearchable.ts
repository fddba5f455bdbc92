import type { AgentSource } from '../config/snapshot.ts';
import { isPathName } from '../util/paths.ts';
import { compileTextGlob } from '../util/glob.ts';
import { listRestrictiveGlobs } from '../util/path-glob.ts';

/**
 * The paths that policy does not let the model read freely. The gate sees only the directory in
 * which a search starts, so the workspace server must exclude these itself.
 */
export function listUnsearchableGlobs({ config, ancestors = [] }: AgentSource): string[] {
  const readTools = config.mcp.flatMap(({ binding, tools }) =>
    ['read_file', 'search_files'].flatMap((remote) => [
      `${binding}.${remote}`,
      ...tools.filter(({ remoteName }) => remoteName === remote).map(({ name }) => name),
    ]),
  );
  return [config, ...ancestors]
    .flatMap(({ policy }) => policy.rules)
    .filter(({ action, tool }) => action !== 'allow' && readTools.some(compileTextGlob(tool)))
    .flatMap((rule) =>
      Object.entries(rule.arguments).flatMap(([field, glob]) =>
        isPathName(field) ? listRestrictiveGlobs(glob) : [],
      ),
    );
}
