// Starts a new run from another's history. The history is copied as records; nothing in it runs again.
import { eventSchema, computeRunId } from '../config/event.ts';
import { type AgentSource, takeSnapshot } from '../config/snapshot.ts';
import {
  readDescendantRuns,
  findRun,
  observeRun,
  withIntactJournal,
  withStoredRun,
} from '../journal/access.ts';
import { ReinsError } from '../util/errors.ts';
import type { StoreScope } from '../execution/environment.ts';
import { hasRun } from './delivery.ts';
import { describeRevertRefusal } from '../journal/rerun.ts';
import { foldRecord } from '../journal/fold.ts';
import { Journal, createRun } from '../journal/journal.ts';
import { readReferencedArtifacts } from '../journal/referenced-artifacts.ts';
import { getPendingAction } from '../journal/next.ts';
import type { JournalRecord, Manifest } from '../journal/records.ts';
import type { RunReport } from '../journal/report.ts';
import { type Call, type RunState, createInitialState, isInFlight } from '../journal/state.ts';
import { adoptLocalAgent } from '../execution/adopt.ts';
import { getAgentIdentity } from '../execution/local-agents.ts';
import {
  listUncertainWrites,
  sliceHistory,
  pinEffects,
  listLaterWrites,
  listRevertUpdates,
} from './fork-history.ts';

export interface ForkRequest {
  /** The last step to keep. 0 keeps only the event. Default: all but the final answer of a succeeded run. */
  atStep?: number;
  /** Default: the original's own config and tools. */
  agent?: AgentSource;
}

interface FollowUpRequest {
  message?: string;
  /** Distinguishes follow-ups that have the same `message`. */
  externalId?: string;
}

function assertForkable({ manifest, unknownWrites, calls, ending }: RunState, from: string): void {
  const run = manifest.id === from ? 'The run' : `Run ${manifest.id}, which it called,`;
  if (unknownWrites.size > 0 || calls.some(isInFlight))
    throw new ReinsError(
      'refused',
      `${run} has a write whose outcome is not known. Resolve it first.`,
    );
  const isDue = ({ invocation: { decision, state } }: Call) =>
    decision?.action === 'approved' && state === 'pending';
  if (!ending && calls.some(isDue))
    throw new ReinsError(
      'refused',
      `${run} has an approved call that it has yet to send. Resume or cancel it first.`,
    );
}

/** Refuses a history that ends in an accepted answer: the fork would succeed without a model call. */
function assertHasWork(manifest: Manifest, history: JournalRecord[], step: number): void {
  const reply = history.findLast((record) => record.type === 'model_replied');
  if (!reply || reply.parts.some(({ type }) => type === 'call')) return;
  const state = createInitialState(manifest);
  // The fold mutates the values that it takes from records.
  for (const record of structuredClone(history)) foldRecord(state, record);
  if (getPendingAction(state).action !== 'succeed') return;
  throw new ReinsError(
    'refused',
    `Step ${step} is the run's final answer, so a fork there would run nothing. Fork at step ${step - 1} to ask for the answer again, or send a follow-up.`,
  );
}

/** With `message`, the new run is a follow-up in the original's thread, and the same message again is the same run. */
export async function forkRun(
  scope: StoreScope,
  prefix: string,
  request: ForkRequest & FollowUpRequest,
  signal: AbortSignal,
): Promise<RunReport> {
  const { environment, store } = scope;
  const { clock } = environment;
  const from = await findRun(store, prefix);
  const id = await withStoredRun(store, from, async (stored) => {
    const records: JournalRecord[] = [];
    const journal = await Journal.read(from, stored, clock, (record) => records.push(record));
    const { state } = journal;
    journal.assertIntact();
    const { reverts } = state.manifest;
    if (reverts) throw new ReinsError('refused', describeRevertRefusal(reverts));
    const dropsAnswer = !request.message && state.ending?.type === 'succeeded';
    const { atStep: step = state.used.steps - Number(dropsAnswer), externalId } = request;
    if (request.agent && store.shared) environment.localAgents.register(request.agent);
    // Under an unchanged config, a follow-up keeps the thread's tools and compactions.
    const isUnchanged =
      request.agent &&
      getAgentIdentity(request.agent) === getAgentIdentity(state.agent) &&
      (store.shared || request.agent.workingDir === state.agent.workingDir);
    const agent = request.message && isUnchanged ? undefined : request.agent;
    if (!Number.isInteger(step) || step < 0 || step > state.used.steps) {
      throw new ReinsError(
        'invalid_input',
        `The step must be from 0 to ${state.used.steps}, the run's last.`,
      );
    }
    const below = await readDescendantRuns(store, clock, state.invocations.values());
    for (const run of [state, ...below]) assertForkable(run, from);
    if (!agent) await adoptLocalAgent(scope, state);
    const { pins } = state.manifest.snapshot;
    const snapshot = agent
      ? await environment.createSnapshot(agent, signal)
      : takeSnapshot({ ...state.agent, pins }, [...state.tools.values()]);
    environment.localAgents.markTrusted(snapshot);
    await environment.plugins.checkEnabled(snapshot.config);
    const { secrets } = await environment.createResources(snapshot, store);
    const message = request.message && secrets.mask(request.message);
    const event = eventSchema.parse({
      ...state.manifest.event,
      externalId: message
        ? `${from}/${computeRunId(eventSchema.parse({ goal: message, externalId, source: agent && getAgentIdentity(agent) }))}`
        : crypto.randomUUID(),
    });
    const forkId = computeRunId(event);
    if (await hasRun(store, forkId)) return forkId;
    // A compaction stores a message index, and another config may start with more or fewer messages.
    const history = sliceHistory(records, step).filter(
      ({ type }) => !agent || type !== 'compacted',
    );
    const { reverted, reapplied } = await listRevertUpdates(store, clock, state, below, history);
    const createdAt = clock.now();
    const forked = {
      seq: 0,
      at: createdAt,
      type: 'forked' as const,
      from,
      step,
      operator: environment.operator,
      laterWrites: secrets.maskAll(await listLaterWrites(store, clock, state, step)),
      // A follow-up may legitimately request the same write again.
      doubts: message || below.length === 0 ? undefined : listUncertainWrites(below),
      reverted: reverted.length > 0 ? secrets.maskAll(reverted) : undefined,
      reapplied: reapplied.length > 0 ? secrets.maskAll(reapplied) : undefined,
      message,
    };
    const manifest = { id: forkId, createdAt, event, snapshot };
    const inherited = [...secrets.maskAll(pinEffects(history, state, snapshot)), forked];
    if (!message) assertHasWork({ ...state.manifest, ...manifest }, inherited, step);
    await createRun(store, manifest, inherited, await readReferencedArtifacts(journal, history));
    return forkId;
  });
  return withIntactJournal(store, id, clock, async (journal) => {
    await journal.commit();
    return observeRun(journal);
  });
}
