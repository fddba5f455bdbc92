import { parseValue } from '../config/document.ts';
import { type EventInput, eventSchema, computeRunId } from '../config/event.ts';
import { type AgentSnapshot, type AgentSource, diffConfigs } from '../config/snapshot.ts';
import type { RunContext, StoreContext } from '../execution/options.ts';
import { buildChildEvent } from '../execution/delegation/step.ts';
import { ReinsError } from '../util/errors.ts';
import {
  hasServers,
  type RuntimeEnvironment,
  type AgentResources,
  requireSecrets,
} from '../execution/environment.ts';
import { assertSameConfig, deliverEvent, hasRun, type Delivery } from './delivery.ts';
import { lockDirectory, reportDirectoryConflict } from './directory-locks.ts';
import { WaitNotifier } from './on-wait.ts';
import {
  type JournalCache,
  findRun,
  withStoreErrors,
  observeRun,
  withIntactJournal,
} from '../journal/access.ts';
import {
  acquireDriverLock,
  runAttempt,
  recoverLostWrites,
  type AttemptOptions,
} from '../execution/driver.ts';
import { type Journal, createRun } from '../journal/journal.ts';
import type { DriveChild } from '../execution/attempt.ts';
import { isPausePending } from '../journal/next.ts';
import { isResumable } from '../journal/summary.ts';
import type { Store } from '../stores/store.ts';
import { adoptLocalAgent } from '../execution/adopt.ts';
import { IdleServerPool } from '../tools/idle-server-pool.ts';
import { KeyedMutex } from '../util/mutex.ts';
import { cancelChildren } from './answer.ts';
import { markIfEnded, type Outcome } from './tickets.ts';
import type { Manifest } from '../journal/records.ts';

const storeKeys = new WeakMap<Store, string>();

/** Two objects for the same directory are one store. */
function getRunKey(store: Store, id: string): string {
  if (!storeKeys.has(store)) storeKeys.set(store, store.folder ?? crypto.randomUUID());
  return `${storeKeys.get(store)} ${id}`;
}

/** The runs that this process drives. */
export class RunDriver {
  readonly waitNotifier: WaitNotifier;
  readonly #environment: RuntimeEnvironment;
  readonly #idleServers: IdleServerPool<AgentResources>;
  readonly #work = new KeyedMutex();

  constructor(environment: RuntimeEnvironment) {
    this.#environment = environment;
    this.waitNotifier = new WaitNotifier(environment);
    this.#idleServers = new IdleServerPool(environment.clock, environment.options.lingerMs ?? 0);
  }

