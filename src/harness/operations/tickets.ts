// A wait as a value that a program can hold, answer and resume.
import type { RunContext, StoreContext } from '../execution/options.ts';
import { ReinsError } from '../util/errors.ts';
import type { Answer } from '../journal/answer-schema.ts';
import type { Invocation, RunReport, Wait } from '../journal/report.ts';
import { memoryStore } from '../stores/memory-store.ts';
import type { Store } from '../stores/store.ts';
import { isEnded } from '../journal/status.ts';

/** Plain JSON, so with a store it can be persisted. Without one, only this same object resumes the run. */
export interface Ticket {
  runId: string;
  /** The run that `waits` belong to: this one, or the child that it is waiting for. */
  waitingRunId: string;
  waits: (Wait & { invocation?: Invocation })[];
}

export type Outcome = RunReport & {
  ticket?: Ticket;
  /** The time at which the run ended, if the call executed nothing because it already had. */
  alreadyEndedAt?: number;
};
export type OnWait = (
  wait: Ticket['waits'][number],
) => Answer | undefined | Promise<Answer | undefined>;

const ticketStores = new WeakMap<Ticket, Store>();

/** For the report of a call that executed nothing: adds `alreadyEndedAt` if the run has ended. */
export function markIfEnded(report: RunReport): Outcome {
  const { run, timeline } = report;
  if (!isEnded(run.state)) return report;
  const ending = timeline.findLast(({ type }) => isEnded(type));
  return { ...report, alreadyEndedAt: ending?.at ?? run.updatedAt };
}

export function resolveStore({ store, durable }: RunContext, run?: string | Ticket): Store {
  const input = store ?? (typeof run === 'object' ? ticketStores.get(run) : undefined);
  if (durable && !input?.durable)
    throw new ReinsError(
      'invalid_input',
      'A durable run needs a durable store, such as fileStore(dir).',
    );
  if (!input && run)
    throw new ReinsError('invalid_input', 'Resuming needs the store that the run is in.');
  return input ?? memoryStore();
}

export async function attachTicket(
  runtime: { inspect(runId: string, context: StoreContext): Promise<RunReport> },
  store: Store,
  report: RunReport,
): Promise<Outcome> {
  if (report.run.state !== 'waiting') return report;
  let waiting = report;
  for (
    let [first] = report.run.waits;
    first?.reason === 'child_waiting';
    [first] = waiting.run.waits
  ) {
    waiting = await runtime.inspect(first.runId, { store });
  }
  const getInvocation = (wait: Wait) =>
    'invocationId' in wait && {
      invocation: waiting.invocations.find(({ id }) => id === wait.invocationId),
    };
  const waits = waiting.run.waits.map((wait) => ({ ...wait, ...getInvocation(wait) }));
  const ticket = { runId: report.run.id, waitingRunId: waiting.run.id, waits };
  ticketStores.set(ticket, store);
  return { ...report, ticket };
}

/** Passes each wait to `onWait`, one at a time, until the run ends or `onWait` returns no answer. */
export async function answerWaits(
  started: Outcome,
  onWait: OnWait,
  resume: (ticket: Ticket, answer: Answer) => Promise<Outcome>,
): Promise<Outcome> {
  let outcome = started;
  for (;;) {
    const [wait] = outcome.ticket?.waits ?? [];
    // A copy, since the run resumes from the state that contains `wait`.
    const answer = wait && (await onWait(structuredClone(wait)));
    if (!outcome.ticket || !answer) return outcome;
    outcome = await resume(outcome.ticket, answer);
  }
}
