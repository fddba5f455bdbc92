// The journal's records. They are a stored format: add to them, and never change what one means.
import type { Config } from '../config/config.ts';
import type { RunEvent } from '../config/event.ts';
import type { AgentSnapshot } from '../config/snapshot.ts';
import type { Change, Evidence } from './change.ts';
import { ReinsError } from '../util/errors.ts';
import type { Json, JsonObject } from '../util/json.ts';
import type { InputAnswer, Question, ServerProcess, ToolDescriptor } from '../config/tool.ts';
import type { ModelRecordBody } from './model-records.ts';

export const FORMAT_VERSION = 1;

/** The content of `run.json`. */
export interface Manifest {
  formatVersion: number;
  id: string;
  createdAt: number;
  event: RunEvent;
  snapshot: AgentSnapshot;
  /** For a delegated run: the call that started it, and the budget reserved for it. */
  parent?: { runId: string; invocationId: string; limits: Budget; doubts?: WriteKeyIds };
  /** For a revert: the run whose files it restores, and that run's write count. */
  reverts?: { runId: string; writes: number };
}

/** Writes whose repetition needs approval, as passed between a run and its child runs. */
export type WriteKeyIds = [writeKey: string, invocationId: string][];

export interface Budget {
  elapsedMs: number;
  modelCalls: number;
  toolCalls: number;
  outputBytes: number;
  steps: number;
  tokens: number;
  /** As a limit, 0 means none. */
  costUsd: number;
}

export type BudgetReason =
  | 'elapsed_budget_exhausted'
  | 'model_budget_exhausted'
  | 'tool_budget_exhausted'
  | 'output_budget_exhausted'
  | 'token_budget_exhausted'
  | 'cost_budget_exhausted'
  | 'step_limit';

export type ContractReason =
  | 'solution_artifact_required'
  | 'linked_observed_action_and_verification_required'
  | 'observed_remote_branch_required';

export type WaitReason =
  | 'approval_required'
  | 'unknown_write_outcome'
  | 'input_required'
  | 'tool_changed'
  | 'context_overflow'
  | 'child_waiting'
  | 'directory_unavailable'
  | 'repeating'
  | 'paused'
  | BudgetReason
  | ContractReason;

/** Why a call may be sent. Rules count from 1. */
export type Authority =
  | { by: 'mode'; mode: string }
  | { by: 'rule'; rule: number }
  | { by: 'operator'; operator: string }
  | { by: 'grant'; grant: string; operator: string; arguments: Record<string, string> };

/** Why a call waits for approval. `repeat` names an identical write that errored or was unknown. */
export type AskedBy =
  | ((
      | { by: 'mode' }
      | { by: 'rule'; rule: number }
      | { by: 'hook' }
      | { by: 'protected'; path: string }
    ) & {
      /** Set when the policy is that of an ancestor agent. */
      agent?: string;
    })
  | { by: 'repeat'; of: string };

export interface StoredArtifact {
  id: string;
  type: string;
  schemaVersion: string;
  provenance: 'model' | 'observed' | 'verified' | 'attested';
  mediaType: string;
  bytes: number;
  /** Names the file in `artifacts/`. Without it, the content is the record's own text or output. */
  sha256?: string;
  externalId?: string;
  subjectExternalId?: string;
  subjectArtifactId?: string;
  status?: 'passed' | 'failed';
}

/** A call's result, as reported by the tool or by an operator. */
export interface Result {
  /** Large output is truncated to a marked excerpt here, and stored in full as an artifact. */
  output: Json;
  text?: string;
  /** The size before truncation. */
  bytes?: number;
  artifacts?: StoredArtifact[];
}

/** A write that a fork's original sent after the fork's step. The fork does not undo it. */
export interface LaterWrite {
  id: string;
  tool: string;
  arguments: JsonObject;
  state: string;
}

/** `by` is the revert's run. */
export interface RevertedFile {
  path: string;
  by: string;
}

/** Maps a directory's path to an id that changes if it is replaced, or to null if it is missing. */
export type DirectoryIds = Record<string, string | null>;

export interface ObservedDirectories {
  ids: DirectoryIds;
  /** In a shared store: the host that read the ids. */
  host?: string;
}

export interface UnavailableDirectory {
  path: string;
  /** True if another directory is at `path`, and false if none is. */
  replaced: boolean;
}

