// The services that "Connect a model" offers, and the provider config of each.
import { z } from 'zod';
import type { ProviderConfig } from '../../config/provider-config.ts';
import { ReinsError } from '../../util/errors.ts';
import { computeSha256 } from '../../util/json.ts';
import { agentIdField, lineField, nameField } from '../fields.ts';
import type { ModelService, ModelView } from '../views.ts';
import type { SecretStore } from '../platform.ts';
import type { ModelChoice } from '../settings.ts';

/** It names no stored key, so a client cannot have one sent to an address of its choice. */
export const modelForm = z.strictObject({
  serviceId: nameField,
  address: lineField,
  key: lineField,
  model: lineField,
  /** The agent whose model is being changed. */
  agentId: agentIdField.optional(),
});
export type ModelForm = z.output<typeof modelForm>;

type KeySources = Pick<SecretStore, 'getSource'>;

/** A service with `apiKeyEnv` has a fixed address. */
const SERVICES: (ModelChoice & { id: string; label: string })[] = [
  { id: 'openai', label: 'OpenAI', mode: 'openai', apiKeyEnv: 'OPENAI_API_KEY' },
  { id: 'anthropic', label: 'Anthropic', mode: 'anthropic', apiKeyEnv: 'ANTHROPIC_API_KEY' },
  { id: 'google', label: 'Google', mode: 'google', apiKeyEnv: 'GEMINI_API_KEY' },
  {
    id: 'openrouter',
    label: 'OpenRouter',
    mode: 'openai',
    baseUrl: 'https://openrouter.ai/api/v1',
    apiKeyEnv: 'OPENROUTER_API_KEY',
  },
  { id: 'ollama', label: 'Ollama', mode: 'openai', baseUrl: 'http://localhost:11434' },
  { id: 'llama.cpp', label: 'llama.cpp', mode: 'openai', baseUrl: 'http://localhost:8080' },
  { id: 'other', label: 'Other address', mode: 'openai', baseUrl: '' },
];

export const listServices = (keys: KeySources): Promise<ModelService[]> =>
  Array.fromAsync(SERVICES, async ({ id, label, baseUrl, apiKeyEnv }) => ({
    id,
    label,
    address: apiKeyEnv ? undefined : baseUrl,
    key: apiKeyEnv ? { name: apiKeyEnv, source: await keys.getSource(apiKeyEnv) } : undefined,
  }));

/** A typed address has a key of its own, so a key that was entered for another is never sent there. */
export async function buildModelChoice(form: ModelForm, keys: KeySources): Promise<ModelChoice> {
  const service = SERVICES.find(({ id }) => id === form.serviceId);
  if (!service) throw new ReinsError('not_found', 'There is no such provider.');
  const { mode, baseUrl, apiKeyEnv } = service;
  const { model, address, key } = form;
  if (apiKeyEnv) return { mode, model, baseUrl, apiKeyEnv };

  const url = /^https?:\/\//i.test(address) && URL.parse(address);
  if (!url)
    throw new ReinsError('invalid_input', 'The address must start with http:// or https://.');
  const host = url.hostname.replace(/\W+/g, '_');
  const name = `KEY_${host}_${computeSha256(url.origin).slice(0, 8)}`.toUpperCase();
  const hasKey = key !== '' || (await keys.getSource(name)) !== 'missing';
  return {
    mode,
    model,
    baseUrl: address,
    apiKeyEnv: hasKey ? name : undefined,
  };
}

export function buildModelView({
  mode,
  model,
  baseUrl,
}: Pick<ProviderConfig, 'mode' | 'model' | 'baseUrl'>): ModelView {
  if (mode === 'fixture') return { service: 'A scripted stand-in that works offline' };
  if (mode === 'embedded') return { service: 'A model that only its own program can supply' };
  const known = SERVICES.find((each) => each.mode === mode && each.baseUrl === baseUrl);
  return {
    serviceId: known?.id ?? 'other',
    service: known?.label ?? baseUrl ?? mode,
    model,
    address: baseUrl,
  };
}
