import { Database, RotateCw } from 'lucide-react';
import { useEffect, useState } from 'react';
import type { StoreView } from '../../harness/service/index.ts';
import { call } from '../data/bridge.ts';
import { queryClient, useData } from '../data/queries.ts';
import { useSubmit } from '../data/submit.ts';
import { reportError } from '../shell/toasts.tsx';
import { Button } from '../ui/button.tsx';
import { FormDialog } from '../ui/dialog.tsx';
import { Field, formText } from '../ui/form.tsx';
import { Box, BoxRow, Panel } from '../ui/panel.tsx';
import { Path } from '../ui/path.tsx';
import { bringIntoView } from '../ui/screen.tsx';
import { Notice } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';
import { useWhereKeysGo } from './key-wording.ts';

function ConnectDialog({ store, close }: { store: StoreView; close: () => void }) {
  const whereKeysGo = useWhereKeysGo();
  const save = useSubmit(
    (form) =>
      call('store.useDatabase', {
        url: formText(form, 'url'),
        password: formText(form, 'password'),
      }),
    close,
  );
  return (
    <FormDialog
      title="Connect to your team's database"
      description={`Reins keeps runs in the schema "reins", which it makes if need be. The password is a key. ${whereKeysGo}`}
      submit="Test and save"
      {...save}
      onCancel={close}
    >
      <Field label="Address">
        <input
          name="url"
          required
          defaultValue={store.chosen}
          placeholder="postgres://user@host:5432/database"
          autoComplete="off"
          spellCheck={false}
        />
      </Field>
      <Field label="Password">
        <input name="password" type="password" autoComplete="off" required={store.lacksPassword} />
      </Field>
    </FormDialog>
  );
}

function Connect({ label, store }: { label: string; store: StoreView }) {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <Button onPress={() => setAsking(true)}>{label}</Button>
      {asking && <ConnectDialog store={store} close={() => setAsking(false)} />}
    </>
  );
}

export function StorePanel() {
  const store = useData('store.get').data;
  if (!store) return null;
  const { folder, address, pinned, chosen, needsRestart } = store;
  const send = (channel: 'store.useFiles' | 'app.restart') => () =>
    void call(channel).catch(reportError);
  return (
    <Panel
      title="Store"
      note={
        pinned
          ? 'The command line or REINS_STORE chose it for this console.'
          : 'With PostgreSQL, a team shares its runs and one Inbox. Runs stay in the store where they began.'
      }
    >
      <Box>
        <BoxRow
          title={address ? 'PostgreSQL' : 'Files on this machine'}
          note={address ? <Text>{address}</Text> : <Path>{folder}</Path>}
        >
          {!pinned && chosen && (
            <Button kind="quiet" onPress={send('store.useFiles')}>
              {address ? 'Use files' : 'Keep files'}
            </Button>
          )}
          {!pinned && (
            <Connect label={chosen ? 'Change database' : 'Use PostgreSQL'} store={store} />
          )}
        </BoxRow>
      </Box>
      {needsRestart && (
        <div ref={bringIntoView}>
          <Notice
            tone="accent"
            text={`Reins will use ${chosen ?? 'files'} once it restarts. Restarting pauses the runs that it drives.`}
          >
            <Button kind="primary" icon={RotateCw} onPress={send('app.restart')}>
              Restart now
            </Button>
          </Notice>
        </div>
      )}
    </Panel>
  );
}

const retryFailed = () =>
  void queryClient.invalidateQueries({ predicate: ({ state }) => state.status === 'error' });

/** Above every screen, for as long as the database cannot be reached. */
export function StoreAway({ fault }: { fault: string }) {
  const store = useData('store.get').data;
  useEffect(() => retryFailed, []);
  if (store?.lacksPassword)
    return (
      <Notice
        tone="warn"
        icon={Database}
        title="The database needs its password"
        text={store.address}
      >
        <Connect label="Enter password" store={store} />
      </Notice>
    );
  return (
    <Notice
      tone="bad"
      icon={Database}
      title="The database cannot be reached"
      text={`What you see may be out of date, and nothing can be decided. Reins keeps trying.\n${fault}`}
    />
  );
}
