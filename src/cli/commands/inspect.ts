import { escapeLine } from '../../harness/format/index.ts';
import { isForPeople, printResult } from '../output.ts';
import { type ReadOptions, type SessionOptions, withRun, withSession } from '../session.ts';
import { diffsOf } from '../terminal/diffs.ts';
import { paragraphs, quoted, section } from '../terminal/layout.ts';
import { reportText } from '../terminal/report-text.ts';
import { runTable } from '../terminal/run-table.ts';

export function inspect(options: ReadOptions & { allowDamage?: boolean }): Promise<void> {
  return withRun(options, async (session, runId) => {
    const { runtime, store } = session;
    const report = await runtime.inspect(runId, { store, allowDamage: options.allowDamage });
    if (options.archive) report.run.resumable = false;
    const diffs = isForPeople(options) ? await diffsOf(session, report) : undefined;
    printResult(options, report, () => reportText(report, options, diffs));
  });
}

export async function logs(options: ReadOptions): Promise<void> {
  const byBinding = await withRun(options, ({ runtime, store }, runId) =>
    runtime.serverLogs(runId, { store }),
  );
  printResult(options, byBinding, () => {
    const sections = Object.entries(byBinding).map(([binding, log]) =>
      section(escapeLine(binding), quoted(log.trimEnd())),
    );
    return (
      paragraphs(sections) ||
      "No log is kept for this run's servers. One is saved when an attempt ends."
    );
  });
}

export async function list(options: SessionOptions): Promise<void> {
  const runs = await withSession(options, ({ runtime, store }) => runtime.list({ store }));
  printResult(options, runs, () => runTable(runs));
}
