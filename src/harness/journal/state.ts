import type { LanguageModelV4Message } from '@ai-sdk/provider';
import type { RunEvent } from '../config/event.ts';
import { type AgentSource, buildWireNames } from '../config/snapshot.ts';
import { type Json, type JsonObject, computeJsonDigest } from '../util/json.ts';
import type { ToolDescriptor } from '../config/tool.ts';
import { createEmptyBudget, getLimits } from './budget.ts';
import { buildOpeningMessages } from './conversation.ts';
import type { ModelState } from './fold-model.ts';
import type { CallPart } from './model-records.ts';
import type { Budget, Manifest, RecordOf, StoredArtifact } from './records.ts';
import type { Artifact, Invocation, TimelineEntry } from './report.ts';

/** An invocation of the step in progress. */
export interface Call {
  invocation: Invocation;
  part: CallPart;
  /** A torn tail may have contained this write's intent. */
  maybeSent?: boolean;
  inputKey?: string;
}

/** Everything known about a run: the result of folding its records. */
export interface RunState {
  manifest: Manifest;
  /** The snapshot's agent, with any bindings that an operator has corrected since. */
  agent: AgentSource;
  /** `agent` is a local one that replaces the shared store's. Set only when a run is adopted. */
  isAdopted?: boolean;
  /** Replaced by a new map whenever it changes. */
  tools: Map<string, ToolDescriptor>;
  toolChange?: RecordOf<'tool_changed'>;
  directories?: RecordOf<'directories_identified' | 'directory_accepted'>;
  /** Set while `hold` is for a directory. */
  directoryWait?: RecordOf<'directory_unavailable'>;
  origin?: RecordOf<'forked'>;
  detached?: true;
  /** The `eventId` of each event that was folded into the run. */
  foldedEvents: Set<string>;
  /** The folded events that the model has not yet received. */
  refires?: { count: number; latest: RunEvent };
  /** The keys of the waits that were passed to `onWait`. */
  announcedWaits: Set<string>;
  onWaitFault?: string;
  wireNames: Map<string, string>;
  seq: number;
  updatedAt: number;
  /** An attempt has started, and has not recorded its end. */
  running: boolean;
  ending?: RecordOf<'succeeded' | 'failed' | 'cancelled'>;
  /** A wait that the next attempt clears. */
  hold?: { detail: string } & (
    | { reason: 'paused' | 'context_overflow' }
    | { reason: 'child_waiting'; runId: string }
    | { reason: 'directory_unavailable'; path: string; replaced: boolean }
  );
  /** When the last attempt left the run waiting. */
  waitingSince: number;
  limits: Budget;
  used: Budget;
  costUnknown: boolean;
  /** `used` includes an estimate for an interrupted request. */
  usageEstimated?: true | undefined;
  model: ModelState;
  invocations: Map<string, Invocation>;
  /** The calls of the last reply, until each has a result. */
  calls: Call[];
  /** The latest finished steps since the last operator message, for detecting repetition. */
  recentSteps: Invocation[][];
  unknownWrites: Set<Invocation>;
  /** Writes that were sent and then errored or were unknown: `writeKey` to the latest one's id. */
  uncertainWrites: Map<string, string>;
  /** The model's last reply, while it is an answer that its contract has not accepted. */
  answer?: { cutOff: boolean };
  output: string | null;
  reminded: boolean;
  /** Messages for the model, sent once the open calls have their results. */
  notices: string[];
  artifacts: Artifact[];
  messages: LanguageModelV4Message[];
  timeline: TimelineEntry[];
}

export const PAUSED = { reason: 'paused', detail: 'The run is paused.' } as const;

export function createInitialState(manifest: Manifest): RunState {
  const { snapshot, createdAt } = manifest;
  return {
    manifest,
    agent: snapshot,
    tools: new Map(snapshot.tools.map((tool) => [tool.name, tool])),
    wireNames: buildWireNames(snapshot.tools.map((tool) => tool.name)),
    foldedEvents: new Set(),
    announcedWaits: new Set(),
    seq: 0,
    updatedAt: createdAt,
    running: false,
    waitingSince: createdAt,
    limits: { ...(manifest.parent?.limits ?? getLimits(snapshot.config)) },
    used: createEmptyBudget(),
    costUnknown: false,
    model: { requestedAt: createdAt },
    invocations: new Map(),
    calls: [],
    recentSteps: [],
    unknownWrites: new Set(),
    uncertainWrites: new Map(manifest.parent?.doubts),
    output: null,
    reminded: false,
    notices: [],
    artifacts: [],
    messages: buildOpeningMessages(manifest),
    timeline: [],
  };
}

export function computeWriteKey(tool: string, args: JsonObject): string {
  return computeJsonDigest([tool, args]);
}

export function isOpen({ invocation: { state } }: Call): boolean {
  return state === 'pending' || state === 'awaiting_approval' || state === 'unknown';
}

/** A write that was sent, or may have been, and has no outcome. It must never be sent again. */
export function isInFlight({ invocation, maybeSent }: Call): boolean {
  return (
    invocation.effect === 'write' &&
    invocation.state === 'pending' &&
    (maybeSent || invocation.sentAt !== undefined)
  );
}

/** The unanswered question of a pending call, if it has one. */
export function getOpenQuestion({ state, inputs }: Invocation) {
  const last = inputs?.at(-1);
  return state === 'pending' && !last?.answer ? last : undefined;
}

export function addTool(state: RunState, tool: ToolDescriptor): void {
  if (state.tools.has(tool.name)) return;
  state.tools = new Map(state.tools).set(tool.name, tool);
  state.wireNames.set(tool.name, tool.name.replaceAll('.', '_'));
}

export function addArtifacts(
  state: RunState,
  { artifacts = [], at }: { artifacts?: StoredArtifact[]; at: number },
  content: Json,
  origin: { step: number; invocationId?: string },
): void {
  for (const artifact of artifacts) {
    state.artifacts.push({ ...artifact, ...origin, at, ...(artifact.sha256 ? {} : { content }) });
  }
}
