import { listIndexFiles } from '../projections/indexing/index-files.ts';
import path from 'node:path';
import { configSchema } from '../config/config.ts';
import { eventSchema, computeRunId } from '../config/event.ts';
import { buildConfig } from './agent-values.ts';
import { parseValue, loadChildren } from '../config/document.ts';
import type { Runtime } from './api.ts';
import type { RuntimeOptions } from '../execution/options.ts';
import { RuntimeEnvironment } from '../execution/environment.ts';
import { recordAnswer, cancelChildren, checkWrite, rebindRun } from '../operations/answer.ts';
import { deleteRun, pruneRuns } from '../operations/delete.ts';
import { RunDriver } from '../operations/run-driver.ts';
import { forkRun } from '../operations/fork.ts';
import { createGrant, listActiveGrants, revokeGrant } from '../operations/grant.ts';
import { inspectDamaged, listRuns, readArtifact, readChanges } from '../operations/read.ts';
import { streamUpdates } from '../operations/stream.ts';
import {
  answerWaits,
  markIfEnded,
  resolveStore,
  type Ticket,
  attachTicket,
} from '../operations/tickets.ts';
import { enqueueRun } from '../operations/enqueue.ts';
import { createFileSource, hasFileConsumer } from '../scheduler/file-source.ts';
import { hasPostgresConsumer } from '../scheduler/postgres/consumers.ts';
import { ReadinessReader } from '../scheduler/readiness.ts';
import { Scheduler } from '../scheduler/scheduler.ts';
import { runWorker } from '../scheduler/worker.ts';
import { type Answer, answerSchema } from '../journal/answer-schema.ts';
import {
  type JournalCache,
  findRun,
  withStoreErrors,
  observeRun,
  withIntactJournal,
  summarizeRun,
  withStoredRun,
} from '../journal/access.ts';
import { readLogs, recoverLostWrites } from '../execution/driver.ts';
import type { Store } from '../stores/store.ts';
import { isEnded } from '../journal/status.ts';

/** Loads SQLite only if an index exists. */
async function purgeIndexes(runIds: string[]): Promise<void> {
  if (listIndexFiles().length > 0)
    (await import('../projections/indexing/purge.ts')).purgeIndexes(runIds);
}

