// Sends the requests of one call: the first, and a continuation whenever the server requires input.
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type Client,
  type ElicitResult,
  type InputRequiredResult,
  isInputRequiredResult,
  ProtocolError,
  type Tool,
} from '@modelcontextprotocol/client';
import { addNumberSerializers } from '../../util/json-codec/exact-number.ts';
import type { JsonObject } from '../../util/json.ts';
import type { ToolCall, ToolReply } from '../../config/tool.ts';
import { fillForm, formRequest } from './elicitation.ts';
import { HttpFailure } from './http-failure.ts';
import { INVOCATION_KEY, type Link, NO_LIBRARY_TIMEOUT } from './link.ts';
import { buildErrorReply, toToolReply, toolResult } from './reply.ts';

const MAX_ROUNDS = 32;
const READ_RETRY_DELAY_MS = 250;
const CONTINUE_QUESTION = {
  message: 'The server has not finished this write, and asks to be called again to go on with it.',
  schema: { type: 'object', properties: {} },
};

export interface RemoteTool {
  name: string;
  inputSchema: JsonObject;
}

interface Continuation {
  inputResponses?: Record<string, ElicitResult>;
  requestState?: string;
}

async function sendRequest(
  client: Client,
  tool: RemoteTool,
  call: ToolCall,
  continuation: Continuation | undefined,
): Promise<ToolReply | InputRequiredResult> {
  const meta = call.effect === 'write' && {
    _meta: { ...call.meta, [INVOCATION_KEY]: call.invocationId },
  };
  const args = addNumberSerializers(call.arguments);
  const params = { name: tool.name, arguments: args, ...meta, ...continuation };
  const options = {
    signal: call.signal,
    timeout: NO_LIBRARY_TIMEOUT,
    onprogress: ({ progress, total, message }: Parameters<ToolCall['onProgress']>[0]) =>
      call.onProgress({ progress, total, message }),
  };
  try {
    // `callTool` rejects a slightly malformed reply, which older servers often send.
    if (client.getProtocolEra() !== 'modern')
      return toToolReply(
        await client.request({ method: 'tools/call', params }, toolResult, options),
      );
    // Only `callTool` mirrors arguments into headers. With `toolDefinition`, it never resends.
    const toolDefinition = tool as Tool;
    const result = await client.callTool(params, {
      ...options,
      toolDefinition,
      allowInputRequired: true,
    });
    return isInputRequiredResult(result) ? result : toToolReply(toolResult.parse(result));
  } catch (error) {
    if (error instanceof ProtocolError) return buildErrorReply(error);
    throw error;
  }
}

/** Returns the continuation, or the reason for none. A write continues only on an operator's answer. */
async function buildContinuation(
  { inputRequests = {}, requestState }: InputRequiredResult,
  call: ToolCall,
): Promise<Continuation | string> {
  const forms = Object.entries(inputRequests).flatMap(([key, request]) => {
    const form = formRequest.safeParse(request).data;
    return form ? [{ key, form }] : [];
  });
  if (forms.length < Object.keys(inputRequests).length)
    return 'it asked for something other than a form';
  if (forms.length === 0) {
    if (call.effect === 'read') return sleep(READ_RETRY_DELAY_MS, { requestState });
    const { action } = await call.ask(CONTINUE_QUESTION);
    return action === 'accept' ? { requestState } : 'no operator let it go on';
  }
  const answers = new Map<string, ElicitResult>();
  for (const { key, form } of forms) {
    const answer = await fillForm(form, call.ask);
    if (answer.action === 'cancel') return `nobody answered its question: ${form.params.message}`;
    answers.set(key, answer);
  }
  return { inputResponses: Object.fromEntries(answers), requestState };
}

/** Rejects when a request got no readable response. */
export async function runExchange(
  { client, link }: { client: Client; link: Link },
  tool: RemoteTool,
  call: ToolCall,
): Promise<ToolReply> {
  const toFailure = (reason: string): ToolReply => ({
    state: 'failed',
    output: `The server left the call unfinished, and ${reason}`,
  });
  let result = await sendRequest(client, tool, call, undefined);
  for (let round = 1; isInputRequiredResult(result); round++) {
    if (round > MAX_ROUNDS) return toFailure(`still wanted input after ${MAX_ROUNDS} rounds`);
    const continuation = await buildContinuation(result, call);
    if (typeof continuation === 'string') return toFailure(continuation);
    if (!link.open || call.signal.aborted) return toFailure('it was stopped meanwhile');
    result = await sendRequest(client, tool, call, continuation).catch((error: unknown) => {
      // The first request was sent, so the call as a whole is not `unsent`.
      if (error instanceof HttpFailure && error.kind === 'unsent')
        return toFailure(`then ${error.message}`);
      throw error;
    });
  }
  return result;
}
