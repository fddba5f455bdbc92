// The `tools` interface of wit/plugin.wit.
import { getErrorMessage, parseJsonText } from '../../harness/format/index.ts';
import { UNCAUGHT } from '../../harness/runtime/entries/plugin-protocol.ts';
import { type Plugin, ToolError } from '../define.ts';
import { descriptorOf } from '../guest/descriptor.ts';
import { type Instance, startInstance } from '../guest/instance.ts';
import { log, logEarlyLines } from './console.ts';
import { runToEnd } from './event-loop.ts';
import { host } from './host.ts';

/** An exception that leaves an export is a trap, which carries no message. The host reads it from the log. */
function trapping<Result>(work: () => Result | Promise<Result>): Result {
  try {
    return runToEnd(work);
  } catch (error) {
    log(`${UNCAUGHT}%s`, error);
    throw error;
  }
}

export function exportsOf(plugin: Plugin) {
  const descriptor = JSON.stringify(descriptorOf(plugin));
  let instance: Instance | undefined;
  return {
    catalog: () => descriptor,
    start(configJson: string, secretsJson: string): void {
      const config: unknown = JSON.parse(configJson);
      const secrets = JSON.parse(secretsJson) as Record<string, string>;
      logEarlyLines();
      try {
        instance = runToEnd(() => startInstance(plugin, host, { config, secrets }));
      } catch (error) {
        if (!(error instanceof ToolError)) log(error);
        // oxlint-disable-next-line typescript/only-throw-error -- the bindings take a result's error as a thrown value
        throw getErrorMessage(error).toWellFormed();
      }
    },
    execute: (call: { name: string; argumentsJson: string; idempotencyKey: string }) =>
      trapping(() => {
        if (!instance) throw new Error('The plugin has not been started.');
        return instance.execute(call.name, parseJsonText(call.argumentsJson), call.idempotencyKey);
      }),
    stop: () => void trapping(() => instance?.stop()),
  };
}
