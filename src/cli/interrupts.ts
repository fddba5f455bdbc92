import { ReinsError } from '../harness/format/index.ts';
import { printNote } from './output.ts';

export const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Under npm or a wrapper script, one Ctrl-C arrives twice: from the terminal and from the parent. */
const ECHO_MS = 100;

interface Interrupts extends Disposable {
  first: AbortSignal;
  /** After this, a signal ends the process as usual. */
  second: AbortSignal;
}

/** Takes the stop signals until it is disposed of. `note` is printed at the first. */
export function watchInterrupts(note?: string): Interrupts {
  const [first, second] = [new AbortController(), new AbortController()];
  let firstAt: number | undefined;
  const stop = () => STOP_SIGNALS.forEach((signal) => process.off(signal, listener));
  const listener = () => {
    if (firstAt === undefined) {
      firstAt = performance.now();
      if (note) printNote(note);
      first.abort(new ReinsError('refused', 'stopped.'));
    } else if (performance.now() - firstAt > ECHO_MS) {
      stop();
      second.abort();
    }
  };
  for (const signal of STOP_SIGNALS) process.on(signal, listener);
  return { first: first.signal, second: second.signal, [Symbol.dispose]: stop };
}
