// Acquires a run as its only driver: to execute it, or only to recover a dead driver's writes.
import type { RunContext } from './options.ts';
import { sleep } from '../util/clock.ts';
import { ReinsError, hasCode, getErrorMessage } from '../util/errors.ts';
import {
  type RuntimeEnvironment,
  type AgentResources,
  requireSecrets,
  type StoreScope,
} from './environment.ts';
import { createModels } from '../models/model.ts';
import type { StoredRun } from '../stores/store.ts';
import { joinLogs } from '../tools/mcp/server-log.ts';
import type { Toolbox } from '../tools/toolbox.ts';
import { createAttempt, type DriveChild, type StopSignals } from './attempt.ts';
import { DirectoryGuard } from './directories.ts';
import type { Journal } from '../journal/journal.ts';
import { runLoop } from './loop.ts';
import { getNextAction, isPausePending } from '../journal/next.ts';
import { buildRecoveryRecord } from './recovery.ts';
import { isInFlight } from '../journal/state.ts';
import { isResumable } from '../journal/summary.ts';
import type { ToolReply } from '../config/tool.ts';
import { withJournal } from '../journal/access.ts';
import { buildResult } from './result.ts';

export interface AttemptOptions extends StoreScope, Pick<RunContext, 'onUpdate'> {
  stops: StopSignals;
  /** Called when a write waits for an answer while the attempt continues. */
  onHold?: () => void;
}

const MAX_LOCK_ATTEMPTS = 100;
const LOCK_RETRY_MS = 20;
/** Long enough for a database to restart. */
const SHARED_STORE_RETRIES = 60;
const STORE_RETRY_MS = 1000;

/** A driver that has just recorded its wait still holds the lock while it flushes, so this retries. */
export async function acquireDriverLock(
  { clock }: RuntimeEnvironment,
  journal: Journal,
): Promise<void> {
  for (let attemptCount = 1; !(await journal.acquire()); attemptCount++) {
    await journal.refresh();
    if (journal.state.running || attemptCount === MAX_LOCK_ATTEMPTS)
      throw new ReinsError('busy', `Another process is driving run ${journal.id}.`);
    await sleep(clock, LOCK_RETRY_MS);
  }
  await journal.refresh();
}

const needsRecovery = ({ state, tail }: Journal) =>
  tail.length > 0 || state.calls.some(isInFlight) || isPausePending(state);

/** If no driver is alive, records any write that the last one left in flight, and a pending pause. */
export async function recoverLostWrites(
  { environment, store }: StoreScope,
  journal: Journal,
): Promise<void> {
  if (!needsRecovery(journal) || !(await journal.acquire())) return;
  await journal.refresh();
  // `append` saves a torn tail, even when there is no record to append.
  await journal.append(() => undefined);
  const { state } = journal;
  const authorization = {
    gate: environment.createGate(state.agent, store),
    listGrants: environment.listGrants,
  };
  for (let next = getNextAction(state); next.action === 'recover'; next = getNextAction(state)) {
    const { seq } = state;
    const record = await buildRecoveryRecord(state, authorization, next.call, store.shared);
    await journal.append(() => (state.seq === seq ? record : undefined));
  }
  await journal.append(() => {
    const next = getNextAction(state);
    return state.running && next.action === 'wait'
      ? { type: 'waiting', reason: next.wait.reason }
      : undefined;
  });
  await journal.commit();
}

export async function readLogs(stored: StoredRun): Promise<Record<string, string>> {
  return JSON.parse(String((await stored.get('logs.json')) ?? '{}')) as Record<string, string>;
}

/** The logs stored before each toolbox first added to them. A toolbox may serve several attempts. */
const earlierLogs = new WeakMap<Toolbox, Record<string, string>>();

/** Logs are only diagnostic, so a failure to store them is ignored. */
async function saveLogs({ stored }: Journal, toolbox: Toolbox): Promise<void> {
  const logs = Object.entries(toolbox.getLogs());
  if (logs.length === 0) return;
  const earlier = earlierLogs.get(toolbox) ?? (await readLogs(stored).catch(() => ({})));
  earlierLogs.set(toolbox, earlier);
  const merged = new Map<string, string>(Object.entries(earlier));
  for (const [binding, log] of logs) merged.set(binding, joinLogs(merged.get(binding), log));
  await stored
    .put('logs.json', Buffer.from(JSON.stringify(Object.fromEntries(merged))))
    .catch(() => {});
}

/** Records a write's reply from outside the attempt that sent it. Never rejects. */
function createLateReplyRecorder(
  { store, stops: { interrupt: signal } }: AttemptOptions,
  runId: string,
  { secrets, clock }: AgentResources,
) {
  const recordReply = (id: string, reply: ToolReply) =>
    withJournal(store, runId, clock, async (journal) => {
      const invocation = journal.state.invocations.get(id);
      if (!invocation) return;
      const result = await buildResult({ journal, secrets }, invocation, reply, 'late');
      // An earlier append may have been committed, though it reported a failure.
      const isRecorded = () => invocation.lateReply || (invocation.endedAt && !invocation.unknown);
      await journal.append(() =>
        isRecorded() ? undefined : { type: 'late_reply', id, state: reply.state, ...result },
      );
      await journal.commit();
    });
  return async (id: string, reply: ToolReply): Promise<void> => {
    for (let retriesLeft = store.shared ? SHARED_STORE_RETRIES : 0; ; retriesLeft--) {
      try {
        return await recordReply(id, reply);
      } catch (error) {
        if (retriesLeft === 0 || signal.aborted || !hasCode(error, 'store_failed'))
          return process.emitWarning(
            `A late reply to ${id} could not be recorded: ${getErrorMessage(error)}`,
          );
      }
      await sleep(clock, STORE_RETRY_MS, signal);
    }
  };
}

/** Drives the run until it waits or ends, and flushes what that recorded. The caller holds the lock. */
export async function runAttempt(
  options: AttemptOptions,
  journal: Journal,
  resources: AgentResources,
  driveChild: DriveChild,
): Promise<void> {
  const { environment, store, stops, onUpdate, onHold } = options;
  const { state } = journal;

  await recoverLostWrites(options, journal);
  if (!isResumable(state)) return journal.commit();
  requireSecrets(resources.secrets);
  const recordLateReply = createLateReplyRecorder(options, journal.id, resources);
  const workingDir = store.shared ? state.agent.workingDir : undefined;
  const attempt = createAttempt({
    ...resources,
    journal,
    state,
    models: createModels(state, resources.gate, resources.secrets, environment.options.models),
    stops,
    operator: () => environment.operator,
    driveChild,
    onUpdate,
    onHold,
    onLateReply: (id, reply) => void recordLateReply(id, reply),
    // Only a shared store can fail for one handle and then succeed for another.
    onUnrecordedReply: store.shared ? recordLateReply : async () => {},
  });
  const directories = new DirectoryGuard(attempt, Boolean(store.shared));
  try {
    await journal.append(() =>
      isResumable(state) ? { type: 'attempt_started', workingDir } : undefined,
    );
    // A server from an earlier attempt may still be running in the directory that was replaced.
    if (state.timeline.some(({ type }) => type === 'directory_accepted'))
      await resources.toolbox.close();
    await directories.recordIds();
    await runLoop(attempt, directories);
    await directories.recordIds();
    await Promise.all([journal.commit(), saveLogs(journal, resources.toolbox)]);
  } finally {
    attempt.close();
    await directories.close();
  }
}
