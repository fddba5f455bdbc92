// What a run changed, and undoing it.
import { ReinsError } from '../../harness/format/index.ts';
import { EXIT, exitCodeOfRun } from '../exit-codes.ts';
import { watchInterrupts } from '../interrupts.ts';
import { printResult } from '../output.ts';
import {
  type OneRunOptions,
  type ReadOptions,
  warnIfConfigUnused,
  withRun,
  withSession,
} from '../session.ts';
import { changesText, revertedText } from '../terminal/changes-text.ts';

interface ChangesOptions extends ReadOptions {
  file?: string[];
  diff: boolean;
}

interface RevertOptions extends OneRunOptions {
  file?: string[];
  all?: boolean;
}

export async function changes(options: ChangesOptions): Promise<void> {
  const found = await withRun(options, ({ runtime, store }, runId) =>
    runtime.changes(runId, { store, files: options.file, diffs: options.diff }),
  );
  printResult(options, found, () => changesText(found));
}

export async function revert(options: RevertOptions): Promise<void> {
  const { runId, file: files, all } = options;
  if (!files && !all) throw new ReinsError('invalid_input', 'revert needs --file PATH or --all');
  warnIfConfigUnused(options);
  using interrupts = watchInterrupts('Reverting. Press Ctrl-C again to stop at once.');
  const result = await withSession(options, ({ runtime, store }) =>
    runtime.revert(runId, { store, files, interrupt: interrupts.second }),
  );
  const code = result.run ? exitCodeOfRun(result.run.state) : EXIT.done;
  process.exitCode = code === EXIT.done && result.refused.length > 0 ? EXIT.failed : code;
  printResult(options, result, () => revertedText(result, options));
}
