import { Download, GitFork, Trash2 } from 'lucide-react';
import { useState } from 'react';
import type { RunSummary } from '../../harness/service/index.ts';
import { call } from '../data/bridge.ts';
import { useSaveAs } from '../data/run-actions.ts';
import { useSubmit } from '../data/submit.ts';
import { navigate } from '../shell/navigation.ts';
import { toast } from '../shell/toasts.tsx';
import { Button } from '../ui/button.tsx';
import { FormDialog } from '../ui/dialog.tsx';
import { ForkDialog } from './fork.tsx';
import { hasEnded } from './standing.ts';
import { forkAt, useRunView } from './view-state.ts';

function DeleteDialog({ runId, close }: { runId: string; close: () => void }) {
  const remove = useSubmit(
    () => call('run.delete', { runId }),
    () => {
      navigate({ screen: 'runs' });
      toast({ tone: 'good', text: 'Run deleted' });
    },
    'index',
  );
  return (
    <FormDialog
      title="Delete this run?"
      description="Its journal, artifacts and ledger entries are deleted for good, so export it first if you may need them. What it changed stays changed, and its event never runs again."
      submit="Delete run"
      cancel="Keep it"
      kind="danger"
      {...remove}
      onCancel={close}
    />
  );
}

/** What can be done with the record of a run, as opposed to its course. */
export function RecordActions({ run }: { run: RunSummary }) {
  const forkStep = useRunView((state) => state.forkStep);
  const [deleting, setDeleting] = useState(false);
  const exporting = useSaveAs(() => call('run.export', { runId: run.id }));

  return (
    <div className="record-actions">
      {!run.damage && !run.reverts && (
        <Button
          kind="quiet"
          icon={GitFork}
          keys="f"
          onPress={() => forkAt(run.budgets.used.steps - Number(run.state === 'succeeded'))}
        >
          Fork…
        </Button>
      )}
      {!run.damage && (
        <Button kind="quiet" icon={Download} inPalette {...exporting}>
          Export…
        </Button>
      )}
      {hasEnded(run) && (
        <Button kind="quiet" icon={Trash2} inPalette onPress={() => setDeleting(true)}>
          Delete…
        </Button>
      )}
      {forkStep !== undefined && <ForkDialog run={run} atStep={forkStep} />}
      {deleting && <DeleteDialog runId={run.id} close={() => setDeleting(false)} />}
    </div>
  );
}
