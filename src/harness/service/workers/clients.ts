// The main thread's clients of the two worker threads.
import type { Remote } from 'comlink';
import type { JournalOperations } from './journal-worker.ts';
import type { IndexQueries } from './run-index-worker.ts';
import { type StoreLocation, startThread } from './threads.ts';

/** Lists and reads runs. SQLite and journal verification stay on its thread. */
export type RunIndex = Remote<IndexQueries>;

/**
 * Runs the operations that read whole journals or archives. Its thread starts on first use, and is
 * separate so that they block neither the runs nor the index.
 */
export class JournalWorker {
  readonly #startThread: () => Remote<JournalOperations>;
  #thread: Remote<JournalOperations> | undefined;
  #archiveRunId: string | undefined;

  constructor(location: StoreLocation, onCrash: (error: Error) => void) {
    this.#startThread = () => startThread('journal-worker.js', location, { onCrash });
  }

  get thread(): Remote<JournalOperations> {
    return (this.#thread ??= this.#startThread());
  }

  /** Replaces the open archive. */
  async openArchive(file: string): Promise<{ runId: string }> {
    this.#archiveRunId = await this.thread.openArchive(file);
    return { runId: this.#archiveRunId };
  }

  /** Returns the queries of the open archive, if `runId` is the id that its run was assigned. */
  findArchive(runId: string): Remote<JournalOperations> | undefined {
    return runId === this.#archiveRunId ? this.thread : undefined;
  }
}
