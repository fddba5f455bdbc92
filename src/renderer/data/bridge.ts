import type {
  Failure,
  Outcome,
  PageChannel,
  Replies,
  Request,
} from '../../harness/service/index.ts';
import type { Bridge } from '../../preload/preload.ts';

declare global {
  interface Window {
    reins: Bridge;
  }
}

export class CallError extends Error {
  readonly failure: Failure;

  constructor(failure: Failure) {
    super(failure.message);
    this.failure = failure;
  }
}

export function unwrap<Value>(outcome: Outcome<Value>): Value {
  if (outcome.ok) return outcome.value;
  throw new CallError(outcome.failure);
}

export type Args<C extends PageChannel> = Request<C> extends undefined ? [] : [Request<C>];

/** Asks the main process. Rejects with a `CallError`. */
export async function call<C extends PageChannel>(
  channel: C,
  ...[request]: Args<C>
): Promise<Replies[C]> {
  return unwrap(await window.reins.call(channel, request as Request<C>));
}
