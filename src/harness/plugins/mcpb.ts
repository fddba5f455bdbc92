// `.mcpb` bundles: an MCP server's files, and a manifest that specifies how to start it.
import { homedir } from 'node:os';
import path from 'node:path';
import { z } from 'zod';
import { pluginId } from '../config/fields.ts';
import type { Json, JsonObject } from '../util/json.ts';
import { getDiscoveredName } from '../tools/mcp/descriptors.ts';
import type { PluginBuild } from '../config/plugin-api.ts';
import { type Archive, quoteName } from './archive.ts';
import type { BundlePaths } from './mcpb-paths.ts';
import { resolveSettingPath, addVariables } from './settings.ts';

export const MCPB_MANIFEST = 'manifest.json';

const launch = z.object({
  command: z.string().min(1),
  args: z.array(z.string()).optional(),
  env: z.record(z.string(), z.string()).optional(),
});

const option = z.object({
  type: z.enum(['string', 'number', 'boolean', 'directory', 'file']),
  title: z.string().optional(),
  description: z.string().optional(),
  required: z.boolean().optional(),
  default: z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]).optional(),
  multiple: z.boolean().optional(),
  sensitive: z.boolean().optional(),
  min: z.number().optional(),
  max: z.number().optional(),
});
type Option = z.output<typeof option>;

const formatVersion = z.string().regex(/^0\.\d+$/, 'is not one that Reins can read');

/** Only the fields that Reins uses. The rest is for catalogues and other programs. */
export const mcpbSchema = z
  .object({
    manifest_version: formatVersion.optional(),
    dxt_version: formatVersion.optional(),
    name: z.string().min(1),
    version: z.string().regex(/^[\w.+-]{1,64}$/, 'must be a version such as "1.2.0"'),
    description: z.string().default(''),
    server: z.object({
      entry_point: z.string(),
      mcp_config: launch.extend({
        platform_overrides: z.record(z.string(), launch.partial()).optional(),
      }),
    }),
    tools: z
      .array(z.object({ name: z.string().min(1), description: z.string().default('') }))
      .default([]),
    compatibility: z.object({ platforms: z.array(z.string()).optional() }).optional(),
    user_config: z.record(z.string(), option).default({}),
  })
  .refine((manifest) => manifest.manifest_version ?? manifest.dxt_version, {
    path: ['manifest_version'],
    message: 'is required',
  });
export type McpbManifest = z.output<typeof mcpbSchema>;

function getPlatformLaunch({ server: { mcp_config: base } }: McpbManifest) {
  const override = base.platform_overrides?.[process.platform];
  return {
    command: override?.command ?? base.command,
    args: override?.args ?? base.args ?? [],
    env: { ...base.env, ...override?.env },
  };
}

export const getEntryPoint = ({ server }: McpbManifest) => path.posix.normalize(server.entry_point);

function buildPropertySchema(setting: Option): Json {
  const { type, title, description, multiple, required, min, max, default: preset } = setting;
  const isPath = type === 'directory' || type === 'file';
  const item = {
    type: isPath ? 'string' : type,
    format: isPath ? type : undefined,
    ...(type === 'number' && { minimum: min, maximum: max }),
  };
  const shape = multiple
    ? { type: 'array', items: item, minItems: required ? 1 : undefined }
    : item;
  const fallback = multiple && preset !== undefined ? [preset].flat() : preset;
  return JSON.parse(JSON.stringify({ ...shape, title, description, default: fallback })) as Json;
}

/** Throws a clause about "it" if the bundle cannot run on this platform. */
export function describeMcpb(
  manifest: McpbManifest,
  archive: Archive,
  digest: string,
): PluginBuild {
  const id = manifest.name
    .toLowerCase()
    .replace(/[^\w.-]+/g, '-')
    .replace(/^[\W_]+|[\W_]+$/g, '');
  if (!pluginId.safeParse(id).success)
    throw new Error(`its name ${quoteName(manifest.name)} cannot be a plugin's id`);
  const { platforms = [] } = manifest.compatibility ?? {};
  if (platforms.length > 0 && !platforms.includes(process.platform))
    throw new Error(`it is for ${platforms.join(' and ')}, and this is ${process.platform}`);
  const entry = getEntryPoint(manifest);
  if (!archive.has(entry) && !archive.has(`${entry}.exe`))
    throw new Error(`it lacks its entry point ${quoteName(entry)}`);

  const options = Object.entries(manifest.user_config);
  const plain = options.filter(([, { sensitive }]) => !sensitive);
  const isRequired = (each: Option) =>
    each.required === true && [each.default ?? []].flat().every((value) => value === '');
  const secrets = options
    .filter(([, { sensitive }]) => sensitive)
    .map(([name, each]) => ({
      name,
      description: each.description ?? each.title ?? '',
      optional: !isRequired(each),
    }));
  const { command, args, env } = getPlatformLaunch(manifest);
  return {
    kind: 'mcpb',
    id,
    version: manifest.version,
    description: manifest.description,
    digest,
    tools: manifest.tools.map(({ name, description }) => ({
      name: getDiscoveredName({ binding: id, tools: [] }, name),
      description,
      effect: 'write',
    })),
    implementations: ['process'],
    sandboxed: false,
    permissions: { hosts: [], folders: [] },
    configSchema: {
      type: 'object',
      properties: Object.fromEntries(
        plain.map(([name, each]) => [name, buildPropertySchema(each)]),
      ),
      required: plain.filter(([, each]) => isRequired(each)).map(([name]) => name),
      additionalProperties: false,
    },
    secrets: addVariables(id, secrets),
    command: [...Object.entries(env).map(([name, value]) => `${name}=${value}`), command, ...args],
  };
}

