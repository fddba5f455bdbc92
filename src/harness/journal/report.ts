// The view of a run for front ends and library users: plain JSON, with times in epoch milliseconds.
import type { LanguageModelV4Message } from '@ai-sdk/provider';
import type { Config, Effect } from '../config/config.ts';
import type { RunEvent } from '../config/event.ts';
import type { AgentSnapshot } from '../config/snapshot.ts';
import type { Change, Evidence } from './change.ts';
import type { Json, JsonObject } from '../util/json.ts';
import type {
  InputAnswer,
  Progress,
  Question,
  ServerProcess,
  ToolDescriptor,
} from '../config/tool.ts';
import type {
  AskedBy,
  Authority,
  Budget,
  BudgetReason,
  ContractReason,
  JournalRecord,
  Manifest,
  RecordOf,
  StoredArtifact,
} from './records.ts';
import type { InterruptionCause, Usage } from './model-records.ts';

/** `queued`: the run has no blocking wait and no driver, as after an answer from the CLI. */
export type RunStatus = 'queued' | 'running' | 'waiting' | 'succeeded' | 'failed' | 'cancelled';

export type InvocationState =
  | 'awaiting_approval'
  /** Not sent yet or, with `sentAt`, in flight. */
  | 'pending'
  | 'succeeded'
  | 'failed'
  | 'rejected'
  | 'unknown'
  | 'interrupted';

export interface Invocation {
  id: string;
  /** The ids of its earlier approval requests. A decision on one of them is stale. */
  formerIds?: string[];
  /** It belongs to the run that this one was forked from. */
  inherited?: true;
  step: number;
  tool: string;
  effect: Effect;
  /** What is or would be sent: the operator's version after an edit. */
  arguments: JsonObject;
  /** The model's version, after an edit. */
  originalArguments?: JsonObject;
  state: InvocationState;
  /** The tool's reply or, when there is none, the reason. Null until the call ends. */
  output: Json;
  /** Text that came with a structured reply. */
  text?: string;
  /** Why it did not succeed, such as `path_denied`, `invalid_arguments`, `tool_error` or `timeout`. */
  code?: string;
  askedBy?: AskedBy;
  askedAt?: number;
  /** An earlier approval lapsed, because a target changed after it was shown. */
  lapsed?: true;
  /** A write's changes to its targets. `runtime.readChanges` returns the texts. */
  changes?: Change[];
  /** The result of each check of an unknown write. */
  checks?: (Evidence & { operator: string; at: number })[];
  decision?: { action: 'approved' | 'denied'; operator: string; at: number; reason?: string };
  authority?: Authority;
  sentAt?: number;
  endedAt?: number;
  process?: ServerProcess;
  /** For a call to another agent: its run, and the budget reserved for it. */
  child?: { runId: string; limits: Budget };
  /** Kept after the operator has resolved it. */
  unknown?: { at: number; code: string; message: string; mayStillAct: boolean; log?: string };
  /** If the state is `unknown` again, `lateReply` contradicted this resolution. */
  resolution?: {
    state: 'succeeded' | 'failed';
    operator: string;
    at: number;
    note?: string;
    completedAt?: string;
  };
  lateReply?: { state: 'succeeded' | 'failed'; output: Json; at: number };
  /** The questions that the tool asked the operator during the call. */
  inputs?: { question: Question; askedAt: number; answer?: InputAnswer; operator?: string }[];
  artifactIds?: string[];
  /** The call succeeded, and reported a failed verification. */
  checkFailed?: true;
}

export interface Artifact extends StoredArtifact {
  step: number;
  at: number;
  /** The call that produced it. Absent for the model's answer. */
  invocationId?: string;
  /** Absent when the content is in a file: use `runtime.readArtifact`. */
  content?: Json;
}

/** A condition that needs an operator. `detail` describes it in a sentence. */
export type Wait = { since: number; detail: string } & (
  | {
      reason: 'approval_required' | 'unknown_write_outcome';
      invocationId: string;
      /** For an unknown write: `runtime.checkWrite` has a read that can check it. */
      checkable?: true;
    }
  | { reason: BudgetReason; budget: keyof Budget }
  /** For a write, the driver stays alive and keeps the call open until it is answered. */
  | {
      reason: 'input_required';
      invocationId: string;
      question: Question;
      /** The question is from the agent, not from one of its tools. */
      byAgent?: true;
    }
  /** Answer the waits of the run `runId`. Resuming either run continues both. */
  | { reason: 'child_waiting'; runId: string }
  /** Resume once the directory is back at `path`. If it is `replaced`, the new one can be accepted instead. */
  | { reason: 'directory_unavailable'; path: string; replaced: boolean }
  /** Without `after`, the tool was removed and can only be dropped. */
  | { reason: 'tool_changed'; tool: string; before?: ToolDescriptor; after?: ToolDescriptor }
  | { reason: ContractReason | 'repeating' | 'paused' | 'context_overflow' }
);

