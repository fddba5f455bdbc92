import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from '@playwright/test';
import { scripted } from '../../e2e/testing/agents.ts';
import type { Desk } from '../../e2e/testing/desk.ts';
import { WAITS, homeOf, withConsole } from '../console/homes.ts';
import { call } from '../console/requests.ts';
import { timeTo, watchStalls } from '../console/stopwatch.ts';
import type { Section } from '../section.ts';
import { budgets } from '../subjects/budgets.js';

const STREAMS = 20;
/** An operator's pace, which also lets each sample meet the streams at another moment. */
const BETWEEN_KEYS_MS = 170;

/** Each reply is 100 words at 50 a second, and then reads a file through a real MCP server. */
const script = Array.from({ length: 300 }, (_, step) => ({
  text: `Step ${step}. ${'word '.repeat(98)}`,
  delayMs: 2000,
  calls: [{ tool: 'files.read', arguments: { path: `${step % 7}.txt` } }],
}));

async function startStreams(page: Page, desk: Desk, home: string): Promise<void> {
  const config = { schemaVersion: 1, ...scripted(script, { budgets }) };
  fs.mkdirSync(path.join(home, 'agents'), { recursive: true });
  fs.writeFileSync(path.join(home, 'agents/streamer.json'), JSON.stringify(config));
  for (let n = 0; n < 7; n++)
    fs.writeFileSync(path.join(desk.work, `${n}.txt`), `${n}`.repeat(1024));
  await desk.willChoose(desk.work);
  const folder = await call(page, 'launch.chooseFolder');
  assert(folder);
  const launch = { agentId: 'streamer.json', folderId: folder.id, task: { goal: 'Stream' } };
  for (let n = 0; n < STREAMS; n++) await call(page, 'launch.start', launch);
}

/** Steps down the Inbox, and times each card. Meanwhile, it watches the main process's event loop. */
async function triage(page: Page, desk: Desk, rounds: number) {
  const keyMs: number[] = [];
  const stallMs: number[] = [];
  for (let round = 0; round < rounds; round++) {
    await page.evaluate(() => sessionStorage.clear());
    await page.reload();
    await page.getByText('note 0;').waitFor();
    const longestStall = await watchStalls(desk);
    for (let n = 1; n < WAITS; n++) {
      await sleep(BETWEEN_KEYS_MS);
      keyMs.push(await timeTo(page, [['article', `note ${n};`]], () => page.keyboard.press('j')));
    }
    stallMs.push(await longestStall());
  }
  return { keyMs, stallMs };
}

export default {
  samples: 3,
  needsConsole: true,
  async measure(samples) {
    const many = await homeOf(10_000);
    return withConsole(many, async (page, desk) => {
      const idle = await triage(page, desk, samples);
      await startStreams(page, desk, many.home);
      const busy = await triage(page, desk, samples);
      const { total } = await call(page, 'runs.list', { offset: 0, limit: 1, status: 'running' });
      assert.equal(total, STREAMS, 'Not every run was still streaming.');
      return [
        {
          measure: `Console: key to next card, ${STREAMS} runs streaming`,
          unit: 'ms',
          series: { Reins: busy.keyMs, idle: idle.keyMs },
          ratio: 'share',
          target: { atMost: 2 },
        },
        {
          measure: 'Console: longest main-process stall meanwhile',
          unit: 'ms',
          series: { Reins: busy.stallMs, idle: idle.stallMs },
          target: { atMost: 50 },
        },
      ];
    });
  },
} satisfies Section;
