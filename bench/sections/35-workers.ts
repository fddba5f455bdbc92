// Workers on one PostgreSQL, with a model that takes time. The server has its default settings.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { postgresStore } from '../../dist/node/index.js';
import { newDatabase, startPostgres } from '../../src/harness/stores/testing/postgres.ts';
import { countingAgent } from '../../src/harness/scheduler/postgres/testing/counting-agent.js';
import { startWorker } from '../../src/harness/scheduler/postgres/testing/crew.ts';
import { interleave } from '../sampling.ts';
import type { Row, Section } from '../section.ts';

const RUNS = 48;
const PACE = { writes: 3, writeMs: 0, concurrency: 8 };
const MODEL_MS = [1000, 200];
const CREWS = { '3 workers': 3, '1 worker': 1 };

/** From the first run being queued to the last one ending. The workers are up before that. */
async function stepsPerSecond(
  url: string,
  size: number,
  thinkMs: number,
  folder: string,
): Promise<number> {
  const workload = { ...PACE, thinkMs, url, folder };
  const done = Promise.withResolvers<void>();
  const ended = new Set<string>();
  const workers = Array.from({ length: size }, () =>
    startWorker(workload, ({ run }) => {
      if (run && run.state !== 'succeeded') done.reject(new Error(`A run is ${run.state}.`));
      if (run && ended.add(run.id).size === RUNS) done.resolve();
    }),
  );
  const store = postgresStore(url);
  try {
    const { runtime, agent } = await countingAgent(workload);
    await Promise.all(workers.map(({ ready }) => ready));
    const start = performance.now();
    const queue = (run: number) => runtime.detach(agent, { goal: `run-${run}` }, { store });
    await Promise.all(Array.from({ length: RUNS }, (_, run) => queue(run)));
    await done.promise;
    const seconds = (performance.now() - start) / 1000;
    const effects = fs.readFileSync(`${folder}/effects.log`, 'utf8').trim().split('\n');
    assert.equal(effects.length, RUNS * PACE.writes);
    return effects.length / seconds;
  } finally {
    await Promise.all([store.close(), ...workers.map((worker) => worker.kill())]);
  }
}

export default {
  samples: 3,
  async measure(samples) {
    const server = await startPostgres();
    const names = Object.keys(CREWS) as (keyof typeof CREWS)[];
    const rows: Row[] = [];
    try {
      for (const thinkMs of MODEL_MS) {
        const series = await interleave(samples, names, async (name, folder) =>
          stepsPerSecond(await newDatabase(server.url), CREWS[name], thinkMs, folder),
        );
        const measure = `Three workers on PostgreSQL, with a model that takes ${thinkMs} ms`;
        rows.push({ measure, unit: 'steps a second', series, ratio: 'share' });
      }
      return rows;
    } finally {
      await server.stop();
    }
  },
} satisfies Section;
