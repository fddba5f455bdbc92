// PostgreSQL notifies of changes. It is also polled, because no notification signals that a driver has died.
import { setTimeout as sleep } from 'node:timers/promises';
import { ReinsError } from '../../util/errors.ts';
import type { PostgresStore } from '../../stores/postgres/store.ts';
import type { IndexedRun, RunSource, RunStamp } from './source.ts';

const MIN_POLL_INTERVAL_MS = 200;
const MAX_POLL_INTERVAL_MS = 1500;
/** Well below the store's own timeouts, so that an unresponsive network is reported early. */
const TIMEOUT_MS = 8000;

export class PostgresSource implements RunSource {
  readonly store: PostgresStore;
  readonly name: string;
  readonly #changedRunIds = new Set<string>();
  /** Set once the store is watched. */
  #wake: (() => void) | undefined;

  constructor(store: PostgresStore) {
    this.store = store;
    this.name = store.address;
  }

  getListingStamp(): Promise<string> {
    return this.#withTimeout(this.store.listingStamp());
  }

  async getRunStamp(runId: string): Promise<RunStamp> {
    const stamp = (await this.#withTimeout(this.store.stamps([runId]))).get(runId) ?? '';
    return { stamp, driven: stamp.endsWith(' driven') };
  }

  async listOutdated(runs: IndexedRun[]): Promise<string[]> {
    const stamps = await this.#withTimeout(this.store.stamps(runs.map(({ id }) => id)));
    return runs.flatMap(({ id, stamp }) => (stamp && stamps.get(id) === stamp ? [] : id));
  }

  sortNewestFirst(runIds: Iterable<string>): string[] {
    return [...runIds];
  }

  async waitForNextPoll(): Promise<string[]> {
    if (!this.#wake)
      this.store.watch((id) => {
        if (id) this.#changedRunIds.add(id);
        this.#wake?.();
      });
    const { promise: notified, resolve } = Promise.withResolvers<void>();
    this.#wake = resolve;
    await sleep(MIN_POLL_INTERVAL_MS);
    if (this.#changedRunIds.size === 0) await Promise.race([notified, sleep(MAX_POLL_INTERVAL_MS)]);
    const ids = [...this.#changedRunIds];
    this.#changedRunIds.clear();
    return ids;
  }

  #withTimeout<Value>(query: Promise<Value>): Promise<Value> {
    const { promise, resolve, reject } = Promise.withResolvers<Value>();
    const createTimeoutError = () =>
      new ReinsError('store_failed', `The store at ${this.name} does not answer.`);
    const timer = setTimeout(() => reject(createTimeoutError()), TIMEOUT_MS);
    void query.then(resolve, reject).finally(() => clearTimeout(timer));
    return promise;
  }
}
