import { MessageChannel, Worker } from 'node:worker_threads';
import ms from 'ms';
import { systemClock } from '../../util/clock.ts';
import { getErrorMessage } from '../../util/errors.ts';
import { getBundledPath } from '../../util/home.ts';
import type { Effect } from '../../config/config.ts';
import { HostCalls } from '../host-calls.ts';
import { HttpError } from '../http.ts';
import type { Access } from '../../config/plugin-manifest.ts';
import type { Answer, Ending, Exports, Message, HostImports, WorkerStart } from './protocol.ts';

/** For the glue and the values that cross it. Wasm memory has its own cap. */
const HEAP_MIB = 512;

export interface CallLimits {
  reach: Access;
  effect: Effect;
  timeoutMs: number;
  signal?: AbortSignal;
}

type Interruption = { type: 'timeout' | 'aborted'; message: string };

export type Result<T> = (
  | { type: 'returned'; value: T }
  /** `message` completes "The plugin …". */
  | { type: 'refused' | 'trapped' | Interruption['type']; message: string }
) & {
  /** Why a write's outcome is unknown, however the call ended. */
  unanswered?: string;
};

/** One instance of a component, in its own worker thread. It handles one call at a time. */
export class Instance {
  /** False after a trap or an interruption, which may have left its memory in any state. */
  alive = true;
  readonly #worker: Worker;
  readonly #channel = new MessageChannel();
  readonly #answered = new Int32Array(new SharedArrayBuffer(4));
  readonly #log: HostImports['log'];
  #onMessage: ((message: Message) => void) | undefined;

  constructor(glue: string, log: HostImports['log']) {
    this.#log = log;
    const { port2: answers } = this.#channel;
    this.#worker = new Worker(getBundledPath('dist/node/plugin-worker.js'), {
      workerData: { glue, answers, answered: this.#answered } satisfies WorkerStart,
      transferList: [answers],
      env: {},
      execArgv: [],
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MIB },
    });
    const markDead = (message: string) => {
      this.alive = false;
      this.#onMessage?.({ type: 'trapped', message });
    };
    this.#worker
      .on('message', (message: Message) => this.#onMessage?.(message))
      .on('error', (error) => markDead(getErrorMessage(error)))
      .on('exit', () => markDead('its thread ended'));
  }

  async #serve(calls: HostCalls, name: keyof HostImports, args: unknown[]): Promise<void> {
    let answer: Answer;
    try {
      const serve = name === 'log' ? this.#log : calls[name];
      answer = { tag: 'ok', val: await Reflect.apply(serve, calls, args) };
    } catch (error) {
      const val = getErrorMessage(error);
      answer = { tag: 'err', val: error instanceof HttpError ? { tag: error.tag, val } : val };
    }
    this.#channel.port1.postMessage(answer);
    Atomics.store(this.#answered, 0, 1);
    Atomics.notify(this.#answered, 0);
  }

  /** Never rejects. Unless the export returned, the instance and its host calls stop before it resolves. */
  async call<Name extends keyof Exports>(
    name: Name,
    args: Parameters<Exports[Name]>,
    { reach, effect, timeoutMs, signal }: CallLimits,
  ): Promise<Result<ReturnType<Exports[Name]>>> {
    const { promise, resolve } = Promise.withResolvers<Ending | Interruption>();
    const controller = new AbortController();
    const calls = new HostCalls(reach, effect, controller.signal);
    let serving: Promise<void> | undefined;
    this.#onMessage = (message) => {
      if (message.type === 'import') serving = this.#serve(calls, message.name, message.args);
      else if (message.type === 'returned') resolve(message);
      else {
        const verb = message.type === 'trapped' ? 'crashed' : 'refused';
        resolve({ ...message, message: `${verb}: ${message.message}` });
      }
    };
    const cancelTimer = systemClock.after(timeoutMs, () => {
      const duration = ms(Math.ceil(timeoutMs), { long: true });
      resolve({ type: 'timeout', message: `did not answer within ${duration}` });
    });
    const onAbort = () =>
      resolve({ type: 'aborted', message: 'had not answered when the call was stopped' });
    signal?.addEventListener('abort', onAbort);
    if (signal?.aborted) onAbort();
    else if (this.alive) this.#worker.postMessage({ name, args });
    else resolve({ type: 'trapped', message: 'crashed: its thread ended' });

    const ending = await promise;
    this.#onMessage = undefined;
    cancelTimer();
    signal?.removeEventListener('abort', onAbort);
    if (ending.type !== 'returned') {
      controller.abort();
      await Promise.all([this.discard(), serving]);
    }
    return { ...ending, unanswered: calls.unanswered } as Result<ReturnType<Exports[Name]>>;
  }

  async discard(): Promise<void> {
    this.alive = false;
    await this.#worker.terminate();
    this.#channel.port1.close();
  }
}
