// The types that the run index returns. All of them are plain data.
import type { RunEvent } from '../../config/event.ts';
import type { AgentSnapshot } from '../../config/snapshot.ts';
import type {
  Artifact,
  Invocation,
  RunSummary,
  TimelineEntry,
  Wait,
} from '../../journal/report.ts';
import type { Progress } from '../../config/tool.ts';
import type { Provenance } from '../../operations/archive/contents.ts';

export interface Page<Row> {
  rows: Row[];
  total: number;
}

export interface IndexStatus {
  /** False until every run has been read once. */
  ready: boolean;
  runs: number;
  /** Set while a store listing takes long to index. */
  progress?: { done: number; total: number };
  /** The current error of the store, the index or one run. */
  error?: string;
  /** A shared store is unreachable. */
  unreachable?: boolean;
}

/** A wait that needs an operator. `key` identifies it across updates. */
export interface InboxItem {
  key: string;
  runId: string;
  agent: string;
  /** The start of the run's goal. */
  goal: string;
  /** `failed`: the run failed, and can be resumed. */
  wait:
    | Wait
    | { reason: 'damaged'; since: number; detail: string }
    | { reason: 'failed'; since: number; detail: string };
  /** For a wait on an invocation: what the call does. */
  call?: string;
  /** For an approval: the write will be refused, or cannot be undone. */
  warning?: string;
}

export type ArchiveView = Provenance & { file: string; reportCheckedBy: 'journal' | 'checksum' };

export interface RunView {
  run: RunSummary;
  items: InboxItem[];
  /** Absent when `run.json` cannot be read. Only `run.origin` has the tools and a fixture's script. */
  origin?: { snapshot: Omit<AgentSnapshot, 'tools'> };
  reboundConfig?: AgentSnapshot['config'];
  /** The first goal of the run's thread. `run.goal` is the latest follow-up. */
  firstGoal: string;
  timelineLength: number;
  /** The `seq` of the timeline's last entry. */
  timelineSeq: number;
  /** Writes that the model asked for, sent or not. */
  writeCount: number;
  artifactCount: number;
  spending: Spending;
  rerunRefusal?: string;
  /** Records before this one came from the run that this was forked from. */
  forkedSeq: number;
  /** Set if the run is in an archive, and so read-only. `run.id` is then a generated id. */
  archive?: ArchiveView;
}

export interface InvocationView {
  invocation: Invocation;
  /** Its index in the timeline. */
  position: number;
  /** What the model said as it made the call. */
  preamble: string;
  /** The tool's input schema, as the run knows it. */
  schema?: object;
  /** For a command tool's call that waits for an operator. `cwd` is as its config gives it. */
  command?: { line: string; cwd?: string };
}

export type ArtifactRow = Omit<Artifact, 'content'> & { call?: string };

export interface RunFilter {
  text?: string;
  agent?: string;
  /** Matches runs created within this many days. */
  days?: number;
  status?: RunSummary['state'] | 'interrupted' | 'damaged';
}

export type IndexEvent =
  /** The set of runs, their waits or the `IndexStatus` changed. */
  | { type: 'index' }
  /** Only rows of the run list changed. */
  | { type: 'list' }
  | { type: 'run'; runId: string }
  /** The run has a write in flight and no driver. */
  | { type: 'abandoned'; runId: string };

export type RunRow = Pick<
  RunSummary,
  'id' | 'state' | 'reason' | 'interrupted' | 'resumable' | 'agent' | 'goal' | 'createdAt'
> & {
  steps: number;
  elapsedMs: number;
  costUsd: number | null;
  costEstimated?: true | undefined;
  /** How many writes were sent. */
  writes: number;
  /** The timeline entry that matched the search. Absent if the goal matched. */
  match?: { position: number; excerpt: string };
};

/** A run that the index does not hold is left out. */
export interface Relatives {
  self?: RunRow;
  /** `position` is that of the call in its timeline. */
  parent?: { run: RunRow; position?: number };
  /** The latest ones, oldest first. */
  followUps: RunRow[];
}

export interface Origin {
  event: RunEvent;
  snapshot: AgentSnapshot;
}

/** An invocation without its large fields. `refusal` is the reason that it was never sent. */
export type InvocationBrief = Pick<
  Invocation,
  | 'id'
  | 'tool'
  | 'effect'
  | 'state'
  | 'sentAt'
  | 'authority'
  | 'decision'
  | 'resolution'
  | 'askedBy'
  | 'child'
  | 'checkFailed'
> & { title: string; edited: boolean; refusal?: string };

/** A timeline entry that holds its invocation, in the given form. */
export type EntryWith<Call> =
  | Exclude<TimelineEntry, { type: 'invocation' }>
  | { type: 'invocation'; seq: number; at: number; invocation: Call };

export type TimelineRow = EntryWith<InvocationBrief>;

/** One step, or consecutive steps of a long run. `position` is their first timeline index. */
export interface StepBucket {
  firstStep: number;
  lastStep: number;
  position: number;
  modelMs: number;
  toolMs: number;
  tokens: number;
  /** Some token counts are estimates. */
  estimated?: true;
  costUsd: number;
}

/** A run's time and cost, by step and by tool. Concurrent calls each count in full. */
export interface Spending {
  buckets: StepBucket[];
  /** The slowest first. */
  tools: { name: string; calls: number; ms: number }[];
  /** Between an attempt's end and the start of the next. */
  waitingMs: number;
}

/** The state of an attempt in this process that is not yet in the journal. */
export interface Live {
  /** The reply that began to stream after record `afterSeq`. */
  reply?: { afterSeq: number; text: string };
  /** By invocation id. */
  progress: Record<string, Progress>;
}
