import './ledger.css';
import { keepPreviousData, useInfiniteQuery } from '@tanstack/react-query';
import { BookText, Download, SearchX } from 'lucide-react';
import { useEffect, useMemo } from 'react';
import { create } from 'zustand';
import { formatCount } from '../../harness/format/index.ts';
import type { LedgerRow } from '../../harness/service/index.ts';
import { call } from '../data/bridge.ts';
import { useSaveAs } from '../data/run-actions.ts';
import { Badge } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { useEvenRows } from '../ui/even-rows.ts';
import { useListKeys } from '../ui/keys.ts';
import { Path } from '../ui/path.tsx';
import { ScreenHeader } from '../ui/screen.tsx';
import { Empty, Failed, Loading, Notice } from '../ui/states.tsx';
import { Ago, Text } from '../ui/text.tsx';
import { LedgerDetail, rowLook } from './ledger-detail.tsx';
import { LedgerFilters, useLedgerSearch } from './ledger-filters.tsx';

const ROW_HEIGHT = 76;
/** The next page is fetched when the view comes this many rows near the end. */
const AHEAD = 30;

const keyOf = (row?: LedgerRow) => row && `${row.runId} ${row.invocationId}`;
const useChosen = create<{ key?: string }>(() => ({}));
const choose = (row?: LedgerRow) => useChosen.setState({ key: keyOf(row) });

/** Renders only the rows in view. `more` fetches older ones, if there are any. */
function Entries({ rows, more }: { rows: LedgerRow[]; more?: () => unknown }) {
  const chosen = useChosen().key;
  const cursor = useMemo(
    () =>
      Math.max(
        0,
        rows.findIndex((row) => keyOf(row) === chosen),
      ),
    [rows, chosen],
  );
  const current = rows[cursor];
  const { scroller, list } = useEvenRows(rows.length, ROW_HEIGHT);
  const items = list.getVirtualItems();
  const nearEnd = (items.at(-1)?.index ?? 0) + AHEAD >= rows.length;
  useEffect(() => {
    if (nearEnd) more?.();
  }, [nearEnd, more, rows.length]);
  // The entry in view stays there when newer ones come.
  useEffect(() => choose(current), [current]);
  useListKeys((by) => {
    if (!rows[cursor + by]) return;
    choose(rows[cursor + by]);
    list.scrollToIndex(cursor + by);
  });
  return (
    <div className="split ledger">
      <div ref={scroller} className="ledger-list">
        <ul aria-label="Writes" style={{ height: list.getTotalSize() }}>
          {items.map(({ index, start }) => {
            const row = rows[index] as LedgerRow;
            return (
              <li key={keyOf(row)} style={{ top: start, height: ROW_HEIGHT }}>
                <button type="button" aria-current={index === cursor} onClick={() => choose(row)}>
                  <span className="clip strong">{row.title}</span>
                  <Badge {...rowLook(row)} />
                  <span className="clip muted small">
                    <Text>{[row.agent, row.decider].filter(Boolean).join(' · ')}</Text>
                  </span>
                  <span className="muted small">
                    <Ago at={row.at} />
                  </span>
                  <span className="ledger-directory clip muted small">
                    <bdi dir="ltr">{row.directory && <Path>{row.directory}</Path>}</bdi>
                  </span>
                </button>
              </li>
            );
          })}
        </ul>
      </div>
      {current && <LedgerDetail key={keyOf(current)} row={current} />}
    </div>
  );
}

function NoEntries({ filtered }: { filtered: boolean }) {
  return filtered ? (
    <Empty icon={SearchX} title="No write matches" text="Words are matched by their beginnings.">
      <Button onPress={() => useLedgerSearch.setState({}, true)}>Clear search and filters</Button>
    </Empty>
  ) : (
    <Empty
      icon={BookText}
      title="No writes yet"
      text="Every write of every run is listed here: what it changed, who or what allowed it, and how it ended."
    />
  );
}

export function LedgerScreen() {
  const search = useLedgerSearch();
  const query = useInfiniteQuery({
    queryKey: ['ledger.search', search],
    queryFn: async ({ pageParam: after }) => ({
      search,
      ...(await call('ledger.search', { ...search, after })),
    }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ next }) => next,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const { data, error, hasNextPage, isFetching, fetchNextPage } = query;
  const rows = useMemo(() => data?.pages.flatMap((page) => page.rows) ?? [], [data]);
  const exporting = useSaveAs(() => call('ledger.export', search));
  const { errors = [], search: shown } = data?.pages.at(-1) ?? {};
  const results = () => {
    if (error) return <Failed message={error.message} retry={() => void query.refetch()} />;
    if (!shown) return <Loading text="Reading runs…" />;
    if (rows.length === 0) return <NoEntries filtered={Object.values(shown).some(Boolean)} />;
    const more = hasNextPage && !isFetching ? fetchNextPage : undefined;
    return <Entries key={JSON.stringify(shown)} rows={rows} more={more} />;
  };
  return (
    <>
      <ScreenHeader title="Ledger">
        <output className="muted">
          {rows.length > 0 && `${hasNextPage ? 'Over ' : ''}${formatCount(rows.length, 'write')}`}
        </output>
        <Button kind="quiet" icon={Download} inPalette disabled={rows.length === 0} {...exporting}>
          Export CSV…
        </Button>
      </ScreenHeader>
      <LedgerFilters onLeave={() => choose(rows[0])} />
      {errors[0] && (
        <Notice
          tone="warn"
          title={`Writes of ${formatCount(errors.length, 'run')} may be missing`}
          text={`Run ${errors[0].runId.slice(0, 12)}: ${errors[0].message}`}
        />
      )}
      {results()}
    </>
  );
}
