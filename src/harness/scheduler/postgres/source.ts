// Finds the ready runs of a PostgreSQL store. The commit that changes a run also clears its `at_rest`
// flag, so queueing or answering a run has no second step that a crash could omit.
import type { AgentSource } from '../../config/snapshot.ts';
import { getAgentIdentity } from '../../execution/local-agents.ts';
import type { Hold } from '../../format/queue.ts';
import { requireNotes } from '../../operations/agent-identity.ts';
import { listenForChanges } from '../../stores/postgres/listen.ts';
import { DRIVEN_SQL, LOCKS } from '../../stores/postgres/schema.ts';
import { getDatabase } from '../../stores/postgres/store.ts';
import type { Store } from '../../stores/store.ts';
import type { Clock } from '../../util/clock.ts';
import { hasCode } from '../../util/errors.ts';
import type { Readiness, ReadinessReader } from '../readiness.ts';
import type { RunSource } from '../scheduler.ts';
import { getConsumerKey } from './consumers.ts';
import { getQueueName, Jobs } from './jobs.ts';

/** A worker may die between taking a job and locking its run. */
const REOFFER_DELAY_MS = 5000;
/** A process that starts or answers a run without detaching it usually drives it next. */
const UNDETACHED_DELAY_MS = 3000;
/** With a long backlog, the first runs are offered before the last are read. */
const MAX_READS_PER_POLL = 32;
/** A newer worker may be able to read the run. */
const UNREADABLE: Hold = { reason: 'other_agent', message: 'it cannot be read here' };

interface Row {
  id: string;
  number: number;
  stamp: string;
}

interface PolledRun extends Row {
  run: Readiness | 'unreadable';
  listAt: number;
  offerAt: number;
}

const getRunQueue = (run: Readiness) => getQueueName(run.agentKey, run.pinnedDirectory);

export function createPostgresSource(
  store: Store,
  clock: Clock,
  reader: ReadinessReader,
  agents: AgentSource[],
): RunSource {
  const database = getDatabase(store);
  const jobs = new Jobs(database);
  let polledRuns = new Map<string, PolledRun>();
  let notifyChange: (() => void) | undefined;

  const readRun = (id: string) =>
    reader.read(id).catch((error: unknown) => {
      if (hasCode(error, 'store_failed')) throw error;
      return hasCode(error, 'damaged') ? undefined : ('unreadable' as const);
    });

  async function pollRun(row: Row): Promise<void> {
    const run = await readRun(row.id);
    if (run === 'unreadable' || (run?.status === 'ready' && !run.parentId)) {
      const delayMs = run === 'unreadable' || run.isDetached ? 0 : UNDETACHED_DELAY_MS;
      polledRuns.set(row.id, { ...row, run, listAt: clock.monotonic() + delayMs, offerAt: 0 });
    } else if (run?.status !== 'driven' || run.parentId) {
      // A called run is driven only under its parent, so its change is passed on to the parent.
      await database.query(
        `WITH rested AS (UPDATE reins.runs SET at_rest = true WHERE id = $1 AND stamp = $2 RETURNING id)
        SELECT set_config('synchronous_commit', 'off', true),
          (SELECT reins.touch($3) WHERE $3::text IS NOT NULL) FROM rested`,
        [row.id, row.stamp, run?.parentId ?? null],
      );
    }
  }

  return {
    // A driver's death changes no row, so only polling detects it.
    pollIntervalMs: { min: 50, max: 1000 },
    async open(onChange, signal) {
      notifyChange = onChange;
      const queues = agents.flatMap((agent) =>
        [agent.workingDir, undefined].map((each) => getQueueName(getAgentIdentity(agent), each)),
      );
      // Concurrent creations of the queue's schema can collide.
      await requireNotes(store).exclusively('jobs', () => jobs.start(queues));
      const locks = agents.map(
        (agent) => `SELECT pg_advisory_lock_shared(${LOCKS.consumer}, ${getConsumerKey(agent)});`,
      );
      void listenForChanges(database, onChange, signal, locks.join(''));
    },

    /** Reads each run that has no driver once for each change. */
    async list(holds) {
      const rows = await database.query<Row>(
        `SELECT id, number, stamp FROM reins.runs
        WHERE NOT at_rest AND number NOT IN (${DRIVEN_SQL}) ORDER BY number`,
      );
      const previous = polledRuns;
      polledRuns = new Map();
      const changed: Row[] = [];
      for (const row of rows) {
        const polled = previous.get(row.id);
        if (polled?.stamp === row.stamp) polledRuns.set(row.id, polled);
        else changed.push(row);
      }
      await Promise.all(changed.slice(0, MAX_READS_PER_POLL).map(pollRun));
      if (changed.length > MAX_READS_PER_POLL) notifyChange?.();
      const runs: Readiness[] = [];
      for (const { id, run, listAt } of polledRuns.values()) {
        if (run === 'unreadable') holds.set(id, UNREADABLE);
        else if (listAt <= clock.monotonic()) runs.push(run);
      }
      return runs;
    },

    /** Offers `eligible` to all workers, then takes as many jobs from each queue as were planned. */
    async claim(planned, eligible) {
      const now = clock.monotonic();
      const offers = eligible.flatMap((run) => {
        const polled = polledRuns.get(run.id);
        if (!polled || now < polled.offerAt) return [];
        polled.offerAt = now + REOFFER_DELAY_MS;
        return { runId: run.id, queue: getRunQueue(run), number: polled.number };
      });
      await jobs.offer(offers);
      const runIds: string[] = [];
      for (const [queue, { length }] of Map.groupBy(planned, getRunQueue))
        runIds.push(...(await jobs.take(queue, length)));
      // Since its job was created, a run may have been driven or paused.
      const runs = (await Promise.all(runIds.map(readRun))).flatMap((run) =>
        run !== 'unreadable' && run?.status === 'ready' && !run.mismatch ? run : [],
      );
      if (runs.length < runIds.length) notifyChange?.();
      return runs;
    },
    close: () => jobs.stop(),
  };
}
