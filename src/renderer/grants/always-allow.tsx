import './grants.css';
import { keepPreviousData, useMutation, useQuery } from '@tanstack/react-query';
import { useMemo, useState } from 'react';
import type { Invocation } from '../../harness/service/index.ts';
import { describeGrant, escapeLine, formatCount, isGrantable } from '../../harness/format/index.ts';
import { call } from '../data/bridge.ts';
import { queryFor, useData } from '../data/queries.ts';
import { useRested } from '../data/rested.ts';
import { DECISION_META, refreshRun } from '../data/run-actions.ts';
import { reportError, toast } from '../shell/toasts.tsx';
import { Button } from '../ui/button.tsx';
import { Choices } from '../ui/choices.tsx';
import { FormDialog } from '../ui/dialog.tsx';
import { Mentions } from '../ui/mentions.tsx';
import { Notice } from '../ui/states.tsx';
import { Section } from '../ui/values.tsx';

const HOUR_MS = 3_600_000;
const SPANS = [
  { value: 'run', label: 'This run' },
  { value: '1', label: '1 hour' },
  { value: '24', label: '1 day' },
  { value: '168', label: '7 days' },
  { value: '720', label: '30 days' },
] as const;

interface Props {
  runId: string;
  invocation: Invocation;
}

type Globs = Record<string, string>;

function Patterns(props: { names: string[]; globs: Globs; onChange: (globs: Globs) => void }) {
  const { names, globs, onChange } = props;
  const given = new Map(Object.entries(globs));
  return (
    <Section title="Only where the arguments match">
      <div className="patterns">
        {names.map((name) => (
          <label key={name}>
            <code className="clip">{escapeLine(name)}</code>
            <input
              className="input"
              placeholder="Anything"
              spellCheck={false}
              maxLength={4096}
              value={given.get(name) ?? ''}
              onChange={({ target }) => {
                const all = [...given.set(name, target.value)];
                onChange(Object.fromEntries(all.filter(([, glob]) => glob)));
              }}
            />
          </label>
        ))}
      </div>
    </Section>
  );
}

function GrantDialog(props: Props & { suggested: Globs; close: () => void }) {
  const { runId, invocation, suggested, close } = props;
  const { id: invocationId, tool } = invocation;
  const agent = escapeLine(useData('run.get', { runId }).data?.run.agent ?? 'this agent');
  const [globs, setGlobs] = useState(suggested);
  const [span, setSpan] = useState<(typeof SPANS)[number]['value']>('run');
  const [openedAt] = useState(Date.now);
  const terms = useMemo(() => {
    const until = span === 'run' ? ('run_ends' as const) : openedAt + Number(span) * HOUR_MS;
    return { runId, invocationId, arguments: globs, until };
  }, [runId, invocationId, globs, span, openedAt]);

  const previewed = useRested(terms, 150);
  const preview = useQuery({
    ...queryFor('grants.preview', previewed),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const allowed = describeGrant({ tool, arguments: globs });
  const make = useMutation({
    meta: DECISION_META,
    mutationFn: () => call('grants.make', terms),
    async onSuccess({ released }) {
      toast({ tone: 'good', text: `Released ${formatCount(released, 'call')}: ${allowed}`, runId });
      close();
      await refreshRun(runId);
    },
  });
  const names = Object.keys(invocation.arguments);
  const protectedFileHint =
    invocation.askedBy?.by === 'protected'
      ? ` ${invocation.askedBy.path} is a protected file, so a pattern must name it.`
      : '';
  // Nothing is granted until the list in view is that of these very terms.
  const stale = previewed !== terms || preview.isPending || preview.isPlaceholderData;

  return (
    <FormDialog
      wide
      shortcuts
      title={`Always allow ${escapeLine(tool)}?`}
      description="Matching calls are sent without asking. A grant never lifts a denial, and lapses if the tool changes. Revoke it in Settings."
      submit="Allow"
      decisionSubject={JSON.stringify(preview.data ?? null)}
      busy={make.isPending || stale}
      error={(make.error ?? preview.error)?.message}
      onCancel={close}
      onSubmit={() => make.mutate()}
    >
      <Section title={span === 'run' ? 'For' : `For any run of ${agent}, during`}>
        <Choices label="For how long" value={span} options={SPANS} onChange={setSpan} />
      </Section>
      {names.length > 0 && <Patterns names={names} globs={globs} onChange={setGlobs} />}
      <p className="prose">Allows {allowed}.</p>
      {preview.data?.every(({ id }) => id !== invocationId) && (
        <Notice
          tone="warn"
          text={`This would not cover the call that you are looking at.${protectedFileHint}`}
        />
      )}
      {preview.data && (
        <Mentions
          title={`Releases ${formatCount(preview.data.length, 'waiting call')} now`}
          rows={preview.data}
        />
      )}
    </FormDialog>
  );
}

export function AlwaysAllow(props: Props & { disabled: boolean }) {
  const { runId, invocation, disabled } = props;
  const suggest = useMutation({
    mutationFn: () => call('grants.suggest', { runId, invocationId: invocation.id }),
    onError: reportError,
  });
  if (!isGrantable(invocation)) return null;
  return (
    <>
      <Button kind="quiet" keys="g" disabled={disabled} onPress={suggest.mutate}>
        Always allow…
      </Button>
      {suggest.data && <GrantDialog {...props} suggested={suggest.data} close={suggest.reset} />}
    </>
  );
}
