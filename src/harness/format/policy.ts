import type { Replay, Ruling } from '../journal/replay-result.ts';
import type { Invocation } from '../journal/report.ts';
import { formatCount } from './units.ts';
import { escapeLine } from './escape.ts';

export const rulingLabels: Record<Ruling['action'], string> = {
  allow: 'Allowed',
  ask: 'Asked',
  deny: 'Denied',
};

/** "2 of 14 recorded calls in 3 runs would be decided differently." */
export function describeReplay({ runs, calls, changed }: Replay['counts']): string {
  if (calls === 0) return 'There are no recorded calls to test this policy on.';
  const total = `${formatCount(calls, 'recorded call')} in ${formatCount(runs, 'run')}`;
  return changed === 0
    ? `Nothing would change for the ${total}.`
    : `${formatCount(changed)} of ${total} would be decided differently.`;
}

/** "workspace.write where path matches docs/**". */
export function describeGrant({
  tool,
  arguments: globs,
}: {
  tool: string;
  arguments: Record<string, string>;
}): string {
  const terms = Object.entries(globs).map(([field, glob]) => `${field} matches ${glob}`);
  return escapeLine(
    `${tool} ${terms.length > 0 ? `where ${terms.join(' and ')}` : 'with any arguments'}`,
  );
}

/** Whether to offer a grant. None covers an approval that a hook or a repeated write requires. */
export const isGrantable = ({ askedBy }: Pick<Invocation, 'askedBy'>) =>
  askedBy?.by !== 'hook' && askedBy?.by !== 'repeat';
