// Decides whether a run continues now, and which process drives it.
import { isDeepStrictEqual } from 'node:util';
import { recoverLostWrites } from '../execution/driver.ts';
import type { RuntimeEnvironment } from '../execution/environment.ts';
import type { Hold, QueueStatus } from '../format/queue.ts';
import {
  type JournalCache,
  observeRun,
  summarizeRun,
  withIntactJournal,
  withJournal,
} from '../journal/access.ts';
import type { Journal } from '../journal/journal.ts';
import type { Answer } from '../journal/answer-schema.ts';
import type { RunReport, RunSummary } from '../journal/report.ts';
import { isTerminal } from '../journal/status.ts';
import { readDirectoryLocks, unlockDirectory } from '../operations/directory-locks.ts';
import type { WaitNotifier } from '../operations/on-wait.ts';
import type { Store } from '../stores/store.ts';
import { sleep } from '../util/clock.ts';
import { getErrorMessage, hasCode, ReinsError } from '../util/errors.ts';
import { notifyListener } from '../util/listener.ts';
import { planStarts } from './plan.ts';
import type { Readiness, ReadinessReader } from './readiness.ts';

const RETRY_DELAY_MS = 30_000;

/** Finds the runs of one kind of store that may need a driver. */
export interface RunSource {
  /** The poll interval resets to `min` after a change, then doubles up to `max`. */
  readonly pollIntervalMs: { min: number; max: number };
  /** Advertises this process as a consumer until `signal` aborts. Calls `onChange` if it can detect changes. */
  open(onChange: () => void, signal: AbortSignal): Promise<void>;
  /** Adds each unreadable run to `holds`. */
  list(holds: Map<string, Hold>): Promise<Readiness[]>;
  /** Returns the runs that this process starts: `planned`, unless the source distributes `eligible` among processes. */
  claim(planned: Readiness[], eligible: Readiness[]): Promise<Readiness[]>;
  close(): Promise<void>;
}

export interface SchedulerOptions {
  store: Store;
  /** Resumes the run. May resolve at any time from the attempt's first record to its end. */
  start: (runId: string) => Promise<unknown>;
  onChange?: (status: QueueStatus) => void;
  /** Replaces each agent's limit, and also limits the total of pending `start` calls. */
  concurrency?: number;
  /** For a shared store: whether this process has the run's agent. Default: true. */
  canDrive?: (runId: string) => Promise<boolean>;
  /** Receives the failure of a start that followed an answer or a grant, and that is not retried. */
  onError?: (runId: string, error: unknown) => void;
}

export interface SchedulerDependencies {
  environment: RuntimeEnvironment;
  waitNotifier: WaitNotifier;
  reader: ReadinessReader;
  /** Without a source, the scheduler starts runs only on request. */
  source: RunSource | undefined;
  recordAnswer: (
    store: Store,
    runId: string,
    answer: Answer,
    cache: JournalCache,
  ) => Promise<RunReport>;
}

/** What happens to a run after an answer or a grant. */
export type Continuation =
  | { type: 'none' | 'started' | 'queued' | 'left_to_worker' }
  | { type: 'missing_secret'; names: string[] };

/** Whether `answer`, which changed the run from `before` to `after`, lets it or its caller continue. */
function isUnblockedBy(answer: Answer, before: RunSummary, after: RunSummary, root: RunSummary) {
  // A cancelled run is a result for its caller, as a denied call is.
  if (after.parent && after.state === 'cancelled' && isTerminal(after))
    return root.reason === 'child_waiting';
  if (answer.type === 'pause' || answer.type === 'cancel' || answer.type === 'close') return false;
  // Raising a limit that has not been reached must not end a pause.
  if (answer.type === 'top_up' && !before.waits.some((wait) => 'budget' in wait)) return false;
  return after.resumable;
}

