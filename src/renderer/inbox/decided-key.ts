import { useEffect, useState } from 'react';
import { queryClient, queryFor } from '../data/queries.ts';

const isStillWaiting = (key: string | undefined) =>
  queryClient.getQueryData(queryFor('inbox.list').queryKey)?.some((item) => item.key === key);

/**
 * The key of the last card that the operator decided in this window. `currentKey` is the card on
 * screen. A request that fails, or that leaves the card waiting, does not count.
 */
export function useDecidedKey(currentKey: string | undefined): string | undefined {
  const [decided, setDecided] = useState<{ key?: string; mutationId: number }>();
  useEffect(
    () =>
      queryClient.getMutationCache().subscribe((event) => {
        const { mutation } = event;
        if (!mutation?.meta?.decides) return;
        const { mutationId } = mutation;
        if (event.type === 'added') return setDecided({ key: currentKey, mutationId });
        const { status } = mutation.state;
        setDecided((last) =>
          last?.mutationId === mutationId &&
          (status === 'error' || (status === 'success' && isStillWaiting(last.key)))
            ? undefined
            : last,
        );
      }),
    [currentKey],
  );
  return decided?.key;
}
