import { createGoogleGenerativeAI } from '@ai-sdk/google';
import { rewriteResponse } from '../util/json-codec/response.ts';
import { type Endpoint, NO_KEY } from './endpoint.ts';
import type { ModelClient } from './stream.ts';

/** Gemini sends a call's arguments as an object, which the package would parse into doubles. */
const ARGUMENT_PATHS = /\.functionCall\.args\./;

export function createGoogleModel(
  { protocol, apiKey = NO_KEY, ...settings }: Endpoint,
  id: string,
): ModelClient {
  const fetch: Endpoint['fetch'] = async (...request) =>
    rewriteResponse(await settings.fetch(...request), ARGUMENT_PATHS);
  const model = createGoogleGenerativeAI({ ...settings, apiKey, fetch })(id);
  return {
    // Many Gemini models reject JSON mode together with tools. The instructions also request JSON.
    doStream: (request) =>
      model.doStream(request.tools ? { ...request, responseFormat: undefined } : request),
  };
}
