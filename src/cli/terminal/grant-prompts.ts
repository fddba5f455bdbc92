import { type GrantRequest, suggestGlobs } from '../../harness/runtime/entries/runs.ts';
import type { Invocation } from '../../harness/runtime/index.ts';
import { describeGrant, escapeLine, findTargetField } from '../../harness/format/index.ts';
import { printNote } from '../output.ts';
import type { Session } from '../session.ts';
import { releasesText } from './grant-text.ts';
import { section } from './layout.ts';
import { askText, choose } from './questions.ts';

const HOUR_MS = 3_600_000;
const BACK = { key: 'b', name: 'Go back', value: 'back' } as const;

/** Asks for a grant's terms and shows what it would release. Says whether it was then made. */
export async function askGrant(
  { runtime, store }: Session,
  runId: string,
  invocation: Invocation,
): Promise<boolean> {
  const field = findTargetField(invocation.arguments);
  const usual = field && suggestGlobs(invocation.arguments)[field];
  const question = `Only where ${field} matches (a glob; ${usual ? `"any" for any, empty for ${usual}` : 'empty for any'}):`;
  const typed = field && ((await askText(escapeLine(question))) ?? usual);
  const glob = usual && typed === 'any' ? undefined : typed;
  const span = await choose('For how long?', [
    { key: 'r', name: 'The rest of this run', value: 'run' },
    { key: 'o', name: 'One hour, in every run of this agent', value: '1' },
    { key: 'd', name: 'One day, in every run of this agent', value: '24' },
    BACK,
  ]);
  if (span === 'back') return false;
  const request: GrantRequest = {
    invocationId: invocation.id,
    arguments: field && glob ? { [field]: glob } : {},
    until: span === 'run' ? 'run_ends' : Date.now() + Number(span) * HOUR_MS,
  };
  const draft = await runtime.grant(runId, { ...request, dryRun: true }, { store });
  printNote(
    `\n${section(`Always allow ${describeGrant(draft.grant)}`, releasesText(draft, true))}\n`,
  );
  const choice = await choose('Make this grant?', [
    { key: 'y', name: 'Make it', value: 'make' },
    BACK,
  ]);
  if (choice === 'back') return false;
  const { grant } = await runtime.grant(runId, request, { store });
  printNote(`To end it: reins revoke --grant-id ${grant.id}`);
  return true;
}
