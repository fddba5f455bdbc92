// Harness data is fetched once and kept until the main process says that it changed.
import { type Query, QueryClient, queryOptions, useQuery } from '@tanstack/react-query';
import type { Change, PageChannel } from '../../harness/service/index.ts';
import { toast } from '../shell/toasts.tsx';
import { type Args, call } from './bridge.ts';

export const queryClient = new QueryClient({
  defaultOptions: {
    // By default, queries would pause on a machine that is offline.
    queries: { networkMode: 'always', staleTime: Infinity, retry: false },
    mutations: { networkMode: 'always' },
  },
});

export function queryFor<C extends PageChannel>(channel: C, ...args: Args<C>) {
  return queryOptions({ queryKey: [channel, ...args], queryFn: () => call(channel, ...args) });
}

export function useData<C extends PageChannel>(channel: C, ...args: Args<C>) {
  return useQuery(queryFor(channel, ...args));
}

/** Kept only while something shows it: for what is large, or changes with no announcement. */
export function useFreshData<C extends PageChannel>(channel: C, ...args: Args<C>) {
  return useQuery({ ...queryFor(channel, ...args), gcTime: 0 });
}

const STALE_AFTER: Record<Change['type'], PageChannel[]> = {
  index: [
    'index.status',
    'inbox.list',
    'runs.list',
    'runs.agents',
    'runs.relatives',
    'grants.preview',
    'ledger.search',
  ],
  list: ['runs.list', 'runs.relatives', 'ledger.search'],
  run: [
    'run.get',
    'run.timeline',
    'run.invocation',
    'run.artifacts',
    'run.logs',
    'run.elsewhere',
    'changes.list',
  ],
  live: ['run.live'],
  queue: ['runs.queue'],
  agents: [
    'agents.list',
    'agents.read',
    'run.elsewhere',
    'agents.setup',
    'secrets.list',
    'launch.check',
    'plugins.list',
  ],
  plugins: ['plugins.list', 'plugins.damaged', 'agents.setup', 'secrets.list', 'launch.check'],
  settings: [
    'settings.get',
    'store.get',
    'run.elsewhere',
    'secrets.list',
    'models.services',
    'agents.setup',
    'launch.check',
    'plugins.list',
  ],
  opened: [],
  command: [],
  trouble: [],
};

const waiting = new Map<Query, Promise<void>>();

/**
 * A fetch under way may predate the change, and cancelling it would starve the screen of a busy
 * run. So it finishes, and one more follows it.
 */
function refetch(query: Query): Promise<void> {
  const invalidate = () => {
    waiting.delete(query);
    return queryClient.invalidateQueries({ queryKey: query.queryKey, exact: true });
  };
  if (query.state.fetchStatus !== 'fetching' || !query.promise) return invalidate();
  const next = waiting.get(query) ?? query.promise.then(invalidate, invalidate);
  waiting.set(query, next);
  return next;
}

/** Resolves when the screen shows the change. */
export async function applyChange(change: Change): Promise<void> {
  const scope = 'runId' in change ? [{ runId: change.runId }] : [];
  const queries = STALE_AFTER[change.type].flatMap((channel) =>
    queryClient.getQueryCache().findAll({ queryKey: [channel, ...scope] }),
  );
  await Promise.all(queries.map(refetch));
}

let held: Map<string, Change> | undefined;

/** For work that makes many changes: the screen follows them once, when it is over. */
export async function holdingChanges(work: () => Promise<void>): Promise<void> {
  const changes = (held = new Map<string, Change>());
  try {
    await work();
  } finally {
    held = undefined;
    for (const change of changes.values()) void applyChange(change);
  }
}

export function followChanges(): void {
  window.reins.onChanges((changes) => {
    for (const change of changes) {
      if (change.type === 'trouble')
        toast({ tone: 'bad', text: change.message, runId: change.runId });
      else if (held) held.set(JSON.stringify(change), change);
      else void applyChange(change);
    }
  });
}
