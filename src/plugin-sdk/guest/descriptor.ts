import { z } from 'zod';
import { type JsonObject, getErrorMessage } from '../../harness/format/index.ts';
import type { Plugin } from '../define.ts';

/** Makes every object refuse unknown fields, unless it is declared loose. */
function close(schema: unknown, isPart = false): void {
  if (typeof schema !== 'object' || schema === null) return;
  const fields = schema as JsonObject;
  // A part of an `allOf` would refuse the other parts' fields.
  if (fields.type === 'object' && fields.properties && !isPart)
    fields.additionalProperties ??= false;
  for (const [key, value] of Object.entries(fields))
    close(value, key === 'allOf' || (isPart && /^(\d+|anyOf|oneOf)$/.test(key)));
}

function closedSchema(schema: z.ZodObject, owner: string): JsonObject {
  if (!(schema instanceof z.ZodObject)) throw new Error(`${owner} must be a z.object().`);
  try {
    const described = z.toJSONSchema(schema, { target: 'draft-07', io: 'input' }) as JsonObject;
    close(described);
    return described;
  } catch (error) {
    throw new Error(`${owner} cannot be given as JSON: ${getErrorMessage(error)}`);
  }
}

/** What `catalog` returns. The host checks its fields. */
export function descriptorOf(plugin: Plugin) {
  if (!Array.isArray(plugin?.tools) || !plugin.tools.every((tool) => tool?.definition))
    throw new Error('The default export must be definePlugin({ tools: [defineTool(…)], … }).');
  const { config, secrets = {}, tools, start, stop, ...rest } = plugin;
  return {
    ...rest,
    tools: tools.map((tool) => {
      const { input, ...described } = tool.definition;
      return { ...described, inputSchema: closedSchema(input, `The input of ${described.name}`) };
    }),
    configSchema: config && closedSchema(config, 'The config'),
    secrets: Object.entries(secrets).map(([name, secret]) => ({ name, ...secret })),
  };
}
