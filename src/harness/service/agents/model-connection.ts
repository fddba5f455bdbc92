// "Connect a model". A typed key is tried first, and stored only when the operator saves.
import { type Config, configSchema } from '../../config/config.ts';
import { parseValue } from '../../config/document.ts';
import { ReinsError } from '../../util/errors.ts';
import { Secrets } from '../../config/secrets.ts';
import type { ServiceContext } from '../context.ts';
import { applyModelChoice } from './agent-edits.ts';
import { type ModelForm, buildModelChoice, buildModelView } from './model-services.ts';

/** The dialog can be closed at any time, and the provider's own timeout ends the request. */
const NEVER_ABORTED = new AbortController().signal;

type Dependencies = Pick<ServiceContext, 'agents' | 'secrets' | 'settings'>;

/** The agent's saved provider, if `form` still shows its service and address. */
async function getUnchangedProvider({ agents }: Dependencies, form: ModelForm) {
  if (!form.agentId) return undefined;
  const { provider } = await agents.loadConfig(form.agentId);
  const { serviceId, address = '' } = buildModelView(provider);
  return serviceId === form.serviceId && address === form.address ? provider : undefined;
}

async function resolveConnection(dependencies: Dependencies, form: ModelForm) {
  const { secrets: keys } = dependencies;
  const choice = await buildModelChoice(form, keys);
  const saved = await getUnchangedProvider(dependencies, form);
  // The form cannot show a custom key name, nor the protocol of a custom address.
  if (saved) {
    const apiKeyEnv = saved.apiKeyEnv ?? (form.key ? choice.apiKeyEnv : undefined);
    Object.assign(choice, { mode: saved.mode, apiKeyEnv });
  }
  const input = { schemaVersion: 1, provider: { ...saved, fallbacks: undefined, ...choice } };
  const config: Config = parseValue(configSchema, input, 'This model cannot be used');
  const secrets = await Secrets.resolve(config, (name) => form.key || keys.get(name));
  if (secrets.missing.length > 0) throw new ReinsError('invalid_input', 'Enter the API key.');
  return { choice, provider: config.provider, secrets };
}

/** Replaces the config field names in an error message with the form's labels. */
function rethrowForForm(error: unknown): never {
  if (!(error instanceof ReinsError)) throw error;
  const message = error.message
    .replace(
      /the key: provider\.apiKeyEnv names the variable that holds it|the value of KEY_\w+/,
      'the API key',
    )
    .replaceAll('provider.baseUrl', 'the address')
    .replaceAll('provider.model', "the model's id");
  throw new ReinsError(error.code, message);
}

export async function listAvailableModels(
  dependencies: Dependencies,
  form: ModelForm,
): Promise<string[]> {
  const { provider, secrets } = await resolveConnection(dependencies, { ...form, model: 'any' });
  const { listModels } = await import('../../models/probe.ts');
  return listModels(provider, secrets.values.get(provider.apiKeyEnv ?? ''), NEVER_ABORTED).catch(
    rethrowForForm,
  );
}

export async function testModel(dependencies: Dependencies, form: ModelForm): Promise<void> {
  const { provider, secrets } = await resolveConnection(dependencies, form);
  const { probeModel } = await import('../../models/probe.ts');
  await probeModel(provider, secrets, undefined, NEVER_ABORTED).catch(rethrowForForm);
}

export async function saveModel(
  dependencies: Dependencies,
  { form, asDefault }: { form: ModelForm; asDefault: boolean },
): Promise<void> {
  const { agents, secrets, settings } = dependencies;
  const { agentId } = form;
  const { choice } = await resolveConnection(dependencies, form);
  if (form.key && choice.apiKeyEnv) await secrets.set({ [choice.apiKeyEnv]: form.key });
  if (agentId) await agents.edit(agentId, (text, config) => applyModelChoice(text, config, choice));
  if (asDefault) await settings.update({ model: choice });
}
