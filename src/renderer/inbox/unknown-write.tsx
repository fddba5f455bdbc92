import { Check, X } from 'lucide-react';
import { useState } from 'react';
import { describeAuthority, describeInvocation } from '../../harness/format/index.ts';
import type { InvocationView } from '../../harness/service/index.ts';
import { useAnswer } from '../data/run-actions.ts';
import { Button } from '../ui/button.tsx';
import { Field } from '../ui/form.tsx';
import { Notice } from '../ui/states.tsx';
import { Code } from '../ui/text.tsx';
import { Facts, Section, Values, jsonOrText } from '../ui/values.tsx';
import { CommandLine } from './command-line.tsx';
import { CheckNow, Findings } from './evidence.tsx';
import { FirstLabel } from './first-field.tsx';

interface Props extends InvocationView {
  runId: string;
  checkable?: boolean;
}

export function UnknownWrite({ runId, invocation, command, checkable }: Props) {
  const [note, setNote] = useState('');
  const [output, setOutput] = useState('');
  const answer = useAnswer(runId);
  const { id: invocationId, tool, unknown, lateReply, resolution, sentAt, authority } = invocation;
  const call = describeInvocation(invocation);
  const check = checkable && <CheckNow runId={runId} invocationId={invocationId} />;
  const resolve = (state: 'succeeded' | 'failed', done: string) =>
    answer.send(
      {
        type: 'resolve',
        invocationId,
        state,
        despiteLateReply: invocation.lateReply !== undefined,
        note: note.trim() || undefined,
        output: output.trim() ? jsonOrText(output) : undefined,
      },
      `${done}: ${call}`,
    );

  return (
    <>
      <Facts>
        {{
          Call: `${call}${call.includes(tool) ? '' : ` · ${tool}`} · step ${invocation.step}`,
          Sent:
            sentAt &&
            authority &&
            `${new Date(sentAt).toLocaleString()}, ${describeAuthority(authority)}`,
          Then: unknown?.message,
        }}
      </Facts>
      {resolution && lateReply ? (
        <Notice
          tone="warn"
          title="A late reply contradicts the verdict"
          text={`${resolution.operator} recorded that this write ${resolution.state}, but the server has since said that it ${lateReply.state}.`}
        >
          {check}
        </Notice>
      ) : (
        <Notice
          tone="warn"
          text={`Reins will not send this again. Look at what it would have changed, and record what you find.${unknown?.mayStillAct && !lateReply ? ' It may still land: whatever sent it is not known to have stopped.' : ''}`}
        >
          {check}
        </Notice>
      )}
      <Findings invocation={invocation} />
      <CommandLine title="Command line" command={command} />
      <Section title="What was sent">
        <Values value={invocation.arguments} />
      </Section>
      {lateReply && (
        <Section title={`Late reply: ${lateReply.state}`}>
          <Values value={lateReply.output} />
        </Section>
      )}
      {unknown?.log && (
        <Section title="The server's last output">
          <Code>{unknown.log}</Code>
        </Section>
      )}
      <div className="field-pair">
        <Field label={<FirstLabel>Note</FirstLabel>}>
          <textarea
            value={note}
            placeholder="Optional. How you know."
            onChange={({ target }) => setNote(target.value)}
          />
        </Field>
        <Field label="Output for the agent">
          <textarea
            value={output}
            placeholder="Optional. Text or JSON."
            onChange={({ target }) => setOutput(target.value)}
          />
        </Field>
      </div>
      {answer.inputError && <Notice tone="bad" text={answer.inputError} />}
      <div className="actions">
        <Button
          decides
          icon={Check}
          keys="mod+shift+y"
          disabled={answer.busy}
          onPress={() => resolve('succeeded', 'It happened')}
        >
          It happened
        </Button>
        <Button
          decides
          icon={X}
          keys="mod+shift+n"
          disabled={answer.busy}
          onPress={() => resolve('failed', 'It did not happen')}
        >
          It did not happen
        </Button>
      </div>
    </>
  );
}
