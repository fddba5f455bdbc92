// The operations on plugins. Every result is plain JSON, and expected failures reject with a `ReinsError`.
import type { Effect } from './config.ts';
import type { JsonObject } from '../util/json.ts';
import type { ToolOutcome } from './tool.ts';
import type { Implementation, Permissions, PluginManifest } from './plugin-manifest.ts';

export interface PluginTool {
  name: string;
  description: string;
  effect: Effect;
  /** Absent for an `.mcpb`, whose server reports its schemas only once it runs. */
  inputSchema?: JsonObject;
}

export interface PluginSecret {
  name: string;
  description: string;
  optional: boolean;
  /** The name under which its value is looked up: in the environment, then with the front end. */
  variable: string;
}

/** One build of a plugin, as its bundle describes it. All of its text is the author's. */
export interface PluginBuild {
  kind: 'reins' | 'mcpb';
  id: string;
  version: string;
  description: string;
  /** The SHA-256 of the bundle's file, in hex. */
  digest: string;
  /** An `.mcpb` may have more tools than it lists. All of its tools are writes. */
  tools: PluginTool[];
  /** The first is used unless an agent selects another. */
  implementations: Implementation[];
  /** Whether it runs as Wasm by default. If not, it has the user's full rights, despite `permissions`. */
  sandboxed: boolean;
  permissions: Permissions;
  /**
   * The JSON Schema of its configuration. That of an `.mcpb` is made from `user_config`, with the
   * formats "directory" and "file" for paths, and its sensitive fields are among the secrets.
   */
  configSchema: JsonObject;
  secrets: PluginSecret[];
  /** The argv that an `.mcpb` starts, with its placeholders unexpanded. */
  command?: string[];
}

export interface PluginChange {
  subject: 'tool' | 'host' | 'folder' | 'secret' | 'setting' | 'implementation' | 'command';
  change: 'added' | 'removed' | 'changed';
  name: string;
  /** What differs, such as "read → write". */
  detail?: string;
  /** The new build has more capabilities or access than the installed one. */
  widens: boolean;
}

export interface PluginReview {
  build: PluginBuild;
  /** `same`: this build is already in use, and installing it changes nothing. */
  action: 'install' | 'upgrade' | 'downgrade' | 'same';
  /** The build in use, and how this one differs from it. */
  installed?: { version: string; digest: string };
  changes: PluginChange[];
  /** Sentences to show before installing, such as that a signature was not checked. */
  warnings: string[];
}

export interface PluginSettings {
  /** Stored with each run, so never a secret. An agent's own `config` overrides it field by field. */
  config: JsonObject;
  /** Overrides the variables for the plugin's secrets. Maps each secret's name to a variable. */
  secretRefs: Record<string, string>;
}

export interface InstalledPlugin {
  /** The build that new runs use. */
  build: PluginBuild;
  enabled: boolean;
  installedAt: number;
  /** The build directory of a plugin under development. Each new run uses its current content. */
  linkedFrom?: string;
  settings: PluginSettings;
  /** Why the settings are invalid for this build, such as a required field that is not set. */
  settingsFault?: string;
  /** The other builds that `rollBack` can return to, the last used first. */
  earlier: { version: string; digest: string }[];
}

export interface DamagedPlugin {
  id: string;
  message: string;
}

/** From `runtime.plugins()`. Any number of processes may use one directory at once. */
export interface Plugins {
  /** Verifies a `.reins-plugin` or an `.mcpb`. Runs none of its code and writes nothing. */
  review(file: string): Promise<PluginReview>;
  /** Installs the file atomically, if it still has the reviewed digest. Settings are preserved. Runs none of its code. */
  install(file: string, digest: string): Promise<InstalledPlugin>;
  list(): Promise<InstalledPlugin[]>;
  /** The plugins that `list` omits, since their records cannot be read. They can be removed. */
  damaged(): Promise<DamagedPlugin[]>;
  /** Replaces each field of `settings`. Invalid values are refused; required ones may be left to agents. */
  configure(id: string, settings: Partial<PluginSettings>): Promise<InstalledPlugin>;
  /** A disabled plugin starts no new run. Existing runs continue to use it. */
  setEnabled(id: string, enabled: boolean): Promise<InstalledPlugin>;
  /** Restores an earlier build, by default the last one used. This also removes a link. */
  rollBack(id: string, version?: string): Promise<InstalledPlugin>;
  /** Unregisters the plugin and deletes its settings. `runtime.prune` deletes its files once no run uses them. */
  remove(id: string): Promise<void>;
  /** Makes new runs use a build directory instead of any installed build. */
  link(directory: string): Promise<InstalledPlugin>;
}

/** Options of `openPlugin`, which installs nothing. */
export interface OpenOptions {
  /** Default: the preferred one. */
  implementation?: Implementation;
  config?: JsonObject;
  /** Secret values, by the plugin's names for them. */
  secrets?: Record<string, string>;
  /** The base of granted relative directories. Default: the current directory. */
  workingDir?: string;
  /** The timeout of each call. Default: 60 s. */
  timeoutMs?: number;
}

/** A started plugin, behind the same boundary as in a run. Its results and log have secrets masked. */
export interface OpenPlugin {
  manifest: PluginManifest;
  implementation: Implementation;
  /** An unknown tool or invalid arguments give a failed outcome. Restarts the plugin after a crash. */
  call(name: string, args: JsonObject, options?: { signal?: AbortSignal }): Promise<ToolOutcome>;
  log(): string;
  close(): Promise<void>;
}

/** The code of each implementation that was built. */
export type BuiltCode = Partial<Record<Implementation, Uint8Array>>;
