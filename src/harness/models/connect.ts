// Builds a `ModelClient` from a configured candidate. A provider's package loads only here.
import type { Candidate } from '../config/provider-config.ts';
import type { LanguageModelV3, LanguageModelV4 } from '@ai-sdk/provider';
import { ReinsError } from '../util/errors.ts';
import type { Secrets } from '../config/secrets.ts';
import { type Endpoint, createEndpoint, getBaseUrl } from './endpoint.ts';
import type { Subject } from './failure.ts';
import type { ModelClient } from './stream.ts';

export type EmbeddedModels = Record<string, LanguageModelV4 | LanguageModelV3> | undefined;

export function getEmbeddedModel(
  { binding = '', field }: Candidate,
  embedded: EmbeddedModels = {},
): ModelClient {
  const model = Object.hasOwn(embedded, binding) ? embedded[binding] : undefined;
  if (!model) {
    const bindings = Object.keys(embedded).join(', ') || 'none';
    throw new ReinsError(
      'invalid_input',
      `${field}.binding: "${binding}" is not among the models given to createRuntime (${bindings}).`,
    );
  }
  // Versions 3 and 4 stream the same parts.
  if (['v3', 'v4'].includes(model.specificationVersion)) return model as LanguageModelV4;
  throw new ReinsError(
    'invalid_input',
    `The model "${binding}" must be a language model object of AI SDK 6 or later.`,
  );
}

/** These packages fail to load while `variable` is set but blank, even though we never use it. */
async function withBlankVariableUnset<T>(variable: string, load: () => Promise<T>): Promise<T> {
  const value = process.env[variable];
  if (value?.trim() !== '') return load();
  delete process.env[variable];
  return load().finally(() => (process.env[variable] ??= value));
}

export async function loadRemoteModel(
  endpoint: Endpoint,
  id: string,
  cacheKey?: string,
): Promise<ModelClient> {
  switch (endpoint.protocol) {
    case 'openai-chat':
    case 'openai-responses':
      return (
        await withBlankVariableUnset('OPENAI_BASE_URL', () => import('./openai.ts'))
      ).createOpenAiModel(endpoint, id, cacheKey);
    case 'compatible':
    case 'openrouter':
      return (await import('./compatible.ts')).createCompatibleModel(endpoint, id);
    case 'anthropic':
      return (
        await withBlankVariableUnset('ANTHROPIC_BASE_URL', () => import('./anthropic.ts'))
      ).createAnthropicModel(endpoint, id);
    case 'google':
      return (await import('./google.ts')).createGoogleModel(endpoint, id);
  }
}

/** For any candidate but the fixture, which needs a run. */
export async function connectModel(
  candidate: Candidate,
  secrets: Secrets,
  embedded: EmbeddedModels,
  cacheKey?: string,
): Promise<ModelClient> {
  const endpoint = createEndpoint(candidate, secrets.values.get(candidate.apiKeyEnv ?? ''));
  return endpoint
    ? loadRemoteModel(endpoint, candidate.model ?? '', cacheKey)
    : getEmbeddedModel(candidate, embedded);
}

export function getModelName({ mode, model, binding }: Candidate): string {
  return mode === 'fixture' ? mode : (model ?? binding ?? mode);
}

export function buildFailureSubject(candidate: Candidate): Subject {
  const { field, apiKeyEnv } = candidate;
  const host = getBaseUrl(candidate)?.host;
  const title = `The model ${getModelName(candidate)}${host ? ` at ${host}` : ''}`;
  return { title, field, apiKeyEnv, remote: host !== undefined };
}
