// Leaves a run for another process to drive. Nothing here depends on the kind of store or queue.
import { ReinsError, ignoreCodes } from '../util/errors.ts';
import type { StoreScope } from '../execution/environment.ts';
import { observeRun, withIntactJournal } from '../journal/access.ts';
import type { RunReport } from '../journal/report.ts';
import { lockDirectory } from './directory-locks.ts';
import { assertSameConfig, type Delivery, deliverEvent } from './delivery.ts';
import { isTerminal } from '../journal/status.ts';
import { createRun } from '../journal/journal.ts';

/** Makes detached runs known to a scheduler. */
export interface RunQueue {
  /** Durable when it resolves. Idempotent. */
  add(runId: string): Promise<void>;
}

/** The driver may have a key that this process lacks, so only the servers' secrets are needed here. */
async function createQueuedRun(scope: StoreScope, delivery: Delivery, signal: AbortSignal) {
  const { environment, store } = scope;
  const { id, agent, event } = delivery;
  await environment.plugins.checkEnabled(agent.config);
  const resources = await environment.createResources(agent, store);
  const { toolbox, secrets } = resources;
  const snapshot =
    'fingerprint' in agent
      ? agent
      : await environment.compile(agent, resources, signal).finally(() => toolbox.close());
  const createdAt = environment.clock.now();
  await createRun(store, { id, createdAt, event: secrets.maskAll(event), snapshot });
}

export async function enqueueRun(
  scope: StoreScope,
  delivery: Delivery,
  { queue, signal }: { queue?: RunQueue; signal: AbortSignal },
): Promise<RunReport> {
  const { environment, store } = scope;
  if (store.shared) environment.localAgents.register(delivery.agent);
  else if (!queue)
    throw new ReinsError('invalid_input', 'To detach a run, this store needs a queue.');
  const runId = await deliverEvent(scope, delivery, () => createQueuedRun(scope, delivery, signal));
  return withIntactJournal(store, runId, environment.clock, async (journal) => {
    const { state } = journal;
    if (runId === delivery.id) assertSameConfig(journal, delivery.agent);
    const before = await observeRun(journal);
    if (isTerminal(before.run) || state.manifest.parent) return before;
    await journal.append(({ detached }) =>
      detached ? undefined : { type: 'detached', operator: environment.operator },
    );
    await journal.commit();
    // The run started before it was detached, and may have an edit in progress.
    if (state.used.toolCalls > 0 && !store.shared)
      await lockDirectory(store, environment.clock, state).catch(ignoreCodes('busy'));
    await queue?.add(runId);
    return observeRun(journal);
  });
}
