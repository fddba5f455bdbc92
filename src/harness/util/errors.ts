export type ErrorCode =
  /** A config, event or argument is malformed. Nothing was created or recorded. */
  | 'invalid_input'
  /** A named secret has no value. `names` lists them. Nothing was created or recorded. */
  | 'missing_secret'
  /** A server could not be started or lacks a configured tool, so no run was created. */
  | 'server_unavailable'
  | 'not_found'
  /** The request conflicts with the run's current state, such as a stale decision. */
  | 'refused'
  /** Another process drives the run. */
  | 'busy'
  | 'damaged'
  /** The store could not be read, written or flushed. */
  | 'store_failed';

/** An expected failure. Its message names the cause and can be shown to an operator. */
export class ReinsError extends Error {
  override readonly name = 'ReinsError';
  readonly code: ErrorCode;
  readonly names: readonly string[];

  constructor(
    code: ErrorCode,
    message: string,
    options: { cause?: unknown; names?: string[] } = {},
  ) {
    super(message, options);
    this.code = code;
    this.names = options.names ?? [];
  }
}

export function getErrorMessage(error: unknown): string {
  if (error instanceof Error) return error.message;
  return typeof error === 'string' ? error : (JSON.stringify(error) ?? 'unknown error');
}

/** Whether `error` is a system error with one of `codes`, such as `ENOENT`. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code));
}

/** Returns a rejection handler that rethrows every error without one of `codes`. */
export function ignoreCodes(...codes: string[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasCode(error, ...codes)) throw error;
  };
}

/** Resolves to undefined if `work` rejects with `ENOENT`. */
export const ignoreNotFound = <T>(work: Promise<T>) => work.catch(ignoreCodes('ENOENT'));
