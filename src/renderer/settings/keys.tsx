import { KeyRound, Plus } from 'lucide-react';
import { useState } from 'react';
import type { Keys } from '../../harness/service/index.ts';
import { call } from '../data/bridge.ts';
import { useData } from '../data/queries.ts';
import { useSubmit } from '../data/submit.ts';
import { Button } from '../ui/button.tsx';
import { FormDialog } from '../ui/dialog.tsx';
import { Field, formText } from '../ui/form.tsx';
import { Box, BoxRow, Panel } from '../ui/panel.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';
import { KEY_SOURCES, lacksValue, useWhereKeysGo } from './key-wording.ts';

function SetKey({ name, close }: { name?: string; close: () => void }) {
  const save = useSubmit(
    (form) =>
      call('secrets.set', {
        values: { [name ?? formText(form, 'name')]: formText(form, 'value').trim() },
      }),
    close,
  );
  return (
    <FormDialog
      title={name ? `Set ${name}` : 'Add a key'}
      description={`${useWhereKeysGo()} A key is never shown again.`}
      submit="Save"
      {...save}
      onCancel={close}
    >
      {!name && (
        <Field label="Name">
          <input
            name="name"
            required
            pattern="[A-Za-z_]\w*"
            title="Letters, digits and _"
            placeholder="GITHUB_TOKEN"
          />
        </Field>
      )}
      <Field label="Value">
        <input name="value" type="password" required pattern=".*\S.*" autoComplete="off" />
      </Field>
    </FormDialog>
  );
}

function ForgetKey({ name, close }: { name: string; close: () => void }) {
  const forget = useSubmit(() => call('secrets.forget', { name }), close);
  return (
    <FormDialog
      title={`Forget ${name}?`}
      description="You will be asked for it when a run next needs it."
      submit="Forget"
      kind="danger"
      {...forget}
      onCancel={close}
    />
  );
}

function KeyRow({ row }: { row: Keys['rows'][number] }) {
  const { name, source, stored, usedBy } = row;
  const [asking, setAsking] = useState<'set' | 'forget'>();
  const close = () => setAsking(undefined);
  const hidden = stored && source === 'environment' ? ', which overrides the one entered here' : '';
  const users = usedBy.length > 0 ? `Used by ${usedBy.join(', ')}` : 'Not used by any agent';
  return (
    <BoxRow
      title={<code>{name}</code>}
      note={<Text>{`${KEY_SOURCES[source]}${hidden} · ${users}`}</Text>}
    >
      {stored && (
        <Button kind="quiet" onPress={() => setAsking('forget')}>
          Forget
        </Button>
      )}
      {source !== 'environment' && (
        <Button onPress={() => setAsking('set')}>{lacksValue(row) ? 'Set' : 'Replace'}</Button>
      )}
      {asking === 'set' && <SetKey name={name} close={close} />}
      {asking === 'forget' && <ForgetKey name={name} close={close} />}
    </BoxRow>
  );
}

export function KeysPanel() {
  const [adding, setAdding] = useState(false);
  const whereKeysGo = useWhereKeysGo();
  return (
    <Panel
      title="Keys"
      note="Agents refer to these by name. The command line reads only the environment."
      actions={
        <Button icon={Plus} onPress={() => setAdding(true)}>
          Add a key
        </Button>
      }
    >
      <Loaded query={useData('secrets.list')}>
        {({ lasting, fault, rows }) => (
          <>
            {fault && <Notice tone="bad" text={fault} />}
            <Notice tone={lasting ? 'neutral' : 'warn'} icon={KeyRound} text={whereKeysGo} />
            <Box>
              {rows.length === 0 && <p className="muted">No keys yet.</p>}
              {rows.map((row) => (
                <KeyRow key={row.name} row={row} />
              ))}
            </Box>
          </>
        )}
      </Loaded>
      {adding && <SetKey close={() => setAdding(false)} />}
    </Panel>
  );
}
