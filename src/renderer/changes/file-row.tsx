import { useQuery } from '@tanstack/react-query';
import { ChevronDown, ChevronRight, CircleCheck, Undo2 } from 'lucide-react';
import { useState } from 'react';
import type { FileChange } from '../../harness/service/index.ts';
import {
  describeDependencies,
  describeFile,
  describeKind,
  escapeLine,
} from '../../harness/format/index.ts';
import { call } from '../data/bridge.ts';
import { openRun } from '../run/view-state.ts';
import { Badge } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';
import { Diff, KINDS } from './change-list.tsx';

const MOST_LINES = 24;

function FileDiff({ runId, file: { path, invocationIds } }: { runId: string; file: FileChange }) {
  const query = useQuery({
    // Only another write to the file changes its diff.
    queryKey: ['changes.diff', runId, path, invocationIds.at(-1)],
    queryFn: () => call('changes.diff', { runId, file: path }),
    gcTime: 0,
  });
  const note = (text: string) => (
    <p className="muted prose">
      <Text>{text}</Text>
    </p>
  );
  return (
    <Loaded query={query}>
      {({ before, after, fault }) => {
        if (path.endsWith('/')) return note('It is a directory.');
        if (before === undefined) return note(`Its content cannot be shown. ${fault ?? ''}`);
        if (after === undefined) return note('What the run left in it cannot be shown.');
        if (before === after) return note('Its content is the same.');
        return (
          <Diff label={escapeLine(path)} before={before} after={after} mostLines={MOST_LINES} />
        );
      }}
    </Loaded>
  );
}

interface Props {
  runId: string;
  file: FileChange;
  startsOpen: boolean;
  /** Why the latest try at reverting it was refused. */
  refusal?: string;
  /** Absent while the run cannot be reverted. */
  onRevert?: () => void;
}

export function FileRow({ runId, file, startsOpen, refusal, onRevert }: Props) {
  const [open, setOpen] = useState(startsOpen);
  const { kind, revertedBy, whyNotRevert, caveat } = file;
  const warning = whyNotRevert ? `It cannot be reverted. ${whyNotRevert}` : caveat;
  const dependencies = onRevert && describeDependencies(file);
  const Chevron = open ? ChevronDown : ChevronRight;
  return (
    <li className="change file-change" data-kind={kind} aria-label={describeFile(file)}>
      <header className="actions">
        <button
          type="button"
          className="actions grow"
          aria-expanded={open}
          onClick={() => setOpen(!open)}
        >
          <Chevron className="muted" />
          <code className="grow prose">{describeFile(file)}</code>
        </button>
        <Badge {...KINDS[kind]} label={describeKind(file)} />
        {file.revertDeleted ? (
          <Badge tone="neutral" icon={CircleCheck} label="Reverted" />
        ) : revertedBy ? (
          <Button kind="quiet" icon={CircleCheck} onPress={() => openRun(revertedBy)}>
            Reverted
          </Button>
        ) : (
          onRevert && (
            <Button icon={Undo2} disabled={Boolean(whyNotRevert)} onPress={onRevert}>
              Revert
            </Button>
          )
        )}
      </header>
      {dependencies && <p className="muted prose">{dependencies}</p>}
      {warning && <Notice tone="warn" text={warning} />}
      {refusal && !revertedBy && <Notice tone="bad" text={`Not reverted. ${refusal}`} />}
      {open && <FileDiff runId={runId} file={file} />}
    </li>
  );
}
