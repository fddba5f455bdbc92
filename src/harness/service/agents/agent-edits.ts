// Applies the Agents screen's edits to a config's text. `config` is always that text, parsed.
import { z } from 'zod';
import { setField } from '../../config/config-text.ts';
import type { Config } from '../../config/config.ts';
import { parseConfig } from '../../config/document.ts';
import { effect as effectField } from '../../config/fields.ts';
import { ReinsError } from '../../util/errors.ts';
import { getDiscoveredName } from '../../tools/mcp/descriptors.ts';
import { bindingField, documentText } from '../fields.ts';
import type { ModelChoice } from '../settings.ts';

export const agentEdit = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('instructions'), text: documentText }),
  z.strictObject({ type: z.literal('policy'), mode: z.enum(['restrict', 'ask', 'allow-all']) }),
  z.strictObject({
    type: z.literal('effect'),
    binding: bindingField,
    remoteNames: z.array(z.string().min(1)).max(500),
    /** Null disables the tools. */
    effect: effectField.nullable(),
  }),
  z.strictObject({ type: z.literal('discover'), binding: bindingField, discover: z.boolean() }),
  z.strictObject({ type: z.literal('remove-server'), binding: bindingField }),
]);
export type AgentEdit = z.output<typeof agentEdit>;

/** Provider fields that are invalid for another server, or that must not be sent to it. */
const SERVER_FIELDS = ['script', 'binding', 'apiMode', 'headers'];

export function applyModelChoice(text: string, { provider }: Config, choice: ModelChoice): string {
  const { mode, model, baseUrl, apiKeyEnv } = choice;
  const changesServer = mode !== provider.mode || baseUrl !== provider.baseUrl;
  return [
    ...Object.entries({ mode, model, apiKeyEnv, ...(changesServer && { baseUrl }) }),
    ...(changesServer ? SERVER_FIELDS : []).map((field) => [field, undefined] as const),
  ].reduce((edited, [field, value]) => setField(edited, ['provider', field], value), text);
}

export const withName = (text: string, name: string) => setField(text, ['profile', 'name'], name);

export function findServer({ mcp }: Config, binding: string) {
  const index = mcp.findIndex((each) => each.binding === binding);
  const server = mcp[index];
  if (!server) throw new ReinsError('not_found', `The agent has no server "${binding}".`);
  return { server, fieldPath: ['mcp', index] };
}

function withEffect(
  text: string,
  config: Config,
  { binding, remoteNames, effect }: Extract<AgentEdit, { type: 'effect' }>,
): string {
  const { server, fieldPath } = findServer(config, binding);
  const unlisted = new Set(remoteNames);
  let edited = text;
  for (const [index, { remoteName, enabled }] of server.tools.entries()) {
    if (!remoteNames.includes(remoteName)) continue;
    unlisted.delete(remoteName);
    // A disabled entry stays in the file, with its name, mappings and comments.
    const entry = [...fieldPath, 'tools', index];
    if (effect) edited = setField(edited, [...entry, 'effect'], effect);
    if (!effect) edited = setField(edited, [...entry, 'enabled'], false);
    else if (enabled === false) edited = setField(edited, [...entry, 'enabled'], undefined);
  }
  for (const remoteName of unlisted) {
    // The name that it had when discovered, so that the same policy rules match it.
    const name = getDiscoveredName(server, remoteName);
    const tool = {
      name,
      remoteName,
      effect: effect ?? 'write',
      ...(!effect && { enabled: false }),
    };
    edited = setField(edited, [...fieldPath, 'tools', -1], tool);
  }
  return edited;
}

/** Describes each enabled `preview` or `check` that names one of `toolNames` which is not an enabled read. */
function findBrokenReferences(config: Config, toolNames: Set<string>): string[] {
  const serverTools = config.mcp.flatMap(({ tools }) =>
    tools.filter(({ enabled }) => enabled !== false),
  );
  const isRead = (toolName: string) =>
    serverTools.some(({ name, effect }) => name === toolName && effect === 'read');
  return [
    ...serverTools,
    ...config.commands,
    ...config.plugins.flatMap(({ tools }) => tools),
    ...config.tools.filter((entry) => typeof entry !== 'string'),
  ].flatMap((entry) =>
    (['preview', 'check'] as const).flatMap((field) => {
      const toolName = entry[field]?.tool;
      return toolName && toolNames.has(toolName) && !isRead(toolName)
        ? `The ${field} of ${entry.name} needs ${toolName} as a read.`
        : [];
    }),
  );
}

/** Returns `editedText`, or throws if it breaks a reference to a server's tool, which would stop every launch. */
function requireIntactReferences(config: Config, editedText: string): string {
  const toolNames = new Set(config.mcp.flatMap(({ tools }) => tools.map(({ name }) => name)));
  const alreadyBroken = findBrokenReferences(config, toolNames);
  const newlyBroken = findBrokenReferences(parseConfig(editedText, 'config'), toolNames).filter(
    (message) => !alreadyBroken.includes(message),
  );
  if (newlyBroken.length === 0) return editedText;
  throw new ReinsError('invalid_input', `Nothing was changed. ${newlyBroken.join(' ')}`);
}

export function applyAgentEdit(text: string, config: Config, edit: AgentEdit): string {
  switch (edit.type) {
    case 'instructions':
      // A textarea converts CRLF to LF, which is not an edit by the operator.
      if (edit.text === config.profile.systemPrompt?.replaceAll('\r\n', '\n')) return text;
      return setField(text, ['profile', 'systemPrompt'], edit.text || undefined);
    case 'policy':
      return setField(text, ['policy', 'mode'], edit.mode);
    case 'effect':
      return requireIntactReferences(config, withEffect(text, config, edit));
    case 'discover':
      return setField(
        text,
        [...findServer(config, edit.binding).fieldPath, 'discover'],
        edit.discover,
      );
    case 'remove-server':
      return requireIntactReferences(
        config,
        setField(text, findServer(config, edit.binding).fieldPath, undefined),
      );
  }
}
