// Finds the read that shows a write's target, and predicts the write's result.
import type { Config } from '../../config/config.ts';
import { stringifyJson } from '../../util/json-codec/stringify.ts';
import { type Json, type JsonObject, toText, getValueAt } from '../../util/json.ts';
import type { ToolDescriptor } from '../../config/tool.ts';
import type { FileServer } from '../../config/file-servers.ts';
import { findToolEntry, findToolFileServer } from '../../config/tool-entry.ts';
import { getFileTargets } from './file-targets.ts';
import type { TargetState } from './target-state.ts';

/** A read that shows one target. */
export interface TargetRead {
  /** The name under which the gate authorizes the read. */
  tool: string;
  /** Set for a known server's read, which the config need not list. */
  server?: ToolDescriptor['server'];
  arguments: JsonObject;
  resultField?: string;
}

export interface PredictionContext {
  /** The write belongs to a revert. */
  isRevert: boolean;
  /** The server may be an old version of the filesystem server. */
  mayBeOutdated: boolean;
}

export interface Target {
  /** The display name: usually a path. */
  name: string;
  read: TargetRead;
  /** Set if the target is a file of a known server. */
  server?: FileServer;
  /** The write deletes the file, so its mode must be recorded. */
  needsMode?: boolean;
  /** Returns its state after the write, from that of each target before it. Throws if the write would be refused. */
  predict(before: TargetState[], context: PredictionContext): TargetState;
}

function buildTargetRead(
  binding: { tool: string; arguments: Record<string, string>; resultField?: string },
  args: JsonObject,
): TargetRead {
  const input = Object.entries(binding.arguments).map(
    ([name, field]) => [name, getValueAt(args, field)] as const,
  );
  const present = input.filter((entry): entry is [string, Json] => entry[1] !== undefined);
  return {
    tool: binding.tool,
    arguments: Object.fromEntries(present),
    resultField: binding.resultField,
  };
}

/** The write's targets, from its `preview` binding or from a known file server. */
export function listTargets(config: Config, tool: ToolDescriptor, args: JsonObject): Target[] {
  const preview = findToolEntry(config, tool)?.preview;
  if (preview) {
    const targetRead = buildTargetRead(preview, args);
    const name = Object.values(targetRead.arguments)
      .map((value) => toText(value))
      .join(' ');
    return [
      {
        name: name || tool.name,
        read: targetRead,
        predict: () => ({ text: toContent(getValueAt(args, preview.contentField)) }),
      },
    ];
  }
  const server = findToolFileServer(config, tool);
  return server && tool.server ? getFileTargets(server, tool.server.remoteName, args) : [];
}

/** The read that checks whether the write happened, if its binding names one. */
export function getCheckRead(
  config: Config,
  tool: ToolDescriptor,
  args: JsonObject,
): TargetRead | undefined {
  const check = findToolEntry(config, tool)?.check;
  return check && buildTargetRead(check, args);
}

export function toContent(value: Json | undefined): string | undefined {
  return value === undefined || typeof value === 'string' ? value : stringifyJson(value, 2);
}

/** Returns an error if a `preview` or `check` binding names anything but one of the read tools. */
export function findBindingError(config: Config, tools: ToolDescriptor[]): string | undefined {
  for (const tool of tools) {
    const entry = findToolEntry(config, tool);
    for (const field of ['preview', 'check'] as const) {
      const readName = entry?.[field]?.tool;
      if (readName && !tools.some(({ name, effect }) => name === readName && effect === 'read')) {
        return `The ${field} of ${tool.name} names "${readName}", which is not one of the agent's read tools.`;
      }
    }
  }
  return undefined;
}
