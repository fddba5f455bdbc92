import { systemClock } from '../../util/clock.ts';

/** A call's timeout, which pauses while a question waits for the operator. */
export class PausableTimeout {
  readonly #onExpiry: () => void;
  #remainingMs: number;
  #resumedAt = 0;
  #cancelTimer: (() => void) | undefined;
  /** The timer runs only while this is 0. */
  #pauseCount = 1;

  constructor(timeoutMs: number, onExpiry: () => void) {
    this.#remainingMs = timeoutMs;
    this.#onExpiry = onExpiry;
    this.#resume();
  }

  #resume(): void {
    if (--this.#pauseCount > 0) return;
    this.#resumedAt = performance.now();
    this.#cancelTimer = systemClock.after(Math.max(this.#remainingMs, 0), this.#onExpiry);
  }

  stop(): void {
    if (this.#pauseCount++ > 0) return;
    this.#cancelTimer?.();
    this.#remainingMs -= performance.now() - this.#resumedAt;
  }

  async pauseDuring<T>(wait: () => Promise<T>): Promise<T> {
    this.stop();
    return wait().finally(() => this.#resume());
  }
}
