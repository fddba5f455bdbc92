// Requests to a provider outside any run.
import { z } from 'zod';
import { type Candidate, type ProviderConfig, listCandidates } from '../config/provider-config.ts';
import { systemClock } from '../util/clock.ts';
import { ReinsError } from '../util/errors.ts';
import { createUserMessage } from '../journal/conversation.ts';
import type { Secrets } from '../config/secrets.ts';
import { formatDuration } from '../format/units.ts';
import { limitResponse } from './bounded-response.ts';
import { type EmbeddedModels, connectModel, buildFailureSubject } from './connect.ts';
import {
  type Address,
  type Endpoint,
  createEndpoint,
  getBaseUrl,
  getTimeoutMs,
} from './endpoint.ts';
import {
  ModelError,
  type Subject,
  getFailureAdvice,
  describeFailure,
  parseFailure,
} from './failure.ts';
import { ReplyBuffer } from './reply-buffer.ts';
import { type ModelClient, streamReply } from './stream.ts';

/** The minimum that every provider accepts. */
const PROBE_TOKENS = 16;
/** A server may ignore `PROBE_TOKENS`. This much output also counts as success. */
const MAX_PROBE_BYTES = 4096;
const EMBEDDED_PROBE_TIMEOUT_MS = 300_000;
const MAX_PAGE_BYTES = 16 * 2 ** 20;
const LIST_TIMEOUT_MS = 30_000;
const MAX_PAGES = 20;
const NOT_FOR_CHAT = /embed|whisper|tts|dall-e|moderation|transcribe|realtime|gpt-image|rerank/i;

function createProbeError(
  error: unknown,
  subject: Subject,
  mask: (text: string) => string,
): ReinsError {
  if (error instanceof ReinsError) return error;
  const failure = parseFailure(error, systemClock.now());
  const message = `${describeFailure(failure, subject, mask)} ${getFailureAdvice(failure, subject)}`;
  return new ReinsError('server_unavailable', message);
}

/** `timeoutMs` bounds the whole request, so that keep-alive events cannot prolong it. */
async function sendProbe(
  client: ModelClient,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<void> {
  const buffer = new ReplyBuffer();
  const deadline = systemClock.monotonic() + timeoutMs;
  const prompt = [createUserMessage('Say OK.')];
  const request = { prompt, maxOutputTokens: PROBE_TOKENS, abortSignal: signal };
  await streamReply({ client, timeoutMs }, request, systemClock, buffer, () => {
    if (buffer.byteCount > MAX_PROBE_BYTES || systemClock.monotonic() > deadline)
      throw new ModelError('broken', `It did not finish within ${formatDuration(timeoutMs)}.`);
  }).catch((error: unknown) => {
    if (buffer.byteCount <= MAX_PROBE_BYTES) throw error;
  });
}

/**
 * Verifies the URL, key and model id of the provider and of each fallback, with one short request
 * each. Rejects with advice for the first that fails.
 */
export async function probeModel(
  provider: ProviderConfig | Candidate,
  secrets: Secrets,
  embedded: EmbeddedModels,
  signal: AbortSignal,
): Promise<void> {
  for (const candidate of listCandidates(provider)) {
    const { mode, apiKeyEnv } = candidate;
    if (mode === 'fixture') continue;
    if (apiKeyEnv && !secrets.values.has(apiKeyEnv)) {
      const message = `The secret ${apiKeyEnv} has no value. Set that environment variable.`;
      throw new ReinsError('missing_secret', message, { names: [apiKeyEnv] });
    }
    try {
      const client = await connectModel(candidate, secrets, embedded);
      await sendProbe(client, getTimeoutMs(candidate) ?? EMBEDDED_PROBE_TIMEOUT_MS, signal);
    } catch (error) {
      signal.throwIfAborted();
      throw createProbeError(error, buildFailureSubject(candidate), secrets.mask);
    }
  }
}

const pageSchema = z.object({
  // Ollama returns null when it has no models.
  data: z.array(z.object({ id: z.string() })).nullish(),
  has_more: z.boolean().optional(),
  models: z
    .array(
      z.object({ name: z.string(), supportedGenerationMethods: z.array(z.string()).optional() }),
    )
    .optional(),
  nextPageToken: z.string().optional(),
});

function buildHeaders({ protocol, apiKey, headers }: Endpoint): Record<string, string> {
  const defaults: Record<string, string> = {};
  if (protocol === 'anthropic') defaults['anthropic-version'] = '2023-06-01';
  if (!apiKey) return { ...defaults, ...headers };
  if (protocol === 'anthropic') defaults['x-api-key'] = apiKey;
  else if (protocol === 'google') defaults['x-goog-api-key'] = apiKey;
  else defaults.authorization = `Bearer ${apiKey}`;
  return { ...defaults, ...headers };
}

async function readPage(endpoint: Endpoint, query: Record<string, string>, signal: AbortSignal) {
  const url = `${endpoint.baseURL}/models?${new URLSearchParams(query).toString()}`;
  const response = await endpoint
    .fetch(url.replace(/\?$/, ''), { headers: buildHeaders(endpoint), signal })
    .catch((error: Error) => {
      if (error instanceof ModelError) throw error;
      throw new ModelError(
        'unreachable',
        (error.cause instanceof Error ? error.cause : error).message,
      );
    });
  if (!response.ok) {
    const reported = { statusCode: response.status, responseBody: await response.text() };
    throw Object.assign(new Error(response.statusText), reported);
  }
  const body: unknown = await limitResponse(response, { maxBytes: MAX_PAGE_BYTES })
    .json()
    .catch((error: unknown) => {
      if (error instanceof ModelError) throw error;
    });
  const page = pageSchema.safeParse(body);
  if (page.success) return page.data;
  throw new ModelError('not_found', 'The reply is no list of models');
}

/** Returns the sorted ids of a provider's chat models. Empty for an in-process model. */
export async function listModels(
  provider: Address,
  apiKey: string | undefined,
  signal: AbortSignal,
): Promise<string[]> {
  const ids = new Set<string>();
  const boundedSignal = AbortSignal.any([signal, AbortSignal.timeout(LIST_TIMEOUT_MS)]);
  try {
    const endpoint = createEndpoint(provider, apiKey);
    let query: Record<string, string> | undefined = {};
    for (let pages = 0; endpoint && query && pages < MAX_PAGES; pages++) {
      const page = await readPage(endpoint, query, boundedSignal);
      const { data, models = [], has_more: hasMore, nextPageToken } = page;
      for (const { id } of data ?? []) ids.add(id);
      for (const { name, supportedGenerationMethods: methods } of data ? [] : models)
        if (methods?.includes('generateContent')) ids.add(name.replace(/^models\//, ''));
      const lastId = hasMore && data?.at(-1)?.id;
      if (lastId) query = { after_id: lastId };
      else query = nextPageToken ? { pageToken: nextPageToken } : undefined;
    }
  } catch (error) {
    signal.throwIfAborted();
    const title = `The list of models at ${getBaseUrl(provider)?.host}`;
    const key = apiKey?.trim();
    const mask = (text: string) => (key ? text.replaceAll(key, '[masked key]') : text);
    throw createProbeError(error, { title, field: 'provider', remote: true }, mask);
  }
  return [...ids].filter((id) => !NOT_FOR_CHAT.test(id)).sort();
}
