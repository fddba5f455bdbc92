import { Braces, Check, Pencil, X } from 'lucide-react';
import { useState } from 'react';
import type { Invocation, InvocationView } from '../../harness/service/index.ts';
import { describeAskedBy, describeInvocation, escapeJson } from '../../harness/format/index.ts';
import { CallChanges } from '../changes/call-changes.tsx';
import { useAnswer } from '../data/run-actions.ts';
import { AlwaysAllow } from '../grants/always-allow.tsx';
import { Button } from '../ui/button.tsx';
import { useReplacementDelay } from '../ui/decision-guard.tsx';
import { Field, Form, formText, takeFocus } from '../ui/form.tsx';
import { Markdown } from '../ui/markdown.tsx';
import { Notice } from '../ui/states.tsx';
import { Code, capitalise } from '../ui/text.tsx';
import { Facts, Section, Values } from '../ui/values.tsx';
import { CommandLine } from './command-line.tsx';
import { EditArguments } from './edit-arguments.tsx';

interface Props extends InvocationView {
  runId: string;
  /** Rows are selected, and the keys that decide belong to them. */
  selecting: boolean;
  warning?: string;
}

/** What to know before approving a call. */
export function Warnings({ invocation, warning }: { invocation: Invocation; warning?: string }) {
  const { askedBy, lapsed, originalArguments } = invocation;
  useReplacementDelay(Boolean(lapsed));
  return (
    <>
      {askedBy?.by === 'repeat' && (
        <Notice tone="warn" text={`${capitalise(describeAskedBy(askedBy))}.`} />
      )}
      {lapsed && (
        <Notice
          tone="warn"
          title={
            originalArguments ? 'The edited call needs another look' : 'The earlier approval lapsed'
          }
          text={`${originalArguments ? 'Your edit chose another target, or the target changed after it was shown' : 'The target changed after it was shown'}, so nothing was sent. Look at the change again.`}
        />
      )}
      {warning && <Notice tone="neutral" text={warning} />}
    </>
  );
}

/** What approving the call would do, as far as its tool can say. */
export function Consequences(props: InvocationView & { runId: string; editing?: boolean }) {
  const { runId, invocation, command, editing } = props;
  const titled = (title: string) => (editing ? `${title}, before your edit` : title);
  return (
    <>
      <CommandLine title={titled('Command line')} command={command} />
      <CallChanges title={titled('Change')} runId={runId} invocation={invocation} />
    </>
  );
}

export function DenialReason() {
  return (
    <Field label="Reason">
      <input
        ref={takeFocus}
        name="reason"
        placeholder="Optional. The agent reads it and goes on."
      />
    </Field>
  );
}

export function Approval(props: Props) {
  const { runId, invocation, preamble, schema, selecting, warning } = props;
  const [mode, setMode] = useState<'review' | 'edit' | 'deny'>('review');
  const [raw, setRaw] = useState(false);
  const answer = useAnswer(runId);
  const { id: invocationId, askedBy } = invocation;
  const call = describeInvocation(invocation);
  const why = askedBy && capitalise(describeAskedBy(askedBy));
  const back = () => {
    answer.clear();
    setMode('review');
  };

  return (
    <>
      <Facts>
        {{
          Tool: `${invocation.tool}${invocation.effect === 'read' ? ' (only reads)' : ''} · step ${invocation.step}`,
          Policy: askedBy?.by !== 'repeat' && why,
        }}
      </Facts>
      <Warnings invocation={invocation} warning={warning} />
      {preamble && (
        <Section title="The agent says">
          <div className="preamble">
            <Markdown>{preamble}</Markdown>
          </div>
        </Section>
      )}
      <Consequences {...props} editing={mode === 'edit'} />
      {mode === 'edit' ? (
        <EditArguments
          original={invocation.arguments}
          schema={schema}
          answer={answer}
          onCancel={back}
          onApprove={(edited) =>
            answer.send(
              { type: 'approve', invocationId, arguments: edited },
              `Approved: ${describeInvocation({ ...invocation, arguments: edited })}`,
            )
          }
        />
      ) : (
        <Section title="Arguments">
          {raw ? (
            <Code>{escapeJson(invocation.arguments)}</Code>
          ) : (
            <Values value={invocation.arguments} />
          )}
        </Section>
      )}
      {mode === 'deny' && (
        <Form
          submit="Deny"
          kind="danger"
          busy={answer.busy}
          error={answer.inputError}
          onCancel={back}
          onSubmit={(form) => {
            const reason = formText(form, 'reason').trim() || undefined;
            answer.send({ type: 'deny', invocationId, reason }, `Denied: ${call}`);
          }}
        >
          <DenialReason />
        </Form>
      )}
      {mode === 'review' && answer.inputError && <Notice tone="bad" text={answer.inputError} />}
      {mode === 'review' && (
        <div className="actions">
          <Button
            decides
            kind={selecting ? 'plain' : 'primary'}
            icon={Check}
            keys={selecting ? undefined : 'a'}
            busy={answer.busy}
            onPress={() => answer.send({ type: 'approve', invocationId }, `Approved: ${call}`)}
          >
            Approve
          </Button>
          <Button icon={Pencil} keys="e" disabled={answer.busy} onPress={() => setMode('edit')}>
            Edit
          </Button>
          <Button
            icon={X}
            keys={selecting ? undefined : 'd'}
            disabled={answer.busy}
            onPress={() => setMode('deny')}
          >
            Deny
          </Button>
          <AlwaysAllow runId={runId} invocation={invocation} disabled={answer.busy} />
          <span className="end">
            <Button kind="quiet" icon={Braces} keys="r" onPress={() => setRaw(!raw)}>
              {raw ? 'Fields' : 'JSON'}
            </Button>
          </span>
        </div>
      )}
    </>
  );
}
