// The operations of the harness. The library, the CLI and the console all use these.
import type { RunContext, StoreContext } from '../execution/options.ts';
import type { Config, ConfigInput } from '../config/config.ts';
import type { EventInput } from '../config/event.ts';
import type { PluginPin } from '../config/plugin-config.ts';
import type { AgentSnapshot, AgentSource } from '../config/snapshot.ts';
import type { AgentValues } from './agent-values.ts';
import type { Exported } from '../operations/archive/export.ts';
import type { Archive } from '../operations/archive/open.ts';
import type { ReplayScope } from '../operations/replay-policy.ts';
import type { Replay } from '../journal/replay-result.ts';
import type { StreamItem } from '../operations/stream.ts';
import type { OnWait, Outcome, Ticket } from '../operations/tickets.ts';
import type { Plugins } from '../config/plugin-api.ts';
import type { ChangeText } from '../journal/change.ts';
import type { Reverted, RunChanges } from '../journal/run-changes.ts';
import type { Finding } from '../operations/findings.ts';
import type { Pruned } from '../operations/delete.ts';
import type { ForkRequest } from '../operations/fork.ts';
import type { Granted, GrantRequest } from '../operations/grant.ts';
import type { Grant } from '../policy/grants.ts';
import type { RunQueue } from '../operations/enqueue.ts';
import type { QueueService } from '../scheduler/file-source.ts';
import type { Scheduler } from '../scheduler/scheduler.ts';
import type { Answer } from '../journal/answer-schema.ts';
import type { Artifact, RunReport, RunSummary } from '../journal/report.ts';
import type { WorkerOptions } from '../scheduler/worker.ts';

type Abortable = Pick<RunContext, 'signal'>;

