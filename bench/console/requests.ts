// Asks the main process as the window does.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from '@playwright/test';
import type { Channel, Outcome, Replies, Request } from '../../src/harness/service/index.ts';

/** Building an index of 10,000 runs is the longest wait. */
const PATIENCE_MS = 300_000;

export async function call<C extends Channel>(page: Page, channel: C, request?: Request<C>) {
  const outcome = await page.evaluate<Outcome<Replies[C]>>(
    `reins.call('${channel}', ${JSON.stringify(request)})`,
  );
  if (!outcome.ok) throw new Error(`${channel}: ${outcome.failure.message}`);
  return outcome.value;
}

/** Looks again and again, and gives the first thing that it finds. */
export async function until<Found>(
  look: () => Promise<Found | false | undefined>,
  everyMs = 25,
): Promise<Found> {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(everyMs)) {
    const found = await look();
    if (found) return found;
    assert(Date.now() < deadline, `The console never came to this: ${String(look)}`);
  }
}
