import { addAbortListener, setMaxListeners } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { AgentSource } from '../config/snapshot.ts';
import { sleep } from '../util/clock.ts';
import { notifyListener } from '../util/listener.ts';
import type { AgentResources } from './environment.ts';
import type { Models } from '../models/model.ts';
import type { ToolReply } from '../config/tool.ts';
import type { Journal } from '../journal/journal.ts';
import type { WriteKeyIds, JournalRecord, RecordBody } from '../journal/records.ts';
import type { Invocation, RunSummary, RunUpdate } from '../journal/report.ts';
import type { RunState } from '../journal/state.ts';
import { isFinal } from '../journal/status.ts';

/** How often a driver polls for another process's cancel or pause while it waits for a reply. */
const POLL_INTERVAL_MS = 100;
/** With an instant model and tools, the loop would otherwise never yield to the event loop. */
const MAX_BLOCKING_MS = 8;

/** The dependencies of the gate and of the recording of results. */
export interface ExecutionContext extends AgentResources {
  journal: Journal;
  state: RunState;
  /** In an attempt: once this is aborted, a hook has only a short grace period. */
  aborted?: AbortSignal;
}

/** The three ways to stop an attempt from inside its process. */
export interface StopSignals {
  /** Ends the attempt immediately, and leaves the run paused. */
  interrupt: AbortSignal;
  /** Lets a write in flight finish first. */
  pause?: AbortSignal;
  /** Ends the run. */
  cancel?: AbortSignal;
}

export type DriveChild = (
  parent: Attempt,
  invocation: Invocation,
  source: AgentSource,
  child: NonNullable<Invocation['child']>,
) => Promise<{ run: RunSummary; doubts: WriteKeyIds }>;

interface AttemptDependencies extends Omit<ExecutionContext, 'aborted'> {
  models: Models;
  stops: StopSignals;
  operator: () => string;
  driveChild: DriveChild;
  onUpdate: ((update: RunUpdate) => void) | undefined;
  onHold: (() => void) | undefined;
  /** May be called long after the attempt has ended. */
  onLateReply: (invocationId: string, reply: ToolReply) => void;
  /** Called with a write's reply that this attempt could not record. Never rejects. */
  onUnrecordedReply: (invocationId: string, reply: ToolReply) => Promise<void>;
}

/** One driver's execution of a run: its dependencies, its signals and its append methods. */
export type Attempt = AttemptController & AttemptDependencies;

export const createAttempt = (dependencies: AttemptDependencies): Attempt =>
  Object.assign(new AttemptController(dependencies), dependencies);

class AttemptController {
  readonly #dependencies: AttemptDependencies;
  /** Aborted by a cancel or by the caller. Aborts even a write. */
  readonly aborted: AbortSignal;
  /** Also aborted by a pause. Aborts model calls and reads. */
  readonly stopping: AbortSignal;
  readonly #abortController = new AbortController();
  readonly #stopController = new AbortController();
  #budgetController = new AbortController();
  readonly #listeners: Disposable[] = [];
  #startedAt: number;
  #idleSince: number | undefined;
  /** Ends `waitUntil` if its condition is now true. */
  #wake: (() => void) | undefined;
  #lastYieldAt: number;
  /** The last `seq` that the loop had seen at `beginStep`, or appended during that step. */
  #expectedSeq = 0;
  #cancelPoll: (() => void) | undefined;

  constructor(dependencies: AttemptDependencies) {
    this.aborted = this.#abortController.signal;
    this.#dependencies = dependencies;
    this.stopping = this.#stopController.signal;
    setMaxListeners(0, this.aborted, this.stopping, this.budgetSignal);
    addAbortListener(this.stopping, () => this.#budgetController.abort());
    this.#lastYieldAt = dependencies.clock.monotonic();
    this.#startedAt = this.#lastYieldAt - dependencies.state.used.elapsedMs;
    dependencies.journal.onRecord = (record) => this.#handleRecord(record);
    this.#onAbort(dependencies.stops.interrupt, this.#abortAll);
    this.#onAbort(dependencies.stops.pause, () => this.#stopController.abort());
    this.#onAbort(dependencies.stops.cancel, () => this.#cancel());
    this.#schedulePoll();
  }

  /** As `stopping`, and also aborted when the time budget is exhausted. Never passed to a write. */
  get budgetSignal(): AbortSignal {
    return this.#budgetController.signal;
  }

  get #activeMs(): number {
    return Math.ceil((this.#idleSince ?? this.#dependencies.clock.monotonic()) - this.#startedAt);
  }

  readonly #abortAll = () => {
    this.#stopController.abort();
    this.#abortController.abort();
  };

  #onAbort(signal: AbortSignal | undefined, listener: () => void): void {
    if (signal?.aborted) listener();
    else if (signal) this.#listeners.push(addAbortListener(signal, listener));
  }

