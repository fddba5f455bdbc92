import { useMemo, useState } from 'react';
import type { InboxItem } from '../../harness/service/index.ts';

export interface Row {
  item: InboxItem;
  /** It no longer waits, and only keeps its place. */
  gone: boolean;
}

/** While the pointer is over the list no row moves: newcomers join the end, and leavers stay. */
export function useSteadyOrder(items: InboxItem[]) {
  const [held, hold] = useState<InboxItem[]>();
  const rows = useMemo((): Row[] => {
    const now = new Map(items.map((item) => [item.key, item]));
    const places = new Map([...(held ?? []), ...items].map((item) => [item.key, item]));
    return [...places.values()].map((item) => ({ item, gone: !now.has(item.key) }));
  }, [items, held]);
  if (held && rows.length > held.length) hold(rows.map(({ item }) => item));
  return {
    rows,
    onPointerMove: () => hold(held ?? items),
    onPointerLeave: () => hold(undefined),
  };
}
