// Passes an operator's answers to the scheduler, and keeps the inbox consistent meanwhile.
import type { Answer } from '../../journal/answer-schema.ts';
import type { InboxItem } from '../../projections/runs/view-types.ts';
import { ReinsError, hasCode } from '../../util/errors.ts';
import type { Answered } from '../views.ts';
import type { AttemptDependencies, Attempts } from './attempts.ts';
import type { startScheduler } from './queue.ts';

interface Dependencies extends AttemptDependencies {
  attempts: Attempts;
  scheduler: ReturnType<typeof startScheduler>;
}

export class Answers {
  readonly #dependencies: Dependencies;
  /** The lineage of each run whose answer is being recorded. */
  readonly #pendingLineages = new Set<string[]>();

  constructor(dependencies: Dependencies) {
    this.#dependencies = dependencies;
  }

  /** Omits a parent's wait for a child that has been answered: the parent needs no operator. */
  async listInbox(): Promise<InboxItem[]> {
    const { index, attempts, scheduler } = this.#dependencies;
    const heldIds = Object.keys((await scheduler).status.holds);
    const omitted = new Set([heldIds, attempts.drivenRunIds, ...this.#pendingLineages].flat());
    const items = await index.listInbox();
    return items.filter(
      ({ runId, wait }) => wait.reason !== 'child_waiting' || !omitted.has(runId),
    );
  }

  async submitAnswer(runId: string, answer: Answer): Promise<Answered> {
    const { index, emitChange, scheduler } = this.#dependencies;
    const lineage = await index.listLineage(runId);
    this.#pendingLineages.add(lineage);
    try {
      const next = await (await scheduler).answer(runId, answer);
      return {
        missingSecrets: next.type === 'missing_secret' ? next.names : [],
        ...(next.type === 'left_to_worker' && { leftToWorker: true }),
      };
    } finally {
      await index.refreshRun(runId);
      this.#pendingLineages.delete(lineage);
      if (lineage.length > 1) emitChange({ type: 'index' });
    }
  }

  /** A running run is paused for the message, after any write in flight, and then continues. */
  async sendMessage(runId: string, text: string): Promise<void> {
    const { runtime, store, attempts } = this.#dependencies;
    const pending = attempts.listPending(runId);
    if (pending.length > 0) {
      // `refused` means that the run has already stopped, and the message is then validated as usual.
      await runtime.answer(runId, { type: 'pause' }, { store }).catch((error: unknown) => {
        if (!hasCode(error, 'refused')) throw error;
      });
      await Promise.all(pending);
    } else if ((await runtime.summarize(runId, { store })).state === 'running') {
      throw new ReinsError('refused', 'This window does not drive the run. Pause it first.');
    }
    await this.submitAnswer(runId, { type: 'message', text });
  }

  /** Pauses each run that has a write in flight, and resolves when those writes have ended. */
  async finishWrites(): Promise<void> {
    const { activity, attempts } = this.#dependencies;
    const runIds = activity.writingRunIds;
    while (runIds.size > 0) {
      await Promise.allSettled([...runIds].map((id) => this.submitAnswer(id, { type: 'pause' })));
      if (runIds.size > 0) await Promise.race(attempts.listPending());
    }
  }
}
