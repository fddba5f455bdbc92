import type { Candidate } from '../config/provider-config.ts';
import { type Failure, isTransient } from './failure.ts';

const DEFAULT_RETRIES = 4;
const FIRST_DELAY_MS = 2000;
const MAX_DELAY_MS = 60_000;
/** A longer Retry-After causes a failover instead of a retry. */
const MAX_RETRY_AFTER_MS = 120_000;

/**
 * Selects the model for the next request. A successful fallback stays `current`, and keeps its cache,
 * until it fails. Each attempt has its own instance, so a resumed run starts with the primary.
 */
export class ModelFailover {
  current: Candidate;
  /** The retry count of `current` since the last reply. */
  retries = 0;
  /** Why each candidate has failed since the last reply. */
  readonly reasons = new Map<Candidate, string>();
  readonly #candidates: Candidate[];

  constructor(candidates: [Candidate, ...Candidate[]]) {
    this.#candidates = candidates;
    this.current = candidates[0];
  }

  recordSuccess(): void {
    this.retries = 0;
    if (this.reasons.size > 0) this.reasons.clear();
  }

  /** Counts a retry and returns its delay, or undefined if there is none. `jitter` is from 0 to 1. */
  scheduleRetry(failure: Failure, jitter: number): number | undefined {
    const { retryAfterMs = 0 } = failure;
    const maxRetries = this.current.maxRetries ?? DEFAULT_RETRIES;
    if (!isTransient(failure) || this.retries >= maxRetries || retryAfterMs > MAX_RETRY_AFTER_MS)
      return undefined;
    const halfDelayMs = Math.min(FIRST_DELAY_MS * 2 ** this.retries++, MAX_DELAY_MS) / 2;
    return Math.round(Math.max(retryAfterMs, halfDelayMs) + halfDelayMs * jitter);
  }

  /** Selects the next candidate. Returns false when none remains. */
  failOver(reason: string): boolean {
    this.reasons.set(this.current, reason);
    this.retries = 0;
    const next = this.#candidates.find((candidate) => !this.reasons.has(candidate));
    this.current = next ?? this.current;
    return next !== undefined;
  }
}
