// Plugins that run as a process: a Reins plugin's process implementation, and `.mcpb` servers.
import { z } from 'zod';
import { serverSchema } from '../config/server-config.ts';
import type { Json } from '../util/json.ts';
import { connectServer } from '../tools/mcp/connect.ts';
import { AS_NODE } from '../tools/mcp/launch.ts';
import type { Server, ToolOutcome } from '../config/tool.ts';
import { START_VARIABLE } from '../config/plugin-manifest.ts';
import {
  buildUnansweredOutcome,
  toToolOutcome,
  type RunningPlugin,
  type Session,
} from './session.ts';

/** Program, directory and certificate paths, and the locale. None is a credential. */
const INHERITED_VARIABLES = [
  'PATH',
  'HOME',
  'TMPDIR',
  'LANG',
  'TZ',
  'NODE_EXTRA_CA_CERTS',
  'SystemRoot',
  'USERPROFILE',
  'APPDATA',
  'LOCALAPPDATA',
  'TEMP',
  'TMP',
];

interface Command {
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd?: string;
}

/** The command "node" means the Node that runs Reins, so that none need be installed. */
export function startServer(
  session: Session,
  { command, args, env, cwd }: Command,
): Promise<Server> {
  const isNode = command === 'node';
  const config = serverSchema.parse({
    binding: session.id,
    command: isNode ? process.execPath : command,
    args,
    cwd,
    env: { ...env, ...(isNode && AS_NODE) },
    inheritEnv: INHERITED_VARIABLES,
    timeout: `${session.timeoutMs}ms`,
    discover: true,
  });
  return connectServer(config, session.context, session.log);
}

const processOutcome = z.union([
  z
    .strictObject({ success: z.custom<Json>((value) => value !== undefined) })
    .transform(({ success }) => ({ tag: 'success', val: success }) as const),
  ...(['failure', 'unknown', 'crash'] as const).map((tag) =>
    z.strictObject({ [tag]: z.string() }).transform((body) => ({ tag, val: body[tag] ?? '' })),
  ),
]);

export async function startProcess(session: Session, file: string): Promise<RunningPlugin> {
  const env = { [START_VARIABLE]: JSON.stringify(session.start) };
  const server = await startServer(session, { command: 'node', args: [file], env });
  // A request that it sent may arrive after it has been stopped.
  const hasHosts = session.start.reach.hosts.length > 0;

  async function parseOutcome(outcome: ToolOutcome): Promise<ToolOutcome> {
    if (outcome.state === 'unsent') return outcome;
    if (outcome.state === 'unanswered')
      return { ...outcome, mayStillAct: outcome.mayStillAct || hasHosts };
    const { tag, val } = processOutcome.safeParse(outcome.output).data ?? {
      tag: 'crash',
      val: `its reply is not an outcome (${JSON.stringify(outcome.output)})`,
    };
    if (tag === 'success') return toToolOutcome(session, { tag, val });
    if (tag !== 'crash') return toToolOutcome(session, { tag, val });
    await server.close();
    return buildUnansweredOutcome(session, 'exception', `crashed: ${val}`, hasHosts);
  }

  return {
    process: server.process,
    get connected() {
      return server.connected;
    },
    call: (name, call) => server.call(name, call).then(parseOutcome),
    close: () => server.close(),
  };
}
