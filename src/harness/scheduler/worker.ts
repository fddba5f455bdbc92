// Runs a scheduler that drives runs in this process, and reports what it does as events.
import type { AgentSource } from '../config/snapshot.ts';
import { requireSecrets } from '../execution/environment.ts';
import type { RunContext } from '../execution/options.ts';
import { describeHold, type QueueStatus } from '../format/queue.ts';
import type { RunSummary } from '../journal/report.ts';
import type { RunDriver } from '../operations/run-driver.ts';
import type { Store } from '../stores/store.ts';
import { getErrorMessage, hasCode, ReinsError } from '../util/errors.ts';
import { notifyListener } from '../util/listener.ts';
import { createFileSource, fileQueue } from './file-source.ts';
import { ReadinessReader } from './readiness.ts';
import { Scheduler, type SchedulerDependencies } from './scheduler.ts';

export type WorkerEvent =
  /** The worker has started, or the store is available again. */
  | { type: 'ready' }
  | { type: 'store_failed'; message: string }
  /** An attempt has finished: the run waits or has ended. */
  | { type: 'drove'; run: RunSummary }
  /** The run stays queued, for another worker or for later. */
  | { type: 'left'; runId: string; why: string };

export interface WorkerOptions extends Pick<RunContext, 'onUpdate' | 'interrupt'> {
  /** A `postgresStore` or a `fileStore`. */
  store: Store;
  /** The agents whose runs it drives. Required for PostgreSQL. Default: all. */
  agents?: AgentSource[];
  /** The total number of concurrent runs. Default: for each agent, its `queue.concurrency`. */
  concurrency?: number;
  /** Takes no more runs, lets writes in flight finish, and leaves its runs to other workers. */
  stop?: AbortSignal;
  onEvent?: (event: WorkerEvent) => void;
}

/** Rejects only at startup: if an agent cannot run here, or the store is unavailable. */
export async function runWorker(
  dependencies: Omit<SchedulerDependencies, 'reader' | 'source'>,
  driver: RunDriver,
  { store, agents, concurrency, stop, interrupt, onUpdate, onEvent }: WorkerOptions,
): Promise<void> {
  const { environment } = dependencies;
  const signal = AbortSignal.any([environment.linkSignal(interrupt), ...(stop ? [stop] : [])]);
  const reader = new ReadinessReader(store, environment.clock, agents);
  let source;
  if (store.shared && agents) {
    const { createPostgresSource } = await import('./postgres/source.ts');
    source = createPostgresSource(store, environment.clock, reader, agents);
  } else if (store.folder) {
    const queue = fileQueue(store.folder);
    await queue.ids().catch((error: unknown) => {
      throw new ReinsError('store_failed', `The queue cannot be read: ${getErrorMessage(error)}`);
    });
    source = createFileSource(store, queue, reader, agents);
  } else
    throw new ReinsError(
      'invalid_input',
      'A worker needs a fileStore, or a postgresStore and agents.',
    );
  for (const agent of agents ?? []) {
    const { secrets, pins } = await environment.createResources(agent);
    requireSecrets(secrets);
    await environment.validateSource(agent, secrets, pins);
    environment.localAgents.register(agent);
  }

  const emit = (event: WorkerEvent) => notifyListener('onEvent', onEvent, event);
  let previous: QueueStatus = { holds: {} };
  function onChange(status: QueueStatus): void {
    const { holds, fault } = status;
    if (!fault !== !previous.fault)
      emit(fault ? { type: 'store_failed', message: fault } : { type: 'ready' });
    for (const [runId, hold] of Object.entries(holds)) {
      if (hold.reason === 'concurrency' || hold.reason === previous.holds[runId]?.reason) continue;
      emit({ type: 'left', runId, why: 'message' in hold ? hold.message : describeHold(hold) });
    }
    previous = status;
  }
  async function start(runId: string): Promise<void> {
    try {
      const { run } = await driver.resume(runId, { store, onUpdate, interrupt, pause: stop });
      emit({ type: 'drove', run });
    } catch (error) {
      // Any other failure becomes a hold, which `onChange` reports.
      if (store.shared && hasCode(error, 'store_failed'))
        emit({ type: 'left', runId, why: getErrorMessage(error) });
      throw error;
    }
  }

  const options = { store, start, onChange, concurrency };
  const scheduler = new Scheduler({ ...dependencies, reader, source }, options);
  if (signal.aborted) return;
  signal.addEventListener('abort', () => void scheduler.stop());
  await scheduler.run(() => emit({ type: 'ready' }));
  await scheduler.waitForStarts();
}
