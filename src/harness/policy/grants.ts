// Standing grants: an operator's approval of calls that have not been made yet.
import path from 'node:path';
import { z } from 'zod';
import { findCommandByBinding } from '../config/command-config.ts';
import type { AgentSnapshot, AgentSource } from '../config/snapshot.ts';
import { ReinsError, ignoreNotFound } from '../util/errors.ts';
import { computeJsonDigest } from '../util/json.ts';
import { replaceStoredFile } from '../util/replace-file.ts';
import { realDisk } from '../util/disk.ts';
import type { ToolDescriptor } from '../config/tool.ts';

const argumentGlobs = z.record(z.string(), z.string().min(1).max(4096)).default({});

/** The terms of a grant. The waiting call determines its agent and tool. */
export const grantTermsSchema = z.strictObject({
  /** Globs by argument name, as in an `allow` rule. */
  arguments: argumentGlobs,
  /** The end of this run or, for any run of the agent, a time in epoch milliseconds. */
  until: z.union([z.literal('run_ends'), z.int().positive()]),
});
export type GrantTerms = z.input<typeof grantTermsSchema>;

const grantSchema = z.object({
  id: z.string().regex(/^[0-9a-f]{12}$/),
  operator: z.string(),
  createdAt: z.number(),
  agent: z.string(),
  configPath: z.string().optional(),
  tool: z.string(),
  /** The grant is invalid once this no longer matches the tool. */
  toolDigest: z.string(),
  arguments: argumentGlobs,
  runId: z.string().optional(),
  expiresAt: z.number().optional(),
});
export type Grant = z.output<typeof grantSchema>;

export interface GrantBook {
  /** No tool may access it. */
  readonly folder?: string;
  list(): Promise<Grant[]>;
  add(grant: Grant): Promise<void>;
  remove(id: string): Promise<void>;
}

/** Stores each grant in its own file. An unreadable file grants nothing. */
export function fileGrants(dir: string): GrantBook {
  const directory = path.resolve(dir);
  const getGrantPath = (id: string) => path.join(directory, `${id}.json`);
  const readGrant = async (name: string) =>
    grantSchema.parse(JSON.parse(String(await realDisk.readFile(path.join(directory, name)))));
  return {
    folder: directory,
    async list() {
      const names = (await ignoreNotFound(realDisk.list(directory))) ?? [];
      const grants = await Promise.all(names.map((name) => readGrant(name).catch(() => undefined)));
      // A copy under another name would outlive its revocation.
      return grants.flatMap((grant, index) =>
        grant && names[index] === `${grant.id}.json` ? [grant] : [],
      );
    },
    async add(grant) {
      await realDisk.makeDirectory(directory);
      await replaceStoredFile(realDisk, getGrantPath(grant.id), Buffer.from(JSON.stringify(grant)));
      await realDisk.flushDirectory(directory);
    },
    async remove(id) {
      await realDisk.remove(getGrantPath(id));
      await realDisk.flushDirectory(directory);
    },
  };
}

export function requireGrantBook(book: GrantBook | undefined): GrantBook {
  if (!book)
    throw new ReinsError(
      'refused',
      'This runtime keeps no grants. Give createRuntime a `grants` book.',
    );
  return book;
}

/** Hashes the tool's descriptor, its server, plugin or command, and the run's ancestor agents. */
export function computeToolDigest(
  { config, pins, ancestors }: AgentSource & Pick<AgentSnapshot, 'pins'>,
  { artifact, ...tool }: ToolDescriptor,
): string {
  const { command, args, cwd, env, envRefs, endpoint } =
    config.mcp.find(({ binding }) => binding === tool.server?.binding) ?? {};
  const pin = pins?.find(({ id }) => id === tool.plugin?.id);
  const program = findCommandByBinding(config, tool.server?.binding);
  const callers = ancestors?.map(({ agent, configPath }) => ({ agent, configPath }));
  return computeJsonDigest({
    tool,
    callers,
    pin,
    program,
    command,
    args,
    cwd,
    env,
    envRefs,
    endpoint,
  });
}

/** The grants that apply to `tool` in `run` at `now`. The gate matches their arguments. */
export function filterApplicableGrants(
  grants: Grant[],
  run: { id: string; agent: AgentSource },
  tool: ToolDescriptor,
  now: number,
): Grant[] {
  let toolDigest: string | undefined;
  return grants.filter(
    (grant) =>
      grant.tool === tool.name &&
      grant.agent === run.agent.config.profile.name &&
      grant.configPath === run.agent.configPath &&
      (grant.runId === undefined ? now < (grant.expiresAt ?? 0) : grant.runId === run.id) &&
      grant.toolDigest === (toolDigest ??= computeToolDigest(run.agent, tool)),
  );
}
