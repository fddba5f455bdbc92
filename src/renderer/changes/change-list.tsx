import './changes.css';
import { Equal, FileMinus, FilePen, FilePlus, FileQuestion, FolderInput } from 'lucide-react';
import { Suspense, lazy, useEffect, useRef, useState } from 'react';
import type { ChangeText } from '../../harness/service/index.ts';
import { REVIEW_DELAY_MS, escapeLine } from '../../harness/format/index.ts';
import type { DiffProps } from '../editor/diff-editor.tsx';
import { Badge, type Look } from '../ui/badge.tsx';
import { useGuardHold } from '../ui/decision-guard.tsx';
import { Loading } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';

const DiffEditor = lazy(() => import('../editor/diff-editor.tsx'));

const EDITOR_DEBOUNCE_MS = 250;
const MOST_LINES = 12;
const LIKELY_COLUMNS = 60;

export const KINDS = {
  new: { tone: 'good', icon: FilePlus, label: 'New' },
  changed: { tone: 'accent', icon: FilePen, label: 'Changed' },
  deleted: { tone: 'bad', icon: FileMinus, label: 'Deleted' },
  moved: { tone: 'accent', icon: FolderInput, label: 'Moved' },
  same: { tone: 'neutral', icon: Equal, label: 'No change' },
  unknown: { tone: 'warn', icon: FileQuestion, label: 'Cannot be shown' },
} satisfies Record<string, Look>;

/** One target, or the two ends of a move. */
interface Shown extends ChangeText {
  movedTo?: string;
}

function kindOf({ before, after, movedTo }: Shown): keyof typeof KINDS {
  if (movedTo !== undefined) return 'moved';
  if (before === undefined || after === undefined) return 'unknown';
  if (before === after) return 'same';
  return before === null ? 'new' : after === null ? 'deleted' : 'changed';
}

/** A call that takes a text from one target and leaves it at another has moved it. */
function withMoves(changes: ChangeText[]): Shown[] {
  const isMove = (from?: ChangeText, to?: ChangeText) =>
    from?.invocationId === to?.invocationId &&
    from?.after === null &&
    typeof from.before === 'string' &&
    to?.after === from.before;
  return changes.flatMap((change, index): Shown[] => {
    const next = changes[index + 1];
    if (isMove(change, next)) return [{ ...change, movedTo: next?.target }];
    // What a move overwrites is a change of its own.
    return isMove(changes[index - 1], change) && change.before === null ? [] : [change];
  });
}

const linesOf = (text: string | null, most: number) =>
  (text?.split('\n', most) ?? []).reduce(
    (sum, line) => sum + Math.max(1, Math.ceil(line.length / LIKELY_COLUMNS)),
    0,
  );

/** Where every line ends in CRLF and stays so, marking each one would only bury the change. */
function withoutSteadyReturns(props: DiffProps): DiffProps {
  const { before, after } = props;
  if (!before?.includes('\r\n') || [before, after].some((text) => /(?<!\r)\n/.test(text ?? '')))
    return props;
  return {
    ...props,
    before: before.replaceAll('\r\n', '\n'),
    after: after && after.replaceAll('\r\n', '\n'),
  };
}

/** Whether it has been in or near the viewport, or undefined until measured. A review of 100 calls starts only a few editors. */
function useSeen() {
  const ref = useRef<HTMLDivElement>(null);
  const [seen, setSeen] = useState<boolean>();
  useEffect(() => {
    const observer = new IntersectionObserver(
      (entries) =>
        setSeen((wasSeen) => wasSeen || entries.some(({ isIntersecting }) => isIntersecting)),
      { scrollMargin: '100%' },
    );
    observer.observe(ref.current as Element);
    return () => observer.disconnect();
  }, []);
  return { ref, seen };
}

/** Whether the previous diff was unmounted within `REVIEW_DELAY_MS` of becoming visible. */
let wasLastDiffSkipped = false;

/** Debounces the editor only during rapid navigation, since its start time adds to the review delay. */
function useShouldMountEditor(isVisible: boolean): boolean {
  const [shouldMount, setShouldMount] = useState(false);
  useEffect(() => {
    if (!isVisible) return undefined;
    const visibleSinceMs = performance.now();
    const delayMs = wasLastDiffSkipped ? EDITOR_DEBOUNCE_MS : 0;
    const timer = setTimeout(() => setShouldMount(true), delayMs);
    return () => {
      clearTimeout(timer);
      wasLastDiffSkipped = performance.now() - visibleSinceMs < REVIEW_DELAY_MS;
    };
  }, [isVisible]);
  return shouldMount;
}

/** Has its height before the editor comes, so that no button moves under the pointer. */
export function Diff({ mostLines = MOST_LINES, ...props }: DiffProps & { mostLines?: number }) {
  const { ref, seen } = useSeen();
  const shouldMountEditor = useShouldMountEditor(seen === true);
  useGuardHold(seen !== false && !shouldMountEditor);
  const longest = Math.max(linesOf(props.before, mostLines), linesOf(props.after, mostLines));
  const lines = Math.min(mostLines, longest + 1);
  return (
    <div ref={ref} className="diff" style={{ height: `${lines + 1}lh` }}>
      <Suspense fallback={<Loading />}>
        {shouldMountEditor && <DiffEditor {...withoutSteadyReturns(props)} />}
      </Suspense>
    </div>
  );
}

function Target({ change }: { change: Shown }) {
  const { target, before, after, fault, movedTo } = change;
  const kind = kindOf(change);
  const name = movedTo === undefined ? target : `${target} → ${movedTo}`;
  return (
    <li className="change" data-kind={kind} aria-label={escapeLine(name)}>
      <header className="actions">
        <code className="grow prose">
          <Text>{name}</Text>
        </code>
        <Badge {...KINDS[kind]} />
      </header>
      {kind === 'unknown' && (
        <p className="muted prose">
          <Text>
            {before === undefined
              ? `What is there now could not be read${fault ? `: ${fault}` : '.'}`
              : 'What the call would leave there cannot be worked out from its arguments.'}
          </Text>
        </p>
      )}
      {(kind === 'new' || kind === 'changed' || kind === 'deleted') && (
        <Diff label={escapeLine(target)} before={before ?? null} after={after ?? null} />
      )}
    </li>
  );
}

/** What writes do to their targets, each as a diff. */
export function ChangeList({ changes }: { changes: ChangeText[] }) {
  return (
    <ul className="section">
      {withMoves(changes).map((change, index) => (
        <Target key={`${change.invocationId} ${index}`} change={change} />
      ))}
    </ul>
  );
}
