import { Check } from 'lucide-react';
import type { Wait } from '../../harness/service/index.ts';
import { useAnswer } from '../data/run-actions.ts';
import { Button } from '../ui/button.tsx';
import { Resume } from './other-waits.tsx';

interface Props {
  runId: string;
  wait: Extract<Wait, { reason: 'directory_unavailable' }>;
}

export function DirectoryWait({ runId, wait: { replaced, since } }: Props) {
  const answer = useAnswer(runId);
  return (
    <>
      <p className="muted">
        {replaced
          ? 'If the new directory is a copy with the same files, such as a restored backup, accept it.'
          : 'No call is sent until the directory is back at that path.'}
      </p>
      <Resume runId={runId}>
        {replaced && (
          <Button
            decides
            icon={Check}
            disabled={answer.busy}
            onPress={() => answer.send({ type: 'accept_directory', since }, 'Directory accepted')}
          >
            Accept the new directory
          </Button>
        )}
      </Resume>
    </>
  );
}
