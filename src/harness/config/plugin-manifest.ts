// A plugin's manifest, its bundle layout, and the protocol of its process implementation.
import { z } from 'zod';
import { effect, pluginId } from './fields.ts';
import { toolName } from './server-config.ts';
import { isObject, type Json, type JsonObject } from '../util/json.ts';

/** A bundle is a zip of the manifest and one file per implementation. A build directory has the same files. */
export const BUNDLE_EXTENSION = '.reins-plugin';
export const MANIFEST_FILE = 'plugin.json';
export const CODE_FILES = { wasm: 'plugin.wasm', process: 'plugin.mjs' } as const;
/** The magic number, then the version and layer that distinguish a component from a core module. */
export const COMPONENT_HEADER = Buffer.from('0061736d0d000100', 'hex');

/** In order of preference. */
export const IMPLEMENTATIONS = ['wasm', 'process'] as const;
export type Implementation = (typeof IMPLEMENTATIONS)[number];

const MIB = 2 ** 20;
export const LIMITS = {
  manifestBytes: MIB,
  /** Of a bundle's file, and of its content once unpacked. */
  bundleBytes: 64 * MIB,
  tools: 200,
  /** An `.mcpb` often includes its server's packages. */
  mcpbBytes: 256 * MIB,
  mcpbUnpackedBytes: 1024 * MIB,
  mcpbFiles: 50_000,
  /** Of all of a Wasm instance's memories together. */
  memoryBytes: 256 * MIB,
  /** Of a Wasm call's result, or an HTTP body. */
  transferBytes: 16 * MIB,
};

const objectSchema = z.custom<JsonObject>(
  (value) => isObject(value) && value.type === 'object',
  'must be a JSON Schema with "type": "object"',
);
const text = z.string().max(10_000).default('');
const setting = z.string().min(1).max(100);

const tool = z.strictObject({
  /** Agents, policies and `execute` all use this name unchanged. */
  name: toolName,
  description: text,
  effect,
  inputSchema: objectSchema,
});

const secret = z.strictObject({
  name: z.string().regex(/^[A-Za-z]\w{0,63}$/, 'must be letters, digits and "_"'),
  description: text,
  optional: z.boolean().default(false),
});

const permissions = z.strictObject({
  /**
   * "api.example.com" or "*.example.com", for https on its usual port unless one is given. Plain http
   * is only for loopback. `{ setting }` grants the origin of the URL in that field of the configuration.
   */
  hosts: z
    .array(
      z.union([
        z
          .string()
          .regex(
            /^((\*\.[a-z\d-]+\.)?[a-z\d-]+(\.[a-z\d-]+)*|\[::1\])(:\d{1,5})?$/,
            'must be a host in lower case, such as "api.example.com" or "*.example.com"',
          ),
        z.strictObject({ setting }),
      ]),
    )
    .max(100)
    .default([]),
  /** The operator grants a directory by putting its path in that field of the configuration. */
  folders: z
    .array(z.strictObject({ setting, access: effect }))
    .max(20)
    .default([]),
});

const descriptorFields = z.strictObject({
  id: pluginId,
  version: z
    .string()
    .max(64)
    .regex(/^\d+\.\d+\.\d+(-[\w.-]+)?(\+[\w.-]+)?$/, 'must be a version such as "1.2.0"'),
  description: text,
  tools: z.array(tool).min(1).max(LIMITS.tools),
  configSchema: objectSchema.default({ type: 'object', additionalProperties: false }),
  secrets: z.array(secret).max(20).default([]),
  permissions: permissions.prefault({}),
});

function checkReferences(plugin: z.output<typeof descriptorFields>, context: z.RefinementCtx) {
  const addIssue = (path: string[], message: string) =>
    context.addIssue({ code: 'custom', path, message });
  for (const list of ['tools', 'secrets'] as const) {
    const names = plugin[list].map(({ name }) => name);
    const duplicate = names.find((name, index) => names.indexOf(name) !== index);
    if (duplicate) addIssue([list], `name "${duplicate}" twice`);
  }
  const { properties } = plugin.configSchema;
  for (const grant of [...plugin.permissions.hosts, ...plugin.permissions.folders]) {
    if (typeof grant === 'string') continue;
    if (!isObject(properties) || !Object.hasOwn(properties, grant.setting))
      addIssue(
        ['permissions'],
        `name the setting "${grant.setting}", which the configuration lacks`,
      );
  }
}

/** The result of `catalog`, which is equal for every implementation of a plugin. */
export const descriptorSchema = descriptorFields.superRefine(checkReferences);
export type PluginDescriptor = z.output<typeof descriptorSchema>;
export type Permissions = PluginDescriptor['permissions'];

const code = z.strictObject({ sha256: z.hash('sha256') }).optional();

export const manifestSchema = descriptorFields
  .extend({
    format: z.literal(1, 'is not one that this version of Reins can read'),
    implementations: z
      .strictObject({ wasm: code, process: code })
      .refine(({ wasm, process }) => wasm ?? process, 'must have "wasm", "process" or both'),
  })
  .superRefine(checkReferences);
export type PluginManifest = z.output<typeof manifestSchema>;

/*
 * The process form is one ES module with no imports but Node's own, run by the Node or Electron that
 * runs Reins, in the run's working directory.
 *
 * - With the argument `--catalog` it prints its descriptor as JSON and exits, without starting.
 * - Otherwise it is an MCP server on stdio. It finds a `ProcessStart` as JSON in the variable
 *   REINS_PLUGIN, and should delete that variable. It runs its start hook before it answers
 *   `initialize`. If the hook fails, it prints why to stderr and exits with code 1.
 * - It lists the descriptor's tools under their own names. A write's idempotency key is in its `_meta`,
 *   under INVOCATION_KEY. A read has none, so any random one will do.
 * - The `structuredContent` of each result is a `ProcessOutcome`. `content` and `isError` are for other
 *   MCP clients. Any other reply, or an exit, counts as a crash.
 * - When stdin ends, it has half a second to run its stop hook and exit.
 *   Its stderr is its log.
 */
export const START_VARIABLE = 'REINS_PLUGIN';

/** A plugin's permissions, resolved against the operator's configuration. */
export interface Access {
  /** Host patterns as declared, and whole origins such as "http://127.0.0.1:8080" from settings. */
  hosts: string[];
  /** By setting. Paths are absolute. */
  folders: Record<string, { path: string; access: 'read' | 'write' }>;
  /** Inaccessible even inside a granted directory. */
  protectedPaths: string[];
}

export interface ProcessStart {
  config: JsonObject;
  /** By the names in the descriptor. An optional secret may be absent. */
  secrets: Record<string, string>;
  /** Not enforced on a process. `HostCalls` in host-calls.ts checks it, as it does for Wasm. */
  reach: Access;
}

/** The WIT world's `outcome`, and `crash` for an undeclared exception, which in Wasm is a trap. */
export type ProcessOutcome =
  { success: Json } | { failure: string } | { unknown: string } | { crash: string };
