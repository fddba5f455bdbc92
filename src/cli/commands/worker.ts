import { type WorkerEvent, loadAgent } from '../../harness/runtime/index.ts';
import { ReinsError, escapeLine } from '../../harness/format/index.ts';
import { watchInterrupts } from '../interrupts.ts';
import { inertJson, isForPeople } from '../output.ts';
import { type SessionOptions, withSession } from '../session.ts';
import { shortId } from '../terminal/layout.ts';

interface WorkerOptions extends Omit<SessionOptions, 'config'> {
  config?: string[];
  concurrency?: number;
}

function describeEvent(event: WorkerEvent, address: string): string {
  switch (event.type) {
    case 'ready':
      return `Waiting for runs in ${address}.`;
    case 'store_failed':
      return `${event.message}. Trying again until it is back.`;
    case 'drove': {
      const { id, agent, state, reason } = event.run;
      return `Run ${shortId(id)} of ${agent}: ${state}${reason ? ` (${reason})` : ''}`;
    }
    case 'left':
      return `Run ${shortId(event.runId)} is left: ${event.why}`;
  }
}

export async function worker({ config, concurrency, ...options }: WorkerOptions): Promise<void> {
  const agents = config && (await Promise.all(config.map((file) => loadAgent(file))));
  await withSession(options, async ({ runtime, store }) => {
    if (store.shared && !agents)
      throw new ReinsError('invalid_input', 'worker needs --config for a PostgreSQL store');
    const address = 'address' in store ? store.address : store.folder;
    using interrupts = watchInterrupts(
      'Stopping. Writes in flight may finish. Signal again to stop at once.',
    );
    const onEvent = (event: WorkerEvent) => {
      const at = new Date().toISOString();
      const line = isForPeople(options)
        ? `${at} ${escapeLine(describeEvent(event, String(address)))}`
        : inertJson({ at, ...event }, 0);
      process.stdout.write(`${line}\n`);
    };
    await runtime.work({
      store,
      agents,
      concurrency,
      stop: interrupts.first,
      interrupt: interrupts.second,
      onEvent,
    });
  });
}
