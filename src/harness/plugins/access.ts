// A runtime's entry point to its plugins. The rest of this directory loads on first use.
import path from 'node:path';
import type { Config } from '../config/config.ts';
import { type PluginPin, getPluginBinding } from '../config/plugin-config.ts';
import type { AgentSnapshot, AgentSource } from '../config/snapshot.ts';
import type { Clock } from '../util/clock.ts';
import { getErrorMessage } from '../util/errors.ts';
import { getReinsHome } from '../util/home.ts';
import type { Store } from '../stores/store.ts';
import type { ServerSource } from '../tools/toolbox.ts';
import type { Plugins } from '../config/plugin-api.ts';
import type { PruneRequest } from './prune.ts';

export class PluginAccess {
  /** The plugins directory, if it is not the one in REINS_HOME. */
  readonly customDirectory: string | undefined;
  readonly #clock: Clock;

  constructor(pluginsDir: string | undefined, clock: Clock) {
    this.customDirectory = pluginsDir && path.resolve(pluginsDir);
    this.#clock = clock;
  }

  get #dir(): string {
    return this.customDirectory || path.join(getReinsHome(), 'plugins');
  }

  async loadOperations(): Promise<Plugins> {
    return (await import('./installs.ts')).createPluginOperations(this.#dir, this.#clock);
  }

  #pinAll({ plugins }: Config): Promise<PluginPin>[] {
    return plugins.map(async (entry) => (await import('./pin.ts')).pinPlugin(this.#dir, entry));
  }

  /** Returns a snapshot's pins, or those a new run would get, and records that `store` uses their builds. */
  async getPins(agent: AgentSource | AgentSnapshot, store?: Store): Promise<PluginPin[]> {
    const pins = ('pins' in agent && agent.pins) || (await Promise.all(this.#pinAll(agent.config)));
    for (const { digest } of pins)
      await (await import('./prune.ts')).recordUse(this.#dir, digest, store);
    return pins;
  }

  async prune(request: PruneRequest): Promise<string[]> {
    return (await import('./prune.ts')).pruneBuilds(this.#dir, request);
  }

  /** Omits the plugins that cannot be pinned for a new run. */
  async getUsablePins(config: Config): Promise<PluginPin[]> {
    const results = await Promise.allSettled(this.#pinAll(config));
    return results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
  }

  async listErrors(config: Config): Promise<string[]> {
    const results = await Promise.allSettled(this.#pinAll(config));
    return results.flatMap((result) =>
      result.status === 'rejected' ? [getErrorMessage(result.reason)] : [],
    );
  }

  /** Rejects a new run if a plugin has been disabled or removed, however old the run's snapshot is. */
  async checkEnabled({ plugins }: Config): Promise<void> {
    for (const { id } of plugins) await (await import('./pin.ts')).readEnabledRecord(this.#dir, id);
  }

  createSources({ plugins }: Config, pins: PluginPin[]): ServerSource[] {
    return plugins.flatMap((entry) =>
      pins
        .filter(({ id }) => id === entry.id)
        .map((pin) => ({
          binding: getPluginBinding(pin.id),
          tools: entry.tools.map(({ name }) => ({ name, remoteName: name })),
          connect: async (context, log) => {
            const { loadBuild } = await import('./builds.ts');
            const { connectBuild } = await import('./connect.ts');
            return connectBuild(loadBuild(this.#dir, pin.digest), { entry, pin }, context, log);
          },
        })),
    );
  }
}
