import { getErrorMessage } from './errors.ts';

/** Calls an application's listener. An exception becomes a process warning and is not rethrown. */
export function notifyListener<Event>(
  name: string,
  listener: ((event: Event) => void) | undefined,
  event: Event,
): void {
  try {
    listener?.(event);
  } catch (error) {
    process.emitWarning(`An ${name} listener threw: ${getErrorMessage(error)}`);
  }
}