/** Expected failures reject with a `ReinsError`. A run id may be a unique prefix. */
export interface Runtime {
  /** Validates a config and freezes it with its tools' descriptors. Starts its servers briefly to list them. */
  compile(
    config: ConfigInput,
    location?: Partial<Omit<AgentSource, 'config'>>,
  ): Promise<AgentSnapshot>;
  /**
   * Tests a config's secrets, models and servers concurrently. Creates no run, calls no tool and
   * leaves no process. Each error is a finding, and so is a test that the signal aborted.
   */
  check(source: AgentSource, context?: Abortable): Promise<Finding[]>;
  /**
   * Creates the event's run, or continues it, until it waits or ends. An ended run is only reported, with `alreadyEndedAt`.
   * A source is compiled only if the run is new. With `resume`, the run must already exist.
   * An event that is folded into another run only gets that run's report.
   */
  run(
    agent: AgentSnapshot | AgentSource,
    event: EventInput,
    context?: RunContext & { resume?: boolean },
  ): Promise<Outcome>;
  /** Finds or creates the event's run as `run` does, and puts it in a queue. Starts no model. A shared store needs no `queue`: its workers find the run. */
  detach(
    agent: AgentSnapshot | AgentSource,
    event: EventInput,
    context: StoreContext & Abortable & { queue?: RunQueue },
  ): Promise<Outcome>;
  /** Starts each run of a file queue whenever it is resumable, until it is stopped or the runtime closes. */
  serveQueue(service: QueueService): Omit<Scheduler, 'run' | 'waitForStarts'>;
  /** Whether a live process would take the agent's detached runs from this store. */
  isQueueServed(agent: AgentSource, context: StoreContext): Promise<boolean>;
  /** Drives the queued, decided and abandoned runs of a PostgreSQL store or a file store's queue, until it is stopped or the runtime closes. */
  work(options: WorkerOptions): Promise<void>;
  /** As `run`, and passes each wait to `onWait` until the run ends or it returns no answer. */
  runToCompletion(
    agent: AgentSnapshot | AgentSource,
    event: EventInput,
    context: RunContext & { onWait: OnWait },
  ): Promise<Outcome>;
  /** As `run`, yielding each update and finally the report. Leaving the loop early cancels the run. */
  stream(
    agent: AgentSnapshot | AgentSource,
    event: EventInput,
    context?: Omit<RunContext, 'onUpdate'>,
  ): AsyncIterable<StreamItem>;
  /**
   * Gives a message to a run that waits for one or, if it has ended, to a new run in its thread. Then drives that run.
   * The same message, `agent` and `externalId` again are the same new run. A run that has not ended
   * takes from `agent` only what `rebind` takes.
   */
  send(
    runId: string,
    message: string,
    context: RunContext & StoreContext & { agent?: AgentSource; externalId?: string },
  ): Promise<Outcome>;
  /** The snapshot that `compile` returns for the same values in a config. */
  build(values: AgentValues): Promise<AgentSnapshot>;
  /** Records any answers, then continues a run until it waits or ends. If this runtime is already driving it, that attempt ends first. */
  resume(
    run: string | Ticket,
    context?: RunContext & { answer?: Answer | Answer[] },
  ): Promise<Outcome>;
  /** Records an answer durably, and executes nothing. A stale or repeated one is refused. */
  answer(runId: string, answer: Answer, context: StoreContext): Promise<RunReport>;
  /**
   * Applies a corrected config's provider and server connections to a run that has no driver. Any
   * other difference is refused. Executes nothing.
   */
  rebind(
    runId: string,
    agent: Pick<AgentSource, 'config'>,
    context: StoreContext,
  ): Promise<RunReport>;
  /** The tail of each server's log in the run's attempts, by binding. Logs are not part of the journal. */
  serverLogs(runId: string, context: StoreContext): Promise<Record<string, string>>;
  /** Reads what an unknown write would have changed, and attaches the findings to its invocation. The operator still decides. */
  checkWrite(
    runId: string,
    invocationId: string,
    context: StoreContext & Abortable,
  ): Promise<RunReport>;
  /** The texts before and after a write, for each target that its binding can show. */
  readChanges(runId: string, invocationId: string, context: StoreContext): Promise<ChangeText[]>;
  /** The run's combined changes for each file, from its journal alone. With `diffs`, the texts too. */
  changes(
    runId: string,
    context: StoreContext & { files?: string[]; diffs?: boolean },
  ): Promise<RunChanges>;
  /**
   * Restores files, by default all, to their state before an ended run. The writes are those of a
   * new run, on the operator's authority. A file that has changed since is refused by name.
   */
  revert(
    runId: string,
    context: RunContext & StoreContext & { files?: string[] },
  ): Promise<Reverted>;
  /** Allows calls like one of this run's without asking, and releases those that wait. Executes nothing. */
  grant(runId: string, request: GrantRequest, context: StoreContext): Promise<Granted>;
  /** With a store, omits the grants of its runs that have ended. */
  grants(context?: StoreContext): Promise<Grant[]>;
  /** Applies from the next call, in every process. */
  revoke(grantId: string): Promise<Grant>;
  /**
   * Creates a queued run with this one's history up to a step. No write is repeated: `run.origin` lists the
   * original's later ones, and a write identical to any of the original's asks first. A step after which
   * nothing would run is refused.
   */
  fork(runId: string, request: ForkRequest, context: StoreContext & Abortable): Promise<RunReport>;
  /** Deletes an ended run that has no unknown write. Its event never runs again. */
  delete(runId: string, context: StoreContext): Promise<RunSummary>;
  /** Deletes every run that `delete` would accept and that last changed before `before`. */
  prune(request: { before: number; dryRun?: boolean }, context: StoreContext): Promise<Pruned>;
  /** Each recorded call's verdict, and its verdict under this config. Starts and records nothing. */
  testPolicy(
    agent: Pick<AgentSource, 'config' | 'configPath'>,
    context: StoreContext & ReplayScope,
  ): Promise<Replay>;
  /** A zip of the run's current state, with a readable report. Refuses a damaged run. */
  export(runId: string, context: StoreContext): Promise<Exported>;
  /** Verifies an exported file, and returns its run in a read-only store. Rejects with `damaged`, naming the cause. */
  openArchive(file: string | Uint8Array): Promise<Archive>;
  /** If the driver died with a write in flight, records that write as unknown. Executes nothing. */
  recover(runId: string, context: StoreContext): Promise<RunReport>;
  /** Verifies the journal and reports the run. Rejects for a damaged one, unless `allowDamage` is set. */
  inspect(runId: string, context: StoreContext & { allowDamage?: boolean }): Promise<RunReport>;
  /** One run's summary, even if it is damaged. */
  summarize(runId: string, context: StoreContext): Promise<RunSummary>;
  /** Every run, newest first, damaged ones too. */
  list(context: StoreContext): Promise<RunSummary[]>;
  readArtifact(
    runId: string,
    artifactId: string,
    context: StoreContext,
  ): Promise<{ artifact: Artifact; bytes: Uint8Array }>;
  /** The names of the secrets that a config needs and that have no value. For a run, give its snapshot's `pins` too. */
  missingSecrets(config: Config, pins?: PluginPin[]): Promise<string[]>;
  /** The operations that list and change the installed plugins. */
  plugins(): Promise<Plugins>;
  /** Why a config's plugins would refuse a new run, such as one that is disabled. Starts none. */
  pluginFaults(config: Config): Promise<string[]>;
  /** Ends every attempt as `interrupt` would, and stops their servers. */
  close(): Promise<void>;
}
