import { stat } from 'node:fs/promises';
import path from 'node:path';
import which from 'which';
import type { ServerConfig } from '../../config/server-config.ts';
import { getBundledPath, getReinsHome } from '../../util/home.ts';
import { MASK_VARIABLE_PREFIX } from '../../config/secret-patterns.ts';
import { getSearchPath } from '../../sandbox/process/search-path.ts';
import type { Launch } from '../../sandbox/process/tree.ts';
import type { ServerContext } from '../../config/tool.ts';

export type Program = Pick<
  ServerConfig,
  'command' | 'args' | 'cwd' | 'env' | 'envRefs' | 'inheritEnv'
>;
type LaunchContext = Pick<
  ServerContext,
  'workingDir' | 'secrets' | 'protectedPaths' | 'unsearchable'
> &
  Partial<Pick<ServerContext, 'mask' | 'skipProtected'>>;

/** The environment variables that make this Node or Electron run a script. */
export const AS_NODE = process.versions.electron ? { ELECTRON_RUN_AS_NODE: '1' } : undefined;

async function buildEnvironment(
  config: Program,
  { secrets }: LaunchContext,
): Promise<Launch['env']> {
  const env: Launch['env'] = {};
  for (const name of config.inheritEnv) {
    const value = name === 'PATH' ? await getSearchPath() : process.env[name];
    if (value !== undefined) env[name] = value;
  }
  Object.assign(env, config.env);
  for (const [name, secret] of Object.entries(config.envRefs)) {
    const value = secret === 'PATH' ? await getSearchPath() : secrets.get(secret);
    if (value === undefined) throw new Error(`the secret ${secret} has no value`);
    env[name] = value;
  }
  return env;
}

async function findCommand(command: string, workingDir: string): Promise<string> {
  const advice = /\s/.test(command) ? '. No shell reads it, so its arguments belong in "args"' : '';
  if (path.basename(command) !== command) {
    const file = path.resolve(workingDir, command);
    const found = await which(file, { nothrow: true });
    if (found) return found;
    throw new Error(
      `the command "${command}" was not found: ${file} is not an executable file${advice}`,
    );
  }
  const directories = await getSearchPath();
  const matches = await which(command, { path: directories, all: true, nothrow: true });
  // On Windows `which` first searches the current directory, where an agent may write.
  const found = matches?.find(
    (file) => process.platform !== 'win32' || path.dirname(file) !== process.cwd(),
  );
  if (found) return path.resolve(found);
  throw new Error(`the command "${command}" was not found on PATH (${directories ?? ''})${advice}`);
}

function buildWorkspaceArguments(
  { protectedPaths, unsearchable = [], skipProtected, workingDir }: LaunchContext,
  cwd: string,
): string[] {
  // The child has no REINS_HOME, so it cannot derive that path.
  const files = new Set([...protectedPaths, getReinsHome()]);
  const prefix = path.relative(cwd, workingDir).split(path.sep);
  const globs = new Set(unsearchable.flatMap((glob) => [glob, path.posix.join(...prefix, glob)]));
  return [
    ...[...files].flatMap((file) => ['--protect', file]),
    ...[...globs].map((glob) => `--skip=${glob}`),
    ...(skipProtected ? [] : ['--no-skip-credentials']),
  ];
}

/** A search splits and truncates text, so the workspace server must mask it first. */
function buildMaskVariables({ secrets, mask }: LaunchContext): Launch['env'] {
  const masked = secrets.entries().filter(([, value]) => mask && mask(value) !== value);
  return Object.fromEntries(masked.map(([name, value]) => [MASK_VARIABLE_PREFIX + name, value]));
}

/** Resolves the `Launch` of a stdio server or a command. An error's message names the cause. */
export async function resolveLaunch(config: Program, context: LaunchContext): Promise<Launch> {
  const { command = '', args } = config;
  const cwd = path.resolve(context.workingDir, config.cwd ?? '.');
  const directory = await stat(cwd).catch(() => undefined);
  if (!directory?.isDirectory())
    throw new Error(`its folder ${cwd} ${directory ? 'is a file' : 'does not exist'}`);
  const env = await buildEnvironment(config, context);
  if (command !== 'reins')
    return { file: await findCommand(command, context.workingDir), args, cwd, env };

  const isWorkspace = args[0] === 'mcp-workspace';
  return {
    file: process.execPath,
    args: [
      getBundledPath('dist/node/cli.js'),
      ...args,
      ...(isWorkspace ? buildWorkspaceArguments(context, cwd) : []),
    ],
    cwd,
    env: { ...env, ...(isWorkspace && buildMaskVariables(context)), ...AS_NODE },
  };
}
