import { diffLines } from 'diff';
import { Check, X } from 'lucide-react';
import type { Wait } from '../../harness/service/index.ts';
import { listChangedParts } from '../../harness/format/index.ts';
import { useAnswer } from '../data/run-actions.ts';
import { CancelRun } from '../run/cancel-run.tsx';
import { Button } from '../ui/button.tsx';
import { Text } from '../ui/text.tsx';
import { Section } from '../ui/values.tsx';

/** Comparing texts that differ in more lines than this would stall the window. */
const MOST_EDITS = 1000;

function Difference({ before, after }: { before: string; after: string }) {
  const parts = diffLines(`${before}\n`, `${after}\n`, { maxEditLength: MOST_EDITS }) ?? [
    { value: before, removed: true, added: false },
    { value: after, removed: false, added: true },
  ];
  return (
    <pre className="code difference">
      {parts.map(({ value, added, removed }, index) => {
        const Part = added ? 'ins' : removed ? 'del' : 'span';
        return (
          <Part key={index} data-tone={added ? 'good' : 'bad'} data-sign={added ? '+' : '−'}>
            <Text>{value}</Text>
          </Part>
        );
      })}
    </pre>
  );
}

interface Props {
  runId: string;
  wait: Extract<Wait, { reason: 'tool_changed' }>;
}

export function ToolChange({ runId, wait: { tool, before, after, since } }: Props) {
  const answer = useAnswer(runId);
  return (
    <>
      {after &&
        listChangedParts(before, after).map(({ label, ...texts }) => (
          <Section key={label} title={label}>
            <Difference {...texts} />
          </Section>
        ))}
      <p className="muted">
        {after && 'If you accept, its open calls go through the policy again. '}
        If you drop it, the agent goes on without this tool.
      </p>
      <div className="actions">
        {after && (
          <Button
            decides
            kind="primary"
            icon={Check}
            keys="mod+enter"
            disabled={answer.busy}
            onPress={() =>
              answer.send({ type: 'accept_tool', tool, since }, `Accepted the change to ${tool}`)
            }
          >
            Accept
          </Button>
        )}
        <Button
          decides
          icon={X}
          keys="mod+shift+n"
          disabled={answer.busy}
          onPress={() => answer.send({ type: 'drop_tool', tool, since }, `Dropped ${tool}`)}
        >
          Drop the tool
        </Button>
        <span className="end">
          <CancelRun runId={runId} keys="c" />
        </span>
      </div>
    </>
  );
}
