// Three workers take runs to their ends while they are killed and their database crashes. An operator
// approves, and says truthfully what became of each unknown write. A seed fixes the choices.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { postgresStore } from '../../../../../dist/node/index.js';
import { startPostgres } from '../../../stores/testing/postgres.ts';
import { World } from '../../../testing/simulation/world.ts';
import { countingAgent, GUARDED } from './counting-agent.js';
import { startWorker } from './crew.ts';

const WORKERS = 3;
const PACE = { writes: 2, thinkMs: 20, writeMs: 40, concurrency: 8 };
const STALL_MS = 90_000;

class Storm {
  counts = { kills: 0, 'database crashes': 0 };
  /** The name of each run that has yet to succeed, by id. */
  open = new Map();
  workers: ReturnType<typeof startWorker>[] = [];
  #stamps = new Map();
  #acknowledged: string[][] = [];

  constructor(seed, server, folder) {
    this.world = new World(seed);
    this.server = server;
    this.workload = { ...PACE, folder, url: server.url };
    this.store = postgresStore(server.url);
    this.file = path.join(folder, 'effects.log');
    fs.writeFileSync(this.file, '');
  }

  count(name) {
    this.counts[name] = (this.counts[name] ?? 0) + 1;
  }

  effects = () => fs.readFileSync(this.file, 'utf8').split('\n').slice(0, -1);

  async queue(runs) {
    const { runtime, agent } = await countingAgent(this.workload);
    this.runtime = runtime;
    for (let index = 0; index < runs; index++) {
      const goal = `${this.world.chance(0.2) ? GUARDED : 'plain'}-${index}`;
      const { run } = await runtime.detach(agent, { goal }, { store: this.store });
      this.open.set(run.id, goal);
    }
  }

  /** Each blow falls when so many writes have happened, so a slow machine gets as many. */
  async strike(blows, writes, signal) {
    const { below } = this.world;
    const plan = blows.map((blow) => ({ blow, at: 1 + below(Math.floor(writes * 0.8)) }));
    for (const { blow, at } of plan.sort((a, b) => a.at - b.at)) {
      while (this.effects().length < at) await sleep(5, undefined, { signal });
      if (blow === 'kills') {
        const index = below(WORKERS);
        await this.workers[index].ready;
        assert.equal(this.workers[index].child.exitCode, null, 'a worker ended by itself');
        await this.workers[index].kill();
        signal.throwIfAborted();
        this.workers[index] = startWorker(this.workload);
      } else {
        await this.server.crash();
        await this.server.start();
      }
      this.count(blow);
    }
  }

  async #answer(runId, { invocations, run }) {
    const [{ reason, invocationId }] = run.waits;
    const call = invocations.find(({ id }) => id === invocationId);
    let answer = { type: 'approve', invocationId };
    if (reason !== 'approval_required') {
      assert.equal(call?.unknown?.mayStillAct, true, `run ${runId} waits for ${reason}`);
      const state = this.effects().includes(call.arguments.text) ? 'succeeded' : 'failed';
      answer = { type: 'resolve', invocationId, state };
    }
    await this.runtime.answer(runId, answer, { store: this.store });
    this.#acknowledged.push([runId, invocationId, reason]);
  }

  async #look() {
    const { store, runtime } = this;
    for (const [runId, stamp] of await store.stamps()) {
      if (stamp.endsWith('driven') || this.#stamps.get(runId) === stamp) continue;
      const report = await runtime.inspect(runId, { store });
      if (report.run.waits.length > 0) await this.#answer(runId, report);
      if (report.run.state === 'succeeded') this.open.delete(runId);
      assert.notEqual(report.run.state, 'failed', report.run.detail);
      this.#stamps.set(runId, stamp);
    }
  }

  async operate(signal) {
    for (let [left, since] = [0, 0]; this.open.size > 0; await sleep(300, undefined, { signal })) {
      if (left !== this.open.size) [left, since] = [this.open.size, performance.now()];
      assert(performance.now() - since < STALL_MS, `${left} runs are lost`);
      await this.#look().catch((error) => {
        if (error.code !== 'store_failed') throw error;
      });
    }
  }

  async check(names) {
    const effects = this.effects();
    assert.deepEqual(effects, [...new Set(effects)], 'a write was repeated');
    const succeeded: string[] = [];
    const calls = new Map();
    for (const [runId, name] of names) {
      const { run, invocations, timeline } = await this.runtime.inspect(runId, {
        store: this.store,
      });
      assert.deepEqual([run.state, run.waits, invocations.length], ['succeeded', [], PACE.writes]);
      assert.equal(invocations[0].authority.by, name.startsWith(GUARDED) ? 'operator' : 'mode');
      for (const call of invocations) {
        calls.set(`${runId} ${call.id}`, call);
        if (call.state === 'succeeded') succeeded.push(call.arguments.text);
        else assert.equal(call.code, 'did_not_happen');
        if (call.resolution) this.count(`writes: unknown, resolved as ${call.resolution.state}`);
        if (call.lateReply) this.count('writes: reply kept late');
      }
      const attempts = timeline.filter(({ type }) => type === 'attempt_started').length;
      if (attempts > 1 + Number(name.startsWith(GUARDED))) this.count('runs: taken over');
      this.count('runs: succeeded');
    }
    assert.deepEqual(
      effects.toSorted(),
      succeeded.toSorted(),
      'the reports and the effects differ',
    );
    for (const [runId, id, reason] of this.#acknowledged) {
      const { decision, resolution } = calls.get(`${runId} ${id}`);
      assert(reason === 'approval_required' ? decision : resolution, 'an answer was lost');
    }
    for (const { child } of this.workers) assert.equal(child.exitCode, null, 'a worker ended');
    this.counts['writes: happened once'] = effects.length;
  }
}

export async function storm({ seed, runs, kills, crashes }) {
  const server = await startPostgres();
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'reins-storm-')));
  const trial = new Storm(seed, server, folder);
  const over = new AbortController();
  let work: Promise<void>[] = [];
  try {
    await trial.queue(runs);
    const names = new Map(trial.open);
    trial.workers = Array.from({ length: WORKERS }, () => startWorker(trial.workload));
    const blows = [...Array(kills).fill('kills'), ...Array(crashes).fill('database crashes')];
    work = [trial.strike(blows, runs * PACE.writes, over.signal), trial.operate(over.signal)];
    await Promise.all(work);
    await Promise.all(trial.workers.map(({ ready }) => ready));
    await trial.check(names);
    return trial.counts;
  } finally {
    over.abort();
    await Promise.allSettled(work);
    await Promise.all(trial.workers.map((worker) => worker.kill()));
    await trial.store.close();
    await server.stop();
    fs.rmSync(folder, { recursive: true });
  }
}
