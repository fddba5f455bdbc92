import { createOpenAI } from '@ai-sdk/openai';
import { type Endpoint, NO_KEY } from './endpoint.ts';
import type { ModelClient } from './stream.ts';

/** `cacheKey` routes requests that share a prefix to the same cache. */
export function createOpenAiModel(
  { protocol, apiKey = NO_KEY, ...settings }: Endpoint,
  id: string,
  cacheKey: string | undefined,
): ModelClient {
  const provider = createOpenAI({ ...settings, apiKey });
  const isResponses = protocol === 'openai-responses';
  const model = isResponses ? provider.responses(id) : provider.chat(id);
  // With nothing stored, the package asks for reasoning in encrypted form and sends that back.
  const openai = { promptCacheKey: cacheKey, ...(isResponses && { store: false }) };
  return { doStream: (request) => model.doStream({ ...request, providerOptions: { openai } }) };
}
