import { loadAgent } from '../../harness/runtime/index.ts';
import { EXIT } from '../exit-codes.ts';
import { watchInterrupts } from '../interrupts.ts';
import { type OutputOptions, isForPeople, printNote, printResult } from '../output.ts';
import { withSession } from '../session.ts';
import { findingsText } from '../terminal/findings-text.ts';
import { paint } from '../terminal/layout.ts';

interface CheckOptions extends OutputOptions {
  config: string;
}

export async function check(options: CheckOptions): Promise<void> {
  const agent = await loadAgent(options.config);
  if (isForPeople(options))
    printNote(paint('dim', 'Checking. Ctrl-C stops, and shows what is known so far.\n'));
  using interrupts = watchInterrupts();
  const findings = await withSession(options, ({ runtime }) =>
    runtime.check(agent, { signal: interrupts.first }),
  );
  if (findings.some(({ ok }) => !ok)) process.exitCode = EXIT.failed;
  printResult(options, findings, () => findingsText(findings));
}
