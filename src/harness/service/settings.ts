// The operator's preferences. They hold no secret.
import { z } from 'zod';
import { optionalVariableName } from '../config/fields.ts';
import type { JsonFile } from './json-file.ts';

/** A config's `provider`, as "Connect a model" fills it in. */
const modelChoice = z.strictObject({
  mode: z.enum(['openai', 'anthropic', 'google']),
  model: z.string().max(500).optional(),
  baseUrl: z.string().max(2000).optional(),
  apiKeyEnv: optionalVariableName,
});
export type ModelChoice = z.output<typeof modelChoice>;

export const themeField = z.enum(['system', 'light', 'dark']);
export type Theme = z.output<typeof themeField>;

/** An invalid field falls back to its default, without affecting the others. */
export const settingsSchema = z.object({
  theme: themeField.catch('system'),
  /** Whether a new wait raises a system notification. */
  notifications: z.boolean().catch(true),
  /** The model of a new agent. */
  model: modelChoice.optional().catch(undefined),
});
export type Settings = JsonFile<z.output<typeof settingsSchema>>;
