import './settings.css';
import { useMutation } from '@tanstack/react-query';
import { List } from 'lucide-react';
import { useState } from 'react';
import { escapeLine } from '../../harness/format/index.ts';
import type { ModelForm, ModelService, ModelView } from '../../harness/service/index.ts';
import { call } from '../data/bridge.ts';
import { applyChange } from '../data/queries.ts';
import { toast } from '../shell/toasts.tsx';
import { Button } from '../ui/button.tsx';
import { Check, Choices } from '../ui/choices.tsx';
import { FormDialog } from '../ui/dialog.tsx';
import { Field } from '../ui/form.tsx';
import { Notice } from '../ui/states.tsx';
import { lacksValue, useWhereKeysGo } from './key-wording.ts';

interface Props {
  services: ModelService[];
  agentId?: string;
  current?: ModelView;
  hasDefault: boolean;
  close: () => void;
}

function keyHint({ key }: ModelService): string {
  if (!key) return 'Only if the server asks for one';
  if (key.source === 'environment') return `${key.name} is set in the environment`;
  return lacksValue(key) ? 'Paste your key' : 'Leave empty to keep the one that you entered';
}

function ModelList({
  models,
  typed,
  pick,
}: {
  models: string[];
  typed: string;
  pick: (id: string) => void;
}) {
  const picked = models.includes(typed);
  const shown = models.filter((id) => picked || id.toLowerCase().includes(typed.toLowerCase()));
  if (shown.length === 0)
    return (
      <p className="muted small">
        The server lists no {models.length > 0 && 'such '}model. You can still type an id.
      </p>
    );
  return (
    <div className="model-list">
      <Choices
        look="cards"
        label="Listed by the server"
        value={typed}
        options={shown.map((id) => ({ value: id, label: escapeLine(id) }))}
        onChange={pick}
      />
    </div>
  );
}

/** Makes no request until a button is pressed. */
export function ModelDialog({ services, agentId, current, hasDefault, close }: Props) {
  const [form, setForm] = useState<ModelForm>({
    serviceId: current?.serviceId ?? 'openai',
    address: current?.address ?? '',
    key: '',
    model: current?.model ?? '',
    agentId,
  });
  const [asDefault, setAsDefault] = useState(!agentId || !hasDefault);
  const service = services.find(({ id }) => id === form.serviceId);

  const list = useMutation({ mutationFn: () => call('models.list', form), gcTime: 0 });
  const test = useMutation({ mutationFn: () => call('models.test', form), gcTime: 0 });
  const save = useMutation({
    mutationFn: () => call('models.save', { form, asDefault }),
    async onSuccess() {
      toast({
        tone: 'good',
        text: `${form.model} ${test.isSuccess ? 'answered the test' : 'is saved, untested'}`,
      });
      close();
      await Promise.all([applyChange({ type: 'settings' }), applyChange({ type: 'agents' })]);
    },
    gcTime: 0,
  });
  const change = (changes: Partial<ModelForm>) => {
    setForm({ ...form, ...changes });
    test.reset();
    save.reset();
    if (changes.address !== undefined || list.isError) list.reset();
  };
  const chooseService = (serviceId: string) => {
    const address = services.find(({ id }) => id === serviceId)?.address ?? '';
    change({ serviceId, address, key: '', model: '' });
  };

  return (
    <FormDialog
      wide
      title="Connect a model"
      description={`The test asks the model for a few words. ${useWhereKeysGo()}`}
      submit="Test and save"
      busy={test.isPending || save.isPending}
      error={(save.error ?? test.error ?? list.error)?.message}
      // A callback given here is dropped if the dialog is closed or edited during the test.
      onSubmit={() => test.mutate(undefined, { onSuccess: () => save.mutate() })}
      onCancel={close}
      extra={
        test.isError && (
          <Button kind="quiet" onPress={() => save.mutate()}>
            Save anyway
          </Button>
        )
      }
    >
      <div className="services">
        <Choices
          label="Provider"
          value={form.serviceId}
          options={services.map(({ id, label }) => ({ value: id, label }))}
          onChange={chooseService}
        />
      </div>
      <div className={service?.address === undefined ? undefined : 'field-pair'}>
        {service?.address !== undefined && (
          <Field label="Address of an OpenAI-compatible server">
            <input
              required
              placeholder="http://localhost:8000"
              value={form.address}
              onChange={({ target }) => change({ address: target.value })}
            />
          </Field>
        )}
        <Field label="API key">
          <input
            type="password"
            autoComplete="off"
            disabled={service?.key?.source === 'environment'}
            placeholder={service && keyHint(service)}
            value={form.key}
            onChange={({ target }) => change({ key: target.value })}
          />
        </Field>
      </div>
      <div className="section">
        <div className="field-and-button">
          <Field label="Model">
            <input
              required
              pattern=".*\S.*"
              maxLength={500}
              placeholder="Type its id, or pick it from the list"
              value={form.model}
              onChange={({ target }) => change({ model: target.value })}
            />
          </Field>
          <Button
            icon={List}
            busy={list.isPending}
            onPress={() => {
              change({ model: form.model === current?.model ? '' : form.model });
              list.mutate();
            }}
          >
            List models
          </Button>
        </div>
        {list.data && (
          <ModelList models={list.data} typed={form.model} pick={(model) => change({ model })} />
        )}
      </div>
      {current?.modelFields && form.model !== current.model && (
        <Notice
          tone="neutral"
          text={`The config's ${current.modelFields.join(' and ')} will apply to the new model too. Change that in the config file.`}
        />
      )}
      {current?.hasHeaders &&
        (form.serviceId !== current.serviceId || form.address !== (current.address ?? '')) && (
          <Notice
            tone="warn"
            text="The config's headers are for the old address. Saving removes them."
          />
        )}
      {agentId && (
        <Check checked={asDefault} onChange={setAsDefault}>
          Also make it the default for new agents
        </Check>
      )}
    </FormDialog>
  );
}
