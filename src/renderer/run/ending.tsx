import { Sparkles } from 'lucide-react';
import { useDeferredValue, useState } from 'react';
import type { RunSummary, RunView } from '../../harness/service/index.ts';
import { formatBytes, formatCount } from '../../harness/format/index.ts';
import { useData } from '../data/queries.ts';
import { useDecidedKey } from '../inbox/decided-key.ts';
import { WaitCard } from '../inbox/wait-card.tsx';
import { useHold } from '../runs/queue.tsx';
import { runLook } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { Markdown } from '../ui/markdown.tsx';
import { Notice } from '../ui/states.tsx';
import { capitalise } from '../ui/text.tsx';
import { ElsewhereNotice, useElsewhere } from './elsewhere.tsx';
import { FollowUps } from './relatives.tsx';
import { isLive } from './standing.ts';
import { Entry } from './timeline-row.tsx';
import { useRunView } from './view-state.ts';

function LiveReply({ view }: { view: RunView }) {
  const reply = useData('run.live', { runId: view.run.id }).data?.reply;
  // A key press comes before parsing the reply once more.
  const streamed = useDeferredValue(reply);
  const text = streamed && streamed.afterSeq > view.timelineSeq ? streamed.text : '';
  return (
    <Entry icon={Sparkles} tone="accent">
      <section aria-busy aria-label="Reply in progress">
        {text ? <Markdown>{text}</Markdown> : <span className="muted">Working…</span>}
      </section>
    </Entry>
  );
}

function nextStep(run: RunSummary): string {
  if (run.damage) return 'It is read-only, and only the records before the damage are shown.';
  if (!run.resumable) return '';
  return run.state === 'failed'
    ? 'Once the cause is fixed, resume it. No write will be repeated.'
    : 'Resume it to go on from here.';
}

/** Whether the card with `key` follows one that the operator did not decide here. */
function useIsReplacement(key: string | undefined): boolean {
  const decidedKey = useDecidedKey(key);
  const [shown, setShown] = useState({ key, isReplacement: false });
  if (key !== undefined && key !== shown.key)
    setShown({ key, isReplacement: shown.key !== undefined && shown.key !== decidedKey });
  return shown.isReplacement;
}

/** What follows the timeline: the reply on its way, or why the run stopped and what to do next. */
export function Ending({ view }: { view: RunView }) {
  const { run, items } = view;
  const [item] = items;
  const isReplacement = useIsReplacement(item?.key);
  const elsewhere = useElsewhere(run);
  const { tone, icon, label } = runLook(run);
  const hold = useHold(run.id);
  const outcome = [capitalise(run.detail ?? ''), hold ?? nextStep(run)].filter(Boolean).join('\n');
  const cardSaysIt =
    item && (run.state === 'waiting' || run.damage || item.wait.reason === 'failed');
  return (
    <div className="ending">
      {isLive(run) && <LiveReply view={view} />}
      {run.tornBytes && (
        <Notice
          tone="warn"
          text={`The journal ends in a half-written record of ${formatBytes(run.tornBytes)}. It will be set aside when the run goes on.`}
        />
      )}
      {!isLive(run) && !cardSaysIt && !elsewhere && (
        <Notice tone={tone} icon={icon} title={label} text={outcome}>
          {view.writeCount > 0 && !run.damage && (
            <Button onPress={() => useRunView.setState({ tab: 'changes' })}>Review changes</Button>
          )}
        </Notice>
      )}
      {elsewhere && <ElsewhereNotice run={run} {...elsewhere} />}
      {item && <WaitCard key={item.key} item={item} place="run" isReplacement={isReplacement} />}
      <FollowUps runId={run.id} />
      {items.length > 1 && (
        <p className="muted">{formatCount(items.length - 1, 'more wait')} after this one.</p>
      )}
    </div>
  );
}
