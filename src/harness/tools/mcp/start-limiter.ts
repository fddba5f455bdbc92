// Many programs that start together starve this process, and each other, of CPU time.
import { availableParallelism } from 'node:os';

export const MAX_CONCURRENT_STARTS = Math.max(4, availableParallelism());
/** A start that hangs, or waits for a download, releases its slot after this and continues. */
export const MAX_SLOT_MS = 5000;

const waiters = new Set<() => void>();
let activeCount = 0;

/**
 * Waits in FIFO order for a slot to start a server, and returns the function that releases it.
 * Aborting `signal` ends the wait immediately.
 */
export function acquireStartSlot(signal?: AbortSignal): Promise<() => void> {
  return new Promise((resolve) => {
    const acquireSlot = () => {
      waiters.delete(acquireSlot);
      signal?.removeEventListener('abort', acquireSlot);
      activeCount++;
      let isReleased = false;
      const releaseSlot = () => {
        if (isReleased) return;
        isReleased = true;
        clearTimeout(timer);
        if (--activeCount < MAX_CONCURRENT_STARTS) waiters.values().next().value?.();
      };
      const timer = setTimeout(releaseSlot, MAX_SLOT_MS);
      resolve(releaseSlot);
    };
    if (activeCount < MAX_CONCURRENT_STARTS || signal?.aborted) return acquireSlot();
    waiters.add(acquireSlot);
    signal?.addEventListener('abort', acquireSlot);
  });
}
