// What the options of `reins plugin dev` ask for.
import { z } from 'zod';
import { parseJsonObject, parseText } from '../../harness/runtime/entries/config.ts';
import { type JsonObject, ReinsError, toConfigNumbers } from '../../harness/format/index.ts';

export interface RequestOptions {
  operation?: 'catalog' | 'execute';
  tool?: string;
  argumentsJson?: string;
  requestJson?: string;
  configJson?: string;
  secret?: string[];
}

export interface Execution {
  operation: 'execute';
  tool: string;
  args: JsonObject;
  config: JsonObject;
  /** The variable that holds a secret, by the plugin's name for it. */
  variables: Map<string, string>;
}

export type DevRequest = { operation: 'catalog' } | Execution;

const request = z.strictObject({ name: z.string(), arguments_json: z.string().optional() });

function variablesOf(given: string[]): Map<string, string> {
  return new Map(
    given.map((pair) => {
      const [, name, variable] = /^(\w+)=(\w+)$/.exec(pair) ?? [];
      if (name && variable) return [name, variable];
      throw new ReinsError(
        'invalid_input',
        "--secret takes NAME=VARIABLE: the secret's name, and the environment variable that holds it.",
      );
    }),
  );
}

export function requestOf(options: RequestOptions): DevRequest {
  const { tool, argumentsJson, requestJson, configJson = '{}', secret = [] } = options;
  const namesCall = (tool ?? argumentsJson ?? requestJson) !== undefined;
  if ((options.operation ?? (namesCall ? 'execute' : 'catalog')) === 'catalog')
    return { operation: 'catalog' };
  const { name, arguments_json: args = '{}' } =
    requestJson === undefined
      ? { name: tool, arguments_json: argumentsJson }
      : parseText(request, requestJson, '--request-json');
  if (!name) throw new ReinsError('invalid_input', 'name a tool, with --tool or --request-json.');
  return {
    operation: 'execute',
    tool: name,
    args: parseJsonObject(args, requestJson ? 'arguments_json' : '--arguments-json'),
    config: toConfigNumbers(parseJsonObject(configJson, '--config-json')),
    variables: variablesOf(secret),
  };
}
