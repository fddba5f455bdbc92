import { create } from 'zustand';
import { CallError, call } from '../data/bridge.ts';
import { useData } from '../data/queries.ts';
import { useSubmit } from '../data/submit.ts';
import { useWhereKeysGo } from '../settings/key-wording.ts';
import { FormDialog } from '../ui/dialog.tsx';
import { Field, formText } from '../ui/form.tsx';
import { Text } from '../ui/text.tsx';

interface Question {
  names: readonly string[];
  settle: (given: boolean) => void;
}

const useQuestion = create<{ question?: Question }>(() => ({}));

/** Resolves with whether the operator gave the values. */
export function askForSecrets(names: readonly string[]): Promise<boolean> {
  useQuestion.getState().question?.settle(false);
  return new Promise((resolve) => {
    const settle = (given: boolean) => {
      useQuestion.setState({ question: undefined });
      resolve(given);
    };
    useQuestion.setState({ question: { names, settle } });
  });
}

/** Tries again once the operator has given what is missing. Undefined if they would rather not. */
export async function withSecrets<Value>(action: () => Promise<Value>): Promise<Value | undefined> {
  try {
    return await action();
  } catch (error) {
    if (!(error instanceof CallError) || error.failure.code !== 'missing_secret') throw error;
    return (await askForSecrets(error.failure.names)) ? action() : undefined;
  }
}

function SecretsForm({ names, settle }: Question) {
  const whereKeysGo = useWhereKeysGo();
  const rows = useData('secrets.list').data?.rows;
  const labelOf = (name: string) => {
    const users = rows?.find((row) => row.name === name)?.usedBy ?? [];
    return users.length > 0 ? `${name}, used by ${users.join(', ')}` : name;
  };
  const save = useSubmit(
    (form) =>
      call('secrets.set', {
        values: Object.fromEntries(names.map((name) => [name, formText(form, name).trim()])),
      }),
    () => settle(true),
  );
  return (
    <FormDialog
      title={names.length === 1 ? 'This agent needs a key' : 'This agent needs some keys'}
      description={`${whereKeysGo} It never writes them to a run.`}
      submit="Continue"
      {...save}
      onCancel={() => settle(false)}
    >
      {names.map((name) => (
        <Field key={name} label={<Text>{labelOf(name)}</Text>}>
          <input name={name} type="password" required autoComplete="off" />
        </Field>
      ))}
    </FormDialog>
  );
}

export function SecretsDialog() {
  const { question } = useQuestion();
  return question ? <SecretsForm {...question} /> : null;
}
