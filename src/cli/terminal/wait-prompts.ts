// Asks the operator about a run's waits, and records the answers.
import { parseJson, parseJsonObject } from '../../harness/runtime/entries/config.ts';
import {
  budgetLabels,
  escapeText,
  formatBudget,
  hasCode,
  isGrantable,
} from '../../harness/format/index.ts';
import type { Answer, Invocation, RunReport, Wait } from '../../harness/runtime/index.ts';
import { inertJson, printError, printNote } from '../output.ts';
import type { Session } from '../session.ts';
import { diffsOf } from './diffs.ts';
import { askForm } from './form-prompts.ts';
import { askGrant } from './grant-prompts.ts';
import { argumentsText } from './invocation-text.ts';
import { section } from './layout.ts';
import { LEAVE, askEdit, askText, choose, discardTypeAhead, isDismissal } from './questions.ts';
import { cardKey, waitCard } from './wait-cards.ts';

/** Undefined leaves the wait as it is. `recorded`: a grant or a check has changed the run. */
type Asked = Promise<Answer | 'recorded' | undefined>;

/** The operator's latest edit of each call. A refused one is the start of the next. */
type Drafts = Map<string, string>;

async function askApproval(
  session: Session,
  runId: string,
  invocation: Invocation,
  drafts: Drafts,
): Asked {
  const invocationId = invocation.id;
  let edited: Invocation['arguments'] | undefined;
  for (;;) {
    const choice = await choose(edited ? 'Send the edited call?' : 'Send this call?', [
      { key: 'a', name: 'Approve', value: 'approve' },
      { key: 'e', name: 'Edit the arguments', value: 'edit' },
      ...(isGrantable(invocation) && !edited
        ? [{ key: 'g', name: 'Always allow…', value: 'grant' } as const]
        : []),
      { key: 'd', name: 'Deny', value: 'deny' },
      LEAVE,
    ]);
    if (choice === 'leave') return undefined;
    if (choice === 'approve') return { type: 'approve', invocationId, arguments: edited };
    if (choice === 'grant') {
      if (await askGrant(session, runId, invocation)) return 'recorded';
      continue;
    }
    if (choice === 'deny')
      return {
        type: 'deny',
        invocationId,
        reason: await askText('Why? (optional; for the model)'),
      };
    const draft = await askEdit(
      'Arguments:',
      (indent) => drafts.get(invocationId) ?? inertJson(invocation.arguments, indent),
    );
    drafts.set(invocationId, draft);
    try {
      edited = parseJsonObject(draft, 'the edit');
    } catch (error) {
      printError(error);
    }
    const title = edited ? 'Edited arguments, kept only if approved here' : 'Unchanged arguments';
    printNote(`\n${section(title, argumentsText(edited ?? invocation.arguments))}\n`);
  }
}

async function askOutcome(
  { runtime, store }: Session,
  runId: string,
  { id: invocationId, lateReply }: Invocation,
  checkable: boolean | undefined,
): Asked {
  const state = await choose('Did this write happen? Check before you answer.', [
    ...(checkable ? [{ key: 'c', name: 'Check now', value: 'check' } as const] : []),
    { key: 'y', name: 'It happened', value: 'succeeded' },
    { key: 'n', name: 'It did not happen', value: 'failed' },
    LEAVE,
  ]);
  if (state === 'leave') return undefined;
  if (state === 'check') {
    await runtime.checkWrite(runId, invocationId, { store });
    return 'recorded';
  }
  const despiteLateReply = lateReply && lateReply.state !== state;
  if (despiteLateReply) {
    const sure = await choose(
      `A late reply says that it ${lateReply.state}. Record the opposite?`,
      [{ key: 'r', name: 'Record it despite the late reply', value: 'record' }, LEAVE],
    );
    if (sure === 'leave') return undefined;
  }
  const note = await askText('How do you know? (optional)');
  const json = state === 'succeeded' ? await askText('Its output, as JSON (optional)') : undefined;
  const output = json === undefined ? undefined : parseJson(json, 'the output');
  return { type: 'resolve', invocationId, state, note, output, despiteLateReply };
}

