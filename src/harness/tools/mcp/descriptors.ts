import type { Client, RequestOptions } from '@modelcontextprotocol/client';
import { z } from 'zod';
import {
  type ServerConfig,
  listEnabledTools,
  getArtifactMapping,
  toolName,
} from '../../config/server-config.ts';
import { isObject, type JsonObject, computeSha256 } from '../../util/json.ts';
import { findSchemaError } from '../schema-error.ts';
import type { ListedTool, ToolDescriptor } from '../../config/tool.ts';

const MAX_TOOLS = 10_000;

/** Replaces an input schema that is not a JSON object. No arguments match it. */
const NOT_A_SCHEMA = { type: 'null' };

const pageSchema = z.object({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() });
const listedToolSchema = z.object({
  name: z.string().min(1),
  description: z.string().catch(''),
  inputSchema: z
    .custom<JsonObject>(isObject)
    .nullish()
    .catch(NOT_A_SCHEMA)
    .transform((schema) => schema ?? { type: 'object' }),
  annotations: z.object({ readOnlyHint: z.boolean().optional() }).catch({}),
});
export type RemoteToolMap = Map<string, z.output<typeof listedToolSchema>>;

/** Reads every page. The library's `listTools` rejects the whole list for one malformed tool. */
export async function listTools(client: Client, options: RequestOptions): Promise<RemoteToolMap> {
  const listed: RemoteToolMap = new Map();
  if (!client.getServerCapabilities()?.tools) return listed;
  const seenCursors = new Set<string>();
  for (let params = {}; ;) {
    const { tools, nextCursor } = await client.request(
      { method: 'tools/list', params },
      pageSchema,
      options,
    );
    for (const entry of tools) {
      const tool = listedToolSchema.safeParse(entry).data;
      if (tool) listed.set(tool.name, tool);
    }
    if (listed.size > MAX_TOOLS || seenCursors.size > MAX_TOOLS)
      throw new Error(`it lists over ${MAX_TOOLS} tools`);
    if (typeof nextCursor !== 'string' || seenCursors.has(nextCursor)) return listed;
    seenCursors.add(nextCursor);
    params = { cursor: nextCursor };
  }
}

export function toListedTools(listed: RemoteToolMap): ListedTool[] {
  return [...listed.values()].map(({ name, description, annotations }) => ({
    remoteName: name,
    description,
    ...annotations,
  }));
}

/** Adds a hash to a remote name that collides, or has characters that a policy glob would miss. */
export function getDiscoveredName(
  { binding, tools }: Pick<ServerConfig, 'binding' | 'tools'>,
  remoteName: string,
): string {
  const name = `${binding}.${remoteName}`;
  if (toolName.safeParse(name).success && !tools.some((tool) => tool.name === name)) return name;
  const sanitized = remoteName.replace(/[^\w-]/g, '_').slice(0, 64);
  return `${binding}.${sanitized}_${computeSha256(remoteName).slice(0, 8)}`;
}

type ToolEntry = Pick<ToolDescriptor, 'name' | 'version' | 'effect' | 'artifact'> & {
  remoteName: string;
  description?: string;
};

/** With `discover`, each of `remoteNames` that the config lacks is offered as a write. */
export function discoverTools(config: ServerConfig, remoteNames: Iterable<string>): ToolEntry[] {
  if (!config.discover) return [];
  const configuredNames = new Set(config.tools.map((tool) => tool.remoteName));
  return [...new Set(remoteNames).difference(configuredNames)].map((remoteName) => {
    const name = getDiscoveredName(config, remoteName);
    return { name, remoteName, version: 'v1', effect: 'write' };
  });
}

/** The configured tools that the server has, then the discovered ones. */
export async function buildDescriptors(
  config: ServerConfig,
  listed: RemoteToolMap,
): Promise<ToolDescriptor[]> {
  const configured = listEnabledTools(config).map((tool) => ({
    ...tool,
    artifact: getArtifactMapping(tool),
  }));
  const descriptors: ToolDescriptor[] = [];
  for (const tool of [...configured, ...discoverTools(config, listed.keys())]) {
    const { name, remoteName, version, effect, description, artifact } = tool;
    const remote = listed.get(remoteName);
    if (!remote) continue;
    const errorMessage = await findSchemaError(remote.inputSchema);
    descriptors.push({
      name,
      version,
      description: description ?? remote.description,
      effect,
      inputSchema: remote.inputSchema,
      server: { binding: config.binding, remoteName },
      ...(artifact && { artifact }),
      ...(errorMessage && { fault: errorMessage }),
    });
  }
  return descriptors;
}