/** The records that both front ends show as one sentence. */
export type Note = RecordOf<
  | 'forked'
  | 'model_errored'
  | 'compacted'
  | 'tool_changed'
  | 'tool_accepted'
  | 'tool_dropped'
  | 'directory_unavailable'
  | 'directory_accepted'
  | 'rebound'
  | 'detached'
  | 'event_folded'
  | 'wait_announced'
>;

/** A request without a usable reply. `lost`: no outcome was recorded, as after a kill. */
export type InterruptedRequest = Omit<RecordOf<'model_interrupted'>, 'cause'> & {
  cause: InterruptionCause | 'lost';
  durationMs: number;
};

export type TimelineEntry =
  | {
      type: 'model';
      seq: number;
      at: number;
      step: number;
      text: string;
      reasoning: string;
      usage: Usage;
      durationMs: number;
      /** The model that replied, as the config names it. */
      model?: string;
    }
  | { type: 'invocation'; seq: number; at: number; invocationId: string }
  | InterruptedRequest
  | Note
  | RecordOf<
      | 'attempt_started'
      | 'reminded'
      | 'message'
      | 'topped_up'
      | 'pause_requested'
      | 'waiting'
      | 'succeeded'
      | 'failed'
      | 'cancelled'
      | 'tail_set_aside'
    >;

export interface Damage {
  /** The first record that cannot be trusted. 0 is `run.json`. */
  record: number;
  message: string;
  closed?: { operator: string; at: number; note?: string };
}

export interface RunSummary {
  id: string;
  state: RunStatus;
  /** Why it waits or how it ended: a wait's reason, `solution_delivered`, `model_failed`, `damaged` and so on. */
  reason: string | null;
  /** `reason` as a sentence. */
  detail: string | null;
  /** The model's last answer. */
  output: string | null;
  /** The state is `running`, but the driver is dead. */
  interrupted: boolean;
  /** A write was sent and has no outcome yet. With no driver alive, `runtime.recover` turns it into a wait. */
  writeInFlight: boolean;
  /** Whether `runtime.resume` would make progress. */
  resumable: boolean;
  agent: string;
  goal: string;
  fingerprint: string;
  /** The scheduler drives it whenever it is resumable. */
  detached?: true;
  /** The error of the last `onWait` command, if it failed. */
  onWaitFault?: string;
  /** For a delegated run: the call that started it. */
  parent?: { runId: string; invocationId: string };
  /** For a revert: the run whose files it restores. */
  reverts?: Manifest['reverts'];
  /** For a fork or a follow-up: its source run, and that run's later writes, which are not undone. */
  origin?: Pick<RecordOf<'forked'>, 'from' | 'step' | 'laterWrites' | 'reverted' | 'message'>;
  createdAt: number;
  updatedAt: number;
  /** The number of records in the journal. */
  records: number;
  /** `used.costUsd` is null once any call had no known price. */
  budgets: {
    limits: Budget;
    used: Omit<Budget, 'costUsd'> & { costUsd: number | null };
    /** The tokens and cost include an estimate for an interrupted request. */
    estimated?: true;
  };
  /** Unknown writes first. A running or ended run can have waits too. */
  waits: Wait[];
  /** The length of a torn last record, which the next append moves to `artifacts/`. */
  tornBytes?: number;
  /** If set, the run is read-only and everything here comes from the records before the damage. */
  damage?: Damage;
}

export interface RunReport {
  run: RunSummary;
  invocations: Invocation[];
  artifacts: Artifact[];
  /** The whole conversation, in the AI SDK's form. */
  messages: LanguageModelV4Message[];
  timeline: TimelineEntry[];
  /** These two are absent only if the manifest or the first record is damaged. */
  event?: RunEvent;
  snapshot?: AgentSnapshot;
  /** The snapshot's config with its corrected bindings, if the run has been rebound. */
  reboundConfig?: Config;
  /** The run's working directory, if its first driver's differed from the snapshot's. */
  workingDir?: string;
}

/** Live progress of an attempt. Secrets are masked. */
export type RunUpdate =
  /** A record was appended. `invocation` is the current state of the one that it names. */
  | { type: 'record'; runId: string; record: JournalRecord; invocation?: Invocation }
  /** The next chunk of the streaming reply. Any `model_*`, `waiting` or ending record ends the stream. */
  | { type: 'text'; runId: string; text: string }
  | ({ type: 'progress'; runId: string; invocationId: string } & Progress);
