// Routes a server's forms to the operator of the call that caused them.
import type { ElicitResult } from '@modelcontextprotocol/client';
import { z } from 'zod';
import { addNumberSerializers } from '../../util/json-codec/exact-number.ts';
import { isObject, type JsonObject } from '../../util/json.ts';
import type { ToolCall, ToolOutcome } from '../../config/tool.ts';
import { wrapExactAnswer } from './exact-answer.ts';

type Ask = ToolCall['ask'];

export const formRequest = z.object({
  method: z.literal('elicitation/create'),
  params: z.object({ message: z.string(), requestedSchema: z.custom<JsonObject>(isObject) }),
});

function getDefaults({ properties }: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(isObject(properties) ? properties : {}).flatMap(([name, field]) =>
      isObject(field) && field.default !== undefined ? [[name, field.default]] : [],
    ),
  );
}

/** An omitted field takes the form's default. */
export async function fillForm(
  { params }: z.output<typeof formRequest>,
  ask: Ask,
): Promise<ElicitResult> {
  const { message, requestedSchema: schema } = params;
  const answer = await ask({ message, schema });
  if (answer.action !== 'accept') return answer;
  const content = addNumberSerializers({ ...getDefaults(schema), ...answer.content });
  return { action: 'accept', content: content as ElicitResult['content'] };
}

interface OpenCall {
  ask?: Ask;
  /** A form arrived while this call and another were pending. */
  needsRetry?: boolean;
}

/** Sends a call, and passes its `ask` callback to `registerAsk`. */
type Send = (registerAsk: (ask: Ask) => void) => Promise<ToolOutcome>;

/**
 * Before revision 2026-07-28 a form is a separate request that does not identify its call. With
 * several reads pending, the form is cancelled and the reads are retried serially.
 */
export class FormRouter {
  readonly #open = new Map<OpenCall, Promise<ToolOutcome>>();
  #queue: Promise<unknown> = Promise.resolve();

  async answer(request: unknown): Promise<ElicitResult> {
    const calls = [...this.#open.keys()];
    const ask = calls[0]?.ask;
    if (ask && calls.length === 1)
      return wrapExactAnswer(await fillForm(formRequest.parse(request), ask));
    for (const call of calls) call.needsRetry = true;
    return { action: 'cancel' };
  }

  async run({ effect }: ToolCall, send: Send): Promise<ToolOutcome> {
    const call: OpenCall = {};
    const outcome = await this.#track(call, send);
    if (!call.needsRetry || effect === 'write') return outcome;
    const retry = Promise.all([this.#queue, ...this.#open.values()]).then(() =>
      this.#track({}, send),
    );
    this.#queue = retry;
    return retry;
  }

  #track(call: OpenCall, send: Send): Promise<ToolOutcome> {
    const outcome = send((ask) => (call.ask = ask)).finally(() => this.#open.delete(call));
    this.#open.set(call, outcome);
    return outcome;
  }
}
