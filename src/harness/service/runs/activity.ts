// The in-memory progress of this process's attempts, which no journal records yet.
import type { RunUpdate } from '../../journal/report.ts';
import { type EmitChange, throttle } from '../change-events.ts';
import type { Live } from '../../projections/runs/view-types.ts';

/** A busy run's live output is emitted at most this often. */
const LIVE_INTERVAL_MS = 80;

export class Activity {
  readonly #live = new Map<string, Live>();
  readonly #writingRunIds = new Set<string>();
  readonly #emitLiveChange: (runId: string) => void;

  constructor(emitChange: EmitChange) {
    this.#emitLiveChange = throttle(LIVE_INTERVAL_MS, (runId) =>
      emitChange({ type: 'live', runId }),
    );
  }

  getLiveOutput(runId: string): Live {
    return this.#live.get(runId) ?? { progress: {} };
  }

  /** The runs that have a write in flight. */
  get writingRunIds(): ReadonlySet<string> {
    return this.#writingRunIds;
  }

  applyUpdate(update: RunUpdate): void {
    const { runId } = update;
    const live = this.getLiveOutput(runId);
    this.#live.set(runId, live);
    switch (update.type) {
      case 'text':
        if (live.reply) live.reply.text += update.text;
        return this.#emitLiveChange(runId);
      case 'progress': {
        const { progress, total, message } = update;
        live.progress[update.invocationId] = { progress, total, message };
        return this.#emitLiveChange(runId);
      }
      case 'record': {
        const { record, invocation } = update;
        if (record.type === 'model_requested')
          this.#live.set(runId, { reply: { afterSeq: record.seq, text: '' }, progress: {} });
        if (invocation?.effect === 'write' && invocation.sentAt !== undefined) {
          if (invocation.state === 'pending') this.#writingRunIds.add(runId);
          else this.#writingRunIds.delete(runId);
        }
      }
    }
  }

  clearRun(runId: string): void {
    this.#writingRunIds.delete(runId);
    this.#live.delete(runId);
    this.#emitLiveChange(runId);
  }
}
