import { fork } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';

/** Starts a worker for the counting agent, in a process of its own. */
export function startWorker(workload, onEvent = (_event) => {}) {
  const env = { ...process.env, WORKLOAD: JSON.stringify(workload) };
  const script = path.join(import.meta.dirname, 'worker-process.js');
  const child = fork(script, { env, execArgv: [] });
  const ended = once(child, 'exit');
  child.on('message', onEvent);
  return {
    child,
    ready: Promise.race([once(child, 'message'), ended]),
    async kill() {
      child.kill('SIGKILL');
      await ended;
    },
  };
}
