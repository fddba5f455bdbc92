import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from '@playwright/test';
import { scripted, write } from '../../e2e/testing/agents.ts';
import { Desk } from '../../e2e/testing/desk.ts';
import { call, until } from '../console/requests.ts';
import type { Section } from '../section.ts';

const MARKS = [100, 500, 1000];
const AT_ONCE = 4;
/** Long enough for the last servers to exit and the window to catch up. */
const SETTLE_MS = 3000;
const MIB = 2 ** 20;

const read = { tool: 'files.read', arguments: { path: 'notes.txt' } };
const AGENTS = {
  reader: scripted([{ calls: [read] }, { text: 'It is **read**.' }]),
  writer: scripted([{ calls: [write('out.txt', 'done')] }, { text: 'It is **written**.' }]),
};

/** Of every ten runs, one is approved, one is cancelled while it waits, and the rest only read. */
async function takeThrough(page: Page, folderId: string, n: number): Promise<void> {
  const fate = (['approve', 'cancel'] as const)[n % 10];
  const agentId = fate ? 'writer.json' : 'reader.json';
  const task = { goal: `Soak ${n}` };
  const { runId } = await call(page, 'launch.start', { agentId, folderId, task });
  const reach = (state: string) =>
    until(async () => {
      const { run } = await call(page, 'run.get', { runId });
      assert.notEqual(run.state, 'failed', run.detail ?? '');
      return run.state === state && run;
    }, 100);
  if (fate) {
    const [wait] = (await reach('waiting')).waits;
    assert(wait && 'invocationId' in wait && wait.invocationId);
    const { invocationId } = wait;
    const answer = fate === 'approve' ? { type: fate, invocationId } : { type: fate };
    await call(page, 'run.answer', { runId, answer });
  }
  await reach(fate === 'cancel' ? 'cancelled' : 'succeeded');
}

/** Opens the newest run, as someone who keeps an eye on things would, and goes back to the Inbox. */
async function lookAround(page: Page): Promise<void> {
  await page.keyboard.press('ControlOrMeta+2');
  await page
    .getByRole('main')
    .getByText(/^Soak \d+$/)
    .first()
    .click();
  await page.getByRole('button', { name: 'Run again' }).waitFor();
  await page.keyboard.press('ControlOrMeta+1');
}

async function figuresOf(page: Page, desk: Desk) {
  await sleep(SETTLE_MS);
  const devtools = await page.context().newCDPSession(page);
  await devtools.send('HeapProfiler.collectGarbage');
  const { usedSize } = await devtools.send('Runtime.getHeapUsage');
  await devtools.detach();
  const main = await desk.app.evaluate(({ app }) => {
    process.getBuiltinModule('v8').setFlagsFromString('--expose-gc');
    process.getBuiltinModule('vm').runInNewContext('gc')();
    return { pid: process.pid, ...process.memoryUsage(), metrics: app.getAppMetrics() };
  });
  const renderer = main.metrics.find(({ type }) => type === 'Tab');
  const parents = execFileSync('ps', ['-A', '-o', 'ppid='], { encoding: 'utf8' }).split('\n');
  const handles = process.platform === 'linux' ? `/proc/${main.pid}/fd` : '/dev/fd';
  return {
    'main heap': main.heapUsed / MIB,
    'main resident memory': main.rss / MIB,
    'renderer heap': usedSize / MIB,
    'renderer resident memory': (renderer?.memory.workingSetSize ?? NaN) / 1024,
    'open file handles': await desk.app.evaluate(
      (_electron, folder) => process.getBuiltinModule('fs').readdirSync(folder).length,
      handles,
    ),
    'child processes': parents.filter((parent) => Number(parent) === main.pid).length,
  };
}
type Figures = Awaited<ReturnType<typeof figuresOf>>;

async function soak(): Promise<Figures[]> {
  const desk = new Desk();
  try {
    for (const [name, config] of Object.entries(AGENTS)) desk.addAgent(name, config);
    fs.writeFileSync(path.join(desk.work, 'notes.txt'), 'n'.repeat(1024));
    const page = await desk.open();
    await desk.willChoose(desk.work);
    const folder = await call(page, 'launch.chooseFolder');
    assert(folder);
    const taken: Figures[] = [];
    for (let done = 0; taken.length < MARKS.length;) {
      const batch = Array.from({ length: 20 }, () => done++).values();
      const work = async () => {
        for (const n of batch) await takeThrough(page, folder.id, n);
      };
      await Promise.all(Array.from({ length: AT_ONCE }, work));
      await lookAround(page);
      if (MARKS.includes(done)) taken.push(await figuresOf(page, desk));
    }
    assert.deepEqual(desk.pageErrors, []);
    await desk.app.close();
    return taken;
  } finally {
    await desk.clear();
  }
}

export default {
  samples: 1,
  needsConsole: true,
  async measure(samples) {
    const soaks: Figures[][] = [];
    while (soaks.length < samples) soaks.push(await soak());
    const names = Object.keys(soaks[0]?.[0] ?? {}) as (keyof Figures)[];
    return names.map((name) => ({
      measure: `Soak: ${name} after 1,000 runs`,
      unit: /heap|memory/.test(name) ? 'MiB' : 'count',
      series: Object.fromEntries(
        MARKS.map((mark, at): [string, number[]] => [
          `after ${mark}:`,
          soaks.map((taken) => taken[at]?.[name] ?? NaN),
        ]).toReversed(),
      ),
      ratio: 'share',
    }));
  },
} satisfies Section;
