import { useVirtualizer } from '@tanstack/react-virtual';
import { PenLine, Target } from 'lucide-react';
import { useEffect, useLayoutEffect, useRef } from 'react';
import type { RunView } from '../../harness/service/index.ts';
import { usePages } from '../data/pages.ts';
import { queryFor } from '../data/queries.ts';
import { Empty, Notice } from '../ui/states.tsx';
import { Code, Text } from '../ui/text.tsx';
import { prettyJson } from '../ui/values.tsx';
import { Ending } from './ending.tsx';
import { ParentLink } from './relatives.tsx';
import { Entry, RawRow, Row } from './timeline-row.tsx';
import { useRunView } from './view-state.ts';

const PAGE = 40;
const LIKELY_HEIGHT = 56;
/** A timeline up to this long is rendered whole. */
const SHORT = 30;

/** Keeps the end in sight as the content grows, until the operator scrolls up or opens a row. */
function useFollow(atFirst: boolean) {
  const scroller = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element?.firstElementChild) return undefined;
    let following = atFirst;
    const observer = new ResizeObserver(() => {
      if (following) element.scrollTop = element.scrollHeight;
    });
    observer.observe(element.firstElementChild);
    const listening = new AbortController();
    // Rows that are measured move the view too, so only the operator's own input counts.
    let mayReturn = false;
    const letGo = () => void (following = mayReturn = false);
    const headDown = () => void (mayReturn = true);
    const drag = () => void ([following, mayReturn] = [false, true]);
    const on = <Type extends keyof HTMLElementEventMap>(
      type: Type,
      listener: (event: HTMLElementEventMap[Type]) => unknown,
    ) => element.addEventListener(type, listener, { signal: listening.signal, passive: true });
    const overflows = () => element.scrollHeight > element.clientHeight;
    on('wheel', ({ deltaY }) => (deltaY < 0 ? overflows() && letGo() : headDown()));
    on('keydown', ({ key }) =>
      ['ArrowUp', 'PageUp', 'Home'].includes(key) ? letGo() : headDown(),
    );
    on('touchmove', drag);
    on('pointerdown', ({ target }) => target === element && drag());
    on('focusin', ({ target }) => (target as Element).closest('summary') && letGo());
    on('scrollend', () => {
      following ||=
        mayReturn && element.scrollHeight - element.scrollTop - element.clientHeight < 2;
    });
    return () => {
      observer.disconnect();
      listening.abort();
    };
  }, [atFirst]);
  return scroller;
}

/** Renders the rows in view and fetches only their pages, so any length of run costs the same. */
function Rows({ view }: { view: RunView }) {
  const { writesOnly, raw, target } = useRunView();
  const { run } = view;
  const count = writesOnly ? view.writeCount : view.timelineLength;
  const scroller = useFollow(target === undefined);
  // The goal is item 0.
  // oxlint-disable-next-line react/incompatible-library -- The build does not use React Compiler.
  const list = useVirtualizer({
    count: count + 1,
    getScrollElement: () => scroller.current,
    estimateSize: () => LIKELY_HEIGHT,
    initialOffset: () => (target ?? Math.max(0, count - 10)) * LIKELY_HEIGHT,
    overscan: count <= SHORT ? SHORT : 5,
    useFlushSync: false,
  });
  const items = list.getVirtualItems();
  const { pageOf, error } = usePages(
    items.flatMap(({ index }) => (index > 0 ? [Math.max(0, index - 2), index - 1] : [])),
    PAGE,
    (range) => queryFor('run.timeline', { runId: run.id, writesOnly, ...range }),
  );
  const rowAt = (position: number) => pageOf(position)?.[position % PAGE];

  const isInherited = (position: number) => (rowAt(position)?.seq ?? Infinity) < view.forkedSeq;

  const targetCame = target !== undefined && rowAt(target) !== undefined;
  const arrived = useRef(false);
  useEffect(() => {
    if (target === undefined || !targetCame || arrived.current) return;
    arrived.current = true;
    list.scrollToIndex(target + 1, { align: 'center' });
  }, [list, target, targetCame]);

  const content = (position: number) => {
    if (position < 0)
      return (
        view.origin && (
          <Entry icon={Target} at={run.createdAt}>
            <div className="prose goal">
              <Text>{view.firstGoal}</Text>
            </div>
            {run.parent && <ParentLink runId={run.id} />}
          </Entry>
        )
      );
    const row = rowAt(position);
    if (!row) return <div style={{ height: list.measurementsCache[position + 1]?.size }} />;
    if (raw) return <RawRow runId={run.id} row={row} />;
    return (
      <Row
        runId={run.id}
        row={row}
        previous={rowAt(position - 1)}
        inherited={isInherited(position)}
        archived={Boolean(view.archive)}
        forkable={!view.archive && !run.damage && !run.reverts}
      />
    );
  };

  return (
    // oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- The keyboard must be able to scroll it.
    <div ref={scroller} className="scroll timeline-scroll" tabIndex={0}>
      <div className="page">
        {error && <Notice tone="bad" text={error.message} />}
        <ol
          className="timeline"
          aria-label="Timeline"
          style={{ height: list.getTotalSize(), paddingTop: items[0]?.start }}
        >
          {items.map(({ index }) => (
            <li
              key={index}
              ref={list.measureElement}
              data-index={index}
              data-inherited={
                (index > 0 ? isInherited(index - 1) : Boolean(run.origin?.message)) || undefined
              }
              aria-current={index - 1 === target || undefined}
            >
              {content(index - 1)}
            </li>
          ))}
        </ol>
        {raw && <Code>{prettyJson(run)}</Code>}
        <Ending view={view} />
      </div>
    </div>
  );
}

export function Timeline({ view }: { view: RunView }) {
  const { writesOnly, raw, target } = useRunView();
  if (writesOnly && view.writeCount === 0)
    return (
      <Empty icon={PenLine} title="No writes" text="The agent has not tried to change anything." />
    );
  return <Rows key={[writesOnly, raw, target].join()} view={view} />;
}
