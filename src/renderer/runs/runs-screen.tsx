import './runs.css';
import { Archive, ListTree, Play, Plus, SearchX, Trash2 } from 'lucide-react';
import { memo, useState } from 'react';
import {
  escapeText,
  formatCount,
  formatDuration,
  formatEstimate,
} from '../../harness/format/index.ts';
import type { RunFilter, RunRow } from '../../harness/service/index.ts';
import { openArchive } from '../archive/open-archive.ts';
import { usePages } from '../data/pages.ts';
import { queryFor, useData } from '../data/queries.ts';
import { useResume } from '../data/run-actions.ts';
import { openRun } from '../run/view-state.ts';
import { useOverlay } from '../shell/commands.ts';
import { navigate } from '../shell/navigation.ts';
import { Badge, runLook } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { useEvenRows } from '../ui/even-rows.ts';
import { useKey, useListKeys } from '../ui/keys.ts';
import { ScreenHeader } from '../ui/screen.tsx';
import { Empty, Failed, Loading } from '../ui/states.tsx';
import { Ago, Text } from '../ui/text.tsx';
import { Filters, clearFilter, useFilter } from './filters.tsx';
import { useHold } from './queue.tsx';

const PAGE = 50;
const ROW_HEIGHT = 46;

const open = (run?: RunRow) => run && openRun(run.id, run.match?.position);

function Resume({ runId }: { runId: string }) {
  const resume = useResume(runId);
  return (
    <Button icon={Play} busy={resume.isPending} onPress={resume.mutate}>
      Resume
    </Button>
  );
}

const Cells = memo(function Cells({ run }: { run: RunRow }) {
  const hold = useHold(run.id);
  return (
    <>
      <Badge {...runLook(run)} />
      <span className="run-goal">
        <button type="button" className="grow" onClick={() => open(run)}>
          <span className="clip">{escapeText(run.goal) || `Run ${run.id.slice(0, 8)}`}</span>
          <span className="clip muted small">
            <Text>{[run.agent, hold, run.match?.excerpt].filter(Boolean).join(' · ')}</Text>
          </span>
        </button>
        {run.resumable && !hold && <Resume runId={run.id} />}
      </span>
      <span className="muted number">{formatCount(run.steps)}</span>
      <span className="muted number">{formatCount(run.writes)}</span>
      <span className="muted number">
        {formatEstimate('costUsd', run.costUsd, run.costEstimated)}
      </span>
      <span className="muted number">{formatDuration(run.elapsedMs)}</span>
      <span className="muted number">
        <Ago at={run.createdAt} />
      </span>
    </>
  );
});

interface ListProps {
  filter: RunFilter;
  total: number;
  cursor: number;
  onMove: (cursor: number) => void;
}

/** Renders the rows in view, and fetches only their pages. */
function RunList({ filter, total, cursor, onMove }: ListProps) {
  const { scroller, list } = useEvenRows(total, ROW_HEIGHT);
  const items = list.getVirtualItems();
  const { pageOf } = usePages(
    items.map(({ index }) => index),
    PAGE,
    (range) => queryFor('runs.list', { ...filter, ...range }),
  );
  const runAt = (index: number) => pageOf(index)?.rows[index % PAGE];

  useListKeys((by) => {
    const next = Math.max(0, Math.min(cursor + by, total - 1));
    onMove(next);
    list.scrollToIndex(next);
  });
  useKey(cursor < 0 ? undefined : 'o, enter', () => open(runAt(cursor)));

  return (
    <>
      <div className="run-columns label" aria-hidden>
        <span>State</span>
        <span>Goal</span>
        {['Steps', 'Writes', 'Cost', 'Active', 'Started'].map((heading) => (
          <span key={heading} className="number">
            {heading}
          </span>
        ))}
      </div>
      <div ref={scroller} className="run-list">
        <ul aria-label="Runs" style={{ height: list.getTotalSize() }}>
          {items.map(({ index, start }) => {
            const run = runAt(index);
            return (
              <li
                key={run?.id ?? index}
                aria-current={index === cursor}
                aria-posinset={index + 1}
                aria-setsize={total}
                style={{ top: start, height: ROW_HEIGHT }}
              >
                {run && <Cells run={run} />}
              </li>
            );
          })}
        </ul>
      </div>
    </>
  );
}

function NoRuns({ filtered }: { filtered: boolean }) {
  if (!useData('index.status').data?.ready) return <Loading text="Reading runs…" />;
  return filtered ? (
    <Empty
      icon={SearchX}
      title="No run matches"
      text="Every word must occur somewhere in a run. Words are matched by their beginnings."
    >
      <Button onPress={clearFilter}>Clear search and filters</Button>
    </Empty>
  ) : (
    <Empty
      icon={ListTree}
      title="No runs yet"
      text="Every run is kept here with all that it did, whether it began in this window or on the command line."
    >
      <Button kind="primary" icon={Plus} onPress={() => navigate({ screen: 'new-run' })}>
        Start a run
      </Button>
    </Empty>
  );
}

export function RunsScreen() {
  const wanted = useFilter();
  const first = useData('runs.list', { ...wanted, offset: 0, limit: PAGE });
  // The last results stay until the next have come, so that the list does not blink at each key.
  const [shown, show] = useState<{ filter: RunFilter; total: number }>();
  const [cursor, setCursor] = useState(-1);
  if (first.data && (shown?.filter !== wanted || shown.total !== first.data.total)) {
    show({ filter: wanted, total: first.data.total });
    if (shown?.filter !== wanted) setCursor(-1);
  }
  const filtered = Object.values(wanted).some(Boolean);
  const results = () => {
    if (first.error)
      return <Failed message={first.error.message} retry={() => void first.refetch()} />;
    if (!shown) return <Loading />;
    if (shown.total === 0) return <NoRuns filtered={Object.values(shown.filter).some(Boolean)} />;
    return (
      <RunList key={JSON.stringify(shown.filter)} {...shown} cursor={cursor} onMove={setCursor} />
    );
  };
  return (
    <>
      <ScreenHeader title="Runs">
        <output className="muted">{shown?.total ? formatCount(shown.total, 'run') : ''}</output>
        <Button kind="quiet" icon={Archive} onPress={openArchive}>
          Open archive…
        </Button>
        <Button kind="quiet" icon={Trash2} onPress={() => useOverlay.setState({ shown: 'prune' })}>
          Prune…
        </Button>
      </ScreenHeader>
      {(filtered || shown?.total !== 0 || shown.filter !== wanted) && (
        <Filters onLeave={() => setCursor(0)} />
      )}
      {results()}
    </>
  );
}
