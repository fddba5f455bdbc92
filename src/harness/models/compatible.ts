// Chat Completions servers, such as Ollama, llama.cpp, vLLM and OpenRouter.
import { type MetadataExtractor, createOpenAICompatible } from '@ai-sdk/openai-compatible';
import type { LanguageModelV4Message } from '@ai-sdk/provider';
import { type Json, type JsonObject, toText, isObject, getValueAt } from '../util/json.ts';
import type { Endpoint } from './endpoint.ts';
import { rejectTruncatedPrompts } from './ollama.ts';
import { OPAQUE_REASONING } from './reply-buffer.ts';
import type { ModelClient } from './stream.ts';

/** A block's text arrives in deltas, and its signature, which covers them all, arrives last. */
function addDetail(details: JsonObject[], delta: JsonObject): void {
  const last = details.at(-1);
  const field = delta.type === 'reasoning.summary' ? 'summary' : 'text';
  const isText = delta.type === 'reasoning.text' || delta.type === 'reasoning.summary';
  if (!last || !isText || last.type !== delta.type || last.index !== delta.index) {
    details.push({ ...delta });
    return;
  }
  const text = toText(last[field] ?? '') + toText(delta[field] ?? '');
  for (const [key, value] of Object.entries(delta)) last[key] ||= value;
  last[field] = text;
}

/** Gateways forward other providers' signed reasoning as `reasoning_details`, which the package drops. */
const metadataExtractor: MetadataExtractor = {
  extractMetadata: async () => undefined,
  createStreamExtractor() {
    const details: JsonObject[] = [];
    return {
      processChunk(chunk) {
        const deltas = getValueAt(chunk as Json, 'choices.0.delta.reasoning_details');
        if (Array.isArray(deltas))
          for (const delta of deltas.filter(isObject)) addDetail(details, delta);
      },
      buildMetadata: () =>
        details.length > 0 ? { [OPAQUE_REASONING]: { reasoning_details: details } } : undefined,
    };
  },
};

function attachDetails(message: LanguageModelV4Message): LanguageModelV4Message {
  if (message.role !== 'assistant') return message;
  const reasoning = message.content.find(({ type }) => type === 'reasoning');
  const openaiCompatible = reasoning?.providerOptions?.[OPAQUE_REASONING];
  return openaiCompatible ? { ...message, providerOptions: { openaiCompatible } } : message;
}

export function createCompatibleModel(endpoint: Endpoint, id: string): ModelClient {
  const { protocol, ...settings } = endpoint;
  const model = createOpenAICompatible({
    ...settings,
    name: 'openai',
    includeUsage: true,
    metadataExtractor,
  }).chatModel(id);
  // OpenRouter's other models cache automatically.
  const providerOptions =
    protocol === 'openrouter' && id.includes('anthropic/')
      ? { openai: { cache_control: { type: 'ephemeral' } } }
      : undefined;
  const client: ModelClient = {
    doStream: (request) =>
      model.doStream({ ...request, prompt: request.prompt.map(attachDetails), providerOptions }),
  };
  return rejectTruncatedPrompts(client, endpoint, id);
}
