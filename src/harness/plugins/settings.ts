// Validates an operator's settings for one build, and computes what they grant.
import { homedir } from 'node:os';
import path from 'node:path';
import { toText, type Json, type JsonObject } from '../util/json.ts';
import { findSchemaViolation } from '../tools/json-schema.ts';
import { listFormFields } from '../format/form.ts';
import type { PluginBuild, PluginSecret, PluginSettings } from '../config/plugin-api.ts';
import { isAllowedUrl } from './hosts.ts';
import type { Access } from '../config/plugin-manifest.ts';

/** The prefix keeps a plugin from naming a variable that was set for something else. */
const getDefaultVariable = (id: string, name: string) =>
  `PLUGIN_${id}_${name}`.toUpperCase().replace(/\W/g, '_');

export function addVariables(
  id: string,
  secrets: Omit<PluginSecret, 'variable'>[],
  refs: PluginSettings['secretRefs'] = {},
): PluginSecret[] {
  const variables = new Map(Object.entries(refs));
  return secrets.map((secret) => ({
    ...secret,
    variable: variables.get(secret.name) ?? getDefaultVariable(id, secret.name),
  }));
}

const getSettingSchema = ({ configSchema: schema }: PluginBuild, setting: string) =>
  listFormFields({ schema }).find(({ name }) => name === setting);

export const getSettingDefault = (build: PluginBuild, setting: string): Json | undefined =>
  getSettingSchema(build, setting)?.schema.default;

/** Returns the settings that grant a host, each with its address. */
export function listAddresses(build: PluginBuild, config: JsonObject): [string, Json][] {
  return build.permissions.hosts.flatMap((host): [string, Json][] => {
    if (typeof host === 'string') return [];
    const address = config[host.setting] ?? getSettingDefault(build, host.setting);
    return address ? [[host.setting, address]] : [];
  });
}

function parseOrigin(address: Json): string | undefined {
  const url = typeof address === 'string' ? URL.parse(address) : null;
  return url && isAllowedUrl(url) && !url.host.includes('*') ? url.origin : undefined;
}

/** With `partial`, required fields may be missing. */
export function validateSettings(
  build: PluginBuild,
  { config, secretRefs }: PluginSettings,
  { partial = false } = {},
): string | undefined {
  const names = build.secrets.map(({ name }) => name);
  const extra = Object.keys(secretRefs).find((name) => !names.includes(name));
  if (extra)
    return `It has no secret named "${extra}". Its secrets: ${names.join(', ') || 'none'}.`;
  const exposed = names.find(
    (name) => Object.hasOwn(config, name) && !getSettingSchema(build, name),
  );
  if (exposed) return `"${exposed}" is a secret, and the configuration is stored with each run.`;
  const { required, ...lenient } = build.configSchema;
  const unset = (Array.isArray(required) && !partial ? required : [])
    .filter((name) => !Object.hasOwn(config, toText(name)))
    .map((name) => JSON.stringify(name));
  if (unset.length === 1) return `The setting ${unset[0]} needs a value.`;
  if (unset.length > 1)
    return `The settings ${new Intl.ListFormat('en').format(unset)} need a value.`;
  const violation = findSchemaViolation(partial ? lenient : build.configSchema, config, 'config');
  if (violation) return violation;
  const [unusable] =
    listAddresses(build, config).find(([, address]) => !parseOrigin(address)) ?? [];
  return (
    unusable &&
    `config.${unusable} must be an https address without credentials, or plain http on loopback.`
  );
}

/** No shell has processed a setting, so a leading "~" is expanded here. */
export const resolveSettingPath = (input: string, workingDir: string) =>
  path.resolve(workingDir, input.replace(/^~(?=$|[/\\])/, homedir));

/** A default can grant a host, which the review shows. Only an operator's value grants a directory. */
export function computeReach(
  build: PluginBuild,
  config: JsonObject,
  { workingDir, protectedPaths }: { workingDir: string; protectedPaths: string[] },
): Access {
  const directories = build.permissions.folders.flatMap(({ setting, access }) => {
    const input = config[setting];
    return typeof input === 'string' && input
      ? [[setting, { path: resolveSettingPath(input, workingDir), access }] as const]
      : [];
  });
  return {
    hosts: [
      ...build.permissions.hosts.filter((host) => typeof host === 'string'),
      ...listAddresses(build, config).flatMap(([, address]) => parseOrigin(address) ?? []),
    ],
    folders: Object.fromEntries(directories),
    protectedPaths,
  };
}