export function createRuntime(options: RuntimeOptions = {}): Runtime {
  const environment = new RuntimeEnvironment(options, purgeIndexes);
  const driver = new RunDriver(environment);
  const { clock } = environment;
  const getScope = (store: Store) => ({ environment, store });
  const schedulers: Scheduler[] = [];
  const scheduling = { environment, waitNotifier: driver.waitNotifier, recordAnswer: applyAnswer };

  async function applyAnswer(store: Store, runId: string, input: Answer, cache?: JournalCache) {
    const report = await recordAnswer(getScope(store), runId, input, cache);
    if (report.run.state === 'cancelled') await driver.release(store, report.run.id);
    return report;
  }

  async function resume(
    run: string | Ticket,
    { answer: answers = [], ...context }: Parameters<Runtime['resume']>[1] = {},
    journalCache: JournalCache,
  ) {
    const store = resolveStore(context, run);
    const { runId, waitingRunId } =
      typeof run === 'string' ? { runId: run, waitingRunId: run } : run;
    for (const each of [answers].flat()) await applyAnswer(store, waitingRunId, each, journalCache);
    const outcome = await driver.resume(runId, { ...context, store }, journalCache);
    // An answer of this call, such as a cancel, may have ended the run.
    if ([answers].flat().length > 0) delete outcome.alreadyEndedAt;
    return attachTicket(runtime, store, outcome);
  }

  const runtime: Runtime = {
    async compile(config, { workingDir = '.', configPath } = {}) {
      const source = {
        config: await loadChildren(
          parseValue(configSchema, config, 'config'),
          configPath ? path.dirname(configPath) : workingDir,
        ),
        workingDir: path.resolve(workingDir),
        configPath: configPath && path.resolve(configPath),
      };
      return driver.track(environment.createSnapshot(source, environment.linkSignal()));
    },
    build: (values) => runtime.compile(buildConfig(values), values),
    check: (source, { signal } = {}) =>
      driver.track(
        import('../operations/check.ts').then(({ checkAgent }) =>
          checkAgent(environment, source, environment.linkSignal(signal)),
        ),
      ),
    async missingSecrets(config, pins) {
      pins ??= await environment.plugins.getUsablePins(config);
      return (await environment.resolveSecrets({ config }, pins)).missing;
    },
    plugins: () => environment.plugins.loadOperations(),
    pluginFaults: (config) => environment.plugins.listErrors(config),

    async run(agent, event, context = {}) {
      const store = resolveStore(context);
      return attachTicket(runtime, store, await driver.run(agent, event, { ...context, store }));
    },
    async detach(agent, input, { store, queue, signal }) {
      const event = parseValue(eventSchema, input, 'event');
      const id = computeRunId(event);
      const context = { queue, signal: environment.linkSignal(signal) };
      return markIfEnded(
        await driver.track(
          withStoreErrors(id, () => enqueueRun(getScope(store), { id, agent, event }, context)),
        ),
      );
    },
    serveQueue({ queue, ...service }) {
      const reader = new ReadinessReader(service.store, clock);
      const source = queue && createFileSource(service.store, queue, reader);
      const scheduler = new Scheduler({ ...scheduling, reader, source }, service);
      schedulers.push(scheduler);
      void driver.track(scheduler.run());
      return scheduler;
    },
    isQueueServed: async (agent, { store }) =>
      store.shared ? hasPostgresConsumer(store, agent) : hasFileConsumer(store, agent),
    work: (input) => driver.track(runWorker(scheduling, driver, input)),
    resume: (run, context) => resume(run, context, {}),
    async runToCompletion(agent, event, { onWait, ...context }) {
      const journalCache = {};
      return answerWaits(await runtime.run(agent, event, context), onWait, (ticket, input) =>
        resume(ticket, { ...context, answer: input }, journalCache),
      );
    },
    stream: (agent, event, context = {}) =>
      streamUpdates((extra) => runtime.run(agent, event, { ...context, ...extra }), context.signal),
    async send(runId, text, { agent, externalId, ...context }) {
      const messageAnswer = parseValue(answerSchema, { type: 'message', text }, 'message');
      const { id, state } = await runtime.summarize(runId, context);
      if (!isEnded(state)) {
        if (agent) await runtime.rebind(id, agent, context);
        return runtime.resume(id, { ...context, answer: messageAnswer });
      }
      const request = { message: text.trim(), agent, externalId };
      const { run } = await driver.track(
        forkRun(getScope(context.store), id, request, environment.linkSignal(context.signal)),
      );
      return runtime.resume(run.id, context);
    },
    fork: async (runId, request, { store, signal }) =>
      driver.track(forkRun(getScope(store), runId, request, environment.linkSignal(signal))),

    answer: (runId, input, { store }) => applyAnswer(store, runId, input),
    rebind: (runId, { config }, { store }) => rebindRun(getScope(store), runId, config),
    recover: (runId, { store }) =>
      withIntactJournal(store, runId, clock, async (journal) => {
        await recoverLostWrites(getScope(store), journal);
        await cancelChildren(getScope(store), journal.state);
        driver.waitNotifier.notify(store, journal.id, journal.state.agent.config);
        return observeRun(journal);
      }),
    checkWrite: async (runId, invocationId, { store, signal }) =>
      driver.track(
        checkWrite(getScope(store), runId, invocationId, environment.linkSignal(signal)),
      ),

    grant: (runId, request, { store }) => createGrant(getScope(store), runId, request),
    grants: (context) => listActiveGrants(environment, context?.store),
    revoke: (grantId) => revokeGrant(environment, grantId),

    inspect: async (runId, { store, allowDamage }) =>
      allowDamage
        ? inspectDamaged(getScope(store), await findRun(store, runId))
        : withIntactJournal(store, runId, clock, observeRun),
    summarize: async (runId, { store }) => summarizeRun(store, await findRun(store, runId), clock),
    list: ({ store }) => listRuns(getScope(store)),
    readArtifact: (runId, artifactId, { store }) =>
      readArtifact(getScope(store), runId, artifactId),
    readChanges: (runId, invocationId, { store }) =>
      readChanges(getScope(store), runId, invocationId),
    changes: async (runId, { store, ...filter }) =>
      (await import('../operations/revert.ts')).listRunChanges(getScope(store), runId, filter),
    async revert(runId, { files, ...context }) {
      const { revertRun } = await import('../operations/revert.ts');
      const signal = environment.linkSignal(context.signal ?? context.interrupt);
      const drive = (id: string) => driver.resume(id, context);
      return driver.track(revertRun({ ...getScope(context.store), signal, drive }, runId, files));
    },
    serverLogs: async (runId, { store }) =>
      withStoredRun(store, await findRun(store, runId), readLogs),

    testPolicy: async (agent, { store, ...filter }) =>
      (await import('../operations/replay-policy.ts')).replayPolicy(getScope(store), agent, filter),
    export: async (runId, { store }) =>
      (await import('../operations/archive/export.ts')).exportRun(getScope(store), runId),
    openArchive: async (file) =>
      (await import('../operations/archive/open.ts')).openArchive(file, clock),

    delete: (runId, { store }) => deleteRun(getScope(store), runId),
    prune: (request, { store }) => pruneRuns(getScope(store), request),

    async close() {
      const stopping = schedulers.map((scheduler) => scheduler.stop());
      environment.close();
      await Promise.all(stopping);
      await driver.finished();
    },
  };
  return runtime;
}
