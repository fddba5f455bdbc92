// The three meanings of "finished", from the weakest to the strongest. Runs in a browser.
import type { RunSummary } from './report.ts';

/** Whether `status`, a run's state or a record's type, is an ending. A failed run can be resumed. */
export const isEnded = (status: string | undefined): boolean =>
  status === 'failed' || isFinal(status);

/** Whether `status`, a run's state or a record's type, is an ending that no resume reverses. */
export const isFinal = (status: string | undefined): boolean =>
  status === 'succeeded' || status === 'cancelled';

/** Whether the run can have no further effect: it is final, with no write in flight or unresolved. */
export function isTerminal({ state, waits, writeInFlight, damage }: RunSummary): boolean {
  if (damage) return damage.closed !== undefined;
  return isFinal(state) && waits.length === 0 && !writeInFlight;
}
