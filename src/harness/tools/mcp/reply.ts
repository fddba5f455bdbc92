import type { JSONRPCErrorResponse, JSONRPCResponse } from '@modelcontextprotocol/client';
import { z } from 'zod';
import { parseJsonText } from '../../util/json-codec/parse.ts';
import { toText, computeJsonDigest, isObject, type Json } from '../../util/json.ts';
import type { ToolReply } from '../../config/tool.ts';
import { MALFORMED } from './message.ts';

const unfinished = z.never('says that the call is not finished').optional();

/** Validates only the fields that distinguish success from failure. */
export const toolResult = z.object({
  content: z.array(z.custom<Json>()).nullish(),
  structuredContent: z.custom<Json>().optional(),
  isError: z.boolean().nullish(),
  task: unfinished,
  inputRequests: unfinished,
  requestState: unfinished,
  [MALFORMED]: z.never('the response has no valid result or error').optional(),
});

type Part = { text: string } | { mediaType: string; base64: string };

/** A block of an unknown type, such as a resource link, is kept as JSON. */
function toPart(block: Json): Part {
  const body = isObject(block) && block.type === 'resource' ? block.resource : block;
  if (isObject(body)) {
    if (typeof body.text === 'string') return { text: body.text };
    const base64 = body.data ?? body.blob;
    const mediaType = typeof body.mimeType === 'string' ? body.mimeType : undefined;
    if (typeof base64 === 'string')
      return { mediaType: mediaType ?? 'application/octet-stream', base64 };
  }
  return { text: toText(block) };
}

/** Servers repeat a structured result as text: whole, by field, or by item of a list. */
function removeRepeatedText(texts: string[], structured: Json): string[] {
  const fields = isObject(structured) ? Object.values(structured) : [];
  const items = [structured, ...fields].flatMap((value) => (Array.isArray(value) ? value : []));
  const values = [structured, ...fields, ...items];
  const knownValues = new Set<unknown>(values);
  let digests: Set<string> | undefined;
  return texts.filter((text) => {
    if (text.trim() === '' || knownValues.has(text)) return false;
    try {
      const digest = computeJsonDigest(parseJsonText(text));
      digests ??= new Set(values.map(computeJsonDigest));
      return !digests.has(digest);
    } catch {
      return true;
    }
  });
}

/** Some servers repeat binary content in the structured result, where a model would read it. */
function removeCopies(structured: Json, copies: Set<string>): Json {
  if (copies.size === 0) return structured;
  const replace = (_key: string, value: Json) =>
    typeof value === 'string' && value && copies.has(value) ? '[binary content, attached]' : value;
  return JSON.parse(JSON.stringify(structured, replace)) as Json;
}

export function toToolReply(result: z.output<typeof toolResult>): ToolReply {
  const parts = (result.content ?? []).map(toPart);
  const texts = parts.flatMap((part) => ('text' in part ? [part.text] : []));
  const binary = parts.filter((part) => 'base64' in part);
  const files = binary.map(({ mediaType, base64 }) => ({
    mediaType,
    bytes: Buffer.from(base64, 'base64'),
  }));
  const reply: ToolReply = {
    state: result.isError ? 'failed' : 'succeeded',
    output: texts.join('\n'),
    ...(files.length > 0 && { files }),
  };

  const structured = result.structuredContent ?? undefined;
  if (structured === undefined) return reply;
  const output = removeCopies(structured, new Set(binary.map((part) => part.base64)));
  const text = removeRepeatedText(texts, structured).join('\n');
  return { ...reply, output, ...(text && { text }) };
}

export function buildErrorReply(error: JSONRPCErrorResponse['error']): ToolReply {
  const detail = error.data === undefined ? '' : `\n${toText(error.data as Json)}`;
  return { state: 'failed', output: `${error.message} (MCP error ${error.code})${detail}` };
}

/** Parses a response that arrived after the library abandoned its request. Throws if it is invalid. */
export function parseLateReply(response: JSONRPCResponse | undefined): ToolReply | undefined {
  if (!response) return undefined;
  return 'error' in response
    ? buildErrorReply(response.error)
    : toToolReply(toolResult.parse(response.result));
}
