import vm from 'node:vm';

const script = new vm.Script('work()');
let context: vm.Context | undefined;

/**
 * Runs synchronous `work`, and throws `createError()` once it has used about `limitMs` of CPU time.
 * Only a script's timeout can interrupt a regular expression that backtracks without end.
 */
export function runWithCpuLimit<T>(limitMs: number, work: () => T, createError: () => Error): T {
  context ??= vm.createContext();
  for (let timeout = limitMs; ; timeout *= 2) {
    const start = process.threadCpuUsage();
    try {
      return script.runInContext(Object.assign(context, { work }), { timeout }) as T;
    } catch (error) {
      // The error comes from the script's realm, so `hasCode` would not accept it.
      if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
      // The timeout is wall-clock time, which also passes while the process is suspended or starved.
      const { user, system } = process.threadCpuUsage(start);
      if ((user + system) / 1000 >= limitMs / 2) throw createError();
    } finally {
      context.work = undefined;
    }
  }
}
