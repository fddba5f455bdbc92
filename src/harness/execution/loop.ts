import type { Attempt } from './attempt.ts';
import type { DirectoryGuard } from './directories.ts';
import { runModelStep } from './model-step.ts';
import { getNextAction } from '../journal/next.ts';
import { buildRecoveryRecord } from './recovery.ts';
import { runCalls } from './tool-step.ts';

/**
 * Drives a run until it waits or ends. Each iteration reads the folded state, performs one action
 * and records it. Iterations share no other state, so resuming is the same as continuing.
 */
export async function runLoop(attempt: Attempt, directories: DirectoryGuard): Promise<void> {
  for (;;) {
    const state = await attempt.beginStep();
    const next = getNextAction(state, attempt.stopping.aborted);
    switch (next.action) {
      case 'ask_model':
        await runModelStep(attempt);
        break;
      case 'run_calls':
        if (await directories.verify()) await runCalls(attempt);
        break;
      case 'recover':
        await attempt.appendIfUnchanged(await buildRecoveryRecord(state, attempt, next.call));
        break;
      case 'remind':
        await attempt.appendIfUnchanged({
          type: 'reminded',
          text: `The task is not complete. ${next.missing}`,
        });
        break;
      case 'tell':
        await attempt.appendIfUnchanged({ type: 'refires_told', text: next.text });
        break;
      case 'succeed':
        await attempt.appendIfUnchanged({ type: 'succeeded', reason: next.reason });
        break;
      case 'wait':
        if (await attempt.appendIfUnchanged({ type: 'waiting', reason: next.wait.reason })) return;
        break;
      case 'stop':
        return;
    }
  }
}
