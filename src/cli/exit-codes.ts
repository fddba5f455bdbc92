import { type ErrorCode, ReinsError } from '../harness/format/index.ts';
import type { RunStatus } from '../harness/runtime/entries/runs.ts';

export const EXIT = { done: 0, failed: 1, badInput: 2, waiting: 3 } as const;

const BY_STATE: Record<RunStatus, number> = {
  succeeded: EXIT.done,
  failed: EXIT.failed,
  cancelled: EXIT.failed,
  waiting: EXIT.waiting,
  queued: EXIT.waiting,
  running: EXIT.waiting,
};

const BY_ERROR: Record<ErrorCode, number> = {
  invalid_input: EXIT.badInput,
  missing_secret: EXIT.badInput,
  server_unavailable: EXIT.badInput,
  not_found: EXIT.failed,
  refused: EXIT.failed,
  busy: EXIT.failed,
  damaged: EXIT.failed,
  store_failed: EXIT.failed,
};

export const exitCodeOfRun = (state: RunStatus) => BY_STATE[state];

export const exitCodeOfError = (error: unknown) =>
  error instanceof ReinsError ? BY_ERROR[error.code] : EXIT.failed;
