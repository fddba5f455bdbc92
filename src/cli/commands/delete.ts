import { ReinsError, escapeLine, formatCount } from '../../harness/format/index.ts';
import { milliseconds } from '../duration.ts';
import { EXIT } from '../exit-codes.ts';
import { canAsk, isForPeople, printError, printNote, printResult } from '../output.ts';
import { type OneRunOptions, type Session, type SessionOptions, withSession } from '../session.ts';
import { paragraphs, section, shortId, table } from '../terminal/layout.ts';
import { runTable } from '../terminal/run-table.ts';

interface PruneOptions extends SessionOptions {
  olderThan: string;
  dryRun?: boolean;
  yes?: boolean;
}

export async function deleteRun(options: OneRunOptions): Promise<void> {
  const run = await withSession(options, ({ runtime, store }) =>
    runtime.delete(options.runId, { store }),
  );
  printResult(options, run, () => `Run ${run.id} is deleted. Its event will not run again.`);
}

async function confirmPrune({ runtime, store }: Session, before: number): Promise<void> {
  const { deleted } = await runtime.prune({ before, dryRun: true }, { store });
  if (deleted.length === 0) return;
  printNote(`${runTable(deleted)}\n`);
  const { askConfirmation } = await import('../terminal/questions.ts');
  const question = `Delete ${formatCount(deleted.length, 'run')}? This cannot be undone.`;
  if (!(await askConfirmation(question, 'Delete')))
    throw new ReinsError('refused', 'nothing was deleted.');
}

export async function prune(options: PruneOptions): Promise<void> {
  const { dryRun = false } = options;
  const before = Date.now() - milliseconds(options.olderThan, '--older-than');
  const pruned = await withSession(options, async (session) => {
    if (!dryRun && !options.yes && isForPeople(options) && canAsk())
      await confirmPrune(session, before);
    return session.runtime.prune({ before, dryRun }, { store: session.store });
  });
  const { deleted, kept, builds, errors = [] } = pruned;
  const unused =
    builds.length > 0 ? ` and ${formatCount(builds.length, 'unused plugin build')}` : '';
  printResult(options, { dryRun, ...pruned }, () =>
    paragraphs([
      deleted.length > 0 && runTable(deleted),
      section('Kept', table(kept.map(({ run, why }) => [shortId(run.id), escapeLine(why)]))),
      `${dryRun ? 'This would delete' : 'Deleted'} ${formatCount(deleted.length, 'run')}${unused}.`,
    ]),
  );
  errors.forEach(printError);
  if (errors.length > 0) process.exitCode = EXIT.failed;
}
