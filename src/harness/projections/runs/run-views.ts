// Builds the views of a run that the index stores.
import type { AgentSnapshot } from '../../config/snapshot.ts';
import { getRerunRefusal } from '../../journal/rerun.ts';
import type { Artifact, Invocation, TimelineEntry } from '../../journal/report.ts';
import { describeInvocation } from '../../format/invocation.ts';
import type {
  ArtifactRow,
  EntryWith,
  InboxItem,
  RunRow,
  RunView,
  TimelineRow,
} from './view-types.ts';
import type { LoadedRun } from './reader.ts';
import { computeSpending } from './spending.ts';

const MAX_LINE_LENGTH = 300;

/** The fold guarantees that the invocation id of every entry, wait and artifact exists. */
const getInvocation = ({ invocations }: LoadedRun, id: string) => invocations.get(id) as Invocation;

function buildInboxItems(loaded: LoadedRun): InboxItem[] {
  const { run } = loaded;
  const buildItem = (wait: InboxItem['wait']): InboxItem => {
    const id = 'invocationId' in wait ? wait.invocationId : undefined;
    const invocation = id === undefined ? undefined : getInvocation(loaded, id);
    const awaitingApproval = invocation?.state === 'awaiting_approval' ? invocation : undefined;
    return {
      key: [run.id, wait.reason, id, wait.since].join(' '),
      runId: run.id,
      agent: run.agent,
      goal: run.goal.slice(0, 120),
      wait,
      call: invocation && describeInvocation(invocation),
      warning: awaitingApproval?.changes?.find(({ warning }) => warning)?.warning,
    };
  };
  if (run.state === 'failed' && run.resumable) {
    const since = loaded.timeline.findLast(({ type }) => type === 'failed')?.at ?? run.updatedAt;
    return [...run.waits, { reason: 'failed' as const, since, detail: run.detail ?? '' }].map(
      buildItem,
    );
  }
  if (!run.damage) return run.waits.map(buildItem);
  const { closed, message } = run.damage;
  return closed ? [] : [buildItem({ reason: 'damaged', since: run.updatedAt, detail: message })];
}

function toBriefSnapshot({ tools, config, ...rest }: AgentSnapshot) {
  return { ...rest, config: { ...config, provider: { ...config.provider, script: undefined } } };
}

export function buildViews(loaded: LoadedRun): { row: RunRow; view: RunView } {
  const { run, timeline, invocations, artifacts, snapshot } = loaded;
  const { id, state, reason, interrupted, resumable, agent, createdAt } = run;
  const { steps, elapsedMs, costUsd } = run.budgets.used;
  const requestedWrites = [...invocations.values()].filter(({ effect }) => effect === 'write');
  const writes = requestedWrites.filter(
    (call) => call.sentAt !== undefined && !call.inherited,
  ).length;
  const goal = run.goal.slice(0, MAX_LINE_LENGTH);
  return {
    row: {
      id,
      state,
      reason,
      interrupted,
      resumable,
      agent,
      createdAt,
      goal,
      steps,
      elapsedMs,
      costUsd,
      costEstimated: run.budgets.estimated,
      writes,
    },
    view: {
      run,
      items: buildInboxItems(loaded),
      origin: snapshot && {
        snapshot: toBriefSnapshot({
          ...snapshot,
          workingDir: loaded.workingDir ?? snapshot.workingDir,
        }),
      },
      reboundConfig: loaded.reboundConfig,
      firstGoal: loaded.event?.goal ?? run.goal,
      timelineLength: timeline.length,
      timelineSeq: timeline.at(-1)?.seq ?? 0,
      writeCount: requestedWrites.length,
      artifactCount: artifacts.length,
      spending: computeSpending(timeline, invocations, steps),
      rerunRefusal: getRerunRefusal(run),
      forkedSeq: timeline.findLast(({ type }) => type === 'forked')?.seq ?? 0,
    },
  };
}

export function expandEntry(loaded: LoadedRun, entry: TimelineEntry): EntryWith<Invocation> {
  if (entry.type !== 'invocation') return entry;
  const { invocationId, ...rest } = entry;
  return { ...rest, invocation: getInvocation(loaded, invocationId) };
}

export function buildTimelineRow(entry: EntryWith<Invocation>): TimelineRow {
  if (entry.type !== 'invocation') return entry;
  const { id, tool, effect, state, sentAt, authority, decision, resolution, askedBy, output } =
    entry.invocation;
  const refused = sentAt === undefined && typeof output === 'string';
  return {
    ...entry,
    invocation: {
      id,
      tool,
      effect,
      state,
      sentAt,
      authority,
      decision,
      resolution,
      askedBy,
      child: entry.invocation.child,
      title: describeInvocation(entry.invocation),
      checkFailed: entry.invocation.checkFailed,
      edited: entry.invocation.originalArguments !== undefined,
      refusal: refused ? output.slice(0, MAX_LINE_LENGTH) : undefined,
    },
  };
}

export function buildArtifactRow(loaded: LoadedRun, { content, ...row }: Artifact): ArtifactRow {
  const call = row.invocationId && describeInvocation(getInvocation(loaded, row.invocationId));
  return { ...row, call };
}
