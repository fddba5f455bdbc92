// What a fork inherits from its original: the conversation, and the writes that need approval to repeat.
import { computeRunId } from '../config/event.ts';
import type { AgentSnapshot } from '../config/snapshot.ts';
import { buildRevertEvent } from './changes/revert-run.ts';
import type { Clock } from '../util/clock.ts';
import { readDescendantRuns, withIntactJournal } from '../journal/access.ts';
import { ignoreCodes } from '../util/errors.ts';
import { hasRun } from './delivery.ts';
import type { ReplyPart } from '../journal/model-records.ts';
import type { WriteKeyIds, JournalRecord, LaterWrite, RevertedFile } from '../journal/records.ts';
import type { Invocation } from '../journal/report.ts';
import type { RunState } from '../journal/state.ts';
import { getWriteKeys } from '../journal/write-keys.ts';
import type { Store } from '../stores/store.ts';
import { wasSent } from './ledger-entry.ts';

/** Records of the conversation. Those of attempts, waits, budgets and bindings are not copied. */
const INHERITED_TYPES = new Set<JournalRecord['type']>([
  'model_requested',
  'model_replied',
  'compacted',
  'reminded',
  'refires_told',
  'message',
  'forked',
  // The conversation is about the files of these directories.
  'directories_identified',
  'directory_accepted',
]);

export function sliceHistory(records: JournalRecord[], step: number): JournalRecord[] {
  const kept = new Set<string>();
  let steps = 0;
  const history = records.filter((record) => {
    if ('id' in record) {
      if (kept.has(record.id) && 'newId' in record && record.newId) kept.add(record.newId);
      return kept.has(record.id);
    }
    if (record.type === 'model_replied' && ++steps <= step) {
      for (const part of record.parts) if (part.type === 'call') kept.add(part.id);
    }
    return steps <= step && INHERITED_TYPES.has(record.type);
  });
  return history.map(({ activeMs, ...record }) => record);
}

/** Pins each call's recorded effect, since another config may lack its tool or change its effect. */
export function pinEffects(
  history: JournalRecord[],
  { invocations }: RunState,
  { tools }: AgentSnapshot,
): JournalRecord[] {
  const current = new Map(tools.map(({ name, effect }) => [name, effect]));
  const recorded = new Map(
    invocations.values().map(({ id, formerIds, effect }) => [formerIds?.[0] ?? id, effect]),
  );
  const pinEffect = (part: ReplyPart) =>
    part.type === 'call' && recorded.get(part.id) !== (current.get(part.tool) ?? 'write')
      ? { ...part, effect: recorded.get(part.id) }
      : part;
  return history.map((record) =>
    record.type === 'model_replied' ? { ...record, parts: record.parts.map(pinEffect) } : record,
  );
}

const listCalls = (runs: RunState[]) => runs.flatMap((run) => [...run.invocations.values()]);

const mayHaveWritten = (call: Invocation) =>
  call.effect === 'write' && wasSent(call) && call.resolution?.state !== 'failed';

/** The writes of the agents that a run called, which its own history does not show. */
export function listUncertainWrites(descendants: RunState[]): WriteKeyIds {
  return descendants.flatMap((state) =>
    listCalls([state])
      .filter(mayHaveWritten)
      .flatMap((call) =>
        getWriteKeys(state, call).map((key): WriteKeyIds[number] => [key, call.id]),
      ),
  );
}

/**
 * The writes that were sent after a step. A fork undoes none of them.
 * A called agent's writes count too, unless the history keeps that agent's answer.
 */
export async function listLaterWrites(
  store: Store,
  clock: Clock,
  { invocations, origin }: RunState,
  step: number,
): Promise<LaterWrite[]> {
  const calls = [...invocations.values()];
  const unanswered = calls.filter((call) => call.step > step || call.state !== 'succeeded');
  const descendants = await readDescendantRuns(store, clock, unanswered);
  const sent = [...calls.filter((call) => call.step > step), ...listCalls(descendants)]
    .filter(mayHaveWritten)
    .map(({ id, tool, arguments: args, state }) => ({ id, tool, arguments: args, state }));
  const all = [...(origin?.laterWrites ?? []), ...sent];
  return [...new Map(all.map((write) => [write.id, write])).values()];
}

async function wasReverted(
  store: Store,
  run: Pick<RunState, 'manifest' | 'origin'>,
): Promise<boolean> {
  const first = computeRunId(buildRevertEvent(run, 1));
  return (await store.wasRemoved(first)) || hasRun(store, first);
}

/** The ancestor runs that may have been reverted. Reading a whole thread's would take quadratic time. */
async function listRevertedOriginals(
  store: Store,
  { manifest, timeline }: RunState,
): Promise<string[]> {
  const forks = timeline.filter((entry) => entry.type === 'forked');
  const ids: string[] = [];
  for (const [index, { from, message }] of forks.entries()) {
    // Only a follow-up is certain to have kept its original's own `forked` record.
    const original = { manifest: { ...manifest, id: from }, origin: forks[index - 1] };
    if (!message || (await wasReverted(store, original))) ids.push(from);
  }
  return ids;
}

/**
 * Compares the reverts that `history` reports with the current state of the files of a run, of its
 * originals and of its `descendants`. Returns the differences.
 */
export async function listRevertUpdates(
  store: Store,
  clock: Clock,
  state: RunState,
  descendants: RunState[],
  history: JournalRecord[] = [],
): Promise<{ reverted: RevertedFile[]; reapplied: RevertedFile[] }> {
  const { reviewChanges } = await import('./changes/review.ts');
  const getKey = ({ by, path }: RevertedFile) => `${by} ${path}`;
  const reported = new Map<string, RevertedFile>();
  for (const record of history.filter((each) => each.type === 'forked')) {
    for (const file of record.reapplied ?? []) reported.delete(getKey(file));
    for (const file of record.reverted ?? []) reported.set(getKey(file), file);
  }
  const earlier = await listRevertedOriginals(store, state);
  const runIds = [...earlier, ...[state, ...descendants].map(({ manifest }) => manifest.id)];
  const reverted: RevertedFile[] = [];
  const appliedPaths = new Set<string>();
  for (const id of new Set(runIds)) {
    await withIntactJournal(store, id, clock, async (journal) => {
      if (!(await wasReverted(store, journal.state))) return;
      for (const { file } of (await reviewChanges(store, journal, clock)).files) {
        if (file.revertedBy) reverted.push({ path: file.path, by: file.revertedBy });
        else appliedPaths.add(file.path);
      }
    }).catch(ignoreCodes('not_found', 'damaged'));
  }
  const revertedKeys = new Set(reverted.map(getKey));
  return {
    reverted: reverted.filter((file) => !reported.has(getKey(file))),
    reapplied: [...reported.values()].filter(
      (file) => appliedPaths.has(file.path) && !revertedKeys.has(getKey(file)),
    ),
  };
}
