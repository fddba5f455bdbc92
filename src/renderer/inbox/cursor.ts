import { useLayoutEffect, useState } from 'react';
import type { InboxItem } from '../../harness/service/index.ts';
import { navigate } from '../shell/navigation.ts';
import { useKey, useListKeys } from '../ui/keys.ts';

/** The route holds the cursor, so that a reload keeps it and a notification can set it. */
export const pointAt = (item?: InboxItem) => navigate({ screen: 'inbox', key: item?.key });

/**
 * The cursor stays with its item, and moves on once the operator has answered that. If someone else
 * answers it, nothing is `current`: a key meant for one card must not land on the next.
 */
export function useCursor(
  items: InboxItem[],
  key: string | undefined,
  decidedKey: string | undefined,
) {
  const byKey = new Map(items.map((item) => [item.key, item]));
  const wanted = key === undefined ? undefined : byKey.get(key);

  // The list as it last was with the wanted item in it.
  const [seen, see] = useState(items);
  if (wanted && seen !== items) see(items);
  const at = seen.findIndex((item) => item.key === key);
  const nearest = (side: InboxItem[]) => byKey.get(side.find((i) => byKey.has(i.key))?.key ?? '');
  const next = at < 0 ? undefined : nearest(seen.slice(at + 1));
  const previous = at < 0 ? undefined : nearest(seen.slice(0, at).reverse());
  const heir = next ?? previous ?? items[0];

  const current = wanted ?? (at >= 0 && decidedKey !== key ? undefined : heir);
  useLayoutEffect(() => {
    if (current && current.key !== key) pointAt(current);
  }, [current, key]);

  // If the Inbox emptied under the cursor, the first card to arrive replaces the one that had `key`.
  const [replacementKey] = useState(key && !wanted && decidedKey !== key ? heir?.key : undefined);

  useListKeys((by) => pointAt((by > 0 ? next : previous) ?? current ?? heir));
  useKey('home', () => pointAt(items[0]));
  useKey('end', () => pointAt(items.at(-1)));
  return {
    current,
    heir,
    isReplacement: current?.key === replacementKey,
    neighbours: [previous, next].filter((item) => item !== undefined),
  };
}
