import { create } from 'zustand';
import { createJSONStorage, persist } from 'zustand/middleware';
import type { InboxItem } from '../../harness/service/index.ts';
import { toast } from '../shell/toasts.tsx';

/** Nobody reads more calls than this in one go. */
const MOST_SELECTED = 100;

export type ApprovalItem = InboxItem & { wait: { invocationId: string } };

/** Only approvals are decided in bulk. Every other wait needs an answer of its own. */
export const isSelectable = (item: InboxItem): item is ApprovalItem =>
  item.wait.reason === 'approval_required';

const useKeys = create<{ keys: string[] }>()(
  persist((): { keys: string[] } => ({ keys: [] }), {
    name: 'selection',
    storage: createJSONStorage(() => sessionStorage),
  }),
);

function select(items: InboxItem[]): void {
  if (items.length <= MOST_SELECTED) useKeys.setState({ keys: items.map(({ key }) => key) });
  else toast({ tone: 'bad', text: `Select at most ${MOST_SELECTED} calls at a time.` });
}

export function useSelection(all: InboxItem[]) {
  const keys = new Set(useKeys().keys);
  const has = ({ key }: InboxItem) => keys.has(key);
  const items = all.filter(has).filter(isSelectable);
  const add = (more: InboxItem[]) =>
    select([...items, ...more.filter((item) => isSelectable(item) && !has(item))]);
  return {
    items,
    has,
    add,
    toggle: (item: InboxItem) =>
      has(item) ? select(items.filter(({ key }) => key !== item.key)) : add([item]),
    clear: () => select([]),
  };
}

export type Selection = ReturnType<typeof useSelection>;
