// Requests for plugins. A client names no file and no digest: it can only accept a review.
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { setField } from '../../config/config-text.ts';
import { pluginId as pluginIdField } from '../../config/fields.ts';
import { type PluginConfig, pluginSchema } from '../../config/plugin-config.ts';
import type { ServiceContext } from '../context.ts';
import { agentIdField, filePath, none, secretValue } from '../fields.ts';
import { HandleTable } from '../handles.ts';
import type { Offer, PluginView } from '../views.ts';
import { defineDesktopRequest, defineDropRequest, defineRequest } from './dispatch.ts';

const pluginParameters = z.strictObject({ pluginId: pluginIdField });

function listOverrides(entry: PluginConfig): string[] {
  const defaults = new Map(Object.entries(pluginSchema.parse({ id: entry.id })));
  return Object.entries(entry).flatMap(([field, value]) =>
    isDeepStrictEqual(value, defaults.get(field)) ? [] : field,
  );
}

export function definePluginRequests(context: ServiceContext) {
  const { runtime, agents, secrets, bundleHandles, pendingBundleIds } = context;
  const offers = new HandleTable<{ file: string; digest: string }>('Choose the bundle again.');

  async function createOffer(file: string): Promise<Offer> {
    const review = await (await runtime.plugins()).review(file);
    const offerId = offers.add({ file, digest: review.build.digest });
    return { offerId, fileName: path.basename(file), review };
  }

  async function listPlugins(): Promise<PluginView[]> {
    const installed = await (await runtime.plugins()).list();
    const uses = [];
    for (const { id, name } of installed.length > 0 ? await agents.list() : []) {
      const config = await agents.loadConfig(id).catch(() => undefined);
      for (const entry of config?.plugins ?? []) uses.push({ id, name, entry });
    }
    const usesByPlugin = Map.groupBy(uses, ({ entry }) => entry.id);
    return Array.fromAsync(installed, async (plugin) => {
      const keys: PluginView['keys'] = {};
      for (const { name, variable } of plugin.build.secrets)
        keys[name] = await secrets.getSource(variable);
      const users = (usesByPlugin.get(plugin.build.id) ?? []).map(({ id, name, entry }) => ({
        id,
        name,
        fullRights: !plugin.build.sandboxed || entry.implementation === 'process',
        overrides: listOverrides(entry),
      }));
      return { ...plugin, keys, agents: users };
    });
  }

  return {
    'plugins.list': defineRequest(none, listPlugins),
    'plugins.damaged': defineRequest(none, async () => (await runtime.plugins()).damaged()),
    'plugins.choose': defineDesktopRequest(none, async (_, desktop) => {
      const file = await desktop.showOpenDialog({
        title: 'Choose a plugin bundle',
        properties: ['openFile'],
        filters: [{ name: 'Plugin bundles', extensions: ['reins-plugin', 'mcpb'] }],
      });
      return file ? createOffer(file) : null;
    }),
    'plugins.drop': defineDropRequest(z.strictObject({ path: filePath }), (request) =>
      createOffer(request.path),
    ),
    /** Replies with the ids of the bundles that the operating system opened since the last call. */
    'plugins.takeOpened': defineRequest(none, () => pendingBundleIds.splice(0)),
    'plugins.open': defineRequest(z.strictObject({ openedId: z.uuid() }), ({ openedId }) =>
      createOffer(bundleHandles.get(openedId)),
    ),
    'plugins.install': defineRequest(z.strictObject({ offerId: z.uuid() }), async ({ offerId }) => {
      const { file, digest } = offers.get(offerId);
      await (await runtime.plugins()).install(file, digest);
      offers.remove(offerId);
    }),
    'plugins.choosePath': defineDesktopRequest(
      z.strictObject({ kind: z.enum(['directory', 'file']) }),
      async ({ kind }, desktop) => {
        const property = kind === 'file' ? 'openFile' : 'openDirectory';
        return (await desktop.showOpenDialog({ properties: [property] })) ?? null;
      },
    ),
    /** `secrets` is keyed by the plugin's own names. An omitted secret retains its value. */
    'plugins.configure': defineRequest(
      pluginParameters.extend({
        config: z.record(z.string(), z.json()),
        secrets: z.record(z.string(), secretValue),
      }),
      async ({ pluginId, config, secrets: inputSecrets }) => {
        const plugins = await runtime.plugins();
        const plugin = (await plugins.list()).find(({ build }) => build.id === pluginId);
        const variables = new Map(plugin?.build.secrets.map((each) => [each.name, each.variable]));
        // An upgrade may have dropped a secret, and the form has no other way to remove its reference.
        const references = Object.entries(plugin?.settings.secretRefs ?? {}).filter(([name]) =>
          variables.has(name),
        );
        await plugins.configure(pluginId, { config, secretRefs: Object.fromEntries(references) });
        const values = Object.entries(inputSecrets).flatMap(([name, value]) => {
          const variable = variables.get(name);
          return variable ? [[variable, value] as const] : [];
        });
        await secrets.set(Object.fromEntries(values));
      },
    ),
    'plugins.enable': defineRequest(
      pluginParameters.extend({ enabled: z.boolean() }),
      async ({ pluginId, enabled }) => {
        await (await runtime.plugins()).setEnabled(pluginId, enabled);
      },
    ),
    'plugins.rollBack': defineRequest(
      pluginParameters.extend({ version: z.string().max(200) }),
      async ({ pluginId, version }) => {
        await (await runtime.plugins()).rollBack(pluginId, version);
      },
    ),
    'plugins.remove': defineRequest(pluginParameters, async ({ pluginId }) =>
      (await runtime.plugins()).remove(pluginId),
    ),
    'plugins.use': defineRequest(
      pluginParameters.extend({ agentId: agentIdField, used: z.boolean() }),
      ({ pluginId, agentId, used }) =>
        agents.edit(agentId, (text, config) => {
          const index = config.plugins.findIndex(({ id }) => id === pluginId);
          if (used === index >= 0) return text;
          return setField(text, ['plugins', index], used ? { id: pluginId } : undefined);
        }),
    ),
  };
}
