import type { RunSummary } from './report.ts';

/** A revert has no model, so a message, a fork or a new run of its event would do nothing. */
export const describeRevertRefusal = ({ runId }: NonNullable<RunSummary['reverts']>) =>
  `This run is a revert and has no model, so it cannot take a message, be forked or run again. Use run ${runId}, which it reverts.`;

/** Why the run's event must not start a new run, which could repeat a write whose outcome is unresolved. */
export function getRerunRefusal(run: RunSummary): string | undefined {
  if (run.waits.some(({ reason }) => reason === 'unknown_write_outcome'))
    return 'A write of this run has an unknown outcome. Say whether it happened first.';
  if (run.writeInFlight) return 'A write of this run has been sent and has no outcome yet.';
  if (run.damage && !run.damage.closed)
    return 'The damage could hide a write. Check what the run did, and close it first.';
  return undefined;
}
