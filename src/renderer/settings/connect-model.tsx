import { useQuery } from '@tanstack/react-query';
import { Plug } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { ModelView } from '../../harness/service/index.ts';
import { queryFor, useData } from '../data/queries.ts';
import { Button } from '../ui/button.tsx';
import { BoxRow } from '../ui/panel.tsx';
import { Text } from '../ui/text.tsx';
import { ModelDialog } from './model-dialog.tsx';

export function ModelRow({ model, children }: { model?: ModelView; children: ReactNode }) {
  return (
    <BoxRow
      title={<Text>{model?.model ?? 'No model is connected'}</Text>}
      note={model && <Text>{model.service}</Text>}
    >
      {children}
    </BoxRow>
  );
}

/** Connects this agent's model or, without one, the default. */
export function ConnectModel({ agentId, current }: { agentId?: string; current?: ModelView }) {
  const [open, setOpen] = useState(false);
  // Asked only on demand, since a look at the keychain may raise the system's prompt.
  const services = useQuery({ ...queryFor('models.services'), enabled: open }).data;
  const settings = useData('settings.get').data;
  const connected = current?.serviceId !== undefined;
  return (
    <>
      <Button
        kind={connected ? 'plain' : 'primary'}
        icon={connected ? undefined : Plug}
        onPress={() => setOpen(true)}
      >
        {connected ? 'Change model' : 'Connect a model'}
      </Button>
      {open && services && settings && (
        <ModelDialog
          services={services}
          agentId={agentId}
          current={connected ? current : settings.model}
          hasDefault={settings.model !== undefined}
          close={() => setOpen(false)}
        />
      )}
    </>
  );
}
