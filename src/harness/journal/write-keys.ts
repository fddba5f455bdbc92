// Defines when two writes are identical.
import { findCommandByBinding } from '../config/command-config.ts';
import { type Json, type JsonObject, computeJsonDigest, isObject } from '../util/json.ts';
import { buildArgv } from '../config/command-arguments.ts';
import { type RunState, computeWriteKey } from './state.ts';

type Call = { tool: string; arguments: JsonObject };

/** `args` with the `default` of each absent property of `schema`. Returns `args` itself if there is none. */
export function applyDefaults(schema: Json | undefined, args: JsonObject): JsonObject {
  if (!isObject(schema) || !isObject(schema.properties)) return args;
  let result = args;
  for (const [name, property] of Object.entries(schema.properties)) {
    const value = Object.hasOwn(args, name) ? args[name] : undefined;
    const fallback = isObject(property) ? (property.default ?? undefined) : undefined;
    const filled = isObject(value) ? applyDefaults(property, value) : (value ?? fallback);
    if (filled !== undefined && filled !== value) result = { ...result, [name]: filled };
  }
  return result;
}

/** The call's payload and receiver: a command's argv, or a server's own name for the tool. */
function buildPayload({ tools, agent }: RunState, { tool, arguments: args }: Call): unknown {
  const { server, inputSchema } = tools.get(tool) ?? {};
  const command = findCommandByBinding(agent.config, server?.binding);
  if (!command) return [server ?? tool, applyDefaults(inputSchema, args)];
  const { command: program, cwd, env, envRefs } = command;
  return { program, cwd, env, envRefs, argv: buildArgv(command, args) };
}

/** Two writes are the same if they share a key. */
export function getWriteKeys(state: RunState, call: Call): string[] {
  return [computeWriteKey(call.tool, call.arguments), computeJsonDigest(buildPayload(state, call))];
}

/** Makes any later call that repeats this write require approval. */
export function markUncertain(state: RunState, call: Call & { id: string }): void {
  for (const key of getWriteKeys(state, call)) state.uncertainWrites.set(key, call.id);
}
