import type { Config } from '../../config/config.ts';
import { systemClock } from '../../util/clock.ts';
import { ledgerOf } from '../../operations/ledger-entry.ts';
import { observeRun, withStoredRun } from '../../journal/access.ts';
import { Journal } from '../../journal/journal.ts';
import type { StoredRun } from '../../stores/store.ts';
import { readStampedRun } from '../indexing/read-run.ts';
import type { RunSource } from '../indexing/source.ts';
import type { LedgerRun } from './tables.ts';

async function readContents(runId: string, stored: StoredRun): Promise<Omit<LedgerRun, 'stamp'>> {
  // A write that preceded a rebinding is listed with the servers that it was sent to.
  const sentWrites: [invocationId: string, servers: Config['mcp'] | undefined][] = [];
  let reboundServers: Config['mcp'] | undefined;
  const journal = await Journal.read(runId, stored, systemClock, (record) => {
    if (record.type === 'rebound') reboundServers = record.bindings.mcp;
    else if (record.type === 'intent') sentWrites.push([record.id, reboundServers]);
  });
  const originalServers = journal.state.manifest.snapshot.config.mcp;
  const report = await observeRun(journal);
  const earlierServers = new Map(
    sentWrites.map(([id, servers]) => [id, servers ?? originalServers]),
  );
  const { state, damage, writeInFlight } = report.run;
  const isTerminal = state === 'succeeded' || state === 'cancelled';
  return {
    runId,
    // A write with an unknown outcome can be resolved, or get a late reply, after its run has ended.
    volatile: !isTerminal || writeInFlight || report.invocations.some(({ unknown }) => unknown),
    error: damage?.message,
    entries: ledgerOf({ ...report, earlierServers }),
  };
}

export const readLedgerRun = (source: RunSource, runId: string): Promise<LedgerRun | undefined> =>
  readStampedRun(
    source,
    runId,
    () => withStoredRun(source.store, runId, (stored) => readContents(runId, stored)),
    (cause) => {
      const error = typeof cause === 'string' ? cause : cause.message;
      return { runId, volatile: true, error, entries: [] };
    },
  );
