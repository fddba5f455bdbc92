// Distributes runs among workers through pg-boss. A job is only a hint: the driver lock decides who
// drives a run, and a run that is still ready is offered again. So jobs need no retries.
import { PgBoss } from 'pg-boss';
import { computeJsonDigest } from '../../util/json.ts';
import type { Database } from '../../stores/postgres/database.ts';

interface Offer {
  runId: string;
  queue: string;
  /** Lower is older, and goes first. */
  number: number;
}

/** Each agent has one queue for runs that may start in any directory, and one for each directory. */
export const getQueueName = (identity: string, directory: string | undefined) =>
  `run-${computeJsonDigest([identity, directory ?? null]).slice(0, 32)}`;

export class Jobs {
  readonly #boss: PgBoss;
  readonly #fail: Database['rethrow'];

  constructor(database: Database) {
    this.#fail = database.rethrow;
    this.#boss = new PgBoss({
      schema: 'reins_jobs',
      schedule: false,
      db: { executeSql: (text, values) => database.execute(text, values) },
    });
    // pg-boss retries its own maintenance, and a worker reports an outage from its own queries.
    this.#boss.on('error', () => {});
  }

  async start(queues: string[]): Promise<void> {
    await this.#boss.start().catch(this.#fail);
    // `short` keeps one waiting job for each run, however many workers offer it.
    const options = { policy: 'short', retryLimit: 0, deleteAfterSeconds: 3600 };
    for (const queue of queues) await this.#boss.createQueue(queue, options).catch(this.#fail);
  }

  async offer(offers: Offer[]): Promise<void> {
    for (const [queue, group] of Map.groupBy(offers, (offer) => offer.queue)) {
      // Workers that insert in one order cannot deadlock.
      const jobs = group
        .toSorted((a, b) => a.number - b.number)
        .map(({ runId, number }) => ({ singletonKey: runId, priority: -number, data: { runId } }));
      await this.#boss.insert(queue, jobs).catch(this.#fail);
    }
  }

  /** Removes up to `batchSize` jobs from `queue`, and returns their run ids. */
  async take(queue: string, batchSize: number): Promise<string[]> {
    const jobs = await this.#boss
      .fetch<{ runId?: unknown } | null>(queue, { batchSize })
      .catch(this.#fail);
    const ids = jobs.map(({ id }) => id);
    // A job that is not deleted expires.
    if (ids.length > 0) this.#boss.deleteJob(queue, ids).catch(() => {});
    return jobs.map(({ data }) => String(data?.runId));
  }

  stop(): Promise<void> {
    return this.#boss.stop({ graceful: false, close: false }).catch(() => {});
  }
}
