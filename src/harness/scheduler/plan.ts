// Selects the ready runs that may start now, and gives each of the others a hold.
import type { Hold } from '../format/queue.ts';
import { DirectoryClaims } from './claims.ts';

export interface Candidate {
  id: string;
  createdAt: number;
  /** Runs with the same key share a `concurrency` limit. */
  agentKey: string;
  concurrency: number;
  /** The directory that it must lock. */
  directory: string | undefined;
  /** In a shared store, the working directory of a run that has made a call. Such runs go first. */
  pinnedDirectory: string | undefined;
}

/**
 * `locks` maps run ids to locked directories. `concurrency` replaces each agent's limit. Each start's
 * `load` is the number of its agent's runs that are driven or start before it.
 */
export function planStarts<Run extends Candidate>(
  ready: Run[],
  driven: Candidate[],
  locks: ReadonlyMap<string, string>,
  concurrency?: number,
): { starts: { run: Run; load: number }[]; holds: Map<string, Hold> } {
  const starts = [];
  const holds = new Map<string, Hold>();
  const loads = new Map<string, number>();
  const claims = new DirectoryClaims<Hold>();
  for (const [runId, directory] of locks) claims.add(directory, { reason: 'folder', runId });
  for (const { id, agentKey, directory } of driven) {
    loads.set(agentKey, (loads.get(agentKey) ?? 0) + 1);
    // A run that is starting may not have its lock yet.
    if (directory && !locks.has(id)) claims.add(directory, { reason: 'folder', runId: id });
  }

  const ordered = ready.toSorted(
    (a, b) =>
      Number(!a.pinnedDirectory) - Number(!b.pinnedDirectory) ||
      a.createdAt - b.createdAt ||
      a.id.localeCompare(b.id),
  );
  for (const run of ordered) {
    const { id, agentKey } = run;
    const directory = locks.has(id) ? undefined : run.directory;
    const conflict = directory && claims.findConflict(directory);
    const load = loads.get(agentKey) ?? 0;
    const limit = concurrency ?? run.concurrency;
    if (conflict) holds.set(id, conflict);
    else if (load >= limit) holds.set(id, { reason: 'concurrency', limit });
    else {
      starts.push({ run, load });
      loads.set(agentKey, load + 1);
    }
    // A held run claims its directory too, or younger runs in its subdirectories could starve it.
    if (directory) claims.add(directory, { reason: holds.has(id) ? 'turn' : 'folder', runId: id });
  }
  return { starts, holds };
}
