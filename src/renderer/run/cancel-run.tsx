import { useState } from 'react';
import { useAnswer } from '../data/run-actions.ts';
import { Button } from '../ui/button.tsx';
import { FormDialog } from '../ui/dialog.tsx';

export function CancelRun({ runId, keys }: { runId: string; keys?: string }) {
  const [asking, setAsking] = useState(false);
  const answer = useAnswer(runId);
  return (
    <>
      <Button decides kind="quiet" keys={keys} busy={answer.busy} onPress={() => setAsking(true)}>
        Cancel run
      </Button>
      {asking && (
        <FormDialog
          title="Cancel this run?"
          description="Nothing more will be sent, and the run cannot be resumed. What it has already changed stays changed."
          submit="Cancel run"
          cancel="Keep it"
          kind="danger"
          busy={false}
          onCancel={() => setAsking(false)}
          onSubmit={() => {
            setAsking(false);
            answer.send({ type: 'cancel' }, 'Run cancelled');
          }}
        />
      )}
    </>
  );
}
