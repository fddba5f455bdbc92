// Three ways to launch a trial's run, approve its first write and see it to the end.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { Desk } from '../../e2e/testing/desk.ts';
import { button, expectState, launch } from '../../e2e/testing/test.ts';
import { CLI, EXIT_WAITING, inProject, node } from '../sampling.ts';
import { ANSWER, GOAL } from '../subjects/workload.js';
import { now } from './clock.js';
import type { Acts, Stage } from './trial.ts';

export async function throughCli({ folder, config }: Stage): Promise<Acts> {
  const file = path.join(folder, 'agent.json');
  fs.writeFileSync(file, JSON.stringify(config));
  const home = path.join(folder, 'home');
  const reins = (...args: string[]) => node([CLI, ...args], home);

  const launchedAt = now();
  const run = [CLI, 'run', '--config', file, '--goal', GOAL];
  const waiting = JSON.parse((await node(run, home, { status: EXIT_WAITING })).stdout);
  const approvedAt = now();
  await reins('approve', '--run-id', waiting.run.id, '--invocation-id', waiting.invocations[0].id);
  const { stdout } = await reins('resume', '--run-id', waiting.run.id);
  assert.equal(JSON.parse(stdout).run.output, ANSWER);
  return { launchedAt, approvedAt };
}

/** The window shows the run's live timeline throughout. */
export async function throughConsole({ folder, config, provider }: Stage): Promise<Acts> {
  const desk = new Desk();
  try {
    desk.addAgent('bench', config);
    const page = await desk.open(`--state-dir=${path.join(folder, 'runs')}`);
    const click = await page.evaluateHandle(() => {
      const latest = { at: 0 };
      addEventListener('click', () => (latest.at = Date.now()), { capture: true });
      return latest;
    });
    const clickedAt = () => click.evaluate(({ at }) => at);

    await launch(desk, page, GOAL);
    const launchedAt = await clickedAt();
    await button(page, 'Approve').click();
    // Watching the page meanwhile would slow it down.
    await Promise.race([provider.answered, page.waitForEvent('close', { timeout: 120_000 })]);
    await expectState(page, 'Succeeded');
    return { launchedAt, approvedAt: await clickedAt() };
  } finally {
    await desk.clear();
  }
}

/** `recording` is a folder of the requests that Reins sent. */
export const rawTrips =
  (recording: string) =>
  async ({ folder, provider, serverArgs }: Stage) => {
    async function phase(name: string) {
      const spawnedAt = now();
      const { stdout } = await node([
        inProject('bench/real-path/raw.js'),
        name,
        provider.url,
        recording,
        folder,
        ...serverArgs,
      ]);
      const { startedAt, readyAt } = JSON.parse(stdout) as { startedAt: number; readyAt: number };
      return { spawnedAt, nodeMs: startedAt - spawnedAt, serverMs: readyAt - startedAt };
    }
    const launching = await phase('launch');
    const approving = await phase('approve');
    return {
      launchedAt: launching.spawnedAt,
      approvedAt: approving.spawnedAt,
      launching,
      approving,
    };
  };
