// Bounds the bodies of a provider's responses. Sizes are measured after decompression.
import { formatBytes } from '../format/units.ts';
import { ModelError } from './failure.ts';

/** Only the start of an error is quoted or searched. */
const MAX_ERROR_BYTES = 64 * 2 ** 10;
/** An event stream spends a few hundred bytes on each token. */
const MAX_STREAM_BYTES = 256 * 2 ** 20;
const MAX_LINE_BYTES = 32 * 2 ** 20;
const MAX_PREAMBLE_BYTES = 16 * 2 ** 20;
const NEWLINE = 0x0a;

/**
 * The signals of the requests whose `doStream` has not resolved. Until the first output, the OpenAI
 * and Anthropic packages retain every parsed event, which takes several times its size.
 */
export const openingRequests = new WeakSet<AbortSignal>();

interface BodyLimits {
  maxBytes?: number;
  signal?: AbortSignal | null | undefined;
}

function truncateBody(): TransformStream<Uint8Array, Uint8Array> {
  let remainingBytes = MAX_ERROR_BYTES;
  return new TransformStream({
    transform(chunk, controller) {
      controller.enqueue(chunk.subarray(0, remainingBytes));
      remainingBytes -= chunk.length;
      if (remainingBytes <= 0) controller.terminate();
    },
  });
}

function limitBody({ maxBytes = MAX_STREAM_BYTES, signal }: BodyLimits) {
  let totalBytes = 0;
  let lineBytes = 0;
  const createError = (subject: string, limit: number) =>
    new ModelError('request', `${subject} is over the limit of ${formatBytes(limit)}.`);
  return new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      totalBytes += chunk.length;
      lineBytes = chunk.includes(NEWLINE) ? 0 : lineBytes + chunk.length;
      if (totalBytes > maxBytes) throw createError('Its response', maxBytes);
      if (lineBytes > MAX_LINE_BYTES) throw createError('A line of its response', MAX_LINE_BYTES);
      if (totalBytes > MAX_PREAMBLE_BYTES && signal && openingRequests.has(signal))
        throw createError('Its response before any output', MAX_PREAMBLE_BYTES);
      controller.enqueue(chunk);
    },
  });
}

/** Truncates an error's body, so that its status is still reported. Any other body fails above a limit. */
export function limitResponse(response: Response, limits: BodyLimits): Response {
  const { body, ok, status, statusText, headers } = response;
  if (!body) return response;
  // The constructor rejects a status above 599.
  const init = { status: Math.min(status, 599), statusText, headers: [...headers] };
  return new Response(body.pipeThrough(ok ? limitBody(limits) : truncateBody()), init);
}
