import { z } from 'zod';
import type { JsonObject } from '../util/json.ts';
import type { Implementation } from './plugin-manifest.ts';
import { createDurationField, effect, optionalText, pluginId, variableName } from './fields.ts';
import { artifactFields, changeFields, toolName } from './server-config.ts';

const tool = z.strictObject({
  name: toolName.describe("One of the plugin's tools."),
  effect: effect
    .optional()
    .describe("Makes a read a write, or an .mcpb's tool a read. A declared write stays one."),
  description: optionalText.describe("Overrides the plugin's description."),
  ...artifactFields,
  ...changeFields,
});

export const secretRefs = z.record(z.string(), variableName);

export const pluginSchema = z.strictObject({
  id: pluginId.describe('An installed plugin.'),
  implementation: z
    .enum(['auto', 'wasm', 'process'])
    .default('auto')
    .describe('auto: Wasm if the plugin has it. A process runs with your full rights.'),
  config: z
    .record(z.string(), z.custom<JsonObject[string]>())
    .default({})
    .describe("Overrides the plugin's settings, field by field. Not for secrets."),
  secretRefs: secretRefs.default({}).describe("Secrets: the plugin's name to your variable."),
  timeout: createDurationField('60s').describe('The time limit of one call. Absent: "60s".'),
  tools: z
    .array(tool)
    .default([])
    .describe("Mappings for some of the plugin's tools. The agent gets all of them either way."),
});

export type PluginConfig = z.output<typeof pluginSchema>;

/** The build of a plugin that a run uses for its lifetime, and its configuration. */
export interface PluginPin {
  id: string;
  version: string;
  digest: string;
  implementation: Implementation;
  /** It came from a linked development directory, and was never reviewed. */
  linked?: true;
  config: JsonObject;
  secrets: { name: string; variable: string; optional: boolean }[];
}

/** A plugin's name among a run's servers. No MCP binding can have it. */
export const getPluginBinding = (id: string) => `plugin:${id}`;
