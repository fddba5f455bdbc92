// Reins homes full of real runs. Making one takes minutes, so it is kept between invocations.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import type { Page } from '@playwright/test';
import { z } from 'zod';
import { Desk } from '../../e2e/testing/desk.ts';
import { createRuntime, defineTool, fileStore } from '../../src/harness/runtime/index.ts';
import { finish } from '../../src/harness/testing/scripted-model.ts';
import { KEY, inProject } from '../sampling.ts';
import { budgets } from '../subjects/budgets.js';
import { resultOf } from '../subjects/workload.js';
import { call, until } from './requests.ts';

export const CACHE = inProject('bench/.cache');
export const WAITS = 30;
export const SERVICES = ['checkout', 'billing', 'catalogue', 'shipping', '注文処理'];
export const marathon = (steps: number) => `Marathon${steps}x`;

const input = z.object({ path: z.string(), content: z.string().optional() });
const tools = (['read', 'write'] as const).map((effect) =>
  defineTool({
    name: `files.${effect}`,
    description: `${effect} a file`,
    effect,
    input,
    execute: ({ path: file }) => `${file} ${resultOf(file.length)}`,
  }),
);

type Turn = string | { toolName: string; input: string };

function modelOf(turns: Turn[]) {
  let step = 0;
  const partsOf = (turn: Turn) =>
    typeof turn === 'string'
      ? [{ type: 'text-delta', id: 'text', delta: turn }, finish()]
      : [{ type: 'tool-call', toolCallId: `call-${step}`, ...turn }, finish('tool-calls')];
  return {
    specificationVersion: 'v4',
    provider: 'bench',
    modelId: 'scripted',
    supportedUrls: {},
    doStream: async () => ({ stream: ReadableStream.from(partsOf(turns[step++] ?? '')) }),
  };
}

export async function addRun(
  runsDir: string,
  name: string,
  goal: string,
  turns: Turn[],
  ask = false,
) {
  const runtime = createRuntime({ models: { scripted: modelOf(turns) }, tools });
  const agent = await runtime.compile({
    schemaVersion: 1,
    profile: { name },
    provider: { mode: 'embedded', binding: 'scripted' },
    tools: ['files.*'],
    policy: { mode: ask ? 'ask' : 'allow-all' },
    budgets,
  });
  const { run } = await runtime.run(agent, { goal }, { store: fileStore(runsDir) });
  assert.equal(run.state, ask ? 'waiting' : 'succeeded', run.detail ?? '');
}

const read = (file: string) => ({ toolName: 'files_read', input: JSON.stringify({ path: file }) });
export const write = (file: string, content: string) => ({
  toolName: 'files_write',
  input: JSON.stringify({ path: file, content }),
});

async function fill(runsDir: string, count: number): Promise<void> {
  let made = WAITS + 2;
  const makeMore = async () => {
    for (let n = made++; n < count; n = made++) {
      const service = SERVICES[n % SERVICES.length] ?? '';
      await addRun(runsDir, `agent-${n % 4}`, `Raise the pool of ${service} for ticket ${n}`, [
        read(`${service}/app.yaml`),
        write(`${service}/app.yaml`, `pool: ${n}`),
        `The pool of ${service} now holds ${n} connections.`,
      ]);
    }
  };
  await Promise.all(Array.from({ length: 16 }, makeMore));
  for (const steps of [10, count]) {
    const turns = Array.from({ length: steps }, (_, step) => read(`logs/${step}.txt`));
    await addRun(runsDir, 'reader', marathon(steps), [...turns, 'That was the last.']);
  }
  for (let n = 0; n < WAITS; n++)
    await addRun(runsDir, 'scribe', `Write note ${n}`, [write(`${n}.md`, `note ${n};`)], true);
}

/** Opens the console on a home, and waits until its index holds exactly these many runs. */
export async function withConsole<Result>(
  { home, count }: { home: string; count: number },
  work: (page: Page, desk: Desk) => Promise<Result>,
): Promise<Result> {
  const desk = new Desk();
  Object.assign(desk.env, KEY, { REINS_HOME: home });
  try {
    const page = await desk.open();
    await until(async () => {
      const { ready, runs } = await call(page, 'index.status');
      return ready && runs === count;
    }, 100);
    const result = await work(page, desk);
    await desk.app.close();
    return result;
  } finally {
    await desk.clear();
  }
}

/** An indexed home of `count` runs: thirty that wait, one of 10 steps, one of `count` steps, and short ones. */
export async function homeOf(count: number) {
  const home = path.join(CACHE, `home-${count}`);
  const [runsDir, list] = [path.join(home, 'runs'), path.join(home, 'generated.json')];
  if (!fs.existsSync(list)) {
    process.stderr.write(` (making ${count} runs, once)`);
    fs.rmSync(home, { recursive: true, force: true });
    await fill(runsDir, count);
    fs.writeFileSync(list, JSON.stringify(fs.readdirSync(runsDir)));
  }
  const generated = new Set(JSON.parse(fs.readFileSync(list, 'utf8')) as string[]);
  for (const id of new Set(fs.readdirSync(runsDir)).difference(generated))
    fs.rmSync(path.join(runsDir, id), { recursive: true });
  await withConsole({ home, count }, async () => {});
  return { home, count };
}
