import { useQueries } from '@tanstack/react-query';
import type { InboxItem } from '../../harness/service/index.ts';
import { queryFor } from '../data/queries.ts';

/** Kept only while something watches it, so that a card shows the call as it is now. */
export const invocationQuery = (runId: string, invocationId: string) => ({
  ...queryFor('run.invocation', { runId, invocationId }),
  gcTime: 0,
});

/** Keeps the data of these items' cards fetched and fresh, so that each shows at once. */
export function usePrefetch(items: InboxItem[]): void {
  const quiet = { notifyOnChangeProps: [] };
  useQueries({
    queries: [...new Set(items.map(({ runId }) => runId))].map((runId) => ({
      ...queryFor('run.get', { runId }),
      ...quiet,
    })),
  });
  useQueries({
    queries: items.flatMap(({ runId, wait }) =>
      'invocationId' in wait ? [{ ...invocationQuery(runId, wait.invocationId), ...quiet }] : [],
    ),
  });
}
