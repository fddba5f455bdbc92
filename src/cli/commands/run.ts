// The commands that drive a run.
import {
  type Outcome,
  type RunContext,
  fileQueue,
  loadAgent,
} from '../../harness/runtime/index.ts';
import type { StoreContext } from '../../harness/runtime/entries/runs.ts';
import { ReinsError, hasCode } from '../../harness/format/index.ts';
import { type EventOptions, eventOf } from '../event-options.ts';
import { exitCodeOfRun } from '../exit-codes.ts';
import { watchInterrupts } from '../interrupts.ts';
import { canAsk, isForPeople, printNote, printResult } from '../output.ts';
import {
  type OneRunOptions,
  type Session,
  type SessionOptions,
  runsDirOf,
  withSession,
} from '../session.ts';
import { diffsOf } from '../terminal/diffs.ts';
import { forkText } from '../terminal/fork-text.ts';
import { LiveQuestions } from '../terminal/live-questions.ts';
import { Progress } from '../terminal/progress.ts';
import { outcomeText, statusText } from '../terminal/report-text.ts';

/** How long servers stay up while an operator at the prompt makes up their mind. */
const LINGER_MS = 10 * 60_000;

interface DriveOptions extends SessionOptions {
  prompt?: boolean;
}

interface RunOptions extends DriveOptions, EventOptions {
  config: string;
  detach?: boolean;
  resume?: boolean;
}

interface ResumeOptions extends DriveOptions, OneRunOptions {
  config?: string;
}

interface ForkOptions extends ResumeOptions {
  atStep: number;
}

type Start = (session: Session, context: RunContext & StoreContext) => Promise<Outcome>;

/** One attempt. The first stop signal pauses the run, and the second ends the attempt at once. */
async function attempt(
  session: Session,
  start: Start,
  progress: Progress,
  questions: LiveQuestions,
) {
  const { runtime, store } = session;
  const controller = new AbortController();
  let runId: string | undefined;
  let pausing: Promise<unknown> | undefined;
  const abort = () => {
    progress.note('Stopping.');
    controller.abort();
  };
  const pause = () => {
    // Before the first record, nothing can be in flight.
    if (runId === undefined) return abort();
    progress.note('Pausing. A write in flight may finish. Press Ctrl-C again to stop at once.');
    // A refusal means that the run has stopped, or is about to. Only a failure needs the hard way.
    pausing = runtime.answer(runId, { type: 'pause' }, { store }).catch((error: unknown) => {
      if (!hasCode(error, 'refused')) abort();
    });
  };
  using interrupts = watchInterrupts();
  interrupts.first.addEventListener('abort', pause);
  interrupts.second.addEventListener('abort', abort);
  try {
    const report = await start(session, {
      store,
      interrupt: controller.signal,
      onUpdate: (update) => {
        runId = update.runId;
        progress.show(update);
        questions.notice(update);
      },
    });
    return { report, interrupted: interrupts.first.aborted };
  } catch (error) {
    // A server whose start was cut short is not at fault.
    if (interrupts.first.aborted && hasCode(error, 'server_unavailable'))
      throw new ReinsError('refused', 'stopped before a run was created.');
    throw error;
  } finally {
    await questions.end();
    await pausing;
    progress.endLine();
  }
}

