// Runs the real runtime and file store through one schedule of crashes, faults and answers.
import { eventSchema, computeRunId } from '../../config/event.ts';
import { createRuntime, fileStore, ReinsError } from '../../runtime/index.ts';
import { scriptedModel } from '../scripted-model.ts';
import { randomAgent, unreliableTools } from './agent.ts';
import { Checks } from './checks.ts';
import { SimulatedDisk } from './disk.ts';
import { World } from './world.ts';

export const EVENT = { goal: 'Simulate.' };
export const ID = computeRunId(eventSchema.parse(EVENT));
export const RUNS = '/home/runs';
const MAX_STEPS = 50_000;

export class Simulation {
  /** How often each kind of trouble and of answer occurred. */
  counts = {};
  points = 0;
  /** Beside the random agent's. */
  models = {};
  calm = false;
  #processes = new Set();
  busy = new Set();
  #failure;
  #seen;

  constructor(seed, { crash, sabotage = (disk) => disk }) {
    this.world = new World(seed);
    this.disk = new SimulatedDisk(this.world);
    this.checks = new Checks(this.disk, `${RUNS}/${ID}`);
    this.agent = randomAgent(this.world);
    this.crash = crash;
    this.sabotage = sabotage;
    this.trouble = crash ? 0 : this.world.pick([0.001, 0.004, 0.012]);
  }

  count = (name) => (this.counts[name] = (this.counts[name] ?? 0) + 1);

