// A write that asks a question is held open, so its question comes while the attempt still runs.
import { hasCode } from '../../harness/format/index.ts';
import type { RunUpdate } from '../../harness/runtime/index.ts';
import type { Question } from '../../harness/runtime/entries/runs.ts';
import { printError } from '../output.ts';
import type { Session } from '../session.ts';
import { section } from './layout.ts';
import { type Place, questionCommands } from './next-commands.ts';
import type { Progress } from './progress.ts';
import { questionCard } from './wait-cards.ts';

type Options = Place & { mayAsk?: boolean };

export class LiveQuestions {
  readonly #session: Session;
  readonly #progress: Progress;
  readonly #options: Options;
  #open: { invocationId: string; withdraw: AbortController } | undefined;
  #asking: Promise<void> = Promise.resolve();

  constructor(session: Session, progress: Progress, options: Options) {
    this.#session = session;
    this.#progress = progress;
    this.#options = options;
  }

  notice(update: RunUpdate): void {
    if (update.type !== 'record' || update.invocation?.effect !== 'write') return;
    const { runId, record, invocation } = update;
    // Any later record of the call means that its question was answered, or has lapsed.
    if (invocation.id === this.#open?.invocationId) this.#open.withdraw.abort();
    if (record.type !== 'input_requested') return;
    const withdraw = new AbortController();
    this.#open = { invocationId: invocation.id, withdraw };
    this.#asking = this.#asking.then(async () => {
      this.#progress.note(`\n${questionCard(invocation, record.question)}\n`);
      if (this.#options.mayAsk)
        await this.#ask(runId, invocation.id, record.question, withdraw).catch(printError);
      if (withdraw.signal.aborted) return;
      const commands = questionCommands(runId, this.#options, invocation.id);
      this.#progress.note(section('The call is held open. Answer from another shell', commands));
    });
  }

  /** Takes down any prompt, and gives the terminal back. */
  async end(): Promise<void> {
    this.#open?.withdraw.abort();
    await this.#asking;
  }

  async #ask(runId: string, invocationId: string, question: Question, withdraw: AbortController) {
    const { runtime, store } = this.#session;
    const { askForm } = await import('./form-prompts.ts');
    const { isDismissal } = await import('./questions.ts');
    while (!withdraw.signal.aborted) {
      try {
        const answer = await askForm(invocationId, question, withdraw.signal);
        if (!answer) return;
        await runtime.answer(runId, answer, { store });
        withdraw.abort();
      } catch (error) {
        if (isDismissal(error)) return;
        if (!hasCode(error, 'invalid_input')) throw error;
        printError(error);
      }
    }
  }
}
