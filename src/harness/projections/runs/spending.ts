import type { Invocation, TimelineEntry } from '../../journal/report.ts';
import type { Spending, StepBucket } from './view-types.ts';

const MAX_BUCKETS = 48;

interface WaitInterval {
  from: number;
  /** Absent until the run resumes. */
  to?: number;
}

function listWaitIntervals(timeline: TimelineEntry[]): WaitInterval[] {
  const waits: WaitInterval[] = [];
  let openWait: WaitInterval | undefined;
  for (const { type, at } of timeline) {
    if (!openWait && (type === 'waiting' || type === 'failed'))
      waits.push((openWait = { from: at }));
    if (openWait && type === 'attempt_started') {
      openWait.to = at;
      openWait = undefined;
    }
  }
  return waits;
}

const sumWaitingMs = (waits: WaitInterval[], start: number, end: number) =>
  waits.reduce(
    (ms, { from, to = end }) => ms + Math.max(0, Math.min(to, end) - Math.max(from, start)),
    0,
  );

/**
 * A write without a reply ends when its outcome became unknown, not when an operator resolved it.
 * The time for which a called agent waits counts as `waitingMs`, not as the call's duration.
 */
function getDurationMs(
  { sentAt, endedAt, unknown, child }: Invocation,
  waits: WaitInterval[],
): number {
  const end = unknown?.at ?? endedAt;
  if (sentAt === undefined || end === undefined) return 0;
  return Math.max(0, end - sentAt - (child ? sumWaitingMs(waits, sentAt, end) : 0));
}

export function computeSpending(
  timeline: TimelineEntry[],
  invocations: Map<string, Invocation>,
  steps: number,
): Spending {
  const stepsPerBucket = Math.max(1, Math.ceil(steps / MAX_BUCKETS));
  const buckets: StepBucket[] = [];
  const tools = new Map<string, Spending['tools'][number]>();
  // Inherited steps were spent by the earlier run, and count against none of this one's budgets.
  const start = timeline.findLastIndex(({ type }) => type === 'forked');
  const waits = listWaitIntervals(timeline.slice(start + 1));
  const waitingMs = waits.reduce((ms, { from, to = from }) => ms + Math.max(0, to - from), 0);
  // An interrupted request counts towards the step that it would have become.
  let step = 1;
  for (const [position, entry] of timeline.entries()) {
    const requestStep = step;
    if (entry.type === 'model') step = entry.step + 1;
    if (position < start) continue;
    let bucket = buckets.at(-1);
    if (entry.type === 'model' || entry.type === 'model_interrupted') {
      if (!bucket || (requestStep > bucket.lastStep && (requestStep - 1) % stepsPerBucket === 0)) {
        const amounts = { modelMs: 0, toolMs: 0, tokens: 0, costUsd: 0 };
        bucket = { firstStep: requestStep, lastStep: requestStep, position, ...amounts };
        buckets.push(bucket);
      }
      const { inputTokens, outputTokens, estimated, costUsd, estimatedCostUsd } = entry.usage;
      bucket.lastStep = requestStep;
      bucket.modelMs += entry.durationMs;
      bucket.tokens += inputTokens + outputTokens;
      bucket.estimated ??= estimated;
      bucket.costUsd += costUsd ?? estimatedCostUsd ?? 0;
    } else if (entry.type === 'invocation' && bucket) {
      const invocation = invocations.get(entry.invocationId);
      if (invocation?.sentAt === undefined) continue;
      const ms = getDurationMs(invocation, waits);
      const tool = tools.get(invocation.tool) ?? { name: invocation.tool, calls: 0, ms: 0 };
      tools.set(tool.name, tool);
      tool.calls++;
      tool.ms += ms;
      bucket.toolMs += ms;
    }
  }
  return { buckets, tools: [...tools.values()].sort((a, b) => b.ms - a.ms), waitingMs };
}
