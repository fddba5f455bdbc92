import { keepPreviousData, useMutation, useQuery } from '@tanstack/react-query';
import { GitFork } from 'lucide-react';
import type { RecordOf, RevertedFile, RunSummary } from '../../harness/service/index.ts';
import {
  describeInvocation,
  describeNote,
  escapeLine,
  formatCount,
} from '../../harness/format/index.ts';
import { call } from '../data/bridge.ts';
import { queryFor, useData } from '../data/queries.ts';
import { resumeRun } from '../data/run-actions.ts';
import { withSecrets } from '../shell/secrets.tsx';
import { reportError } from '../shell/toasts.tsx';
import { FormDialog } from '../ui/dialog.tsx';
import { Field, formText } from '../ui/form.tsx';
import { Mentions } from '../ui/mentions.tsx';
import { Notice } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';
import { forkAt, openRun } from './view-state.ts';

const MOST_NAMED = 100;

const EXCEPT = 'except in the reverted files';

export function RevertedFiles(props: { rows?: RevertedFile[]; total?: number }) {
  const { rows = [], total = rows.length } = props;
  return (
    <Mentions
      title={`${formatCount(total, 'file')} reverted since then`}
      total={total}
      rows={rows.slice(0, MOST_NAMED).map(({ path, by }) => ({
        id: path,
        title: escapeLine(path),
        note: `by run ${by.slice(0, 12)}`,
      }))}
    />
  );
}

export function ForkDialog({ run, atStep }: { run: RunSummary; atStep: number }) {
  const { id: runId, budgets } = run;
  const agents = useData('agents.list').data?.filter(({ summary }) => summary) ?? [];
  const effects = useQuery({
    ...queryFor('run.effects', { runId, atStep }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const fork = useMutation({
    mutationFn: (agentId?: string) =>
      withSecrets(() => call('run.fork', { runId, atStep, agentId })),
    onSuccess(forked) {
      if (!forked) return;
      openRun(forked.runId);
      resumeRun(forked.runId).catch(reportError);
    },
  });
  const { earlier, later, reverted } = effects.data ?? {};
  const stays = reverted?.total ? `Stays done ${EXCEPT}` : 'Stays done';
  return (
    <FormDialog
      wide
      title="Fork this run"
      description="A new run starts with this one's history up to a step, and goes on from there. Forking undoes nothing and repeats nothing: a write identical to one below asks first."
      submit="Fork and start"
      busy={fork.isPending || effects.isFetching}
      error={(fork.error ?? effects.error)?.message}
      onCancel={() => forkAt(undefined)}
      onSubmit={(form) => fork.mutate(formText(form, 'agent') || undefined)}
    >
      <div className="field-pair">
        <Field label={`Last step to keep, from 0 to ${budgets.used.steps}`}>
          <input
            type="number"
            required
            min={0}
            max={budgets.used.steps}
            defaultValue={atStep}
            onChange={({ target }) => target.validity.valid && forkAt(target.valueAsNumber)}
          />
        </Field>
        <Field label="Agent">
          <select name="agent">
            <option value="">As it was in this run</option>
            {agents.map(({ id, name }) => (
              <option key={id} value={id}>
                {escapeLine(name)}
              </option>
            ))}
          </select>
        </Field>
      </div>
      <RevertedFiles {...reverted} />
      {earlier && <Mentions title={`${stays}, and is in the fork's history`} {...earlier} />}
      {later && <Mentions title={`${stays}, though the fork starts before it`} {...later} />}
      {earlier?.total === 0 && later?.total === 0 && (
        <Notice tone="neutral" text="This run has sent no write." />
      )}
    </FormDialog>
  );
}

export function ForkHere({ step }: { step: number }) {
  return (
    <button
      type="button"
      className="link fork-here"
      aria-label={`Fork from here, step ${step}`}
      onClick={() => forkAt(step)}
    >
      <GitFork /> Fork from here
    </button>
  );
}

/** An archive holds no other run to lead to. */
export function OriginLink({ from, inert }: { from: string; inert: boolean }) {
  const name = `run ${from.slice(0, 12)}`;
  if (inert) return name;
  return (
    <button type="button" className="link" onClick={() => openRun(from)}>
      {name}
    </button>
  );
}

/** Where inherited history ends. */
export function ForkNote({ record, inert }: { record: RecordOf<'forked'>; inert: boolean }) {
  const { laterWrites: writes, reverted, from } = record;
  return (
    <div className="section">
      <p className="muted prose">
        <Text>{describeNote(record)}</Text>
        {!inert && (
          <>
            {' '}
            <button type="button" className="link" onClick={() => openRun(from)}>
              Open the original
            </button>
          </>
        )}
      </p>
      <RevertedFiles rows={reverted} />
      <Mentions
        title={`${formatCount(writes.length, 'later write')} of the original, not undone${reverted ? ` ${EXCEPT}` : ''}`}
        total={writes.length}
        rows={writes
          .slice(0, MOST_NAMED)
          .map((write) => ({ id: write.id, title: describeInvocation(write), note: write.state }))}
      />
    </div>
  );
}
