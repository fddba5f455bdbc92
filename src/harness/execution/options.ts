// The options of a runtime, and of one call that drives a run.
import type { SecretLookup } from '../config/secrets.ts';
import type { AgentSource } from '../config/snapshot.ts';
import type { RunUpdate } from '../journal/report.ts';
import type { EmbeddedModels } from '../models/connect.ts';
import type { Gate } from '../policy/gate.ts';
import type { GrantBook } from '../policy/grants.ts';
import type { Store } from '../stores/store.ts';
import type { Tool } from '../tools/define-tool.ts';
import type { Clock } from '../util/clock.ts';
import type { Hooks } from './hooks.ts';

export interface RuntimeOptions {
  /** AI SDK language models, for configs with `provider.mode: "embedded"`, by `binding`. */
  models?: EmbeddedModels;
  tools?: Tool[];
  /** Called for a secret that is not in the environment. */
  secret?: SecretLookup;
  /** The name under which decisions are recorded. Default: the OS user. */
  operator?: string;
  /** How long a waiting run's servers stay running, for a prompt answer. Default: 0. */
  lingerMs?: number;
  /** The store of standing grants, such as `fileGrants(dir)`. Without it, there are none. */
  grants?: GrantBook;
  /**
   * The agents whose runs in a shared store this runtime may drive, besides those that it is given
   * to run. Load them from local files, never from a report.
   */
  agents?: AgentSource[] | (() => AgentSource[] | Promise<AgentSource[]>);
  hooks?: Hooks;
  /** Replaces or wraps the gate. Unlike a hook it can allow more, even the paths that Reins protects. */
  gate?: (builtIn: Gate, agent: AgentSource) => Gate;
  /** Where plugins are installed. Default: `plugins` in REINS_HOME. */
  pluginsDir?: string;
  clock?: Clock;
}

export interface RunContext {
  /** Without one, the run exists only during the call. */
  store?: Store;
  onUpdate?: (update: RunUpdate) => void;
  /** Refuses to start without a store that outlives the process. */
  durable?: boolean;
  /** Cancels the run. A write in flight becomes unknown. */
  signal?: AbortSignal;
  /** Ends the attempt immediately, as `signal` does, but leaves the run paused. */
  interrupt?: AbortSignal;
  /** Lets a write in flight finish, then leaves the run paused. */
  pause?: AbortSignal;
}

export interface StoreContext {
  store: Store;
}
