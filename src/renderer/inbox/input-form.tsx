// A tool's question, as a form made from its schema. The harness checks the answer against that.
import type { Invocation, Question } from '../../harness/service/index.ts';
import { listFormFields } from '../../harness/format/index.ts';
import { useAnswer } from '../data/run-actions.ts';
import { Button } from '../ui/button.tsx';
import { Disclosure } from '../ui/disclosure.tsx';
import { Form } from '../ui/form.tsx';
import { Control, contentOf, controlName, labelOf } from '../ui/schema-form.tsx';
import { Notice } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';
import { Facts, Section, Values } from '../ui/values.tsx';
import { FirstLabel } from './first-field.tsx';

interface Props {
  runId: string;
  invocation: Invocation;
  question: Question;
  /** The call's arguments are then only the question itself. */
  byAgent?: boolean;
}

export function InputForm({ runId, invocation, question, byAgent }: Props) {
  const answer = useAnswer(runId);
  const { id: invocationId, tool, step, effect } = invocation;
  const fields = listFormFields(question);
  return (
    <>
      {!byAgent && <Facts>{{ Tool: `${tool} · step ${step}` }}</Facts>}
      {effect === 'write' && (
        <Notice tone="warn" text="This write has been sent, and is held open for your answer." />
      )}
      {!byAgent && (
        <Disclosure summary={<span className="label">Arguments</span>}>
          <Values value={invocation.arguments} />
        </Disclosure>
      )}
      <Section title={byAgent ? 'The agent asks' : 'The tool asks'}>
        <p className="prose">
          <Text>{question.message}</Text>
        </p>
      </Section>
      <Form
        submit="Send answer"
        busy={answer.busy}
        error={answer.inputError}
        onSubmit={(form) =>
          answer.send(
            { type: 'input', invocationId, content: contentOf(fields, form) },
            'Answer sent',
          )
        }
        extra={
          <Button
            decides
            keys="mod+shift+n"
            disabled={answer.busy}
            onPress={() => answer.send({ type: 'input', invocationId }, 'Declined to answer')}
          >
            Decline
          </Button>
        }
      >
        {fields.map((field, index) => {
          const label = <Text>{labelOf(field)}</Text>;
          return (
            <Control
              key={field.name}
              field={field}
              name={controlName(index)}
              label={index === 0 ? <FirstLabel>{label}</FirstLabel> : label}
            />
          );
        })}
      </Form>
    </>
  );
}
