import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type {
  LanguageModelV4,
  LanguageModelV4CallOptions,
  LanguageModelV4StreamPart,
} from '@ai-sdk/provider';
import type { Clock } from '../util/clock.ts';
import { formatDuration } from '../format/units.ts';
import { openingRequests } from './bounded-response.ts';
import { ModelError } from './failure.ts';
import type { Reply, ReplyBuffer } from './reply-buffer.ts';

/** A stream that is always ready would otherwise starve the timers that end it. */
const CHUNKS_PER_YIELD = 1024;

export type ModelClient = Pick<LanguageModelV4, 'doStream'> & {
  /** The context length in tokens with which Ollama has loaded the model. Known after a reply. */
  contextWindow?: number | undefined;
};

type AbortableRequest = LanguageModelV4CallOptions & { abortSignal: AbortSignal };
type ChunkListener = (chunk: LanguageModelV4StreamPart) => void;

async function readStream(
  client: ModelClient,
  request: AbortableRequest,
  onChunk: ChunkListener,
): Promise<void> {
  openingRequests.add(request.abortSignal);
  const reader = (await client.doStream(request)).stream.getReader();
  openingRequests.delete(request.abortSignal);
  try {
    for (let chunkCount = 1; ; chunkCount++) {
      const { done, value } = await reader.read();
      if (done) return;
      request.abortSignal.throwIfAborted();
      onChunk(value);
      if (chunkCount % CHUNKS_PER_YIELD === 0) await yieldToEventLoop();
    }
  } catch (error) {
    reader.cancel().catch(() => {});
    throw error instanceof ModelError ? error : new ModelError('broken', '', { cause: error });
  }
}

/**
 * Streams one request into `buffer`, and resolves only with a complete reply. Rejects when `onChunk`
 * throws, after `timeoutMs` without a chunk, and on an abort even if the model ignores it.
 */
export async function streamReply(
  { client, timeoutMs }: { client: ModelClient; timeoutMs: number | undefined },
  request: AbortableRequest,
  clock: Clock,
  buffer: ReplyBuffer,
  onChunk: ChunkListener,
): Promise<Reply> {
  const { abortSignal } = request;
  abortSignal.throwIfAborted();
  // Cancelling the reader stops an in-process model, so its steps need no extra signal.
  const controller = timeoutMs ? new AbortController() : undefined;
  const { promise: ended, resolve, reject } = Promise.withResolvers<void>();
  // Aborting closes the connection, so that the server stops generating an unread reply.
  const abort = (reason: unknown) => {
    reject(reason);
    controller?.abort();
  };
  const startTimer = () =>
    timeoutMs
      ? clock.after(timeoutMs, () => abort(new ModelError('silent', formatDuration(timeoutMs))))
      : undefined;
  let cancelTimer = startTimer();
  const onAbort = () => abort(abortSignal.reason);
  abortSignal.addEventListener('abort', onAbort);
  // Raw events carry the interim usage, and finish reasons that the packages drop.
  const options = { ...request, includeRawChunks: true };
  if (controller) options.abortSignal = controller.signal;
  readStream(client, options, (chunk) => {
    cancelTimer?.();
    cancelTimer = startTimer();
    buffer.add(chunk);
    onChunk(chunk);
  }).then(resolve, abort);
  try {
    await ended;
    return buffer.toReply();
  } finally {
    cancelTimer?.();
    abortSignal.removeEventListener('abort', onAbort);
  }
}
