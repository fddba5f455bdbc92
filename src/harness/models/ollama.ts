// Ollama truncates a prompt that exceeds its context length, starting with the goal, and reports no
// error. It drops whole messages, so the usage alone does not reveal that.
import type { LanguageModelV4StreamPart, LanguageModelV4Usage } from '@ai-sdk/provider';
import { type Json, type JsonObject, isObject, getValueAt } from '../util/json.ts';
import { TOKENS_PER_BYTE } from './compaction.ts';
import { limitResponse } from './bounded-response.ts';
import type { Endpoint } from './endpoint.ts';
import { ModelError } from './failure.ts';
import type { ModelClient } from './stream.ts';

const MAX_RESPONSE_BYTES = 64 * 2 ** 20;
/** Ollama's default context lengths are multiples of this. */
const CONTEXT_LENGTH_STEP = 1024;
/** Prefixed to the first message. It is in the rendered prompt only if that message is. */
const MARKER = '\u{E000}';

const normalizeModelName = (name: string) => name.toLowerCase().replace(/:latest$/, '');

/** POSTs `body`, or GETs without one. Null on an error status: a proxy may not forward `path`. */
async function fetchJson(
  { baseURL, apiKey, headers, fetch }: Endpoint,
  path: string,
  signal: AbortSignal | undefined,
  body?: object,
): Promise<Json> {
  const response = await fetch(new URL(path, `${baseURL}/`), {
    method: body ? 'POST' : 'GET',
    headers: {
      'content-type': 'application/json',
      ...(apiKey && { authorization: `Bearer ${apiKey}` }),
      ...headers,
    },
    body: JSON.stringify(body),
    signal,
  });
  const json: unknown = await limitResponse(response, { maxBytes: MAX_RESPONSE_BYTES })
    .json()
    .catch(() => null);
  return response.ok ? (json as Json) : null;
}

async function fetchContextLength(endpoint: Endpoint, modelId: string, signal?: AbortSignal) {
  const processList = await fetchJson(endpoint, '../api/ps', signal).catch(() => null);
  const length = [getValueAt(processList, 'models') ?? []]
    .flat()
    .filter(isObject)
    .find(
      ({ name }) =>
        typeof name === 'string' && normalizeModelName(name) === normalizeModelName(modelId),
    )?.context_length;
  return typeof length === 'number' && length > 0 ? length : undefined;
}

/** Has Ollama render `body` without running the model. Undefined if the server cannot. */
async function isFirstMessageDropped(endpoint: Endpoint, body: JsonObject, signal?: AbortSignal) {
  const messages = structuredClone(body.messages) as JsonObject[];
  const firstMessage = messages.find(({ role }) => role !== 'system') ?? {};
  // The conversation may contain `MARKER` itself.
  const marker = JSON.stringify(messages).includes(MARKER) ? crypto.randomUUID() : MARKER;
  const { content = '' } = firstMessage;
  firstMessage.content =
    typeof content === 'string'
      ? marker + content
      : [{ type: 'text', text: marker }, ...[content].flat()];
  const request = { ...body, messages, stream: false, max_tokens: 1, _debug_render_only: true };
  const response = await fetchJson(endpoint, 'chat/completions', signal, request);
  const rendered = getValueAt(response, '_debug_info.rendered_template');
  return typeof rendered === 'string' ? !rendered.includes(marker) : undefined;
}

/**
 * Fails a reply as `too_long` if Ollama truncated its prompt, and sets `contextWindow` to the loaded
 * context length. A server whose replies lack Ollama's fingerprint gets no extra request.
 */
export function rejectTruncatedPrompts(
  client: ModelClient,
  endpoint: Endpoint,
  modelId: string,
): ModelClient {
  async function isTruncated(body: JsonObject, usage: LanguageModelV4Usage, signal?: AbortSignal) {
    const inputTokens = usage.inputTokens.total ?? 0;
    const text = JSON.stringify(body);
    const estimatedTokens = text.replace(/;base64,[\w+/=]+/g, '').length * TOKENS_PER_BYTE;
    // Read after every reply, since another client can reload the model with another length.
    checked.contextWindow =
      (await fetchContextLength(endpoint, modelId, signal)) ?? checked.contextWindow;
    // A single message that is too long is truncated to exactly the context length.
    if (inputTokens > 0 && inputTokens % CONTEXT_LENGTH_STEP === 0 && estimatedTokens > inputTokens)
      checked.contextWindow ??= inputTokens;
    const window = checked.contextWindow ?? 0;
    // A reply that overruns the window evicts the start of the prompt too.
    if (window && inputTokens + (usage.outputTokens.total || 1) > window) return true;
    // No dropped message has more tokens than the request has bytes.
    if (inputTokens + Buffer.byteLength(text) <= window) return false;
    const isDropped = await isFirstMessageDropped(endpoint, body, signal);
    return isDropped ?? (window > 0 && estimatedTokens > window);
  }

  const checked: ModelClient = {
    async doStream(options) {
      const result = await client.doStream(options);
      let isOllama = false;
      const check = new TransformStream<LanguageModelV4StreamPart, LanguageModelV4StreamPart>({
        async transform(chunk, controller) {
          if (chunk.type === 'raw')
            isOllama ||= getValueAt(chunk.rawValue as Json, 'system_fingerprint') === 'fp_ollama';
          if (
            isOllama &&
            chunk.type === 'finish' &&
            (await isTruncated(
              result.request?.body as JsonObject,
              chunk.usage,
              options.abortSignal,
            ))
          )
            throw new ModelError('too_long', 'Ollama truncated it, so the reply is discarded', {
              window: checked.contextWindow,
            });
          controller.enqueue(chunk);
        },
      });
      return { ...result, stream: result.stream.pipeThrough(check) };
    },
  };
  return checked;
}
