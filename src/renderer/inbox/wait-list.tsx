import { Check } from 'lucide-react';
import { useEffect } from 'react';
import type { InboxItem } from '../../harness/service/index.ts';
import { useEvenRows } from '../ui/even-rows.ts';
import { Ago, Text } from '../ui/text.tsx';
import { pointAt } from './cursor.ts';
import { type Selection, isSelectable } from './selection.ts';
import type { Row } from './steady-order.ts';
import { waitLook } from './wait-look.ts';

const ROW_HEIGHT = 58;
const PADDING = 8;

interface Props {
  rows: Row[];
  current?: InboxItem;
  selection: Selection;
}

function WaitRow({ item, gone, current, selection }: Row & Omit<Props, 'rows'>) {
  const { icon: Icon, tone, label } = waitLook(item);
  const about = item.wait.reason === 'approval_required' ? item.goal : (item.call ?? item.goal);
  return (
    <>
      <button
        type="button"
        className="list-row"
        // J and K move through the rows, so Tab goes straight on to the card.
        tabIndex={item.key === current?.key ? 0 : -1}
        aria-current={item.key === current?.key}
        disabled={gone}
        onClick={() => pointAt(item)}
      >
        {gone ? <Check /> : <Icon className="toned" data-tone={tone} />}
        <span className="list-row-title clip">{label}</span>
        <span className="list-row-note muted">
          <span className="clip">
            <Text>{[item.agent, about].filter(Boolean).join(' · ')}</Text>
          </span>
          {gone ? 'answered' : <Ago at={item.wait.since} />}
        </span>
      </button>
      {!gone && isSelectable(item) && (
        <input
          type="checkbox"
          tabIndex={-1}
          aria-label={`Select: ${label}`}
          checked={selection.has(item)}
          onChange={() => selection.toggle(item)}
          // With the focus, it would count as typing and silence the letters.
          onMouseDown={(event) => event.preventDefault()}
        />
      )}
    </>
  );
}

export function WaitList({ rows, ...state }: Props) {
  const { scroller, list } = useEvenRows(rows.length, ROW_HEIGHT, PADDING);
  const at = rows.findIndex(({ item }) => item.key === state.current?.key);
  useEffect(() => {
    if (at >= 0) list.scrollToIndex(at);
    // A ring left on another row would look like a second cursor.
    scroller.current?.querySelector<HTMLElement>('[aria-current=false]:focus')?.blur();
  }, [list, scroller, at]);

  return (
    <div ref={scroller} className="scroll wait-list">
      <ul aria-label="Waits" style={{ height: list.getTotalSize() }}>
        {list.getVirtualItems().map(({ index, start }) => {
          const row = rows[index] as Row;
          return (
            <li
              key={row.item.key}
              aria-posinset={index + 1}
              aria-setsize={rows.length}
              style={{ top: start }}
            >
              <WaitRow {...row} {...state} />
            </li>
          );
        })}
      </ul>
    </div>
  );
}