async function askToolChange({ tool, since, after }: Wait & { reason: 'tool_changed' }): Asked {
  const type = await choose('Go on with this tool?', [
    ...(after ? [{ key: 'a', name: 'Accept the change', value: 'accept_tool' } as const] : []),
    { key: 'd', name: 'Drop the tool from this run', value: 'drop_tool' },
    LEAVE,
  ]);
  return type === 'leave' ? undefined : { type, tool, since };
}

/** Resolves to `'resume'` if the operator has restored the directory. */
async function askDirectory({ replaced, since }: Wait & { reason: 'directory_unavailable' }) {
  const choice = await choose('Continue?', [
    { key: 'r', name: 'Resume: the directory is restored', value: 'resume' },
    ...(replaced ? [{ key: 'a', name: 'Accept the new directory', value: 'accept' } as const] : []),
    LEAVE,
  ]);
  if (choice === 'leave') return undefined;
  return choice === 'resume' ? choice : ({ type: 'accept_directory', since } as const);
}

async function askAbout(
  session: Session,
  wait: Wait,
  report: RunReport,
  drafts: Drafts,
): Promise<Awaited<Asked> | 'resume'> {
  const { run, invocations } = report;
  const diffs =
    'invocationId' in wait ? await diffsOf(session, report, wait.invocationId) : undefined;
  printNote(`\n${waitCard(wait, report, diffs) ?? escapeText(wait.detail)}\n`);
  if (wait.reason === 'tool_changed') return askToolChange(wait);
  if (wait.reason === 'directory_unavailable') return askDirectory(wait);
  if (wait.reason === 'input_required') return askForm(wait.invocationId, wait.question);
  if ('invocationId' in wait) {
    const invocation = invocations.find(({ id }) => id === wait.invocationId);
    if (!invocation) return undefined;
    return wait.reason === 'approval_required'
      ? askApproval(session, run.id, invocation, drafts)
      : askOutcome(session, run.id, invocation, wait.checkable);
  }
  if ('budget' in wait) {
    const used = formatBudget(wait.budget, run.budgets.used[wait.budget]);
    const choice = await choose(`${budgetLabels[wait.budget]} so far: ${used}. Go on?`, [
      { key: 't', name: 'Top up by the configured limit', value: 'top_up' },
      LEAVE,
    ]);
    return choice === 'leave' ? undefined : { type: 'top_up' };
  }
  await discardTypeAhead();
  const text = await askText('A message for the model (empty leaves the run waiting):');
  return text === undefined ? undefined : { type: 'message', text };
}

export interface Answered {
  report: RunReport;
  /** Every wait has an answer, and the run can be resumed. */
  goOn: boolean;
  /** The cards that were shown, by `cardKey`. */
  shown: Set<string>;
}

/** Goes through the waits in order, until none is left or the operator leaves one. */
export async function askAboutWaits(session: Session, stopped: RunReport): Promise<Answered> {
  const { runtime, store } = session;
  const { id } = stopped.run;
  const shown = new Set<string>();
  const drafts: Drafts = new Map();
  let report = stopped;
  for (let wait = report.run.waits[0]; wait; wait = report.run.waits[0]) {
    if (wait.reason === 'paused' || wait.reason === 'context_overflow') break;
    shown.add(cardKey(wait));
    try {
      const answer = await askAbout(session, wait, report, drafts);
      if (!answer) break;
      if (answer === 'resume') return { report, shown, goOn: true };
      report = await (answer === 'recorded'
        ? runtime.inspect(id, { store })
        : runtime.answer(id, answer, { store }));
    } catch (error) {
      if (isDismissal(error)) break;
      // The answer was bad, or the console answered meanwhile: ask about whatever still waits.
      if (!hasCode(error, 'invalid_input', 'refused')) throw error;
      printError(error);
      report = await runtime.inspect(id, { store });
    }
  }
  report = await runtime.inspect(id, { store });
  return { report, shown, goOn: report.run.waits.length === 0 && report.run.resumable };
}
