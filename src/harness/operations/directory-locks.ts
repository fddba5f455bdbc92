// A detached run that can write locks its working directory from its first attempt until it is
// terminal. The locks are a note in the store, so they hold between processes.
import type { AgentSnapshot, AgentSource } from '../config/snapshot.ts';
import { escapeLine } from '../format/escape.ts';
import { summarizeRun } from '../journal/access.ts';
import type { Manifest } from '../journal/records.ts';
import type { RunState } from '../journal/state.ts';
import { isTerminal } from '../journal/status.ts';
import type { Store } from '../stores/store.ts';
import type { Clock } from '../util/clock.ts';
import { hasCode, ReinsError } from '../util/errors.ts';
import { isUnder, resolveRealPath } from '../util/paths.ts';
import { requireNotes } from './agent-identity.ts';

const NOTE = 'folders';

/**
 * Returns the directory that a run must lock, if any. In a shared store, all of a worker's runs have
 * one directory, so `defineTool` tools, which are never given it, do not serialise them.
 */
export async function getRequiredDirectory(
  { shared }: Store,
  { tools }: AgentSnapshot,
  { workingDir }: AgentSource,
) {
  const mayWrite = tools.some(
    ({ effect, agent, server }) =>
      agent !== undefined || (effect === 'write' && (server ?? !shared)),
  );
  return mayWrite ? resolveRealPath(workingDir) : undefined;
}

/** Returns the locked directories by run id. Some of those runs may be terminal by now. */
export async function readDirectoryLocks(store: Store): Promise<Map<string, string>> {
  return new Map(JSON.parse((await requireNotes(store).get(NOTE)) ?? '[]') as [string, string][]);
}

function updateDirectoryLocks(
  store: Store,
  edit: (locks: Map<string, string>) => unknown,
): Promise<void> {
  const notes = requireNotes(store);
  return notes.exclusively(NOTE, async () => {
    const locks = await readDirectoryLocks(store);
    await edit(locks);
    await notes.put(NOTE, JSON.stringify([...locks]));
  });
}

/** Names the run that locks `directory`, an ancestor or a descendant. Deletes terminal holders from `locks`. */
async function describeLockHolder(
  store: Store,
  clock: Clock,
  locks: Map<string, string>,
  directory: string,
) {
  for (const [runId, locked] of locks) {
    if (!isUnder(locked, directory) && !isUnder(directory, locked)) continue;
    const isFree = await summarizeRun(store, runId, clock).then(isTerminal, (error: unknown) =>
      hasCode(error, 'not_found') ? true : Promise.reject(error),
    );
    if (!isFree) return `Run ${runId} holds the folder ${locked}.`;
    locks.delete(runId);
  }
  return undefined;
}

/** Rejects with `busy` while another run locks the directory. */
export async function lockDirectory(store: Store, clock: Clock, { manifest, agent }: RunState) {
  const { id, snapshot } = manifest;
  const directory = await getRequiredDirectory(store, snapshot, agent);
  if (!directory) return;
  const locked = (await readDirectoryLocks(store)).get(id);
  // In a shared store, a run can move to another worker's directory until its first call.
  if (store.shared ? locked === directory : locked) return;
  await updateDirectoryLocks(store, async (locks) => {
    locks.delete(id);
    const holder = await describeLockHolder(store, clock, locks, directory);
    if (holder)
      throw new ReinsError('busy', `${holder} Run ${id} can start once that one has ended.`);
    locks.set(id, directory);
  });
}

/** A run that was never detached does not wait for a lock, and only warns of its holder. */
export async function reportDirectoryConflict(
  store: Store,
  clock: Clock,
  { snapshot, parent }: Manifest,
) {
  if (parent || !store.notes) return;
  const locks = await readDirectoryLocks(store);
  const directory = locks.size > 0 && (await getRequiredDirectory(store, snapshot, snapshot));
  const holder = directory && (await describeLockHolder(store, clock, locks, directory));
  if (holder)
    process.emitWarning(
      escapeLine(`${holder} This run goes ahead, and both may change the same files.`),
    );
}

export async function unlockDirectory(store: Store, runId: string): Promise<void> {
  if ((await readDirectoryLocks(store)).has(runId))
    await updateDirectoryLocks(store, (locks) => locks.delete(runId));
}
