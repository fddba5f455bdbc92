/** Runs tasks one at a time, in FIFO order. A rejected task does not block later ones. */
export class Mutex {
  #tail: Promise<unknown> = Promise.resolve();

  run<T>(task: () => Promise<T>): Promise<T> {
    const result = this.#tail.then(task);
    this.#tail = result.catch(() => {});
    return result;
  }

  /** Resolves when every task queued so far has settled. */
  waitForIdle(): Promise<unknown> {
    return this.#tail;
  }
}

/** One `Mutex` for each key. A key's entry is deleted when its last task has settled. */
export class KeyedMutex {
  readonly #tail = new Map<unknown, Promise<unknown>>();

  run<T>(key: unknown, task: () => Promise<T>): Promise<T> {
    const result = Promise.resolve(this.#tail.get(key)).then(task);
    const settled: Promise<unknown> = result
      .catch(() => {})
      .then(() => this.#tail.get(key) === settled && this.#tail.delete(key));
    this.#tail.set(key, settled);
    return result;
  }

  waitForIdle(): Promise<unknown> {
    return Promise.all(this.#tail.values());
  }
}

const CONCURRENCY = 8;

/**
 * Calls `task` for each item, `CONCURRENCY` at a time, so that disk I/O overlaps. It stops at the
 * first failure, and rejects only after the running tasks have settled.
 */
export function forEachConcurrent<T>(
  items: Iterable<T>,
  task: (item: T) => Promise<unknown>,
): Promise<void> {
  // A loop that throws closes the generator, which ends the other loops.
  const queue = (function* () {
    yield* items;
  })();
  const drainQueue = async () => {
    for (const item of queue) await task(item);
  };
  return awaitAll(...Array.from({ length: CONCURRENCY }, drainQueue));
}

/** Like `Promise.all`, but rejects only after every promise has settled. */
export async function awaitAll(...promises: Promise<unknown>[]): Promise<void> {
  await Promise.allSettled(promises);
  await Promise.all(promises);
}
