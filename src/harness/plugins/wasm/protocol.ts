// The messages between an instance's thread and the thread that owns it.
import type { MessagePort } from 'node:worker_threads';
import type { HostCalls } from '../host-calls.ts';

export const HOST_INTERFACE = 'reins:plugin/host';
export const TOOLS_INTERFACE = 'reins:plugin/tools@1.0.0';
/** The prefix of the line that a component logs just before it traps, to report the cause. */
export const UNCAUGHT = 'Uncaught ';

/** The WIT world's exports, as the glue exposes them. `start` throws its error's text. */
export interface Exports {
  catalog(): string;
  start(configJson: string, secretsJson: string): void;
  execute(call: { name: string; argumentsJson: string; idempotencyKey: string }): {
    tag: 'success' | 'failure' | 'unknown';
    val: string;
  };
  stop(): void;
}

/** The imports that the owner serves, while the instance's thread waits. */
export type HostImports = Omit<HostCalls, 'unanswered'> & { log(message: string): void };

export type Answer = { tag: 'ok' | 'err'; val: unknown };

export interface WorkerStart {
  glue: string;
  /** Where answers to imports arrive. */
  answers: MessagePort;
  /** Set to 1 once an answer has been posted. */
  answered: Int32Array;
}

export interface Request {
  name: keyof Exports;
  args: unknown[];
}

export type Ending =
  | { type: 'returned'; value: unknown }
  /** The export returned its `result`'s error. */
  | { type: 'refused'; message: string }
  | { type: 'trapped'; message: string };

export type Message = Ending | { type: 'import'; name: keyof HostImports; args: unknown[] };
