// Holds one run's reports against what the slow server really did.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { listProcesses } from '../../../harness/sandbox/process/table.ts';
import { GUARDED } from './agent.ts';

const PATIENCE_MS = 30_000;

const wholeLines = (file) =>
  fs.existsSync(file) ? fs.readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];

export class Witness {
  /** The texts of the writes that an operator tried to approve. */
  approved = new Set();
  #workDir;
  #runsDir;
  #store;
  /** What the store held at the last look. */
  #stored = { id: undefined, lines: [] };

  /** `runs` is a folder, or a Postgres store. */
  constructor(workDir, runs) {
    this.#workDir = workDir;
    if (typeof runs === 'string') this.#runsDir = runs;
    else this.#store = runs;
  }

  async #look() {
    const [id] = (await this.#store?.ids()) ?? [];
    const journal = id && String(await (await this.#store.open(id)).read(0));
    if (id) this.#stored = { id, lines: journal.split('\n').slice(0, -1) };
  }

  /** A database takes a moment to notice that a driver has died. */
  async driverGone() {
    if (!this.#store) return;
    while ([...(await this.#store.stamps()).values()].join().includes('driven')) await sleep(2);
    await this.#look();
  }

  effects() {
    return wholeLines(path.join(this.#workDir, 'effects.log'));
  }

  happened(invocation) {
    return this.effects().includes(invocation.arguments.text);
  }

  runId() {
    if (this.#store) return this.#stored.id;
    const names = fs.existsSync(this.#runsDir) ? fs.readdirSync(this.#runsDir) : [];
    return names.find((name) => !name.startsWith('.'));
  }

  #journal() {
    if (this.#store) return this.#stored.lines;
    const id = this.runId();
    return id ? wholeLines(path.join(this.#runsDir, id, 'journal.jsonl')) : [];
  }

  recordCount() {
    return this.#journal().length;
  }

  lastRecord() {
    return JSON.parse(this.#journal().at(-1) ?? '{}').type;
  }

  /** Returns when the journal has this many records, or when `giveUp` says so. */
  async recorded(count, giveUp = () => false) {
    while (this.recordCount() < count && !giveUp()) await Promise.all([sleep(2), this.#look()]);
  }

  /** Where a driver was when it died, given how many records there were before it started. */
  phase(recordsBefore) {
    const type = this.lastRecord();
    if (this.recordCount() === recordsBefore || type === 'run_created') return 'start-up';
    if (type === 'intent') return 'mid-write';
    return ['waiting', 'succeeded'].includes(type) ? 'shutting down' : 'between writes';
  }

  async #liveServers() {
    const started = wholeLines(path.join(this.#workDir, 'servers.log')).map(Number);
    const table = await listProcesses();
    return table.filter(({ pid, zombie }) => started.includes(pid) && !zombie);
  }

  async serversGone() {
    const deadline = performance.now() + PATIENCE_MS;
    while ((await this.#liveServers()).length > 0) {
      assert(performance.now() < deadline, 'a server was left running');
      await sleep(50);
    }
  }

  /** What an operator finds of an unknown write. They wait only if told that it may yet act. */
  async verdictOn(invocation) {
    if (invocation.unknown.mayStillAct) await this.serversGone();
    return this.happened(invocation) ? 'succeeded' : 'failed';
  }

  /** Holds for a report of any moment at which no process drives the run. */
  check({ invocations }) {
    const effects = this.effects();
    assert.deepEqual(effects, [...new Set(effects)], 'a write was repeated');
    for (const text of effects) {
      const invocation = invocations.find((each) => each.arguments.text === text);
      assert(invocation?.sentAt, `${text} happened, and has no intent`);
      assert.match(invocation.state, /succeeded|unknown|pending/, `${text} was forgotten`);
      const guarded = text.startsWith(GUARDED);
      assert.equal(invocation.authority.by, guarded ? 'operator' : 'mode');
      assert(!guarded || this.approved.has(text), `${text} happened, and was never approved`);
    }
  }

  /** Also: no write is left open or was dropped, and exactly those that succeeded happened, in order. */
  async checkEnded(report, texts) {
    await this.serversGone();
    this.check(report);
    const { run, invocations } = report;
    const textsOf = (some) => some.map((each) => each.arguments.text);
    const succeeded = invocations.filter(({ state }) => state === 'succeeded');
    assert.deepEqual(this.effects(), textsOf(succeeded), 'the report and the effects differ');
    for (const { state, code } of invocations.filter((each) => !succeeded.includes(each))) {
      assert.match(`${state} ${code}`, / (operator_denied|did_not_happen|cancelled)$/);
    }
    if (run.state === 'cancelled') return;
    assert.equal(run.state, 'succeeded');
    assert.deepEqual(textsOf(invocations), texts);
  }
}
