// Resolves an agent's `plugins` to the builds and settings that a new run pins.
import type { PluginConfig, PluginPin } from '../config/plugin-config.ts';
import { ReinsError } from '../util/errors.ts';
import type { PluginBuild } from '../config/plugin-api.ts';
import { storeBuild } from './builds.ts';
import { getActiveBuild, type PluginRecord, PluginRecords } from './records.ts';
import { validateSettings, addVariables } from './settings.ts';
import { verifyDirectory } from './verify.ts';

/** Rejects unless the plugin may start a new run. */
export async function readEnabledRecord(pluginsDir: string, id: string): Promise<PluginRecord> {
  const records = new PluginRecords(pluginsDir);
  const record = await records.find(id);
  if (!record)
    throw new ReinsError('invalid_input', (await records.createNotFoundError(id)).message);
  if (!record.enabled)
    throw new ReinsError('refused', `The plugin "${id}" is disabled, so it starts no new run.`);
  return record;
}

/** Stores a linked directory's current content as a build, so that a rebuild breaks no run. */
async function resolveBuild(pluginsDir: string, record: PluginRecord): Promise<PluginBuild> {
  const current = getActiveBuild(record);
  if (!record.link) return current;
  const { folder } = record.link;
  const bundle = await verifyDirectory(folder);
  if (bundle.build.id !== current.id) {
    const message = `${folder} was linked as "${current.id}", and now holds "${bundle.build.id}". Link it again.`;
    throw new ReinsError('invalid_input', message);
  }
  await new PluginRecords(pluginsDir).withLock(() => storeBuild(pluginsDir, bundle));
  return bundle.build;
}

/** Rejects invalid settings, and an implementation that `build` lacks. */
export function buildPin(
  build: PluginBuild,
  input: Pick<PluginConfig, 'implementation' | 'config' | 'secretRefs'>,
): PluginPin {
  const { id, version, digest, implementations } = build;
  const toError = (cause: string) => new ReinsError('invalid_input', `The plugin "${id}" ${cause}`);
  const implementation = implementations.find((each) =>
    ['auto', each].includes(input.implementation),
  );
  if (!implementation)
    throw toError(`has no ${input.implementation} implementation, only ${implementations.join()}.`);
  const errorMessage = validateSettings(build, input);
  if (errorMessage) throw toError(`is not set up: ${errorMessage}`);
  const secrets = addVariables(id, build.secrets, input.secretRefs).map(
    ({ description, ...secret }) => secret,
  );
  return { id, version, digest, implementation, config: input.config, secrets };
}

export async function pinPlugin(pluginsDir: string, entry: PluginConfig): Promise<PluginPin> {
  const record = await readEnabledRecord(pluginsDir, entry.id);
  const pin = buildPin(await resolveBuild(pluginsDir, record), {
    implementation: entry.implementation,
    config: { ...record.settings.config, ...entry.config },
    secretRefs: { ...record.settings.secretRefs, ...entry.secretRefs },
  });
  return record.link ? { ...pin, linked: true } : pin;
}
