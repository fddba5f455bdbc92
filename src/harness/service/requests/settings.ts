// Requests for settings, model connections, secrets, the store and the app's directories.
import { mkdir } from 'node:fs/promises';
import { z } from 'zod';
import { variableName } from '../../config/fields.ts';
import { listSecretNames } from '../../config/secrets.ts';
import { ReinsError } from '../../util/errors.ts';
import { listAvailableModels, saveModel, testModel } from '../agents/model-connection.ts';
import { buildModelView, listServices, modelForm } from '../agents/model-services.ts';
import type { ServiceContext } from '../context.ts';
import { none, secretValue } from '../fields.ts';
import { themeField } from '../settings.ts';
import type { Keys, SettingsView } from '../views.ts';
import { defineDesktopRequest, defineRequest } from './dispatch.ts';

export function defineSettingsRequests(context: ServiceContext) {
  const { agents, directories, runtime, secrets, settings, storeChoice } = context;

  /** Lists every key that is stored, or that an agent, a plugin, the store or the default model needs. */
  async function listKeys(): Promise<Keys> {
    const users = new Map<string, string[]>(secrets.names.map((name) => [name, []]));
    const addUser = (name: string | undefined, user: string) =>
      name && users.set(name, [...(users.get(name) ?? []), user]);
    addUser(settings.current.model?.apiKeyEnv, 'the default model');
    addUser(storeChoice.keyName, "the team's database");
    for (const agent of await agents.list()) {
      const config = await agents.loadConfig(agent.id).catch(() => undefined);
      for (const name of config ? listSecretNames(config).keys() : []) addUser(name, agent.name);
    }
    // `plugins.list` reports an unreadable plugin, so the error is ignored here.
    for (const { build } of await (await runtime.plugins()).list().catch(() => []))
      for (const { variable } of build.secrets) addUser(variable, `the plugin ${build.id}`);
    const rows = await Array.fromAsync(users, async ([name, usedBy]) => ({
      name,
      usedBy,
      source: await secrets.getSource(name),
      stored: secrets.names.includes(name),
    }));
    rows.sort((a, b) => a.name.localeCompare(b.name));
    return { lasting: await secrets.isPersistent(), fault: secrets.loadError, rows };
  }

  return {
    'settings.get': defineRequest(none, (): SettingsView => {
      const { model, ...preferences } = settings.current;
      return { ...preferences, model: model && buildModelView(model) };
    }),
    'settings.change': defineRequest(
      z.strictObject({ theme: themeField, notifications: z.boolean() }).partial(),
      (changes) => settings.update(changes),
    ),
    'models.services': defineRequest(none, () => listServices(secrets)),
    'models.list': defineRequest(modelForm, (form) => listAvailableModels(context, form)),
    'models.test': defineRequest(modelForm, (form) => testModel(context, form)),
    'models.save': defineRequest(
      z.strictObject({ form: modelForm, asDefault: z.boolean() }),
      (request) => saveModel(context, request),
    ),
    'secrets.list': defineRequest(none, listKeys),
    'secrets.set': defineRequest(
      z.strictObject({ values: z.record(variableName, secretValue) }),
      ({ values }) => secrets.set(values),
    ),
    'secrets.forget': defineRequest(z.strictObject({ name: variableName }), ({ name }) =>
      secrets.forget(name),
    ),
    'store.get': defineRequest(none, () => storeChoice.getView()),
    'store.useDatabase': defineRequest(
      z.strictObject({ url: z.string().trim().max(2000), password: z.string().max(2000) }),
      (form) => storeChoice.useDatabase(form),
    ),
    'store.useFiles': defineRequest(none, () => storeChoice.useFiles()),
    'app.restart': defineDesktopRequest(none, (_, desktop) => desktop.restart()),
    'app.folders': defineRequest(none, () => ({
      user: directories.user,
      agents: directories.agents,
      examples: directories.examples,
    })),
    'app.reveal': defineDesktopRequest(
      z.strictObject({ folder: z.enum(['agents', 'examples']) }),
      async (request, desktop) => {
        const directory = directories[request.folder];
        await mkdir(directory, { recursive: true });
        const errorMessage = await desktop.openDirectory(directory);
        if (errorMessage) throw new ReinsError('refused', `${directory}: ${errorMessage}`);
      },
    ),
  };
}
