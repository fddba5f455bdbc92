// Passes each new wait to the config's `onWait` command, without blocking the run.
import path from 'node:path';
import type { Program } from '../config/command-config.ts';
import type { Config } from '../config/config.ts';
import { hasCode, getErrorMessage } from '../util/errors.ts';
import type { RuntimeEnvironment, StoreScope } from '../execution/environment.ts';
import { stringifyJson } from '../util/json-codec/stringify.ts';
import { computeJsonDigest } from '../util/json.ts';
import { isUnder } from '../util/paths.ts';
import { observeRun, withIntactJournal } from '../journal/access.ts';
import { isWorkingDirAvailable } from '../execution/directories.ts';
import type { Journal } from '../journal/journal.ts';
import type { RunReport } from '../journal/report.ts';
import type { Store } from '../stores/store.ts';
import { adoptLocalAgent } from '../execution/adopt.ts';
import type { Execution } from '../tools/commands/execute.ts';
import { KeyedMutex } from '../util/mutex.ts';
import { describeInvocation } from '../format/invocation.ts';
import { describeHold } from '../format/queue.ts';
import { describeNote } from '../format/timeline.ts';
import { escapeLine } from '../format/escape.ts';

const OUTPUT_LIMIT = 600;
/** Only an administrator can write here, so a relative argument cannot name a planted script. */
const FALLBACK_DIRECTORY =
  process.platform === 'win32' ? (process.env.SystemRoot ?? 'C:\\Windows') : '/';

interface OperatorWait {
  reason: string;
  since: number;
  detail: string;
  invocationId?: string;
  names?: string[];
}

/** Lists the waits that need an operator. A pause is omitted, since an operator requested it. */
function listOperatorWaits({ run, timeline }: RunReport, names: string[]): OperatorWait[] {
  const waits: OperatorWait[] = run.waits.filter(({ reason }) => reason !== 'paused');
  const failure = run.state === 'failed' && timeline.findLast(({ type }) => type === 'failed');
  if (failure) waits.push({ reason: 'failed', since: failure.at, detail: run.detail ?? '' });
  if (names.length === 0) return waits;
  const hold = { reason: 'missing_secret', names } as const;
  const since = timeline.findLast(({ type }) => type === 'waiting')?.at ?? run.createdAt;
  return [...waits, { ...hold, since, detail: describeHold(hold) }];
}

function buildNotification(
  { state }: Journal,
  { run }: RunReport,
  key: string,
  wait: OperatorWait,
) {
  const call = state.invocations.get(wait.invocationId ?? '');
  const { source, externalId } = state.manifest.event;
  const question = call && wait.reason === 'approval_required' && `${describeInvocation(call)}?`;
  return {
    key,
    text: escapeLine(`${run.agent}: ${question || wait.detail}`),
    run: { id: run.id, agent: run.agent, goal: run.goal, workingDir: state.agent.workingDir },
    event: { source, externalId },
    wait,
    invocation: call && {
      id: call.id,
      tool: call.tool,
      effect: call.effect,
      arguments: call.arguments,
    },
  };
}

/** Returns the program with no path in `workingDir`, or undefined if its file is there. */
function relocateProgram(program: Program, workingDir: string): Program | undefined {
  const cwd = path.resolve(workingDir, program.cwd ?? '.');
  const isBareName = path.basename(program.command) === program.command;
  const command = isBareName ? program.command : path.resolve(workingDir, program.command);
  if (!isBareName && isUnder(workingDir, command)) return undefined;
  return { ...program, command, cwd: isUnder(workingDir, cwd) ? FALLBACK_DIRECTORY : cwd };
}

/** The outcome is recorded afterwards, so a crash may repeat a message but cannot hide one. */
async function notifyWaits(scope: StoreScope, journal: Journal, missing: string[]): Promise<void> {
  const { environment, store } = scope;
  const report = await observeRun(journal);
  // Without the run's config, the notification is left to a process that has it.
  const isRefused = await adoptLocalAgent(scope, journal.state).catch((error: unknown) =>
    hasCode(error, 'refused') ? true : Promise.reject(error),
  );
  if (isRefused) return;
  const { agent, announcedWaits } = journal.state;
  const { onWait } = agent.config;
  let timedOut = false;
  for (const wait of listOperatorWaits(report, missing)) {
    const { reason, invocationId, since } = wait;
    const key = computeJsonDigest([journal.id, reason, invocationId, since]).slice(0, 32);
    if (!onWait || announcedWaits.has(key)) continue;
    let errorMessage: string | undefined = 'was not tried, since it had just run out of time';
    if (!timedOut) {
      const { secrets } = await environment.createResources(agent, store);
      const { executeProgram: execute } = await import('../tools/commands/execute.ts');
      const input = `${stringifyJson(secrets.maskAll(buildNotification(journal, report, key, wait)))}\n`;
      const { workingDir } = agent;
      const setting = { workingDir, protectedPaths: [], secrets, clock: environment.clock };
      const isAvailable = isWorkingDirAvailable(journal.state);
      const program = isAvailable ? onWait : relocateProgram(onWait, workingDir);
      const execution: Execution = program
        ? await execute(program, setting, { input, outputLimit: OUTPUT_LIMIT })
        : {
            end: 'unstarted',
            reason: `is in ${workingDir}, which is missing or has been replaced`,
          };
      const output =
        execution.end !== 'unstarted' && (execution.stderr.trim() || execution.stdout.trim());
      timedOut = execution.end === 'timeout';
      errorMessage =
        execution.end === 'exited' && !execution.exitCode
          ? undefined
          : execution.reason + (output ? `: ${output}` : '');
    }
    const record = { type: 'wait_announced', key, fault: errorMessage } as const;
    await journal.append(() => record);
    if (errorMessage) process.emitWarning(escapeLine(describeNote({ ...record, seq: 0, at: 0 })));
  }
  await journal.commit();
}

export class WaitNotifier {
  readonly #environment: RuntimeEnvironment;
  /** Keyed by run id, so that no wait is notified twice. */
  readonly #mutex = new KeyedMutex();

  constructor(environment: RuntimeEnvironment) {
    this.#environment = environment;
  }

  /** Returns at once. `missing` names the secrets for which a queue holds the run back. */
  notify(store: Store, runId: string, { onWait }: Config, missing: string[] = []): void {
    if (!onWait) return;
    const environment = this.#environment;
    this.#mutex
      .run(runId, () =>
        withIntactJournal(store, runId, environment.clock, (run) =>
          notifyWaits({ environment, store }, run, missing),
        ),
      )
      .catch((error: unknown) =>
        process.emitWarning(
          `onWait failed for run ${runId}: ${escapeLine(getErrorMessage(error))}`,
        ),
      );
  }

  finished(): Promise<unknown> {
    return this.#mutex.waitForIdle();
  }
}
