// Derives a run's scheduling state from its journal and its driver lock, never from an index.
import { isDeepStrictEqual } from 'node:util';
import type { AgentSnapshot, AgentSource } from '../config/snapshot.ts';
import { readDirectoryIds } from '../execution/directories.ts';
import {
  getAgentIdentity,
  getPinnedDirectory,
  matchLocalAgent,
} from '../execution/local-agents.ts';
import { observeRun, withJournal, withStoredRun } from '../journal/access.ts';
import { DamageError, type Journal } from '../journal/journal.ts';
import { isPausePending } from '../journal/next.ts';
import type { DirectoryIds } from '../journal/records.ts';
import type { RunReport } from '../journal/report.ts';
import type { RunState } from '../journal/state.ts';
import { isTerminal } from '../journal/status.ts';
import { getAgentKey } from '../operations/agent-identity.ts';
import { getRequiredDirectory } from '../operations/directory-locks.ts';
import type { Store } from '../stores/store.ts';
import type { Clock } from '../util/clock.ts';
import { hasCode } from '../util/errors.ts';
import type { Candidate } from './plan.ts';

export interface Readiness extends Candidate {
  /** `idle`: it waits for an operator, a called run or a directory. */
  status: 'ready' | 'driven' | 'idle' | 'terminal';
  /** Includes any corrected bindings. Untrusted in a shared store. */
  snapshot: AgentSnapshot;
  /** Why no agent of this process matches the run. */
  mismatch?: string;
  isDetached: boolean;
  /** Its driver died during an attempt. */
  isInterrupted: boolean;
  isPausePending: boolean;
  attemptCount: number;
  parentId?: string;
  /** The called run that it waits for. */
  childId?: string;
  /** While it waits for a directory: the ids that its last attempt found. */
  directoryIds?: DirectoryIds;
  journalBytes: number;
}

async function getStatus(
  { state, stored }: Journal,
  { run, timeline }: RunReport,
): Promise<Readiness['status']> {
  if (isTerminal(run)) return 'terminal';
  if (run.damage) return 'idle';
  if (state.running) return run.interrupted ? 'ready' : 'driven';
  // A run that was cancelled during a write needs a driver to record the write's outcome.
  if (run.writeInFlight) return (await stored.isDriven()) ? 'driven' : 'ready';
  // A run that its driver paused on shutdown continues. One that an operator paused does not.
  const last = timeline.findLast(
    ({ type }) => type === 'attempt_started' || type === 'pause_requested',
  );
  const isPausedByShutdown = run.reason === 'paused' && last?.type === 'attempt_started';
  return run.resumable && (run.state === 'queued' || isPausedByShutdown) ? 'ready' : 'idle';
}

export class ReadinessReader {
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #agents: AgentSource[] | undefined;
  /** Unused for a shared store, whose source detects changes by their stamps. */
  readonly #cache = new Map<string, Readiness>();

  /** With `agents`, the runs of any other agent get a `mismatch`. */
  constructor(store: Store, clock: Clock, agents?: AgentSource[]) {
    this.#store = store;
    this.#clock = clock;
    this.#agents = agents;
  }

  /** Returns undefined for a run that is deleted, or damaged and closed. Rejects if it is unreadable. */
  async read(id: string): Promise<Readiness | undefined> {
    const run = await this.#readCached(id);
    if (run?.status !== 'idle') return run;
    let isReady = false;
    if (run.directoryIds) {
      const currentIds = readDirectoryIds(Object.keys(run.directoryIds));
      isReady = !isDeepStrictEqual(currentIds, run.directoryIds);
    } else if (run.childId) {
      const { status } = (await this.read(run.childId)) ?? { status: 'terminal' };
      isReady = status === 'ready' || status === 'terminal';
    }
    return isReady ? { ...run, status: 'ready' } : run;
  }

  async #readCached(id: string): Promise<Readiness | undefined> {
    const cached = this.#cache.get(id);
    if (cached && (await this.#isCurrent(cached).catch(() => false))) return cached;
    this.#cache.delete(id);
    return withJournal(this.#store, id, this.#clock, (journal) => this.#build(journal)).catch(
      (error: unknown) => {
        if (hasCode(error, 'not_found') || (error instanceof DamageError && error.damage.closed))
          return undefined;
        throw error;
      },
    );
  }

  #isCurrent({ id, status, isInterrupted, journalBytes }: Readiness): Promise<boolean> {
    return withStoredRun(this.#store, id, async (stored) =>
      status === 'driven'
        ? stored.isDriven()
        : !isInterrupted && (await stored.read(journalBytes)).length === 0,
    );
  }

  /** Returns the agent that would drive the run here, or the reason that none would. */
  #matchAgent(state: RunState): AgentSource | string {
    const { agent } = state;
    if (!this.#agents) return agent;
    if (this.#store.shared) return matchLocalAgent(state, this.#agents);
    return this.#agents.some((each) => getAgentKey(each) === getAgentKey(agent))
      ? agent
      : `its agent, ${JSON.stringify(agent.config.profile.name)}${agent.configPath ? ` in ${agent.configPath}` : ''}, is not one of this worker's`;
  }

  async #build(journal: Journal): Promise<Readiness> {
    const store = this.#store;
    const { state } = journal;
    const report = await observeRun(journal);
    const status = await getStatus(journal, report);
    const { manifest, hold } = state;
    const childId = hold?.reason === 'child_waiting' ? hold.runId : undefined;
    // Matching in a shared store computes digests, so it is skipped for a run that cannot start.
    const mayStart = !store.shared || (!manifest.parent && (status === 'ready' || childId));
    const match = mayStart ? this.#matchAgent(state) : 'its agent has not been matched';
    const agent = typeof match === 'string' ? undefined : match;
    const run: Readiness = {
      id: journal.id,
      createdAt: manifest.createdAt,
      agentKey: agent && store.shared ? getAgentIdentity(agent) : getAgentKey(state.agent),
      concurrency: (agent ?? state.agent).config.queue.concurrency,
      directory:
        agent && state.detached
          ? await getRequiredDirectory(store, manifest.snapshot, agent)
          : undefined,
      pinnedDirectory: store.shared ? getPinnedDirectory(state) : undefined,
      status,
      snapshot: { ...manifest.snapshot, config: state.agent.config },
      mismatch: typeof match === 'string' ? match : undefined,
      isDetached: Boolean(state.detached),
      isInterrupted: report.run.interrupted,
      isPausePending: isPausePending(state),
      attemptCount: report.timeline.filter(({ type }) => type === 'attempt_started').length,
      parentId: manifest.parent?.runId,
      childId,
      directoryIds: store.shared ? undefined : state.directoryWait?.ids,
      journalBytes: journal.end.bytes + journal.tail.length,
    };
    // Closing a damaged run does not change its journal, so a cached entry would stay current.
    if (!store.shared && !journal.damage && status !== 'terminal') this.#cache.set(run.id, run);
    return run;
  }
}
