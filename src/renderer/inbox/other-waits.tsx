// The ways on from the waits that concern a whole run.
import { Play } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Budget, RunSummary } from '../../harness/service/index.ts';
import { useAnswer, useResume } from '../data/run-actions.ts';
import { BudgetMeter } from '../run/budgets.tsx';
import { CancelRun } from '../run/cancel-run.tsx';
import { AmountField, topUpOf } from '../run/top-up.tsx';
import { Button } from '../ui/button.tsx';
import { Field, Form, formText } from '../ui/form.tsx';
import { FirstLabel } from './first-field.tsx';

export function TopUp({ run, budget }: { run: RunSummary; budget: keyof Budget }) {
  const answer = useAnswer(run.id);
  return (
    <Form
      submit="Top up"
      busy={answer.busy}
      error={answer.inputError}
      extra={<CancelRun runId={run.id} keys="c" />}
      onSubmit={(form) => answer.send(topUpOf(form, budget), 'Topped up')}
    >
      <div className="field-pair">
        <BudgetMeter budgets={run.budgets} budget={budget} />
      </div>
      <div className="field-pair">
        <AmountField run={run} budget={budget} Label={FirstLabel} />
      </div>
    </Form>
  );
}

export function Message({ runId }: { runId: string }) {
  const answer = useAnswer(runId);
  return (
    <Form
      submit="Send and continue"
      busy={answer.busy}
      error={answer.inputError}
      extra={<CancelRun runId={runId} keys="c" />}
      onSubmit={(form) =>
        answer.send({ type: 'message', text: formText(form, 'text') }, 'Message sent')
      }
    >
      <Field label={<FirstLabel>Message to the agent</FirstLabel>}>
        <textarea name="text" className="tall" required placeholder="Tell it what to do next." />
      </Field>
    </Form>
  );
}

export function Resume({ runId, children }: { runId: string; children?: ReactNode }) {
  const resume = useResume(runId);
  return (
    <div className="actions">
      <Button
        decides
        kind="primary"
        icon={Play}
        keys="mod+enter"
        busy={resume.isPending}
        onPress={resume.mutate}
      >
        Resume
      </Button>
      {children}
      <span className="end">
        <CancelRun runId={runId} keys="c" />
      </span>
    </div>
  );
}

export function CloseDamaged({ runId }: { runId: string }) {
  const answer = useAnswer(runId);
  return (
    <Form
      submit="Acknowledge and close"
      busy={answer.busy}
      error={answer.inputError}
      onSubmit={(form) =>
        answer.send(
          { type: 'close', note: formText(form, 'note').trim() || undefined },
          'Run closed',
        )
      }
    >
      <p className="muted">
        The run is read-only, and anything that it did after the damage cannot be shown. Closing it
        takes it out of the Inbox and keeps its files.
      </p>
      <Field label={<FirstLabel>Note</FirstLabel>}>
        <input name="note" placeholder="Optional. What you checked." />
      </Field>
    </Form>
  );
}
