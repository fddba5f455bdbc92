import { Plus, X } from 'lucide-react';
import { useState } from 'react';
import type { ServerForm } from '../../harness/service/index.ts';
import { call } from '../data/bridge.ts';
import { useSubmit } from '../data/submit.ts';
import { useWhereKeysGo } from '../settings/key-wording.ts';
import { Button } from '../ui/button.tsx';
import { Check } from '../ui/choices.tsx';
import { FormDialog } from '../ui/dialog.tsx';
import { Field, formText } from '../ui/form.tsx';
import { Section } from '../ui/values.tsx';

type Variable = ServerForm['variables'][number];

function Variables({ rows, onChange }: { rows: Variable[]; onChange: (rows: Variable[]) => void }) {
  return (
    <Section title="Environment variables">
      {rows.map((row, index) => {
        const set = (changes: Partial<Variable>) =>
          onChange(rows.with(index, { ...row, ...changes }));
        return (
          <div key={index} className="actions">
            <input
              className="input"
              aria-label={`Variable ${index + 1}`}
              placeholder="GITHUB_TOKEN"
              required
              value={row.name}
              onChange={({ target }) => set({ name: target.value })}
            />
            <input
              className="input"
              aria-label={`Value ${index + 1}`}
              type={row.secret ? 'password' : 'text'}
              autoComplete="off"
              placeholder={row.secret ? 'Empty: the key of that name' : 'Value'}
              value={row.value}
              onChange={({ target }) => set({ value: target.value })}
            />
            <Check checked={row.secret} onChange={(secret) => set({ secret })}>
              Secret
            </Check>
            <button
              type="button"
              className="button"
              data-kind="quiet"
              aria-label={`Remove variable ${index + 1}`}
              onClick={() => onChange(rows.toSpliced(index, 1))}
            >
              <X />
            </button>
          </div>
        );
      })}
      <div className="actions">
        <Button
          icon={Plus}
          onPress={() => onChange([...rows, { name: '', value: '', secret: true }])}
        >
          Add a variable
        </Button>
        <span className="muted small">
          Of your own environment, it gets only basics such as PATH and HOME.
        </span>
      </div>
    </Section>
  );
}

export function AddServer({ agentId, close }: { agentId: string; close: () => void }) {
  const [target, setTarget] = useState('');
  const [variables, setVariables] = useState<Variable[]>([]);
  const isAddress = /^\s*https?:\/\//i.test(target);
  const add = (form: FormData) => {
    const server = {
      binding: formText(form, 'binding'),
      token: formText(form, 'token'),
      target,
      variables,
    };
    return call('servers.add', { agentId, server });
  };
  return (
    <FormDialog
      wide
      title="Add a server"
      description={`Nothing starts until you test it or run the agent. ${useWhereKeysGo()}`}
      submit="Add"
      onCancel={close}
      {...useSubmit(add, close, 'agents')}
    >
      <Field label="Name">
        <input
          name="binding"
          required
          maxLength={64}
          pattern="[\w\-]+"
          title="Letters, digits, - and _"
          placeholder="memory"
        />
      </Field>
      <Field label="Command or address">
        <input
          required
          pattern=".*\S.*"
          placeholder="npx -y @modelcontextprotocol/server-memory, or https://…"
          value={target}
          onChange={(event) => setTarget(event.target.value)}
        />
      </Field>
      {isAddress ? (
        <Field label="Bearer token">
          <input
            name="token"
            type="password"
            autoComplete="off"
            placeholder="Only if the server asks for one"
          />
        </Field>
      ) : (
        <Variables rows={variables} onChange={setVariables} />
      )}
    </FormDialog>
  );
}