async function drive(options: DriveOptions, start: Start): Promise<void> {
  const forPeople = isForPeople(options);
  const mayAsk = forPeople && canAsk() && options.prompt;
  const progress = new Progress({ streamText: forPeople });
  const secrets = new Map<string, Promise<string | undefined>>();
  const secret = (name: string) => {
    // Each name is asked for once, and only after the questions before it.
    const value =
      secrets.get(name) ??
      Promise.all(secrets.values()).then(async () =>
        (await import('../terminal/questions.ts')).askSecret(name),
      );
    secrets.set(name, value);
    return value;
  };

  await withSession(
    mayAsk ? { ...options, secret, lingerMs: LINGER_MS } : options,
    async (session) => {
      const questions = new LiveQuestions(session, progress, { ...options, mayAsk });
      let { report, interrupted } = await attempt(session, start, progress, questions);
      let cards: Set<string> | undefined;
      while (mayAsk && !interrupted && report.run.waits.length > 0) {
        const { askAboutWaits } = await import('../terminal/wait-prompts.ts');
        // A run that waits for another agent goes on when that agent's waits are answered.
        const childId =
          report.run.reason === 'child_waiting' ? report.ticket?.waitingRunId : undefined;
        const answered = await askAboutWaits(
          session,
          childId ? await session.runtime.inspect(childId, session) : report,
        );
        if (!childId) report = answered.report;
        cards = answered.goOn ? undefined : answered.shown;
        if (!answered.goOn) break;
        const { id } = report.run;
        const resumeRun: Start = ({ runtime }, context) => runtime.resume(id, context);
        ({ report, interrupted } = await attempt(session, resumeRun, progress, questions));
      }
      process.exitCode = exitCodeOfRun(report.run.state);
      if (!forPeople) printNote(statusText(report, options));
      const diffs = forPeople ? await diffsOf(session, report) : undefined;
      printResult(options, report, () =>
        outcomeText(report, options, { reply: progress.lastReply, cards }, diffs),
      );
    },
  );
}

export async function run(options: RunOptions): Promise<void> {
  const event = await eventOf(options);
  const agent = await loadAgent(options.config);
  if (options.detach) {
    const report = await withSession(options, async ({ runtime, store }) => {
      const queue = store.shared ? undefined : fileQueue(runsDirOf(options));
      const outcome = await runtime.detach(agent, event, { store, queue });
      // The run is already queued, so a failed check must not fail the command.
      const isServed = await runtime.isQueueServed(agent, { store }).catch(() => true);
      if (!isServed && outcome.alreadyEndedAt === undefined)
        printNote(
          store.shared
            ? 'No worker for this agent is connected. The run stays queued until you start `reins worker --config FILE` on this store.'
            : 'No console or worker is serving this agent. The run stays queued until you open the console or start `reins worker` on this store.',
        );
      return outcome;
    });
    if (report.alreadyEndedAt !== undefined && !isForPeople(options))
      printNote(statusText(report, options));
    return printResult(options, report, () => statusText(report, options));
  }
  await drive(options, ({ runtime }, context) =>
    runtime.run(agent, event, { ...context, resume: options.resume }),
  );
}

export async function resume(options: ResumeOptions): Promise<void> {
  const { runId, config } = options;
  const corrected = config === undefined ? undefined : await loadAgent(config);
  await drive(options, async ({ runtime }, context) => {
    if (corrected) await runtime.rebind(runId, corrected, context);
    return runtime.resume(runId, context);
  });
}

/** Loads `--config`, if given, for a run that continues the history of `--run-id`. */
async function loadSuccessorAgent({ runtime, store }: Session, { runId, config }: ResumeOptions) {
  if (config === undefined) return undefined;
  // The history refers to the original's working directory, but a shared store may not choose one.
  const report = store.shared ? undefined : await runtime.inspect(runId, { store });
  return loadAgent(config, report?.snapshot?.workingDir);
}

export function send(options: ResumeOptions & { message: string }): Promise<void> {
  return drive(options, async (session, context) => {
    const agent = await loadSuccessorAgent(session, options);
    return session.runtime.send(options.runId, options.message, { ...context, agent });
  });
}

export async function fork(options: ForkOptions): Promise<void> {
  const { runId, atStep, config } = options;
  await drive(options, async (session, context) => {
    const { runtime } = session;
    const { store, interrupt: signal } = context;
    if (store.shared && config === undefined)
      throw new ReinsError(
        'refused',
        "A fork in a shared store needs its agent's local file. Give --config.",
      );
    const agent = await loadSuccessorAgent(session, options);
    const forked = await runtime.fork(runId, { atStep, agent }, { store, signal });
    printNote(forkText(forked));
    return runtime.resume(forked.run.id, context);
  });
}
