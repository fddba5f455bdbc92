import { escapeLine, getErrorMessage, hasCode } from '../../harness/format/index.ts';
import type { RunReport } from '../../harness/runtime/index.ts';
import type { Session } from '../session.ts';

/** The text that shows each write's change, by invocation id. */
export type Diffs = ReadonlyMap<string, string>;

/** For the writes that await approval, or only for the one that is named. */
export async function diffsOf(
  { runtime, store }: Session,
  { run, invocations }: RunReport,
  only?: string,
): Promise<Diffs> {
  const diffs = new Map<string, string>();
  for (const { id, state, changes } of run.damage ? [] : invocations) {
    if (state !== 'awaiting_approval' || !changes || id !== (only ?? id)) continue;
    const { diffText } = await import('./diff-text.ts');
    try {
      diffs.set(id, (await runtime.readChanges(run.id, id, { store })).map(diffText).join('\n'));
    } catch (error) {
      if (!hasCode(error, 'damaged', 'refused', 'not_found')) throw error;
      diffs.set(id, `No diff: ${escapeLine(getErrorMessage(error))}`);
    }
  }
  return diffs;
}
