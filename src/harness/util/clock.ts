/** The time source. It is injected, so that a simulation can control it. */
export interface Clock {
  /** Milliseconds since the Unix epoch. */
  now(): number;
  /** Milliseconds since an arbitrary origin. Unaffected by changes to the system time. */
  monotonic(): number;
  /** Returns a function that cancels the timer. */
  after(delayMs: number, callback: () => void): () => void;
}

/** A timer that is later than this was delayed by a suspension or a blocked event loop. */
const MAX_TIMER_JITTER_MS = 20;
const MAX_CATCH_UP_MS = 500;

export const systemClock: Clock = {
  now: () => Date.now(),
  monotonic: () => process.uptime() * 1000,
  // Node runs expired timers before it polls for I/O, so a timeout would win against an exit or a
  // reply that is already waiting. One poll comes first, and more after a suspension, since a reply
  // that exceeds a pipe's buffer takes several.
  after(delayMs, callback) {
    const dueMs = performance.now() + delayMs;
    let immediate: NodeJS.Immediate | undefined;
    const callAfterPoll = () => (immediate = setImmediate(callback));
    let timer = setTimeout(() => {
      const lateMs = performance.now() - dueMs;
      if (lateMs <= MAX_TIMER_JITTER_MS) callAfterPoll();
      else timer = setTimeout(callAfterPoll, Math.min(lateMs, MAX_CATCH_UP_MS));
    }, delayMs);
    return () => {
      clearTimeout(timer);
      clearImmediate(immediate);
    };
  },
};

/** Resolves early if `signal` is aborted. */
export function sleep(clock: Clock, delayMs: number, signal?: AbortSignal): Promise<void> {
  if (signal?.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const wake = () => {
      cancelTimer();
      signal?.removeEventListener('abort', wake);
      resolve();
    };
    const cancelTimer = clock.after(delayMs, wake);
    signal?.addEventListener('abort', wake);
  });
}
