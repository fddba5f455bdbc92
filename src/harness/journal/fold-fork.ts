import { stringifyJson } from '../util/json-codec/stringify.ts';
import { createEmptyBudget, getLimits } from './budget.ts';
import { closeInvocation } from './fold-invocation.ts';
import type { RecordOf } from './records.ts';
import { type RunState, isOpen } from './state.ts';
import { markUncertain } from './write-keys.ts';

const MAX_LISTED_ITEMS = 30;

function formatList(lines: string[]): string {
  const extra = lines.length - MAX_LISTED_ITEMS;
  return [...lines.slice(0, MAX_LISTED_ITEMS), ...(extra > 0 ? [`and ${extra} more`] : [])]
    .map((line) => `\n- ${line}`)
    .join('');
}

function buildNotices({
  laterWrites,
  reverted = [],
  reapplied = [],
  message,
}: RecordOf<'forked'>): string[] {
  const writes = laterWrites.map(
    ({ tool, arguments: args, state }) => `${tool} ${stringifyJson(args).slice(0, 300)}: ${state}`,
  );
  const files = reverted.map(({ path }) => JSON.stringify(path));
  const writeStatus =
    files.length > 0 ? 'They stand, except in reverted files' : 'They have not been undone';
  return [
    writes.length > 0 &&
      `An earlier run went on from this point and sent these writes. ${writeStatus}:${formatList(writes)}`,
    files.length > 0 &&
      `An operator has since reverted these files, which undid the earlier changes to them:${formatList(files)}`,
    reapplied.length > 0 &&
      `An operator has since reapplied the earlier changes to these files, which are no longer reverted:${formatList(reapplied.map(({ path }) => JSON.stringify(path)))}`,
    message,
  ].flatMap((notice) => notice || []);
}

/** Marks all earlier invocations as inherited, and resets the run's budgets. */
export function foldFork(state: RunState, record: RecordOf<'forked'>): void {
  const { laterWrites, message, at } = record;
  const { steps } = state.used;
  state.origin = record;
  state.hold = undefined;
  for (const call of state.calls.filter(isOpen))
    closeInvocation(
      call.invocation,
      'interrupted',
      'not_sent',
      call.invocation.child
        ? 'The agent had been started, and had not answered when the run was forked.'
        : 'The run was forked before this call was sent.',
      at,
    );
  for (const invocation of state.invocations.values()) {
    invocation.inherited = true;
    // A follow-up may legitimately repeat a write. In a fork, a repeat is a replay.
    const wasSent = !message && invocation.effect === 'write' && invocation.sentAt !== undefined;
    if (wasSent) markUncertain(state, invocation);
  }
  for (const [key, id] of record.doubts ?? []) state.uncertainWrites.set(key, id);
  for (const write of laterWrites) markUncertain(state, write);
  // Step numbers continue, so the step limit is raised instead.
  state.used = { ...createEmptyBudget(), steps };
  state.limits = getLimits(state.agent.config);
  state.limits.steps += steps;
  state.costUnknown = false;
  state.usageEstimated = undefined;
  // The copied history can end with a request whose outcome is only in the original.
  state.model.openRequest = undefined;
  state.recentSteps = [];
  state.reminded = false;
  state.notices.push(...buildNotices(record));
  if (state.notices.length === 0) return;
  state.answer = undefined;
  state.output = null;
}
