// A plugin's Wasm implementation: serial calls, and a new instance after one dies.
import { getErrorMessage } from '../../util/errors.ts';
import { parseJsonText } from '../../util/json-codec/parse.ts';
import { stringifyJson } from '../../util/json-codec/stringify.ts';
import { Mutex } from '../../util/mutex.ts';
import type { ToolCall, ToolOutcome } from '../../config/tool.ts';
import type { PluginManifest } from '../../config/plugin-manifest.ts';
import {
  getToolEffect,
  buildUnansweredOutcome,
  toToolOutcome,
  type RunningPlugin,
  type Session,
} from '../session.ts';
import { Instance, type Result } from './instance.ts';
import type { Exports } from './protocol.ts';

/** The lower bound of the start timeout, which is otherwise the call timeout. */
const MIN_START_TIMEOUT_MS = 20_000;
const STOP_MS = 2000;

async function startInstance(
  session: Session,
  glue: string,
  signal?: AbortSignal,
): Promise<Instance> {
  const { config, secrets, reach } = session.start;
  const instance = new Instance(glue, (text) => session.log.append('stderr', text));
  const result = await instance.call('start', [JSON.stringify(config), JSON.stringify(secrets)], {
    reach,
    effect: 'read',
    timeoutMs: Math.max(session.timeoutMs, MIN_START_TIMEOUT_MS),
    signal,
  });
  if (result.type === 'returned') return instance;
  throw new Error(`it ${result.message}`);
}

function interpretResult(
  session: Session,
  result: Result<ReturnType<Exports['execute']>>,
): ToolOutcome {
  const { unanswered } = result;
  if (result.type !== 'returned') {
    const code = result.type === 'timeout' || result.type === 'aborted' ? result.type : 'exception';
    const cause = [result.message.replace(/\.$/, ''), unanswered].filter(Boolean).join('. ');
    return buildUnansweredOutcome(session, code, cause, unanswered !== undefined);
  }
  if (unanswered) return toToolOutcome(session, { tag: 'unknown', val: unanswered });
  const { tag, val } = result.value;
  if (tag !== 'success') return toToolOutcome(session, { tag, val });
  try {
    return toToolOutcome(session, { tag, val: parseJsonText(val) });
  } catch {
    return buildUnansweredOutcome(session, 'exception', 'gave a result that is not JSON', false);
  }
}

export async function startWasm(
  session: Session,
  manifest: PluginManifest,
  glue: string,
): Promise<RunningPlugin> {
  const { timeoutMs, context } = session;
  const { reach } = session.start;
  const closing = new AbortController();
  let instance = await startInstance(session, glue, context.signal);
  const mutex = new Mutex();

  async function execute(name: string, call: ToolCall): Promise<ToolOutcome> {
    const signal = AbortSignal.any([call.signal, closing.signal]);
    try {
      if (!instance.alive && !signal.aborted) instance = await startInstance(session, glue, signal);
    } catch (error) {
      const message = `The plugin "${session.id}" could not be started again: ${getErrorMessage(error)}`;
      return { state: 'unsent', message: context.mask(message) };
    }
    if (signal.aborted)
      return { state: 'unsent', message: 'The call was stopped before it was sent.' };
    const argumentsJson = stringifyJson(call.arguments);
    const request = { name, argumentsJson, idempotencyKey: call.invocationId };
    // The reviewed manifest's effect applies, even if an agent treats a read as a write.
    const limits = { reach, effect: getToolEffect(manifest, name), timeoutMs, signal };
    return interpretResult(session, await instance.call('execute', [request], limits));
  }

  async function stop(): Promise<void> {
    if (!instance.alive) return;
    const result = await instance.call('stop', [], { reach, effect: 'read', timeoutMs: STOP_MS });
    if (result.type !== 'returned')
      session.log.append('protocol', `Its stop hook ${result.message}.\n`);
    await instance.discard();
  }

  return {
    get connected() {
      return !closing.signal.aborted;
    },
    call: (name, call) => mutex.run(() => execute(name, call)),
    close() {
      closing.abort();
      return mutex.run(stop);
    },
  };
}
