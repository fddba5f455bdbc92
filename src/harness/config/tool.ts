import type { Effect } from './config.ts';
import type { PluginPin } from './plugin-config.ts';
import type { ArtifactMapping } from './server-config.ts';
import type { Json, JsonObject } from '../util/json.ts';

/** A tool's metadata, frozen in the run's snapshot. */
export interface ToolDescriptor {
  name: string;
  version: string;
  description: string;
  effect: Effect;
  inputSchema: JsonObject;
  /** The tool's MCP server, plugin or command, and its name there. Absent for the runtime's own tools. */
  server?: { binding: string; remoteName: string };
  /** For a plugin's tool: the plugin's build. */
  plugin?: Pick<PluginPin, 'id' | 'digest' | 'implementation' | 'linked'>;
  artifact?: ArtifactMapping;
  /** The entry in the config's `agents` that a call to this tool runs. */
  agent?: string;
  /** Why the tool cannot be used, such as a schema that does not compile. It is then not offered. */
  fault?: string;
}

export interface ToolReply {
  /** `failed` is an error reply: the tool may still have had an effect. */
  state: 'succeeded' | 'failed';
  /** The structured result if there is one, otherwise the text. */
  output: Json;
  /** Text that accompanied a structured result and is not a copy of it. */
  text?: string;
  /** Images and other binary content. Each becomes an artifact. */
  files?: { mediaType: string; bytes: Uint8Array }[];
}

export type ToolOutcome =
  | ToolReply
  /** The call never left this process, so it had no effect. */
  | { state: 'unsent'; message: string }
  /** The call was sent and no reply arrived. For a write, the outcome is unknown. */
  | {
      state: 'unanswered';
      code: 'timeout' | 'disconnected' | 'aborted' | 'exception';
      message: string;
      /** False only when the call's receiver is known to have stopped. */
      mayStillAct: boolean;
      /** The tail of the server's log. */
      log?: string;
      /** Resolves with a late reply, if one arrives. Never rejects. */
      late?: Promise<ToolReply | undefined>;
    };

/** A form for the operator to fill in. */
export interface Question {
  message: string;
  /** The JSON Schema of an object. */
  schema: JsonObject;
}

/** `cancel` means that nobody answered. */
export type InputAnswer =
  { action: 'accept'; content: JsonObject } | { action: 'decline' | 'cancel' };

export interface Progress {
  progress: number;
  total?: number;
  message?: string;
}

export interface ToolCall {
  invocationId: string;
  effect: Effect;
  arguments: JsonObject;
  /** Extra `_meta` for a write to an MCP server. */
  meta?: JsonObject;
  /** Aborted when the run is cancelled or the attempt ends. */
  signal: AbortSignal;
  /**
   * Asks the operator one question at a time. The call's timeout must be paused meanwhile. A write
   * stays open until the answer is durable. A read gets `cancel` unless the answer is already
   * recorded: its reply is then discarded, and it runs again once the operator has answered.
   */
  ask: (question: Question) => Promise<InputAnswer>;
  onProgress(progress: Progress): void;
  /** For a tool that starts a process for each call, whose id the intent could not record. */
  onStart?: (process: ServerProcess) => void;
}

/** A local server's process group, recorded with each intent so that recovery can find it. */
export interface ServerProcess {
  host: string;
  pid: number;
  /** Inherited by all of its descendants. Without it, a descendant in another session cannot be found. */
  marker?: number;
  /** With `marker`: the Linux PID namespace in which the descendants are visible. */
  pidNamespace?: string;
}

/** A tool as its server lists it. `readOnlyHint` is untrusted: it suggests an effect, and never sets one. */
export interface ListedTool {
  remoteName: string;
  description: string;
  readOnlyHint?: boolean;
}

/** One live connection to an MCP server or a plugin. */
export interface Server {
  /** The configured and discovered tools, as the server describes them now. */
  readonly tools: ToolDescriptor[];
  /** Every tool that the server has, configured or not. */
  readonly listed: ListedTool[];
  readonly process?: ServerProcess;
  /** False once it has exited, disconnected or been stopped. */
  readonly connected: boolean;
  /**
   * Lists the tools again if they may have changed, before a call with `effect`. Rejects if the
   * connection is unusable.
   */
  refresh(effect: Effect, signal: AbortSignal): Promise<void>;
  /**
   * Sends the call at most once and never rejects. Before it reports a write unanswered, it stops
   * a local server and all of its descendants.
   */
  call(remoteName: string, call: ToolCall): Promise<ToolOutcome>;
  /** The tail of its log, masked. */
  log(): string;
  /** Resolves when a local server's process tree has exited. A `late` reply can still arrive. */
  close(): Promise<void>;
}

export interface ServerContext {
  workingDir: string;
  /** The value of each secret that the server's config names, by the operator's name for it. */
  secrets: ReadonlyMap<string, string>;
  /** Masks secret values. Apply it before truncating a log, or part of a secret may remain. */
  mask: (text: string) => string;
  /** Absolute paths that a bundled server must refuse to access. */
  protectedPaths: string[];
  /** Globs, relative to `workingDir`, that a bundled server must exclude from searches. */
  unsearchable?: string[];
  /** A bundled server must also exclude protected files from searches. */
  skipProtected?: boolean;
  /** Aborts the start-up. */
  signal?: AbortSignal;
}
