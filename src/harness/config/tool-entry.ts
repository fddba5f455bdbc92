// Finds the config entry of a tool descriptor.
import { compileTextGlob } from '../util/glob.ts';
import { findCommandByBinding } from './command-config.ts';
import type { Config } from './config.ts';
import { type FileServer, detectFileServer } from './file-servers.ts';
import type { ToolDescriptor } from './tool.ts';

const FILE_WRITE_TOOLS = ['write_file', 'edit_file', 'delete_file', 'move_file'];

export function findToolEntry(config: Config, { name, server, plugin }: ToolDescriptor) {
  const command = findCommandByBinding(config, server?.binding);
  if (command) return command;
  if (plugin)
    return config.plugins
      .find(({ id }) => id === plugin.id)
      ?.tools.find((tool) => tool.name === name);
  if (server)
    return config.mcp
      .find(({ binding }) => binding === server.binding)
      ?.tools.find((tool) => tool.name === name);
  const entries = config.tools.filter((entry) => typeof entry !== 'string');
  return entries.findLast(
    (entry) => (entry.preview ?? entry.check) && compileTextGlob(entry.name)(name),
  );
}

/** The tool's server, if it is a known file server and the tool has no `preview` binding. */
export function findToolFileServer(config: Config, tool: ToolDescriptor): FileServer | undefined {
  const server = config.mcp.find(({ binding }) => binding === tool.server?.binding);
  return server && !findToolEntry(config, tool)?.preview ? detectFileServer(server) : undefined;
}

/** Whether a read can show what an unknown write to `tool` did. */
export function isCheckable(config: Config, tool: ToolDescriptor): boolean {
  const { preview, check } = findToolEntry(config, tool) ?? {};
  const isFileWrite = FILE_WRITE_TOOLS.includes(tool.server?.remoteName ?? '');
  return Boolean(preview ?? check ?? (isFileWrite && findToolFileServer(config, tool)));
}
