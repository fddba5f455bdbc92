// Separate from the synchronizer, so that the journal code loads only once a run has changed.
import { DamageError } from '../../journal/journal.ts';
import { getErrorMessage, hasCode } from '../../util/errors.ts';
import type { RunSource, RunStamp } from './source.ts';

/**
 * Returns the result of `readContents` with the run's stamp, or undefined if there is no such run.
 * A damaged or unreadable run gets the contents of `buildFallback`. Rejects only in a store outage,
 * which says nothing about the run, so its indexed state remains.
 */
export async function readStampedRun<Contents>(
  source: RunSource,
  runId: string,
  readContents: (driven: boolean) => Promise<Contents>,
  buildFallback: (cause: DamageError['damage'] | string) => Contents,
): Promise<(Contents & RunStamp) | undefined> {
  // An empty stamp is always outdated, so an unreadable run is retried.
  const emptyStamp = { stamp: '', driven: false };
  let stamp = emptyStamp;
  try {
    // Taken first, so that a change during the read makes the result outdated.
    stamp = await source.getRunStamp(runId);
    return { ...(await readContents(stamp.driven)), ...stamp };
  } catch (error) {
    if (source.store.shared && hasCode(error, 'store_failed')) throw error;
    if (hasCode(error, 'not_found') || (await source.store.wasRemoved(runId))) return undefined;
    return error instanceof DamageError
      ? { ...buildFallback(error.damage), ...stamp }
      : { ...buildFallback(getErrorMessage(error)), ...emptyStamp };
  }
}
