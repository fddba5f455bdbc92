// Types and outcomes shared by the Wasm and process implementations.
import type { Json } from '../util/json.ts';
import type { ServerLog } from '../tools/mcp/server-log.ts';
import type { Server, ServerContext, ToolOutcome } from '../config/tool.ts';
import type { PluginManifest, ProcessStart } from '../config/plugin-manifest.ts';

export interface Session {
  id: string;
  start: ProcessStart;
  timeoutMs: number;
  context: ServerContext;
  log: ServerLog;
}

/** A started plugin, without its list of tools, which comes from its manifest. */
export type RunningPlugin = Pick<Server, 'process' | 'connected' | 'call' | 'close'>;

export const getToolEffect = ({ tools }: PluginManifest, name: string) =>
  tools.find((tool) => tool.name === name)?.effect ?? 'read';

/** The outcome of a call that got no answer. `cause` completes "The plugin …". */
export function buildUnansweredOutcome(
  { id, log, context }: Session,
  code: 'timeout' | 'aborted' | 'exception',
  cause: string,
  mayStillAct: boolean,
): ToolOutcome {
  const tail = log.tail();
  const message = context.mask(`The plugin "${id}" ${cause.replace(/\.$/, '')}.`).slice(0, 2000);
  return { state: 'unanswered', code, message, mayStillAct, ...(tail && { log: tail }) };
}

export type Reported = { tag: 'success'; val: Json } | { tag: 'failure' | 'unknown'; val: string };

export function toToolOutcome(session: Session, reported: Reported): ToolOutcome {
  switch (reported.tag) {
    case 'success':
      return { state: 'succeeded', output: reported.val };
    case 'failure':
      return { state: 'failed', output: reported.val };
    case 'unknown': {
      const cause = `does not know the outcome: ${reported.val}`;
      return buildUnansweredOutcome(session, 'exception', cause, true);
    }
  }
}
