// The runs that this process drives. An attempt continues in the background, independently of any client.
import type { EventInput } from '../../config/event.ts';
import type { AgentSource } from '../../config/snapshot.ts';
import type { Runtime } from '../../runtime/api.ts';
import type { Reverted } from '../../journal/run-changes.ts';
import { hasCode, getErrorMessage } from '../../util/errors.ts';
import type { RunSummary, RunUpdate } from '../../journal/report.ts';
import type { Store } from '../../stores/store.ts';
import { type EmitChange, throttle } from '../change-events.ts';
import type { RunIndex } from '../workers/clients.ts';
import type { AgentAllowlist } from '../team/agent-allowlist.ts';
import type { Activity } from './activity.ts';

/** A busy run is indexed at most this often. */
const REINDEX_INTERVAL_MS = 300;

export interface AttemptDependencies {
  runtime: Runtime;
  store: Store;
  index: RunIndex;
  emitChange: EmitChange;
  allowlist: AgentAllowlist;
  activity: Activity;
}

type Attempt = (context: {
  store: Store;
  onUpdate: (update: RunUpdate) => void;
}) => Promise<{ run?: RunSummary }>;

export class Attempts {
  readonly #dependencies: AttemptDependencies;
  /** By each attempt's completion, the ids of its runs as they become known. */
  readonly #active = new Map<Promise<void>, Set<string>>();

  readonly #reindex: (runId: string) => void;

  constructor(dependencies: AttemptDependencies) {
    this.#dependencies = dependencies;
    this.#reindex = throttle(
      REINDEX_INTERVAL_MS,
      (runId) => void dependencies.index.refreshRun(runId),
    );
  }

  /** Resolves once the run exists. Each launch is a new run, whatever the event. */
  async launchRun(source: AgentSource, event: EventInput): Promise<{ runId: string }> {
    const { runtime, allowlist } = this.#dependencies;
    await allowlist.add(source);
    const uniqueEvent = { ...event, externalId: crypto.randomUUID() };
    return this.#drive((context) => runtime.run(source, uniqueEvent, context));
  }

  /** Resolves once the attempt has started. Only the scheduler calls this. */
  async resumeRun(runId: string): Promise<void> {
    const { runtime, index } = this.#dependencies;
    const lineage = await index.listLineage(runId);
    const started = await this.#drive((context) => runtime.resume(runId, context), lineage);
    // The first update may have come from another run in `lineage`.
    if (started.runId !== runId) await index.refreshRun(runId);
  }

  /** Starts the next run in an ended run's thread, and resolves once it is running. Each call is a new run, whatever the text. */
  startFollowUp(endedId: string, text: string): Promise<{ runId: string }> {
    const externalId = crypto.randomUUID();
    return this.#drive((context) =>
      this.#dependencies.runtime.send(endedId, text, { ...context, externalId }),
    );
  }

  /** Resolves when the revert has ended or waits. */
  revertRun(runId: string, files: string[]): Promise<Reverted> {
    return new Promise((resolve, reject) => {
      this.#drive((context) => {
        const reverting = this.#dependencies.runtime.revert(runId, { ...context, files });
        resolve(reverting);
        return reverting;
      }).catch(reject);
    });
  }

  /** Turns the write of a dead driver into a wait, so that it reaches the Inbox. */
  async recoverRun(runId: string): Promise<void> {
    const { runtime, store, index } = this.#dependencies;
    await runtime.recover(runId, { store }).catch((error) => this.reportError(runId, error));
    await index.refreshRun(runId);
  }

  /** Returns the completions of all pending attempts, or of those that drive `runId`. */
  listPending(runId?: string): Promise<void>[] {
    return [...this.#active].flatMap(([completion, ids]) =>
      !runId || ids.has(runId) ? [completion] : [],
    );
  }

  get drivenRunIds(): string[] {
    return [...this.#active.values()].flatMap((ids) => [...ids]);
  }

  async waitUntilIdle(): Promise<void> {
    while (this.#active.size > 0) await Promise.all(this.listPending());
  }

  /**
   * Resolves with the run's id once its first update is indexed. A later failure is emitted as a change.
   * Its children report through the same attempt.
   */
  async #drive(attempt: Attempt, lineage: string[] = []): Promise<{ runId: string }> {
    const { store, index, activity, emitChange } = this.#dependencies;
    const started = Promise.withResolvers<string>();
    const ids = new Set(lineage);
    let runId: string | undefined;
    const onUpdate = (update: RunUpdate) => {
      started.resolve((runId ??= update.runId));
      ids.add(update.runId);
      activity.applyUpdate(update);
      if (update.type === 'record') this.#reindex(update.runId);
    };
    const completion: Promise<void> = attempt({ store, onUpdate })
      .then(({ run }) => {
        if (!run) return;
        started.resolve((runId ??= run.id));
        ids.add(run.id);
        if (run.state === 'failed') this.reportError(run.id, run.detail);
      })
      .catch((error) => (runId ? this.reportError(runId, error) : started.reject(error)))
      .then(async () => {
        // An attempt that never started must not clear the activity of one that did.
        for (const id of runId ? ids : []) activity.clearRun(id);
        await Promise.all([...ids].map((id) => index.refreshRun(id)));
        this.#active.delete(completion);
        if (ids.size > 1) emitChange({ type: 'index' });
      });
    this.#active.set(completion, ids);
    const firstRunId = await started.promise;
    await index.refreshRun(firstRunId);
    return { runId: firstRunId };
  }

  reportError(runId: string, error: unknown): void {
    // Another process drives the run, and will act on what was recorded.
    if (hasCode(error, 'busy')) return;
    this.#dependencies.emitChange({ type: 'trouble', runId, message: getErrorMessage(error) });
  }
}