  #buildAttemptOptions(context: RunContext & StoreContext): AttemptOptions {
    const environment = this.#environment;
    const { store, onUpdate, signal: cancel, interrupt, pause } = context;
    const stops = { interrupt: environment.linkSignal(interrupt), pause, cancel };
    return { environment, store, onUpdate, stops };
  }

  /** Serialises this process's work on one run. */
  #runExclusively(id: string, store: Store, work: () => Promise<Outcome>): Promise<Outcome> {
    return this.#work.run(getRunKey(store, id), work);
  }

  /** Releases the driver lock before stopping the servers, so that another process can continue at once. */
  async #drive(
    id: string,
    options: AttemptOptions,
    admit: (journal: Journal) => boolean,
    { startedResources, cache }: { startedResources?: AgentResources; cache?: JournalCache },
  ): Promise<Outcome> {
    const { environment, store } = options;
    let resources = startedResources ?? this.#idleServers.take(getRunKey(store, id));
    let keepsServers = false;
    const drive = async (journal: Journal) => {
      const notifyWaits = () => this.waitNotifier.notify(store, id, journal.state.agent.config);
      if (!admit(journal) || !isResumable(journal.state)) {
        await recoverLostWrites(options, journal);
        await journal.commit();
        await cancelChildren(options, journal.state);
        notifyWaits();
        return markIfEnded(await observeRun(journal));
      }
      await acquireDriverLock(environment, journal);
      await adoptLocalAgent(options, journal.state);
      // Only the lock's holder can rebind the run, so its bindings are now settled.
      const { agent } = journal.state;
      if (
        !resources ||
        (agent !== journal.state.manifest.snapshot &&
          diffConfigs(resources.config, agent.config).length > 0)
      ) {
        await resources?.toolbox.close();
        resources = await environment.createResources(agent, store);
      }
      if (journal.state.detached) {
        requireSecrets(resources.secrets);
        await lockDirectory(store, environment.clock, journal.state);
      } else if (!store.shared && journal.state.used.steps === 0)
        await reportDirectoryConflict(store, environment.clock, journal.state.manifest).catch(
          () => {},
        );
      const driveChild: DriveChild = (...call) => this.#driveChild(options, ...call);
      await runAttempt({ ...options, onHold: notifyWaits }, journal, resources, driveChild);
      notifyWaits();
      await cancelChildren(options, journal.state);
      keepsServers =
        !journal.state.ending && !options.stops.interrupt.aborted && hasServers(agent.config);
      return observeRun(journal);
    };
    try {
      return await withIntactJournal(store, id, environment.clock, drive, cache);
    } finally {
      await (resources && keepsServers
        ? this.#idleServers.add(getRunKey(store, id), resources)
        : resources?.toolbox.close());
    }
  }

  /** Returns the resources, with any servers that compiling started still running. */
  async #create(
    { environment, store, stops }: AttemptOptions,
    { id, agent, event: input }: Delivery,
    parent?: Manifest['parent'],
  ): Promise<AgentResources | undefined> {
    await environment.plugins.checkEnabled(agent.config);
    const resources = await environment.createResources(agent, store);
    let created = false;
    try {
      requireSecrets(resources.secrets);
      const signals = [stops.interrupt, stops.pause, stops.cancel].flatMap((stop) => stop ?? []);
      const snapshot =
        'fingerprint' in agent
          ? agent
          : await environment.compile(agent, resources, AbortSignal.any(signals));
      const createdAt = environment.clock.now();
      const event = resources.secrets.maskAll(input);
      created = await createRun(store, { id, createdAt, event, snapshot, parent });
      // The process that created the run first may have used another working directory.
      return created ? resources : undefined;
    } finally {
      if (!created) await resources.toolbox.close();
    }
  }

  async #driveChild(
    { environment, store, onUpdate }: AttemptOptions,
    ...[parent, invocation, source, { runId, limits }]: Parameters<DriveChild>
  ): ReturnType<DriveChild> {
    const { journal } = parent;
    const stops = { interrupt: parent.aborted, pause: parent.stopping };
    const options = { environment, store, onUpdate, stops };
    const event = eventSchema.parse(buildChildEvent(journal.id, invocation));
    const doubts = [...journal.state.uncertainWrites];
    const link = { runId: journal.id, invocationId: invocation.id, limits, doubts };
    const unreserve = environment.localAgents.reserve(runId, source);
    let childDoubts = new Map<string, string>();
    const { run } = await this.#runExclusively(runId, store, async () => {
      const startedResources = (await hasRun(store, runId))
        ? undefined
        : await this.#create(options, { id: runId, agent: source, event }, link);
      // Whoever cancelled the parent either finds the child now, or is noticed here.
      await journal.refresh().catch(() => {});
      return this.#drive(
        runId,
        options,
        ({ state }) => {
          childDoubts = state.uncertainWrites;
          // A new attempt would clear a pause that the child's last driver did not record.
          if (state.manifest.parent?.runId === journal.id) return !isPausePending(state);
          throw new ReinsError('refused', `Run ${runId} was not started by this run.`);
        },
        { startedResources },
      );
    }).finally(unreserve);
    const known = journal.state.uncertainWrites;
    return { run, doubts: [...childDoubts].filter(([key, id]) => known.get(key) !== id) };
  }

  async run(
    agent: AgentSnapshot | AgentSource,
    input: EventInput,
    { resume = false, ...context }: RunContext & StoreContext & { resume?: boolean },
  ): Promise<Outcome> {
    const event = parseValue(eventSchema, input, 'event');
    const id = computeRunId(event);
    const options = this.#buildAttemptOptions(context);
    const { environment, store } = options;
    if (store.shared) environment.localAgents.register(agent);
    const admit = (journal: Journal) => {
      assertSameConfig(journal, agent);
      return !journal.state.manifest.parent && (resume || !journal.state.ending);
    };
    return this.#runExclusively(id, store, () =>
      withStoreErrors(id, async () => {
        let startedResources: AgentResources | undefined;
        const delivery = { id, agent, event };
        const runId = await deliverEvent(options, delivery, async () => {
          if (resume)
            throw new ReinsError('not_found', `There is no run to resume for this event (${id}).`);
          startedResources = await this.#create(options, delivery);
        });
        if (runId === id) return this.#drive(id, options, admit, { startedResources });
        // The event has joined a run, which is left to whoever drives it.
        if (resume) return this.resume(runId, context);
        return markIfEnded(await withIntactJournal(store, runId, environment.clock, observeRun));
      }),
    );
  }

  /** A delegated run is driven only under its parent, so that a cancel from above always reaches it. */
  async resume(
    runId: string,
    context: RunContext & StoreContext,
    journalCache?: JournalCache,
  ): Promise<Outcome> {
    const { store } = context;
    const id = await findRun(store, runId);
    const options = this.#buildAttemptOptions(context);
    let parentId: string | undefined;
    const report = await this.#runExclusively(id, store, () =>
      this.#drive(id, options, ({ state }) => !(parentId = state.manifest.parent?.runId), {
        cache: journalCache,
      }),
    );
    if (!parentId || (!report.run.resumable && report.run.state === 'waiting')) return report;
    await this.resume(parentId, context);
    return withIntactJournal(store, id, this.#environment.clock, observeRun);
  }

  /** Has `finished` wait for other work that starts servers. */
  track<T>(work: Promise<T>): Promise<T> {
    const ignore = () => {};
    const settled = work.then(ignore, ignore);
    void this.#work.run(settled, () => settled);
    return work;
  }

  /** Stops any servers that were kept for a run which has now ended. */
  release(store: Store, id: string): Promise<void> {
    return this.#idleServers.drop(getRunKey(store, id));
  }

  async finished(): Promise<void> {
    await this.#work.waitForIdle();
    await Promise.all([this.#idleServers.close(), this.waitNotifier.finished()]);
  }
}
