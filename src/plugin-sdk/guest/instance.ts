// A started plugin. The Wasm and process entries only carry calls to it, so they behave alike.
import { z } from 'zod';
import {
  getErrorMessage,
  stringifyNativeValue,
  toNativeNumbers,
} from '../../harness/format/index.ts';
import { type Plugin, type PluginContext, ToolError, UnknownOutcome } from '../define.ts';
import { folderOf } from './folder.ts';
import type { Host } from './host.ts';

/** The world's `outcome`. A success holds JSON. */
export interface Outcome {
  tag: 'success' | 'failure' | 'unknown';
  val: string;
}

export interface Instance {
  /** Rejects with any exception that the tool did not declare. */
  execute(name: string, args: unknown, idempotencyKey: string): Promise<Outcome>;
  stop(): Promise<unknown>;
}

const refusingUnknown = (schema: z.ZodObject) => (schema.def.catchall ? schema : schema.strict());

/** The tool has acted even if its result is no JSON. */
function asJson(result: unknown): string {
  try {
    return stringifyNativeValue(result);
  } catch {
    return JSON.stringify('The tool succeeded, but its result is not JSON.');
  }
}

export async function startInstance(
  plugin: Plugin,
  host: Host,
  given: { config: unknown; secrets: Record<string, string> },
): Promise<Instance> {
  const config = await refusingUnknown(plugin.config ?? z.object({})).safeParseAsync(given.config);
  if (!config.success)
    throw new ToolError(`The configuration is not valid.\n${z.prettifyError(config.error)}`);
  const context = {
    config: config.data,
    secrets: given.secrets,
    folder: (setting) => folderOf(host, setting),
  } satisfies PluginContext;
  const tools = new Map(
    plugin.tools.map((tool) => [
      tool.definition.name,
      { tool, schema: refusingUnknown(tool.definition.input) },
    ]),
  );
  await plugin.start?.(context);

  async function run(name: string, args: unknown, idempotencyKey: string): Promise<unknown> {
    const found = tools.get(name);
    if (!found) throw new ToolError(`There is no tool named ${name}.`);
    const input = await found.schema.safeParseAsync(toNativeNumbers(args));
    if (!input.success)
      throw new ToolError(`The arguments are not valid.\n${z.prettifyError(input.error)}`);
    return found.tool(input.data as never, { ...context, idempotencyKey });
  }

  return {
    async execute(...call) {
      try {
        return { tag: 'success', val: asJson(await run(...call)) };
      } catch (error) {
        const val = getErrorMessage(error).toWellFormed();
        if (error instanceof ToolError) return { tag: 'failure', val };
        if (error instanceof UnknownOutcome) return { tag: 'unknown', val };
        throw error;
      }
    },
    stop: async () => plugin.stop?.(context),
  };
}
