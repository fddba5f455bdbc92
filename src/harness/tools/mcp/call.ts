import type { Client, JSONRPCResponse } from '@modelcontextprotocol/client';
import ms from 'ms';
import { getErrorMessage } from '../../util/errors.ts';
import type { ToolCall, ToolOutcome } from '../../config/tool.ts';
import { runExchange, type RemoteTool } from './exchange.ts';
import { parseHttpFailure } from './http-failure.ts';
import type { Link } from './link.ts';
import { parseLateReply } from './reply.ts';
import type { ServerLog } from './server-log.ts';
import { PausableTimeout } from './pausable-timeout.ts';

export interface Connection {
  binding: string;
  client: Client;
  link: Link;
  log: ServerLog;
  mask: (text: string) => string;
  timeoutMs: number;
}

/** Sends the call at most once, and never rejects. `registerAsk` receives its `ask` callback. */
export async function callOnce(
  connection: Connection,
  tool: RemoteTool,
  call: ToolCall,
  registerAsk: (ask: ToolCall['ask']) => void,
): Promise<ToolOutcome> {
  const { binding, link, mask, timeoutMs } = connection;
  const server = `The server "${binding}"`;
  if (call.signal.aborted)
    return { state: 'unsent', message: 'The call was stopped before it was sent.' };
  if (!link.open)
    return {
      state: 'unsent',
      message: `${server} ${link.closeReason ?? 'was stopped'} before the call was sent.`,
    };

  const isWrite = call.effect === 'write';
  const controller = new AbortController();
  let interruption: 'timeout' | 'aborted' | undefined;
  let late: Promise<JSONRPCResponse | undefined> | undefined;
  // A cancelled request gets no response, so a write is cancelled only on abort, when its server
  // has no process to stop. Otherwise it stays pending and may get a late response.
  const interrupt = (cause: typeof interruption) => {
    if (!link.open) return;
    interruption ??= cause;
    if (!isWrite || (cause === 'aborted' && !link.process)) return controller.abort(cause);
    late = link.awaitLateResponse?.(call.invocationId);
    void link.stop();
  };
  const onAbort = () => interrupt('aborted');
  const timeout = new PausableTimeout(timeoutMs, () => interrupt('timeout'));
  const ask: ToolCall['ask'] = (question) => timeout.pauseDuring(() => call.ask(question));
  call.signal.addEventListener('abort', onAbort);
  registerAsk(ask);

  try {
    const reply = await runExchange(connection, tool, { ...call, ask, signal: controller.signal });
    if (isWrite && interruption) await link.stop();
    return reply;
  } catch (error) {
    const failure = interruption ? undefined : parseHttpFailure(error, mask);
    if (failure) connection.log.append('protocol', `${tool.name}: ${server} ${failure.message}.\n`);
    if (failure?.kind === 'unsent')
      return { state: 'unsent', message: `${server} ${failure.message}.` };
    if (failure?.kind === 'refused')
      return { state: 'failed', output: `${server} ${failure.message}.` };

    const code = interruption ?? (link.open && !failure ? 'exception' : 'disconnected');
    const stopped = (isWrite || !link.open) && (await link.stop());
    const message = {
      timeout: `${server} did not answer within ${ms(Math.ceil(timeoutMs), { long: true })}.`,
      aborted: `${server} had not answered when the call was stopped.`,
      disconnected: `${server} ${failure?.message ?? link.closeReason ?? 'was stopped'}, and the call has no answer.`,
      exception: `${server} gave no answer that could be read: ${getErrorMessage(error)}`,
    }[code];
    const log = connection.log.tail();
    return {
      state: 'unanswered',
      code,
      message,
      mayStillAct: !stopped,
      ...(log && { log }),
      ...(late && { late: late.then(parseLateReply).catch(() => undefined) }),
    };
  } finally {
    timeout.stop();
    call.signal.removeEventListener('abort', onAbort);
  }
}
