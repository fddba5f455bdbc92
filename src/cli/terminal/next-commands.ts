import type { RunSummary, Wait } from '../../harness/runtime/index.ts';
import { getDisplayAddress } from '../../harness/runtime/entries/runs.ts';
import { escapeLine } from '../../harness/format/index.ts';
import { storeUrlOf } from '../session.ts';
import { paint, shellWord, shortId, table } from './layout.ts';

/** Where the operator's commands look for runs. */
export interface Place {
  stateDir?: string;
  store?: string;
  config?: string;
  /** No command takes an archived run further. */
  archive?: string;
}

/** In a shared store, these need the run's config. */
const DRIVING = new Set(['resume', 'send', 'check-write']);

/** A command line on one run, fit to paste. */
function commandOn(runId: string, at: Place, name: string, ...rest: string[]) {
  const place = at.stateDir === undefined ? [] : ['--state-dir', at.stateDir];
  if (at.store !== undefined) place.push('--store', getDisplayAddress(at.store));
  if (storeUrlOf(at) && DRIVING.has(name) && !rest.includes('--config'))
    place.push('--config', at.config ?? 'FILE');
  const words = ['reins', name, '--run-id', shortId(runId), ...place, ...rest];
  return escapeLine(words.map(shellWord).join(' '));
}

type Words = [name: string, ...rest: string[]];

/** Reasons for which a corrected provider or server connection may be the way on. */
const CORRECTABLE = new Set(['context_overflow', 'model_failed', 'tool_unavailable']);

const answersToQuestion = (invocationId: string): Words[] => [
  ['answer', '--invocation-id', invocationId, '--content-json', 'JSON'],
  ['answer', '--invocation-id', invocationId, '--decline'],
];

const checksOf = (wait: Wait): Words[] =>
  'checkable' in wait ? [['check-write', '--invocation-id', wait.invocationId]] : [];

function answersTo(wait: Wait): Words[] {
  if ('budget' in wait) return [['top-up']];
  switch (wait.reason) {
    case 'approval_required':
      return [
        ['approve', '--invocation-id', wait.invocationId],
        ['deny', '--invocation-id', wait.invocationId],
      ];
    case 'unknown_write_outcome':
      return [
        ['resolve', '--invocation-id', wait.invocationId, '--state', 'succeeded'],
        ['resolve', '--invocation-id', wait.invocationId, '--state', 'failed'],
      ];
    case 'repeating':
    case 'solution_artifact_required':
    case 'linked_observed_action_and_verification_required':
    case 'observed_remote_branch_required':
      return [['send', '--message', 'TEXT']];
    case 'input_required':
      return answersToQuestion(wait.invocationId);
    case 'tool_changed':
      return (wait.after ? ['accept-tool', 'drop-tool'] : ['drop-tool']).map((name) => [
        name,
        '--tool',
        wait.tool,
        '--since',
        String(wait.since),
      ]);
    case 'directory_unavailable':
      return wait.replaced ? [['accept-directory', '--since', String(wait.since)]] : [];
    case 'child_waiting':
    case 'context_overflow':
    case 'paused':
      return [];
  }
}

/** Steps in order, each with its choices. */
function stepsText(runId: string, place: Place, steps: Words[][]): string {
  const rows = steps.flatMap((choices, step) =>
    choices.map((words, choice) => [
      paint('dim', choice > 0 ? 'or' : step > 0 ? 'then' : 'run'),
      commandOn(runId, place, ...words),
    ]),
  );
  return table(rows);
}

/** The commands that answer a question whose call is held open. */
export const questionCommands = (runId: string, place: Place, invocationId: string) =>
  stepsText(runId, place, [answersToQuestion(invocationId)]);

/** The commands that take a run further, one a line. Empty for a run that needs nothing. */
export function nextCommands(run: RunSummary, place: Place): string {
  if (place.archive) return '';
  if (run.damage) return run.damage.closed ? '' : commandOn(run.id, place, 'close');
  const child = run.waits.find((wait) => wait.reason === 'child_waiting');
  if (child) return stepsText(child.runId, place, [[['inspect']]]);
  const steps = run.waits
    .flatMap((wait) => [checksOf(wait), answersTo(wait)])
    .filter((choices) => choices.length > 0);
  // The driver of a write that has a question is alive, and goes on by itself.
  const isDriven = run.writeInFlight && !run.interrupted && !run.resumable;
  const resumes: Words[] = [['resume']];
  if (CORRECTABLE.has(run.reason ?? '')) resumes.push(['resume', '--config', 'CORRECTED_FILE']);
  const sends = steps.some((choices) => choices[0]?.[0] === 'send');
  const goesOnByItself =
    run.detached &&
    run.state !== 'failed' &&
    run.reason !== 'paused' &&
    !CORRECTABLE.has(run.reason ?? '');
  if (!goesOnByItself && (run.resumable || (run.state === 'waiting' && !isDriven && !sends)))
    steps.push(resumes);
  return stepsText(run.id, place, steps);
}
