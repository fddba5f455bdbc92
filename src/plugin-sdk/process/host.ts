// A process serves several calls at once, so each finds its own `HostCalls` through its async context.
import { AsyncLocalStorage } from 'node:async_hooks';
import type { HostCalls } from '../../harness/runtime/entries/plugin-protocol.ts';
import type { Host } from '../guest/host.ts';

interface Scope {
  calls: HostCalls;
  pending: Set<Promise<unknown>>;
  ended: boolean;
}

const scopes = new AsyncLocalStorage<Scope>();

/** Ends only once every host call of `work` has, since one that was left behind may go unanswered. */
export async function within<Result>(calls: HostCalls, work: () => Promise<Result>) {
  const scope: Scope = { calls, pending: new Set(), ended: false };
  try {
    return await scopes.run(scope, work);
  } finally {
    do await Promise.allSettled([...scope.pending, new Promise((next) => setImmediate(next))]);
    while (scope.pending.size > 0);
    scope.ended = true;
  }
}

async function call<Result>(make: (calls: HostCalls) => Promise<Result>): Promise<Result> {
  const scope = scopes.getStore();
  if (!scope || scope.ended) throw new Error('The host can be called only from a hook or a tool.');
  const result = make(scope.calls);
  scope.pending.add(result);
  return result.finally(() => scope.pending.delete(result));
}

export const host: Host = {
  fetch: (...args) => call((calls) => calls.fetch(...args)),
  readFile: (...args) => call((calls) => calls.readFile(...args)),
  listFolder: (...args) => call((calls) => calls.listFolder(...args)),
  writeFile: (...args) => call((calls) => calls.writeFile(...args)),
  removeFile: (...args) => call((calls) => calls.removeFile(...args)),
};
