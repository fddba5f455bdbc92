import { MessageSquare, Pause, Play, RotateCw } from 'lucide-react';
import { useState } from 'react';
import type { RunView } from '../../harness/service/index.ts';
import { call } from '../data/bridge.ts';
import { useAnswer, useLaunch, useResume } from '../data/run-actions.ts';
import { useSubmit } from '../data/submit.ts';
import { toast } from '../shell/toasts.tsx';
import { Button } from '../ui/button.tsx';
import { FormDialog, Refusal } from '../ui/dialog.tsx';
import { Field, formText } from '../ui/form.tsx';
import { CancelRun } from './cancel-run.tsx';
import { useElsewhere } from './elsewhere.tsx';
import { hasEnded, isFinal, isLive } from './standing.ts';
import { useRunView } from './view-state.ts';

/** The card of each of these waits has the way on itself. */
const RESUMED_BY_CARD = new Set([
  'failed',
  'paused',
  'context_overflow',
  'child_waiting',
  'directory_unavailable',
]);

interface DialogProps {
  view: RunView;
  close: () => void;
}

function MessageDialog({ view: { run }, close }: DialogProps) {
  const send = useSubmit(
    (form) => call('run.message', { runId: run.id, text: formText(form, 'text') }),
    () => {
      toast({ tone: 'good', text: 'Message sent' });
      close();
    },
  );
  return (
    <FormDialog
      title="Message the agent"
      description="It reads this before its next reply, and the run goes on. A write in flight finishes first."
      submit="Send"
      shortcuts
      {...send}
      onCancel={close}
    >
      <Field label="Message">
        <textarea name="text" className="tall" required />
      </Field>
    </FormDialog>
  );
}

function AgainDialog({ view: { run, origin, rerunRefusal }, close }: DialogProps) {
  const launch = useLaunch((config: 'file' | 'frozen') =>
    call('run.again', { runId: run.id, config }),
  );
  if (rerunRefusal) {
    return (
      <Refusal title="This cannot be run again yet" description={rerunRefusal} onCancel={close} />
    );
  }
  return (
    <FormDialog
      title="Run this again?"
      description="A new run starts with the same goal, in the same folder. It knows nothing of this one, so it may make the same changes again."
      submit="Run again"
      busy={launch.isPending}
      error={launch.error?.message}
      onCancel={close}
      onSubmit={(form) => launch.mutate(formText(form, 'config') === 'file' ? 'file' : 'frozen')}
    >
      <Field label="Config">
        <select name="config">
          {origin?.snapshot.configPath && (
            <option value="file">The agent's file as it is now</option>
          )}
          <option value="frozen">As it was in this run</option>
        </select>
      </Field>
    </FormDialog>
  );
}

export function Controls({ view }: { view: RunView }) {
  const { run, origin } = view;
  const answer = useAnswer(run.id);
  const resume = useResume(run.id);
  const [dialog, setDialog] = useState<'message' | 'again'>();
  const close = () => setDialog(undefined);
  const seesEnding = useRunView(
    ({ tab, writesOnly }) => tab === 'timeline' && (!writesOnly || view.writeCount > 0),
  );
  const cardResumes = seesEnding && RESUMED_BY_CARD.has(view.items[0]?.wait.reason ?? '');
  // Its event alone would not give the same task again.
  const continues = run.parent ?? run.origin?.message;
  const elsewhere = useElsewhere(run);

  return (
    <>
      {(isLive(run) || run.reason === 'paused') && !run.reverts && (
        <Button icon={MessageSquare} keys="m" onPress={() => setDialog('message')}>
          Message
        </Button>
      )}
      {isLive(run) && (
        <Button
          icon={Pause}
          keys="p"
          busy={answer.busy}
          onPress={() => answer.send({ type: 'pause' })}
        >
          Pause
        </Button>
      )}
      {run.resumable && !cardResumes && !elsewhere && (
        <Button kind="primary" icon={Play} busy={resume.isPending} onPress={resume.mutate}>
          Resume
        </Button>
      )}
      {origin && !run.reverts && !continues && hasEnded(run) && (
        <Button icon={RotateCw} onPress={() => setDialog('again')}>
          Run again
        </Button>
      )}
      {!isFinal(run) && !run.damage && origin && <CancelRun runId={run.id} />}
      {dialog === 'message' && <MessageDialog view={view} close={close} />}
      {dialog === 'again' && <AgainDialog view={view} close={close} />}
    </>
  );
}
