import './inbox.css';
import { CircleCheck, Inbox, SearchX } from 'lucide-react';
import { useMemo, useRef, useState } from 'react';
import { formatCount } from '../../harness/format/index.ts';
import type { InboxItem } from '../../harness/service/index.ts';
import { useData } from '../data/queries.ts';
import { navigate } from '../shell/navigation.ts';
import { Button } from '../ui/button.tsx';
import { useKey } from '../ui/keys.ts';
import { ScreenHeader } from '../ui/screen.tsx';
import { Empty, Loaded, Loading } from '../ui/states.tsx';
import { Welcome } from '../welcome/welcome.tsx';
import { BulkBar } from './bulk.tsx';
import { pointAt, useCursor } from './cursor.ts';
import { useDecidedKey } from './decided-key.ts';
import { usePrefetch } from './invocation-query.ts';
import { useSelection } from './selection.ts';
import { useSteadyOrder } from './steady-order.ts';
import { WaitCard } from './wait-card.tsx';
import { WaitList } from './wait-list.tsx';
import { matchesWait } from './wait-look.ts';

function Filter({ text, onChange }: { text: string; onChange: (text: string) => void }) {
  const input = useRef<HTMLInputElement>(null);
  useKey('/', () => input.current?.select());
  return (
    <div className="wait-filter">
      <input
        ref={input}
        className="input"
        aria-label="Filter waits"
        placeholder="Filter"
        value={text}
        onChange={({ target }) => onChange(target.value)}
        onKeyDown={(event) => {
          if (event.nativeEvent.isComposing) return;
          if (event.key === 'Escape') onChange('');
          if (['Escape', 'Enter', 'ArrowDown'].includes(event.key)) event.currentTarget.blur();
        }}
      />
      <kbd aria-hidden>/</kbd>
    </div>
  );
}

interface QueueProps {
  items: InboxItem[];
  cursorKey?: string;
  decidedKey?: string;
}

function Queue({ items, cursorKey, decidedKey }: QueueProps) {
  const [filter, setFilter] = useState('');
  const { rows: all, ...pointer } = useSteadyOrder(items);
  const { rows, waiting } = useMemo(() => {
    const kept = all.filter(({ item }) => matchesWait(item, filter));
    return { rows: kept, waiting: kept.filter(({ gone }) => !gone).map(({ item }) => item) };
  }, [all, filter]);
  const { current, heir, isReplacement, neighbours } = useCursor(waiting, cursorKey, decidedKey);
  usePrefetch(current ? [current, ...neighbours] : neighbours);
  const selection = useSelection(items);
  useKey('x', () => current && selection.toggle(current));
  useKey('shift+x', () => selection.add(waiting));

  const refilter = (text: string) => {
    setFilter(text);
    pointAt();
  };
  // The palette or a notification has asked for a wait that the filter hides.
  const asked = filter && items.find(({ key }) => key === cursorKey);
  if (asked && !matchesWait(asked, filter)) setFilter('');

  return (
    <div className="split">
      <div className="split-list" {...pointer}>
        <ScreenHeader title="Inbox">
          <Filter text={filter} onChange={refilter} />
        </ScreenHeader>
        <WaitList rows={rows} current={current} selection={selection} />
      </div>
      <div className="column">
        <BulkBar selection={selection} />
        {current ? (
          <WaitCard
            key={current.key}
            item={current}
            place="inbox"
            isReplacement={isReplacement}
            selecting={selection.items.length > 0}
          />
        ) : heir ? (
          <Empty
            icon={CircleCheck}
            title="This no longer waits"
            text="It was answered somewhere else, or its run moved on."
          >
            <Button onPress={() => pointAt(heir)}>
              Next <kbd aria-hidden>J</kbd>
            </Button>
          </Empty>
        ) : (
          <Empty
            icon={SearchX}
            title="Nothing matches"
            text={`The filter hides ${formatCount(items.length, 'wait')}.`}
          >
            <Button keys="escape" onPress={() => refilter('')}>
              Clear the filter
            </Button>
          </Empty>
        )}
      </div>
    </div>
  );
}

function NothingWaits() {
  return (
    <Loaded query={useData('index.status')}>
      {({ ready, runs, unreachable }) => {
        if (unreachable)
          return (
            <Empty
              icon={Inbox}
              title="The Inbox cannot be read"
              text="It comes back with the database."
            />
          );
        if (!ready) return <Loading text={`Reading runs… ${formatCount(runs)} so far`} />;
        if (runs === 0) return <Welcome />;
        return (
          <>
            <ScreenHeader title="Inbox" />
            <Empty
              icon={Inbox}
              title="Nothing needs you"
              text="When a run wants an approval or an answer, it waits here, wherever it was started."
            >
              <Button onPress={() => navigate({ screen: 'runs' })}>See all runs</Button>
            </Empty>
          </>
        );
      }}
    </Loaded>
  );
}

export function InboxScreen({ cursorKey }: { cursorKey?: string }) {
  const decidedKey = useDecidedKey(cursorKey);
  return (
    <Loaded query={useData('inbox.list')}>
      {(items) =>
        items.length > 0 ? (
          <Queue items={items} cursorKey={cursorKey} decidedKey={decidedKey} />
        ) : (
          <NothingWaits />
        )
      }
    </Loaded>
  );
}
