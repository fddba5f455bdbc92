import path from 'node:path';
import { z } from 'zod';
import { createRuntime, defineTool, fileStore } from '../../src/harness/runtime/index.ts';
import type { Desk } from './desk.ts';

/** Leaves a run whose write timed out. `reply` lets the tool answer after all. */
export async function lateWrite(desk: Desk) {
  const { promise, resolve: reply } = Promise.withResolvers<object>();
  const send = defineTool({
    name: 'invoices.send',
    description: 'Sends an invoice.',
    effect: 'write',
    input: z.object({ id: z.string() }),
    timeout: '10ms',
    execute: () => promise,
  });
  const runtime = createRuntime({ tools: [send] });
  const script = [{ calls: [{ tool: 'invoices.send', arguments: { id: 'INV-204' } }] }];
  const agent = await runtime.compile(
    {
      schemaVersion: 1,
      profile: { name: 'billing' },
      provider: { mode: 'fixture', script },
      tools: ['invoices.*'],
      policy: { mode: 'allow-all' },
    },
    { workingDir: desk.work },
  );
  const store = fileStore(path.join(desk.home, 'runs'));
  await runtime.run(agent, { externalId: 'march', goal: 'Send the March invoice' }, { store });
  return { reply };
}
