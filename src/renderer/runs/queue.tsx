import { KeyRound } from 'lucide-react';
import { describeHold, listAwaitedSecrets } from '../../harness/format/index.ts';
import { useData } from '../data/queries.ts';
import { askForSecrets } from '../shell/secrets.tsx';
import { Button } from '../ui/button.tsx';
import { Notice } from '../ui/states.tsx';

/** What the queue holds the run back for, as a sentence. */
export function useHold(runId: string): string | undefined {
  const hold = useData('runs.queue').data?.holds[runId];
  return hold && describeHold(hold);
}

/** What stops the queue and only the operator can mend. It shows on every screen. */
export function QueueNotices() {
  const { holds = {}, fault } = useData('runs.queue').data ?? {};
  const names = listAwaitedSecrets(holds);
  return (
    <>
      {fault && <Notice tone="bad" title="Queued runs are not being started" text={fault} />}
      {names.length > 0 && (
        <Notice tone="warn" icon={KeyRound} text={`A queued run needs ${names.join(', ')}.`}>
          <Button onPress={() => void askForSecrets(names)}>Enter now</Button>
        </Notice>
      )}
    </>
  );
}
