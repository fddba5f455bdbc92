import {
  Ban,
  BellOff,
  BellRing,
  Braces,
  CirclePause,
  CircleStop,
  CircleX,
  FileWarning,
  FoldVertical,
  Gauge,
  GitFork,
  Info,
  ListChecks,
  type LucideIcon,
  MessageSquare,
  Play,
  RefreshCw,
  Sparkles,
} from 'lucide-react';
import { type ReactNode, memo } from 'react';
import type { Budget, TimelineRow } from '../../harness/service/index.ts';
import {
  budgetKeys,
  budgetLabels,
  describeInterruption,
  describeNote,
  formatBudget,
  formatBytes,
  formatCount,
  formatDuration,
} from '../../harness/format/index.ts';
import { effectLooks } from '../ui/badge.tsx';
import { Disclosure } from '../ui/disclosure.tsx';
import { Markdown } from '../ui/markdown.tsx';
import type { Tone } from '../ui/states.tsx';
import { Code, Text, TimeOfDay } from '../ui/text.tsx';
import { prettyJson } from '../ui/values.tsx';
import { ForkHere, ForkNote } from './fork.tsx';
import { InvocationCard, WholeInvocation } from './invocation-card.tsx';
import { ChildLink, FollowUpNote } from './relatives.tsx';

export function Entry(props: { icon: LucideIcon; tone?: Tone; at?: number; children: ReactNode }) {
  const { icon: Icon, tone = 'neutral', at, children } = props;
  return (
    <div className="entry">
      <span className="entry-icon toned" data-tone={tone}>
        <Icon />
      </span>
      <div className="entry-body">{children}</div>
      {at !== undefined && <TimeOfDay at={at} />}
    </div>
  );
}

interface RowProps {
  runId: string;
  row: TimelineRow;
  previous?: TimelineRow;
  /** It happened in the run that this one was forked from. */
  inherited: boolean;
  archived: boolean;
  forkable: boolean;
}

function ReplyText({ row }: { row: { text: string; reasoning: string } }) {
  return (
    <>
      {row.reasoning && (
        <Disclosure summary={<span className="muted">Reasoning</span>}>
          <Markdown>{row.reasoning}</Markdown>
        </Disclosure>
      )}
      {row.text && <Markdown>{row.text}</Markdown>}
    </>
  );
}

function Reply({ row, inherited, forkable }: RowProps & { row: { type: 'model' } }) {
  const tokens = row.usage.inputTokens + row.usage.outputTokens;
  return (
    <Entry icon={Sparkles} at={row.at}>
      <p className="muted">
        Step {row.step} · {formatDuration(row.durationMs)}
        {tokens > 0 &&
          ` · ${formatCount(tokens, 'token')}${row.usage.estimated ? ', estimated' : ''}`}
        {row.usage.costUsd ? ` · ${formatBudget('costUsd', row.usage.costUsd)}` : ''}
        {row.model && <Text>{` · ${row.model}`}</Text>}
        {inherited && ' · inherited'}
        {forkable && <ForkHere step={row.step} />}
      </p>
      <ReplyText row={row} />
    </Entry>
  );
}

const describeAmounts = (amounts: Partial<Budget>) =>
  budgetKeys
    .flatMap((key) => {
      const amount = amounts[key];
      return amount ? [`${budgetLabels[key].toLowerCase()} by ${formatBudget(key, amount)}`] : [];
    })
    .join(', ');

export function RawRow({ runId, row }: { runId: string; row: TimelineRow }) {
  return (
    <Entry icon={Braces} at={row.at}>
      {row.type === 'invocation' ? (
        <WholeInvocation runId={runId} invocationId={row.invocation.id}>
          {(invocation) => <Code>{prettyJson({ ...row, invocation })}</Code>}
        </WholeInvocation>
      ) : (
        <Code>{prettyJson(row)}</Code>
      )}
    </Entry>
  );
}

export const Row = memo(function Row(props: RowProps) {
  const { runId, row, previous, inherited, archived } = props;
  const note = (icon: LucideIcon, text: string, tone?: Tone) => (
    <Entry icon={icon} tone={tone} at={row.at}>
      <p className="muted prose">
        <Text>{text}</Text>
      </p>
    </Entry>
  );
  switch (row.type) {
    case 'model':
      return <Reply {...props} row={row} />;
    case 'model_interrupted':
      return (
        <Entry icon={CircleStop} tone="warn" at={row.at}>
          <p className="muted">
            <Text>{`${describeInterruption(row)} · ${row.model}`}</Text>
          </p>
          <ReplyText row={row} />
        </Entry>
      );
    case 'invocation':
      return (
        <Entry icon={effectLooks[row.invocation.effect].icon} at={row.at}>
          <InvocationCard runId={runId} call={row.invocation} inherited={inherited} />
          {row.invocation.child && !archived && <ChildLink childId={row.invocation.child.runId} />}
        </Entry>
      );
    case 'attempt_started': {
      // After an answer, the answer's own row says why the run went on.
      const answered =
        previous?.type === 'detached' ||
        previous?.type === 'event_folded' ||
        previous?.type === 'topped_up' ||
        previous?.type === 'message' ||
        previous?.type === 'forked' ||
        (previous?.type === 'waiting' && previous.reason !== 'paused');
      return previous && !answered ? note(Play, 'Resumed') : null;
    }
    case 'forked':
      return (
        <Entry icon={row.message ? MessageSquare : GitFork} tone="accent" at={row.at}>
          {row.message && !archived ? (
            <FollowUpNote record={row} />
          ) : (
            <ForkNote record={row} inert={archived} />
          )}
        </Entry>
      );
    case 'model_errored':
      return note(RefreshCw, describeNote(row), 'warn');
    case 'compacted':
      return (
        <Entry icon={FoldVertical} at={row.at}>
          <Disclosure summary={<span className="muted">{describeNote(row)}</span>}>
            <Markdown>{row.summary}</Markdown>
          </Disclosure>
        </Entry>
      );
    case 'event_folded':
      return (
        <Entry icon={BellRing} tone="warn" at={row.at}>
          <Disclosure summary={<span className="muted">{describeNote(row)}</span>}>
            <Code>{prettyJson(row.event)}</Code>
          </Disclosure>
        </Entry>
      );
    case 'wait_announced':
      return note(BellOff, describeNote(row), 'bad');
    case 'detached':
    case 'tool_changed':
    case 'tool_accepted':
    case 'tool_dropped':
    case 'directory_unavailable':
    case 'directory_accepted':
    case 'rebound':
      return note(Info, describeNote(row));
    case 'reminded':
      return note(ListChecks, `Reins told the agent: ${row.text}`, 'warn');
    case 'message':
      return note(MessageSquare, `${row.operator} said: ${row.text}`, 'accent');
    case 'topped_up':
      return note(Gauge, `${row.operator} topped up ${describeAmounts(row.amounts)}`);
    case 'pause_requested':
      return note(CirclePause, `${row.operator} paused the run`);
    case 'failed':
      return note(CircleX, row.message, 'bad');
    case 'cancelled':
      return note(Ban, `${row.operator} cancelled the run`);
    case 'tail_set_aside':
      return note(
        FileWarning,
        `A half-written record of ${formatBytes(row.bytes)} was set aside`,
        'warn',
      );
    // The wait's own card or answer says it, and so does the outcome below the timeline.
    case 'waiting':
    case 'succeeded':
      return null;
  }
});