export class Scheduler {
  status: QueueStatus = { holds: {} };
  readonly #dependencies: SchedulerDependencies;
  readonly #options: SchedulerOptions;
  readonly #stopping = new AbortController();
  /** The runs whose `start` call is pending. They count as driven, whatever their journals say. */
  readonly #starting = new Map<string, { run: Readiness; settled: Promise<void> }>();
  /** By run id: its `attemptCount` during the last attempt that this scheduler started. */
  readonly #ownAttempts = new Map<string, number>();
  /** By agent key: the monotonic time of its last start. */
  readonly #startTimes = new Map<string, number>();
  readonly #failures = new Map<string, { hold: Hold; expiresAt: number }>();
  /** Cached, so that the keychain is not queried on every poll. */
  #missingSecrets = new Map<string, { names: string[]; expiresAt: number }>();
  #changed = new AbortController();
  #lastPoll: Promise<void> = Promise.resolve();
  #nextPoll: Promise<void> | undefined;

  constructor(dependencies: SchedulerDependencies, options: SchedulerOptions) {
    this.#dependencies = dependencies;
    this.#options = options;
  }

  /** Polls the source until `stop`. Rejects only if the source cannot be opened. */
  async run(onOpen?: () => void): Promise<void> {
    const { source, environment } = this.#dependencies;
    if (!source) return;
    const { signal } = this.#stopping;
    const { min, max } = source.pollIntervalMs;
    try {
      await source.open(this.#notifyChange, signal);
      onOpen?.();
      for (let intervalMs = max; !signal.aborted;) {
        const changed = (this.#changed = new AbortController()).signal;
        await this.#requestPoll();
        await sleep(environment.clock, min, signal);
        await sleep(environment.clock, intervalMs - min, changed);
        intervalMs = changed.aborted ? min : Math.min(2 * intervalMs, max);
      }
    } finally {
      await this.stop();
      await source.close();
    }
  }

  /** Polls now, as after a new secret. Resolves when that poll has finished. */
  wake(): Promise<void> {
    this.#missingSecrets = new Map();
    return this.#requestPoll();
  }

  /** Starts no more queued runs. Attempts in progress continue. */
  stop(): Promise<void> {
    this.#stopping.abort();
    this.#notifyChange();
    return this.#lastPoll;
  }

  /** Resolves when no `start` call for a queued run is pending. */
  async waitForStarts(): Promise<void> {
    await Promise.all(Array.from(this.#starting.values(), ({ settled }) => settled));
  }

  /** Records `answer`, then continues the run and its callers if the answer unblocked them. */
  async answer(runId: string, answer: Answer): Promise<Continuation> {
    const { environment, reader, recordAnswer } = this.#dependencies;
    const { store } = this.#options;
    const cache = {};
    const { run: before, root, rootAgent } = await this.#readWithRoot(runId, cache);
    const isRemote = await this.#isRemote(root);
    let names: string[] = [];
    if (rootAgent && !isRemote) {
      const pins = rootAgent.pins ?? (await environment.plugins.getUsablePins(rootAgent.config));
      names = (await environment.resolveSecrets(rootAgent, pins)).missing;
    }
    // An approval must not stay on record and take effect at some later time.
    if (answer.type === 'approve' && names.length > 0)
      throw new ReinsError('missing_secret', `This run needs ${names.join(', ')}.`, { names });

    const { run } = await recordAnswer(store, runId, answer, cache);
    if (!isUnblockedBy(answer, before, run, root)) return { type: 'none' };
    if (isRemote) return { type: 'left_to_worker' };
    // The queue does not take a run that is paused or has failed, so an answer resumes that directly.
    if (root.detached && (await reader.read(root.id))?.status !== 'idle') return this.#enqueue();
    return names.length > 0 ? { type: 'missing_secret', names } : this.#startDirectly(runId);
  }

  /** Continues a run of which a grant has released a call. */
  async continueAfterGrant(runId: string): Promise<Continuation> {
    const { run, root } = await this.#readWithRoot(runId);
    if (!run.resumable) return { type: 'none' };
    if (await this.#isRemote(root)) return { type: 'left_to_worker' };
    return root.detached ? this.#enqueue() : this.#startDirectly(runId);
  }

  /** An operator's resume bypasses the queue's order and its concurrency limit. */
  async resume(runId: string): Promise<void> {
    this.#failures.delete(runId);
    await this.#options.start(runId);
  }

  /** The root is the top-level caller, under whose attempt the run is driven. */
  async #readWithRoot(runId: string, cache?: JournalCache) {
    const { clock } = this.#dependencies.environment;
    const { store } = this.#options;
    const readJournal = async (journal: Journal) => ({
      root: (await observeRun(journal)).run,
      rootAgent: { config: journal.state.agent.config, pins: journal.state.manifest.snapshot.pins },
    });
    const readRun = (id: string) =>
      withJournal(store, id, clock, readJournal, id === runId ? cache : undefined).catch(
        async () => ({ root: await summarizeRun(store, id, clock), rootAgent: undefined }),
      );
    let top = await readRun(runId);
    const run = top.root;
    // A shared store is untrusted, so the links may form a cycle.
    for (
      const visited = new Set([runId]);
      top.root.parent && !visited.has(top.root.parent.runId);
    ) {
      visited.add(top.root.parent.runId);
      top = (await readRun(top.root.parent.runId).catch(() => undefined)) ?? top;
    }
    return { run, ...top };
  }

  /** Whether a worker must drive the run, and not this process. */
  async #isRemote({ id, damage, detached }: RunSummary): Promise<boolean> {
    const { store, canDrive } = this.#options;
    if (!store.shared || damage) return false;
    return Boolean(detached) || (await canDrive?.(id)) === false;
  }

  async #enqueue(): Promise<Continuation> {
    await this.wake();
    return { type: 'queued' };
  }

  #startDirectly(runId: string): Continuation {
    const { start, onError } = this.#options;
    start(runId).catch((error: unknown) => onError?.(runId, error));
    return { type: 'started' };
  }

  readonly #notifyChange = () => this.#changed.abort();

  /** Polls never overlap, and requests that arrive during one share the next. */
  #requestPoll(): Promise<void> {
    this.#nextPoll ??= this.#lastPoll = this.#lastPoll.then(async () => {
      this.#nextPoll = undefined;
      const { source } = this.#dependencies;
      if (!source || this.#stopping.signal.aborted) return;
      const status = await this.#poll(source).then(
        (holds) => ({ holds: Object.fromEntries(holds) }),
        (error: unknown) => ({ holds: {}, fault: getErrorMessage(error) }),
      );
      if (isDeepStrictEqual(status, this.status)) return;
      this.status = status;
      notifyListener('onChange', this.#options.onChange, status);
    });
    return this.#nextPoll;
  }

  async #poll(source: RunSource): Promise<Map<string, Hold>> {
    const { store, concurrency } = this.#options;
    const now = this.#dependencies.environment.clock.monotonic();
    for (const cache of [this.#failures, this.#missingSecrets])
      for (const [id, { expiresAt }] of cache) if (expiresAt <= now) cache.delete(id);
    // Copied before listing: a run that was read while its start was pending may be stale.
    const driven = new Map(Array.from(this.#starting, ([id, { run }]) => [id, run]));
    const freeSlots = (concurrency ?? Infinity) - driven.size;
    const holds = new Map<string, Hold>();
    const ready: Readiness[] = [];
    for (const run of await source.list(holds)) {
      if (driven.has(run.id)) continue;
      if (run.status === 'driven') driven.set(run.id, run);
      else if (run.status !== 'ready') this.#ownAttempts.delete(run.id);
      else {
        const hold = await this.#getHold(run).catch((error) => this.#recordFailure(run.id, error));
        if (hold) holds.set(run.id, hold);
        else ready.push(run);
      }
    }
    if (ready.length === 0) return holds;

    const needsLocks = ready.some(({ directory }) => directory);
    const locks = needsLocks ? await readDirectoryLocks(store) : new Map<string, string>();
    const plan = planStarts(ready, [...driven.values()], locks, concurrency);
    // The agent with the lowest load gets a slot first, so that one agent's backlog starves no other.
    const getStartTime = ({ agentKey }: Readiness) => this.#startTimes.get(agentKey) ?? 0;
    const planned = plan.starts
      .toSorted((a, b) => a.load - b.load || getStartTime(a.run) - getStartTime(b.run))
      .slice(0, freeSlots)
      .map(({ run }) => run);
    const eligible = ready.filter(({ id }) => !('runId' in (plan.holds.get(id) ?? {})));
    for (const run of await source.claim(planned, eligible)) this.#start(run);
    await this.#releaseStaleLocks(plan.holds, locks);
    return new Map([...holds, ...plan.holds]);
  }

  /** Unlocks the directories that block a run and whose holders are terminal or deleted. */
  async #releaseStaleLocks(holds: Map<string, Hold>, locks: Map<string, string>): Promise<void> {
    const holderIds = Array.from(holds.values(), (hold) => ('runId' in hold ? hold.runId : ''));
    for (const id of new Set(holderIds).intersection(locks)) {
      const holder = await this.#dependencies.reader.read(id).catch(() => ({ status: 'idle' }));
      if (holder && holder.status !== 'terminal') continue;
      await unlockDirectory(this.#options.store, id);
      this.#notifyChange();
    }
  }

  /** Returns what prevents a ready run from starting, regardless of other runs. */
  async #getHold(run: Readiness): Promise<Hold | undefined> {
    const { environment, waitNotifier } = this.#dependencies;
    const { store } = this.#options;
    const { id, snapshot } = run;
    if (run.mismatch) return { reason: 'other_agent', message: run.mismatch };
    // Only this scheduler's own broken attempt delays a retry. Another driver's death does not.
    if (run.isInterrupted && this.#ownAttempts.get(id) === run.attemptCount)
      this.#recordFailure(id, 'Its last attempt stopped without recording an outcome.');
    const failure = this.#failures.get(id);
    // A shared store's snapshot is untrusted, and a worker checks its agents' secrets at startup.
    if (failure || store.shared) return failure?.hold;
    const cache = this.#missingSecrets;
    let names = cache.get(id)?.names;
    if (!names) {
      names = (await environment.createResources(snapshot)).secrets.missing;
      cache.set(id, { names, expiresAt: environment.clock.monotonic() + RETRY_DELAY_MS });
      if (names.length > 0) waitNotifier.notify(store, id, snapshot.config, names);
    }
    return names.length > 0 ? { reason: 'missing_secret', names } : undefined;
  }

  #recordFailure(id: string, error: unknown): Hold {
    const hold = { reason: 'fault', message: getErrorMessage(error) } as const;
    const expiresAt = this.#dependencies.environment.clock.monotonic() + RETRY_DELAY_MS;
    this.#failures.set(id, { hold, expiresAt });
    this.#ownAttempts.delete(id);
    return hold;
  }

  /** Records the wait of a paused run whose driver died. A new attempt would clear the pause. */
  #completePause(id: string): Promise<void> {
    const { environment, waitNotifier } = this.#dependencies;
    const { store } = this.#options;
    return withIntactJournal(store, id, environment.clock, async (journal) => {
      await recoverLostWrites({ environment, store }, journal);
      waitNotifier.notify(store, id, journal.state.agent.config);
    });
  }

  #start(run: Readiness): void {
    const { store, start } = this.#options;
    const { id } = run;
    if (this.#stopping.signal.aborted || this.#starting.has(id) || this.#failures.has(id)) return;
    this.#startTimes.set(run.agentKey, this.#dependencies.environment.clock.monotonic());
    const settled = (run.isPausePending ? this.#completePause(id) : Promise.try(start, id))
      .then(
        // A shared store's source does not list ended runs, so their entries would never be deleted.
        () => store.shared || run.isPausePending || this.#ownAttempts.set(id, run.attemptCount + 1),
        // After `busy`, another process drives the run. After an outage, the source offers it again.
        (error: unknown) =>
          hasCode(error, 'busy') ||
          (store.shared && hasCode(error, 'store_failed')) ||
          this.#recordFailure(id, error),
      )
      .then(() => {
        this.#starting.delete(id);
        this.#notifyChange();
      });
    this.#starting.set(id, { run, settled });
  }
}