export type RecordBody =
  | { type: 'run_created'; manifestHash: string }
  /** The records before this one are copied from another run. With `message`, this run follows that one in a thread. */
  | {
      type: 'forked';
      from: string;
      step: number;
      operator: string;
      laterWrites: LaterWrite[];
      /** The writes of the agents that the original called. */
      doubts?: WriteKeyIds;
      /** Files that have been reverted since the history last reported them. */
      reverted?: RevertedFile[];
      /** Files that the history reports as reverted, and whose changes apply again. */
      reapplied?: RevertedFile[];
      message?: string;
    }
  /** In a shared store, `workingDir` is this driver's working directory. */
  | { type: 'attempt_started'; workingDir?: string }
  | ModelRecordBody
  /** A repeated approval request gives the call `newId`, so that no earlier decision applies to it. */
  | {
      type: 'approval_requested';
      id: string;
      askedBy: AskedBy;
      newId?: string;
      changes?: Change[];
      /** An approval has lapsed, because a target changed after it was shown. */
      lapsed?: true;
    }
  /** A new grant covers the waiting call. */
  | { type: 'released'; id: string; grant: string }
  | ({ type: 'checked'; id: string; operator: string } & Evidence)
  | { type: 'approved'; id: string; operator: string; arguments?: JsonObject }
  | { type: 'denied'; id: string; operator: string; reason?: string }
  /** The call is about to be sent. For a write, this is on disk first. */
  | {
      type: 'intent';
      id: string;
      authority: Authority;
      process?: ServerProcess;
      /** The `writeKey` of the input, where the tool's schema has changed the arguments. */
      inputKey?: string;
      /** For a call to another agent: its run, and the budget reserved for it. */
      child?: { runId: string; limits: Budget };
      /** The targets' state just before the call. */
      changes?: Change[];
    }
  | ({
      type: 'replied';
      id: string;
      state: 'succeeded' | 'failed';
      /** A child run's usage. It counts against this run's budgets. */
      spent?: Omit<Budget, 'costUsd'> & { costUsd: number | null; estimated?: true };
      doubts?: WriteKeyIds;
    } & Result)
  /** A write has started its own process, which recovery can search for. */
  | { type: 'process_started'; id: string; process: ServerProcess }
  | { type: 'child_waiting'; id: string; detail: string }
  /** The call ended without a reply, and certainly changed nothing. */
  | {
      type: 'closed';
      id: string;
      state: 'rejected' | 'failed' | 'interrupted';
      code: string;
      message: string;
    }
  | {
      type: 'unknown';
      id: string;
      code: string;
      message: string;
      mayStillAct: boolean;
      log?: string;
    }
  | ({
      type: 'resolved';
      id: string;
      operator: string;
      state: 'succeeded' | 'failed';
      code?: string;
      note?: string;
      completedAt?: string;
    } & Result)
  | ({ type: 'late_reply'; id: string; state: 'succeeded' | 'failed' } & Result)
  /** A running tool asks the operator a question. */
  | { type: 'input_requested'; id: string; question: Question }
  | { type: 'input_given'; id: string; operator: string; answer: InputAnswer }
  /** The tool no longer matches the run's descriptor. Without `descriptor`, it was removed. */
  | { type: 'tool_changed'; tool: string; descriptor?: ToolDescriptor }
  | { type: 'tool_accepted' | 'tool_dropped'; tool: string; operator: string }
  /** Later calls are sent only while the run's directories have these ids. */
  | ({ type: 'directories_identified' } & ObservedDirectories)
  | ({ type: 'directory_unavailable' } & UnavailableDirectory & ObservedDirectories)
  /** The run continues in the directory that has replaced the one at `path`. */
  | ({ type: 'directory_accepted'; path: string; operator: string } & ObservedDirectories)
  /** Later model requests and tool calls use `bindings`. */
  | {
      type: 'rebound';
      operator: string;
      fields: string[];
      bindings: Pick<Config, 'provider' | 'mcp'>;
    }
  /** The model is told, once, which requirement of its contract is unmet. */
  | { type: 'reminded'; text: string }
  /** The scheduler now drives the run whenever it is resumable. */
  | { type: 'detached'; operator: string }
  /** The event fired again. `eventId` is the id that its own run would have had. */
  | { type: 'event_folded'; eventId: string; event: RunEvent }
  /** The model is told of the events folded so far. */
  | { type: 'refires_told'; text: string }
  /** The config's `onWait` command was run for a wait. `fault` is its error, if it failed. */
  | { type: 'wait_announced'; key: string; fault?: string }
  | { type: 'message'; operator: string; text: string }
  | { type: 'topped_up'; operator: string; amounts: Partial<Budget> }
  | { type: 'pause_requested'; operator: string }
  | { type: 'waiting'; reason: WaitReason }
  | { type: 'succeeded'; reason: string }
  | { type: 'failed'; reason: 'model_failed' | 'tool_unavailable' | 'hook_failed'; message: string }
  | { type: 'cancelled'; operator: string }
  /** A torn last record was moved to `artifacts/`. */
  | { type: 'tail_set_aside'; sha256: string; bytes: number };

export type JournalRecord = RecordBody & {
  /** Counts from 1. */
  seq: number;
  /** Milliseconds since the Unix epoch. */
  at: number;
  /** On a driver's records: the run's active time so far, by a monotonic clock. */
  activeMs?: number;
};

export type RecordOf<Type extends RecordBody['type']> = Extract<JournalRecord, { type: Type }>;

export function throwUnknownRecord(record: never): never {
  const { seq, type } = record as JournalRecord;
  throw new ReinsError(
    'refused',
    `Record ${seq} is of the type "${type}", which needs a newer Reins.`,
  );
}