  #cancel(): void {
    const { journal, operator } = this.#dependencies;
    // It is queued before the loop's next append, which reports any failure.
    journal
      .append(({ ending }) =>
        isFinal(ending?.type) ? undefined : { type: 'cancelled', operator: operator() },
      )
      .catch(() => {});
    this.#abortAll();
  }

  #schedulePoll(): void {
    this.#cancelPoll = this.#dependencies.clock.after(POLL_INTERVAL_MS, () => {
      this.#schedulePoll();
      if (this.#activeMs >= this.#dependencies.state.limits.elapsedMs)
        this.#budgetController.abort();
      // The loop's next append fails in the same way and reports it.
      this.#dependencies.journal.refresh().catch(() => this.#stopController.abort());
    });
  }

  #handleRecord(record: JournalRecord): void {
    if (record.type === 'cancelled') this.#abortAll();
    if (record.type === 'pause_requested') this.#stopController.abort();
    this.#wake?.();
    const { onUpdate, state, journal } = this.#dependencies;
    if (!onUpdate) return;
    const id = 'id' in record && (('newId' in record && record.newId) || record.id);
    const current = id ? state.invocations.get(id) : undefined;
    const invocation = current && { ...current };
    this.emitUpdate({ type: 'record', runId: journal.id, record, invocation });
  }

  /** A listener's exception must not separate an intent from its outcome. */
  emitUpdate(update: RunUpdate): void {
    notifyListener('onUpdate', this.#dependencies.onUpdate, update);
  }

  /** Begins a loop step, and stores the `seq` that `appendIfUnchanged` expects. */
  async beginStep(): Promise<RunState> {
    const { clock, state } = this.#dependencies;
    if (clock.monotonic() - this.#lastYieldAt > MAX_BLOCKING_MS) {
      await nextTurn();
      this.#lastYieldAt = clock.monotonic();
    }
    this.#expectedSeq = state.seq;
    if (!this.budgetSignal.aborted || this.stopping.aborted) return state;
    // A top-up may have raised the limit since the signal was aborted.
    this.#budgetController = new AbortController();
    setMaxListeners(0, this.budgetSignal);
    // An aborted read leaves no record, so the folded time lags until the next one.
    const elapsedMs = Math.max(state.used.elapsedMs, this.#activeMs);
    return { ...state, used: { ...state.used, elapsedMs } };
  }

  /** Waits for a record that makes `condition` true, a stop or `timeoutMs`. Spends no time budget. */
  async waitUntil(condition: () => boolean, timeoutMs: number): Promise<void> {
    if (condition() || this.stopping.aborted) return;
    const { clock } = this.#dependencies;
    const conditionMet = new AbortController();
    const since = (this.#idleSince = clock.monotonic());
    this.#wake = () => condition() && conditionMet.abort();
    await sleep(clock, timeoutMs, AbortSignal.any([this.stopping, conditionMet.signal]));
    this.#startedAt += clock.monotonic() - since;
    this.#wake = this.#idleSince = undefined;
  }

  #addActiveTime(body: RecordBody) {
    return { ...body, activeMs: this.#activeMs };
  }

  /** Appends unless another writer has since `beginStep`. If false, the loop must begin a new step. */
  async appendIfUnchanged(body: RecordBody): Promise<boolean> {
    const appended = await this.#dependencies.journal.append((state) =>
      state.seq === this.#expectedSeq ? this.#addActiveTime(body) : undefined,
    );
    if (appended) this.#expectedSeq++;
    return appended;
  }

  /** Appends `body` unconditionally, for an event that has already happened. */
  async appendRecord(body: RecordBody): Promise<void> {
    await this.#dependencies.journal.append(() => this.#addActiveTime(body));
  }

  close(): void {
    this.#cancelPoll?.();
    this.#abortAll();
    for (const listener of this.#listeners) listener[Symbol.dispose]();
    this.#dependencies.journal.onRecord = undefined;
  }
}
