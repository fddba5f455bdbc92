import { createAnthropic } from '@ai-sdk/anthropic';
import type { LanguageModelV4Prompt } from '@ai-sdk/provider';
import { type Endpoint, NO_KEY } from './endpoint.ts';
import type { ModelClient } from './stream.ts';

const providerOptions = { anthropic: { cacheControl: { type: 'ephemeral' } } };

/**
 * Anthropic caches only up to a breakpoint, and searches only 20 blocks back from one. So they are
 * set after the tools and instructions, at the previous request's end, and at this one's end.
 */
function addBreakpoints(prompt: LanguageModelV4Prompt): LanguageModelV4Prompt {
  const lastReply = prompt.findLastIndex(({ role }) => role === 'assistant');
  const indexes = [0, lastReply - 1, prompt.length - 1];
  return prompt.map((message, index) =>
    indexes.includes(index) ? { ...message, providerOptions } : message,
  );
}

export function createAnthropicModel(
  { protocol, apiKey = NO_KEY, ...settings }: Endpoint,
  id: string,
): ModelClient {
  const model = createAnthropic({ ...settings, apiKey })(id);
  return {
    doStream: (request) => model.doStream({ ...request, prompt: addBreakpoints(request.prompt) }),
  };
}
