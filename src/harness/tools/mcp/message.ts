import { type JSONRPCMessage, parseJSONRPCMessage } from '@modelcontextprotocol/client';
import { z } from 'zod';
import { parseMessageText } from '../../util/json-codec/parse.ts';

/** The key of the placeholder result for a response with neither a result nor an error. */
export const MALFORMED = 'reins/malformed';

/** The paths whose numbers stay exact. A schema's numbers stay doubles, as runs and grants store them. */
export const DATA_PATHS = /^(result\.structuredContent|error\.data)(\.|$)/;

const anyResponse = z.object({
  jsonrpc: z.literal('2.0'),
  id: z.union([z.int(), z.string()]),
  method: z.never().optional(),
  result: z.unknown().optional(),
  error: z.unknown().optional(),
});

function tryParse<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch {
    return undefined;
  }
}

/**
 * Parses a line of a server's stdout. Returns undefined if it is not a message. The library ignores
 * a slightly malformed response, such as one with `"error": null`, so its call would time out.
 */
export function parseMessage(line: string): JSONRPCMessage | undefined {
  // Avoids the cost of an exception for each log line.
  if (!line.trimStart().startsWith('{')) return undefined;
  const value = tryParse((): unknown => parseMessageText(line, DATA_PATHS));
  const response = anyResponse.safeParse(value).data;
  if (!response) return tryParse(() => parseJSONRPCMessage(value));
  const { jsonrpc, id, result, error } = response;
  const normalized = { jsonrpc, id, ...(error ? { error } : { result }) };
  const placeholder = { jsonrpc, id, result: { [MALFORMED]: true } };
  return tryParse(() => parseJSONRPCMessage(normalized)) ?? placeholder;
}