/** The secrets that would be on the server's command line, where other users may see them. */
export function listSecretsInArguments(manifest: McpbManifest): string[] {
  const line = getPlatformLaunch(manifest).args.join(' ');
  return Object.entries(manifest.user_config)
    .filter(([name, { sensitive }]) => sensitive && line.includes(`\${user_config.${name}}`))
    .map(([name]) => name);
}

interface LaunchContext {
  paths: BundlePaths;
  workingDir: string;
  config: JsonObject;
  secrets: Record<string, string>;
}

/** Substitutes in one pass, so that a value that looks like a placeholder is not expanded. */
const substitutePlaceholders = (text: string, values: Map<string, string[]>) =>
  text.replace(/\$\{([^}]+)\}/g, (match, name: string) => values.get(name)?.join(',') ?? match);

function buildPlaceholderValues(
  manifest: McpbManifest,
  { paths, workingDir, config, secrets }: LaunchContext,
) {
  const builtins = new Map([
    ['__dirname', [paths.resolve('.')]],
    ['HOME', [homedir()]],
    ['DESKTOP', [path.join(homedir(), 'Desktop')]],
    ['DOCUMENTS', [path.join(homedir(), 'Documents')]],
    ['DOWNLOADS', [path.join(homedir(), 'Downloads')]],
    ['pathSeparator', [path.sep]],
    ['/', [path.sep]],
  ]);
  const values = new Map(builtins);
  for (const [name, each] of Object.entries(manifest.user_config)) {
    const input = (each.sensitive ? secrets : config)[name] as Option['default'];
    const isPath = each.type === 'directory' || each.type === 'file';
    const texts = [input ?? each.default ?? []].flat().map(String).filter(Boolean);
    const filled = texts.map((text) => {
      const isDefault = [each.default].flat().includes(text);
      if (isPath && isDefault && paths.hasFile(text)) return paths.resolve(text);
      if (isPath) return resolveSettingPath(substitutePlaceholders(text, builtins), workingDir);
      return input === undefined ? substitutePlaceholders(text, builtins) : text;
    });
    values.set(`user_config.${name}`, filled);
  }
  return values;
}

/**
 * An argument that is one setting becomes one argument per value. An argument or variable that
 * names only an unset setting is omitted. `cwd` is undefined for the run's working directory.
 */
export function buildMcpbLaunch(manifest: McpbManifest, context: LaunchContext) {
  const { paths } = context;
  const values = buildPlaceholderValues(manifest, context);
  const template = getPlatformLaunch(manifest);
  const getSoleValues = (text: string) => values.get(/^\$\{([^}]+)\}$/.exec(text)?.[1] ?? '');
  // An operator's setting value is not a path in the bundle.
  const startsWithSetting = (text: string) => /^(--?[\w.-]+=)?\$\{user_config\./.test(text);

  const env: Record<string, string> = {};
  for (const [name, text] of Object.entries(template.env)) {
    if (getSoleValues(text)?.length === 0) continue;
    const value = substitutePlaceholders(text, values);
    env[name] = getSoleValues(text) ? value : paths.resolveVariable(name, value);
  }
  const args = template.args.flatMap((text) => {
    const argument = substitutePlaceholders(text, values);
    if (startsWithSetting(text)) return getSoleValues(text) ?? argument;
    const isEntryPoint = path.posix.normalize(argument) === getEntryPoint(manifest);
    return isEntryPoint ? paths.resolve(argument) : paths.resolveArgument(argument);
  });
  const name = substitutePlaceholders(template.command, values);
  const command = name === 'node' ? name : paths.resolveCommand(name, env.PATH);
  const cwd = paths.runsBundleFile(command, args, env) ? undefined : paths.resolve('.');
  return { command, args, env, cwd };
}
