import type { Clock } from '../util/clock.ts';

const MAX_IDLE_ENTRIES = 4;

interface Closable {
  toolbox: { close(): Promise<void> };
}

/** Keeps the servers of a few waiting runs open until the idle timeout, so a prompt answer reuses them. */
export class IdleServerPool<Resources extends Closable> {
  readonly #idle = new Map<string, { resources: Resources; cancelTimer: () => void }>();
  readonly #closing = new Set<Promise<void>>();
  readonly #clock: Clock;
  readonly #idleTimeoutMs: number;

  constructor(clock: Clock, idleTimeoutMs: number) {
    this.#clock = clock;
    this.#idleTimeoutMs = idleTimeoutMs;
  }

  async add(key: string, resources: Resources): Promise<void> {
    if (this.#idleTimeoutMs <= 0) return resources.toolbox.close();
    const [oldestKey = ''] = this.#idle.keys();
    if (this.#idle.size >= MAX_IDLE_ENTRIES) void this.drop(oldestKey);
    this.#idle.set(key, {
      resources,
      cancelTimer: this.#clock.after(this.#idleTimeoutMs, () => void this.drop(key)),
    });
  }

  take(key: string): Resources | undefined {
    const entry = this.#idle.get(key);
    entry?.cancelTimer();
    this.#idle.delete(key);
    return entry?.resources;
  }

  async drop(key: string): Promise<void> {
    const closing = this.take(key)?.toolbox.close();
    if (!closing) return;
    this.#closing.add(closing);
    await closing;
    this.#closing.delete(closing);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#closing, ...[...this.#idle.keys()].map((key) => this.drop(key))]);
  }
}
