import { useQuery } from '@tanstack/react-query';
import { Server } from 'lucide-react';
import { useState } from 'react';
import type { DriveBlocker, RunSummary } from '../../harness/service/index.ts';
import { call } from '../data/bridge.ts';
import { queryFor, useData } from '../data/queries.ts';
import { resumeRun } from '../data/run-actions.ts';
import { useSubmit } from '../data/submit.ts';
import { reportError } from '../shell/toasts.tsx';
import { Button } from '../ui/button.tsx';
import { FormDialog } from '../ui/dialog.tsx';
import { Notice } from '../ui/states.tsx';
import { Code } from '../ui/text.tsx';

export const useIsShared = () => Boolean(useData('store.get').data?.address);

/** Set for a run that could go on, but not in this console. */
export function useElsewhere({ id: runId, resumable }: RunSummary): DriveBlocker | undefined {
  const enabled = useIsShared() && resumable;
  const { data } = useQuery({ ...queryFor('run.elsewhere', { runId }), enabled });
  return (enabled && data) || undefined;
}

function RunHere({ runId, folder }: { runId: string; folder: string }) {
  const [asking, setAsking] = useState(false);
  const accept = useSubmit(
    () => call('run.acceptFolder', { runId, folder }),
    () => void resumeRun(runId).catch(reportError),
  );
  return (
    <>
      <Button onPress={() => setAsking(true)}>Run here…</Button>
      {asking && (
        <FormDialog
          title="Let this agent work in this folder?"
          description="Its tools will start in it, on this machine, for this run and for others that you continue. The folder was chosen by whoever started the run."
          submit="Run here"
          {...accept}
          onCancel={() => setAsking(false)}
        >
          <Code>{folder}</Code>
        </FormDialog>
      )}
    </>
  );
}

export function ElsewhereNotice({ run, why, folder }: DriveBlocker & { run: RunSummary }) {
  // No worker lifts a pause or retries a failure.
  const goesOn = run.state === 'queued' || run.interrupted || run.reason === 'child_waiting';
  return (
    <Notice
      tone="neutral"
      icon={Server}
      title={
        goesOn
          ? 'A worker that has its agent will continue this run'
          : 'Resume it where its agent is'
      }
      text={`This console does not drive it, because ${why}.`}
    >
      {folder && <RunHere runId={run.id} folder={folder} />}
    </Notice>
  );
}
