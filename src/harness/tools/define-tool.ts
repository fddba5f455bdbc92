import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import type { Effect } from '../config/config.ts';
import { parseValue } from '../config/document.ts';
import { createDurationField, effect, createLabelField, toMs } from '../config/fields.ts';
import { toolName } from '../config/server-config.ts';
import type { Clock } from '../util/clock.ts';
import { getErrorMessage } from '../util/errors.ts';
import { copyAsJson } from '../util/json-codec/stringify.ts';
import type { Json, JsonObject } from '../util/json.ts';
import type { ToolCall, ToolDescriptor, ToolOutcome, ToolReply } from '../config/tool.ts';
import { z } from 'zod';

/** Throw this from a tool to give the model an error reply. Any other exception leaves a write's outcome unknown. */
export class ToolError extends Error {
  override readonly name = 'ToolError';
}

export interface ToolContext {
  /** Unique to this call, and usable as an idempotency key. */
  readonly invocationId: string;
  /** Aborted on timeout, and when the run is cancelled. */
  readonly signal: AbortSignal;
}

export interface ToolDefinition<Input> {
  /** A dotted name, such as `notes.add`. */
  name: string;
  description: string;
  effect: Effect;
  /** A zod schema, or any other Standard Schema that provides a JSON Schema. */
  input: StandardSchemaV1<unknown, Input> & StandardJSONSchemaV1<unknown, Input>;
  /** Its result must be JSON. */
  execute: (input: Input, context: ToolContext) => unknown;
  version?: string;
  /** The timeout of one call. Default: `"60s"`. */
  timeout?: string;
}

export interface Tool {
  readonly descriptor: ToolDescriptor;
  readonly schema: StandardSchemaV1;
  readonly timeoutMs: number;
  readonly execute: (input: unknown, context: ToolContext) => unknown;
}

const definitionSchema = z.object({
  name: toolName,
  description: z.string(),
  effect,
  version: createLabelField('v1'),
  timeout: createDurationField('60s'),
});

export function defineTool<Input>({ input, execute, ...definition }: ToolDefinition<Input>): Tool {
  const { timeout, ...metadata } = parseValue(definitionSchema, definition, 'defineTool');
  const inputSchema = JSON.parse(
    JSON.stringify(input['~standard'].jsonSchema.input({ target: 'draft-07' })),
  ) as JsonObject;
  return {
    descriptor: { ...metadata, inputSchema },
    schema: input,
    timeoutMs: toMs(timeout),
    execute: execute as Tool['execute'],
  };
}

/** Copies `value`, so the tool cannot mutate the record. A non-JSON result is still a success. */
function toJson(value: unknown): Json {
  try {
    return typeof value === 'string' ? value : copyAsJson(value);
  } catch (error) {
    return `The tool succeeded, but its result is not JSON: ${getErrorMessage(error)}`;
  }
}

async function executeTool(tool: Tool, input: unknown, context: ToolContext): Promise<ToolOutcome> {
  try {
    return { state: 'succeeded', output: toJson(await tool.execute(input, context)) };
  } catch (error) {
    if (error instanceof ToolError) return { state: 'failed', output: error.message };
    return {
      state: 'unanswered',
      code: 'exception',
      message: `The tool threw: ${getErrorMessage(error)}`,
      mayStillAct: true,
    };
  }
}

/** Calls an in-process tool. It cannot be stopped, so an unanswered call has `mayStillAct`. */
export function callTool(
  tool: Tool,
  input: unknown,
  { invocationId, signal }: ToolCall,
  clock: Clock,
): Promise<ToolOutcome> {
  return new Promise((resolve) => {
    const controller = new AbortController();
    const finish = (outcome: ToolOutcome) => {
      cancelTimer();
      signal.removeEventListener('abort', onAbort);
      resolve(outcome);
    };
    const abandonCall = (code: 'timeout' | 'aborted', message: string) => {
      // Deferred, since a tool can abort its own run before `running` is set.
      const late = Promise.resolve()
        .then(() => running)
        .then((outcome): ToolReply | undefined => ('output' in outcome ? outcome : undefined));
      finish({ state: 'unanswered', code, message, mayStillAct: true, late });
      controller.abort();
    };
    const onAbort = () => abandonCall('aborted', 'The run was stopped before the tool replied.');
    const cancelTimer = clock.after(tool.timeoutMs, () =>
      abandonCall('timeout', `The tool gave no reply within ${tool.timeoutMs / 1000} s.`),
    );
    signal.addEventListener('abort', onAbort);
    const running = executeTool(tool, input, {
      invocationId,
      get signal() {
        return controller.signal;
      },
    });
    void running.then(finish);
  });
}
