// Maps an event to a run: its own or, for a re-fired event, the unfinished run with the same subject.
import type { RunEvent } from '../config/event.ts';
import { type AgentSnapshot, type AgentSource, diffConfigs } from '../config/snapshot.ts';
import { ReinsError } from '../util/errors.ts';
import type { StoreScope } from '../execution/environment.ts';
import { toCanonicalJson } from '../util/json.ts';
import { withJournal, ignoreDiscardedRun } from '../journal/access.ts';
import type { Journal } from '../journal/journal.ts';
import type { Store } from '../stores/store.ts';
import { getAgentKey, requireNotes } from './agent-identity.ts';
import { isFinal } from '../journal/status.ts';

export interface Delivery {
  /** The id that the event's own run would have. */
  id: string;
  agent: AgentSnapshot | AgentSource;
  event: RunEvent;
}

export function assertSameConfig({ id, state }: Journal, { config }: AgentSource): void {
  const fields = diffConfigs(state.manifest.snapshot.config, config);
  if (fields.length === 0 || diffConfigs(state.agent.config, config).length === 0) return;
  throw new ReinsError(
    'refused',
    `This event is already run ${id}, under a config that differs in ${fields.slice(0, 10).join(', ')}. ` +
      'Resume that run by its id to go on under its own config, or give the event a new externalId to start another.',
  );
}

/** False if the event has no run of its own. Refuses one whose run was deleted. */
export async function hasRun(store: Store, id: string): Promise<boolean> {
  const stored = await store.open(id);
  await stored?.close();
  if (stored || !(await store.wasRemoved(id))) return stored !== undefined;
  throw new ReinsError(
    'refused',
    `This event was run ${id}, which has been deleted. It does not run again. For a new run, give it a new externalId.`,
  );
}

/** Whether the run's journal now holds the event. `writeNote` is called before the record is appended. */
function foldInto(
  { environment, store }: StoreScope,
  runId: string,
  { id: eventId, event }: Delivery,
  writeNote: () => Promise<void>,
): Promise<boolean | undefined> {
  return withJournal(store, runId, environment.clock, async (journal) => {
    journal.assertIntact();
    const { state } = journal;
    const acceptsEvent = () => !state.foldedEvents.has(eventId) && !isFinal(state.ending?.type);
    if (acceptsEvent()) {
      const { secrets } = await environment.createDecisionResources(state.agent, store);
      await writeNote();
      await journal.append(() =>
        acceptsEvent()
          ? { type: 'event_folded', eventId, event: secrets.maskAll(event) }
          : undefined,
      );
    }
    await journal.commit();
    return state.foldedEvents.has(eventId);
  }).catch(ignoreDiscardedRun);
}

/**
 * Finds the run for an event, and returns its id: the event's own, created by `create` if necessary, or
 * that of the run it was folded into.
 *
 * One note names a subject's latest run, and one for each folded event names where it went. Each is
 * written before the record that it points to, and trusted only if a journal confirms it, so a crash loses nothing.
 */
export async function deliverEvent(
  scope: StoreScope,
  delivery: Delivery,
  create: () => Promise<unknown>,
): Promise<string> {
  const { store } = scope;
  const { id, agent, event } = delivery;
  if (await hasRun(store, id)) return id;
  if (!agent.config.foldRefires || !event.externalId) return create().then(() => id);

  const notes = requireNotes(store);
  const subject = toCanonicalJson(['subject', getAgentKey(agent), event.source, event.externalId]);
  const folded = toCanonicalJson(['folded', getAgentKey(agent), id]);
  return notes.exclusively(subject, async () => {
    if (await hasRun(store, id)) return id;
    const earlier = await notes.get(folded);
    // If that run has been deleted since, this refuses.
    if (earlier) await hasRun(store, earlier);
    for (const runId of new Set([earlier, await notes.get(subject)])) {
      if (runId && (await foldInto(scope, runId, delivery, () => notes.put(folded, runId))))
        return runId;
    }
    await notes.put(subject, id);
    await create();
    return id;
  });
}
