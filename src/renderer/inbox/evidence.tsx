import { useMutation } from '@tanstack/react-query';
import { ScanSearch } from 'lucide-react';
import type { Finding, Invocation } from '../../harness/service/index.ts';
import { describeFinding } from '../../harness/format/index.ts';
import { call } from '../data/bridge.ts';
import { refreshRun } from '../data/run-actions.ts';
import { withSecrets } from '../shell/secrets.tsx';
import { reportError } from '../shell/toasts.tsx';
import { Button } from '../ui/button.tsx';
import { Notice, type Tone } from '../ui/states.tsx';
import { Ago, Text } from '../ui/text.tsx';
import { Section, Values } from '../ui/values.tsx';

const MEANINGS: Record<Finding['holds'], { tone: Tone; title: string }> = {
  intended: { tone: 'accent', title: 'It looks as if it happened' },
  old: { tone: 'accent', title: 'It looks as if it did not happen' },
  unchanged: { tone: 'neutral', title: 'This cannot tell' },
  neither: { tone: 'warn', title: 'Something else is there' },
  unreadable: { tone: 'warn', title: 'This cannot tell' },
};

/** What the last check of an unknown write found. */
export function Findings({ invocation: { checks } }: { invocation: Invocation }) {
  const check = checks?.at(-1);
  if (!check) return null;
  const { findings, reply, operator, at } = check;
  return (
    <Section title="What the check found">
      {findings.map((finding, index) => (
        <Notice key={index} {...MEANINGS[finding.holds]} text={describeFinding(finding)} />
      ))}
      {reply && (
        <>
          <p>
            <Text>{`${reply.tool} ${reply.state === 'failed' ? 'failed' : 'replied'}:`}</Text>
          </p>
          <Values value={reply.output} />
        </>
      )}
      <p className="muted small">
        Checked by <Text>{operator}</Text>, <Ago at={at} />. A check only reads, and decides
        nothing.
      </p>
    </Section>
  );
}

export function CheckNow({ runId, invocationId }: { runId: string; invocationId: string }) {
  const check = useMutation({
    mutationFn: () => withSecrets(() => call('run.checkWrite', { runId, invocationId })),
    onError: reportError,
    onSettled: () => refreshRun(runId),
  });
  return (
    <Button icon={ScanSearch} keys="v" busy={check.isPending} onPress={check.mutate}>
      Check now
    </Button>
  );
}
