import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { ArrowRight, Ban, CircleCheck, Hand } from 'lucide-react';
import type { PolicyPreview as Preview, Ruling } from '../../harness/service/index.ts';
import { describeReplay, formatCount, rulingLabels } from '../../harness/format/index.ts';
import { queryFor, useFreshData } from '../data/queries.ts';
import { useRested } from '../data/rested.ts';
import { openRun } from '../run/view-state.ts';
import { Badge, type Look } from '../ui/badge.tsx';
import { Loading, Notice } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';

const LOOKS: Record<Ruling['action'], Look> = {
  allow: { tone: 'good', icon: CircleCheck, label: rulingLabels.allow },
  ask: { tone: 'warn', icon: Hand, label: rulingLabels.ask },
  deny: { tone: 'bad', icon: Ban, label: rulingLabels.deny },
};

function Calls({ calls, counts, skipped, partial }: Preview) {
  const notes = [
    counts.calls > 0 &&
      `Under this text: ${formatCount(counts.allow)} allowed, ${formatCount(counts.ask)} asked, ${formatCount(counts.deny)} denied.`,
    calls.length < counts.calls && `The first ${calls.length} are listed.`,
    partial && 'Older runs are left out: "reins policy test" takes them all.',
    skipped > 0 && `${formatCount(skipped, 'run')} could not be read.`,
  ];
  return (
    <>
      <output className="strong">{describeReplay(counts)}</output>
      <p className="muted small">{notes.filter(Boolean).join(' ')}</p>
      <ul>
        {calls.map(({ runId, invocationId, title, was, now, changed }) => (
          <li key={runId + invocationId}>
            <button type="button" onClick={() => openRun(runId)}>
              <span className="clip">{title}</span>
              <span className="actions small muted">
                {changed && (
                  <>
                    {rulingLabels[was.action]} <ArrowRight aria-label="now" />
                  </>
                )}
                <Badge {...LOOKS[now.action]} />
              </span>
              <span className="clip muted small" title={now.why}>
                <Text>{now.why}</Text>
              </span>
            </button>
          </li>
        ))}
      </ul>
    </>
  );
}

/** What the agent's recorded calls would get under the text in the editor, saved or not. */
export function PolicyPreview({ agentId, text }: { agentId: string; text: string }) {
  const tested = useRested(text, 250);
  const valid = useFreshData('agents.check', { text: tested }).data;
  const { data, error, isFetching } = useQuery({
    ...queryFor('policy.preview', { agentId, text: tested }),
    enabled: valid?.length === 0,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const content = () => {
    if (valid?.length) return <p className="muted">Fix the file's problems to test its policy.</p>;
    if (error) return <Notice tone="bad" text={error.message} />;
    return data ? <Calls {...data} /> : <Loading />;
  };
  return (
    <aside
      className="policy-preview"
      aria-label="Policy preview"
      aria-busy={isFetching || tested !== text || !valid}
    >
      <h2 className="label">Policy preview</h2>
      {content()}
    </aside>
  );
}
