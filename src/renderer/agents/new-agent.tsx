import { Plus } from 'lucide-react';
import { useState } from 'react';
import { call } from '../data/bridge.ts';
import { useData } from '../data/queries.ts';
import { useSubmit } from '../data/submit.ts';
import { navigate } from '../shell/navigation.ts';
import { Button } from '../ui/button.tsx';
import { Choices } from '../ui/choices.tsx';
import { FormDialog } from '../ui/dialog.tsx';
import { Field, formText } from '../ui/form.tsx';
import { Section } from '../ui/values.tsx';

export function NameField({ name }: { name?: string }) {
  return (
    <Field label="Name">
      <input
        name="name"
        required
        pattern=".*\S.*"
        maxLength={80}
        placeholder="release-notes"
        defaultValue={name}
      />
    </Field>
  );
}

/** The props of a dialog that asks for a name, and then shows the agent. */
export function useNaming(send: (name: string) => Promise<{ agentId: string }>, close: () => void) {
  const change = useSubmit(
    (form: FormData) => send(formText(form, 'name')),
    ({ agentId }) => {
      close();
      navigate({ screen: 'agents', agentId });
    },
    'agents',
  );
  return { ...change, onCancel: close };
}

function NewAgentDialog({ close }: { close: () => void }) {
  const templates = useData('agents.templates').data ?? [];
  const model = useData('settings.get').data?.model?.model;
  const [chosen, setChosen] = useState<string>();
  const templateId = chosen ?? templates[0]?.id ?? '';
  return (
    <FormDialog
      wide
      title="New agent"
      description={
        model ? `It starts with your default model, ${model}.` : 'You connect its model next.'
      }
      submit="Create"
      {...useNaming((name) => call('agents.create', { name, templateId }), close)}
    >
      <NameField />
      <Section title="Start from">
        <Choices
          look="cards"
          label="Template"
          value={templateId}
          options={templates.map(({ id, title, description }) => ({
            value: id,
            label: title,
            description,
          }))}
          onChange={setChosen}
        />
      </Section>
    </FormDialog>
  );
}

export function NewAgent({ kind }: { kind?: 'primary' | 'quiet' }) {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <Button kind={kind} icon={Plus} onPress={() => setAsking(true)}>
        New agent
      </Button>
      {asking && <NewAgentDialog close={() => setAsking(false)} />}
    </>
  );
}
