// Runs a program to completion, then stops its whole process tree.
import { addAbortListener } from 'node:events';
import type { Program } from '../../config/command-config.ts';
import { toMs } from '../../config/fields.ts';
import type { Clock } from '../../util/clock.ts';
import { getErrorMessage } from '../../util/errors.ts';
import type { Secrets } from '../../config/secrets.ts';
import { formatDuration } from '../../format/units.ts';
import { resolveLaunch } from '../mcp/launch.ts';
import { type ProcessTree, startTree } from '../../sandbox/process/tree.ts';
import type { ServerProcess } from '../../config/tool.ts';
import { captureHeadAndTail } from './output.ts';

export interface CommandContext {
  workingDir: string;
  protectedPaths: string[];
  secrets: Secrets;
  clock: Clock;
}

interface Request {
  outputLimit: number;
  input?: string;
  signal?: AbortSignal;
  onStart?: (process: ServerProcess) => void;
}

/** `reason` completes a sentence that begins with the command's name. */
export type Execution = { reason: string } & (
  | { end: 'unstarted' }
  | ({ stdout: string; stderr: string; survivors: boolean } & (
      | { end: 'exited'; exitCode: number }
      | { end: 'killed' | 'timeout' | 'aborted' }
    ))
);

/** Never rejects. Its output is masked. */
export async function executeProgram(
  program: Program,
  { secrets, clock, ...launchContext }: CommandContext,
  { outputLimit, input, signal, onStart }: Request,
): Promise<Execution> {
  let tree: ProcessTree;
  try {
    const launch = await resolveLaunch(program, { ...launchContext, secrets: secrets.values });
    if (signal?.aborted) throw new Error('the run was stopped');
    tree = await startTree(launch);
  } catch (error) {
    return { end: 'unstarted', reason: `could not start: ${secrets.mask(getErrorMessage(error))}` };
  }
  onStart?.(tree.process);
  const stdout = captureHeadAndTail(tree.stdout, outputLimit, secrets);
  const stderr = captureHeadAndTail(tree.stderr, outputLimit, secrets);
  tree.stdin.end(input);

  const timeoutMs = toMs(program.timeout);
  const interruption = Promise.withResolvers<'timeout' | 'aborted'>();
  const cancelTimer = clock.after(timeoutMs, () => interruption.resolve('timeout'));
  const listener = signal && addAbortListener(signal, () => interruption.resolve('aborted'));
  const exit = await Promise.race([tree.exited, interruption.promise]);
  cancelTimer();
  listener?.[Symbol.dispose]();
  const survivors = !(await tree.stop());
  const output = { stdout: stdout(), stderr: stderr(), survivors };

  // The exit code after our signal does not show what the program did.
  if (exit === 'aborted') return { ...output, end: exit, reason: 'was stopped with its run' };
  if (exit === 'timeout')
    return { ...output, end: exit, reason: `did not end within ${formatDuration(timeoutMs)}` };
  return exit.code === null
    ? { ...output, end: 'killed', reason: `was killed by ${exit.signal}` }
    : { ...output, end: 'exited', exitCode: exit.code, reason: `exited with code ${exit.code}` };
}