  #end(process, how) {
    this.count(how);
    for (const victim of how === 'kill' ? [process] : this.#processes) {
      victim.dead = true;
      this.disk.releaseLocks(victim);
      this.busy.delete(victim);
    }
    if (how === 'power failure') this.disk.losePower();
  }

  #fate(process, operation) {
    const { chance, pick } = this.world;
    const aroundRecord = operation.endsWith('write') || operation === 'flush';
    if (aroundRecord && ++this.points === this.crash?.point) this.#end(process, this.crash.how);
    if (this.calm || !chance(this.trouble * (aroundRecord ? 2 : 0.5))) return undefined;
    const error = { write: pick(['ENOSPC', 'EIO']), create: 'ENOSPC', flush: 'EIO' }[operation];
    if (!error || chance(0.4)) return this.#end(process, pick(['kill', 'power failure']));
    this.count(`failed ${operation}`);
    return error;
  }

  /** A check that fails inside a tool or a model must not pass for that tool's or model's own fault. */
  checked = (check) => (value) => {
    try {
      check(value);
    } catch (error) {
      this.#failure ??= error;
    }
  };

  /** Does one thing in a process of its own, as the CLI would. */
  spawn(work) {
    const process = { dead: false };
    const { world, checks, sabotage } = this;
    const scripted = scriptedModel(this.agent.turns);
    const doStream = async (request) => {
      if (!process.dead) this.checked((value) => checks.request(value))(request);
      await world.turn();
      if (!this.calm && world.chance(0.04)) throw new Error('overloaded');
      return scripted.doStream(request);
    };
    const tools = unreliableTools(
      world,
      process,
      () => this.calm,
      this.checked((write) => checks.write(write)),
    );
    const runtime = createRuntime({
      models: { ...this.models, model: { ...scripted, doStream } },
      tools,
      clock: world.clockOf(process),
      operator: 'simulated',
    });
    const disk = this.disk.forProcess(process, (operation) => this.#fate(process, operation));
    const store = fileStore(RUNS, sabotage(disk));
    this.#processes.add(process);
    this.busy.add(process);
    const acknowledge = (report, answer) => {
      if (process.dead) return;
      this.#seen = report;
      checks.acknowledged(report, answer);
      if (answer) this.count(answer.type);
    };
    work(runtime, { store }, acknowledge)
      .catch((error) => {
        if (!process.dead && !(error instanceof ReinsError)) this.#failure ??= error;
      })
      .finally(() => this.busy.delete(process));
  }

  async advance(isDone) {
    for (let steps = 0; !isDone(); steps++) {
      if (steps > MAX_STEPS) throw new Error('an operation never finished');
      await this.world.step();
      if (this.#failure) throw this.#failure;
    }
  }

  #drive = () =>
    this.spawn(async (runtime, context, acknowledge) => {
      const resume = this.#seen?.run.state === 'failed';
      acknowledge(
        await runtime.run(await runtime.compile(this.agent.config), EVENT, { ...context, resume }),
      );
    });

  #look = () =>
    this.spawn(async (runtime, context) => {
      this.#seen = await runtime.inspect(ID, { ...context, allowDamage: true });
    });

  #give = (answer) =>
    this.spawn(async (runtime, context, acknowledge) =>
      acknowledge(await runtime.answer(ID, answer, context), answer),
    );

  answerTo({ reason, invocationId, budget }) {
    const { pick, chance } = this.world;
    if (reason === 'unknown_write_outcome')
      return {
        type: 'resolve',
        invocationId,
        state: pick(['succeeded', 'failed']),
        despiteLateReply: chance(0.5),
      };
    if (reason !== 'approval_required')
      return budget ? { type: 'top_up' } : { type: 'message', text: 'Go on.' };
    if (chance(0.2)) return { type: 'deny', invocationId };
    return { type: 'approve', invocationId, ...(chance(0.15) && { arguments: { key: 'edited' } }) };
  }

  /** Operators act on what they last saw, which may be stale, and on top of one another. */
  #actAtRandom() {
    const { pick, chance } = this.world;
    const waits = this.#seen?.run.waits ?? [];
    if (chance(0.03)) this.#give({ type: 'cancel' });
    else if (chance(0.04)) this.#give({ type: 'pause' });
    else if (chance(0.05)) this.spawn((runtime, context) => runtime.recover(ID, context));
    else if (waits.length > 0 && chance(0.65)) this.#give(this.answerTo(pick(waits)));
    else pick([this.#drive, this.#drive, this.#look])();
  }

  /** One careful operator, who answers each wait and never cancels. */
  async #finish() {
    const alone = (start) => (start(), this.advance(() => this.busy.size === 0));
    for (let round = 0; round < 200; round++) {
      this.#seen = undefined;
      await alone(this.#look);
      const { state, damage, waits = [], writeInFlight } = this.#seen?.run ?? {};
      const wait = waits.find(({ reason }) => reason !== 'paused');
      if (damage?.closed || (['succeeded', 'cancelled'].includes(state) && !wait && !writeInFlight))
        return;
      if (damage)
        await alone(() =>
          this.spawn((runtime, context) => runtime.answer(ID, { type: 'close' }, context)),
        );
      else await alone(wait ? () => this.#give(this.answerTo(wait)) : this.#drive);
    }
    throw new Error('the run could not be brought to an end');
  }

  async run() {
    const { below, chance } = this.world;
    for (
      let actions = this.crash ? 0 : 5 + below(30);
      actions > 0 && this.#seen?.run.state !== 'succeeded';
      actions--
    ) {
      this.#actAtRandom();
      await this.advance(() => this.busy.size === 0 || (this.busy.size < 3 && chance(0.02)));
    }
    await this.advance(() => this.busy.size === 0);
    this.calm = !this.crash;
    await this.#finish();
    this.checks.end(this.#seen, { powerWasLost: 'power failure' in this.counts });
    const { run, invocations, timeline } = this.#seen;
    this.count(run.damage ? 'ended damaged' : `ended ${run.state}`);
    for (const { unknown } of invocations) if (unknown) this.count(`unknown after ${unknown.code}`);
    for (const { lateReply } of invocations) if (lateReply) this.count('late reply');
    for (const { type } of timeline) if (type === 'tail_set_aside') this.count('torn tail');
    return { ...this.counts, writes: this.checks.writes.length };
  }
}

/**
 * Plays the schedule of a seed, and returns how often each thing happened. With `crash`, the only
 * crash is that one, at that numbered point before, inside or after a write or a flush.
 */
export async function simulate(seed, { kind: Kind = Simulation, ...options } = {}) {
  try {
    return await new Kind(seed, options).run();
  } catch (error) {
    const { point, how } = options.crash ?? {};
    const where = point ? ` --point ${point} --how "${how}"` : '';
    throw new Error(
      `${error.message}. Replay: npm run simulate -- --seed ${seed}${Kind.flag ?? ''}${where}`,
      {
        cause: error,
      },
    );
  }
}

/** Plays one seed's run again and again, with a crash at each point in turn. Returns how many there were. */
export async function crashEverywhere(seed, how, kind) {
  let point = 1;
  while ((await simulate(seed, { crash: { point, how }, kind }))[how]) point++;
  return point - 1;
}
