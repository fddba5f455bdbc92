import { Ellipsis } from 'lucide-react';
import { DropdownMenu } from 'radix-ui';
import { useState } from 'react';
import { escapeLine } from '../../harness/format/index.ts';
import type { AgentRow } from '../../harness/service/index.ts';
import { call } from '../data/bridge.ts';
import { useSubmit } from '../data/submit.ts';
import { FormDialog } from '../ui/dialog.tsx';
import { setDraft } from './drafts.ts';
import { NameField, useNaming } from './new-agent.tsx';

interface Props {
  agent: AgentRow;
  close: () => void;
}

function Rename({ agent: { id: agentId, name: present }, close }: Props) {
  return (
    <FormDialog
      title="Rename agent"
      description="Its file keeps its name, since runs and scripts refer to it."
      submit="Rename"
      {...useNaming((name) => call('agents.rename', { agentId, name }), close)}
    >
      <NameField name={present} />
    </FormDialog>
  );
}

function Duplicate({ agent, close }: Props) {
  return (
    <FormDialog
      title="Duplicate agent"
      description="The copy has the same model, servers and policy."
      submit="Duplicate"
      {...useNaming((name) => call('agents.duplicate', { agentId: agent.id, name }), close)}
    >
      <NameField name={`${agent.name} copy`} />
    </FormDialog>
  );
}

function Delete({ agent, close }: Props) {
  const remove = async () => {
    await call('agents.delete', { agentId: agent.id });
    setDraft(agent.id, undefined);
  };
  return (
    <FormDialog
      title={`Delete ${escapeLine(agent.name)}?`}
      description={`${escapeLine(agent.id)} is deleted for good. Its runs stay, and those that wait can still go on.`}
      submit="Delete"
      kind="danger"
      onCancel={close}
      {...useSubmit(remove, close, 'agents')}
    />
  );
}

const DIALOGS = { Rename, Duplicate, Delete };

/** `settled`: the file is valid, and has no unsaved changes. */
export function AgentMenu({ agent, settled }: { agent: AgentRow; settled: boolean }) {
  const [chosen, setChosen] = useState<keyof typeof DIALOGS>();
  const Dialog = chosen && DIALOGS[chosen];
  return (
    <>
      <DropdownMenu.Root modal={false}>
        <DropdownMenu.Trigger className="button" data-kind="quiet" aria-label="More actions">
          <Ellipsis />
        </DropdownMenu.Trigger>
        <DropdownMenu.Portal>
          <DropdownMenu.Content className="agent-menu" align="end" sideOffset={4}>
            {(['Rename', 'Duplicate', 'Delete'] as const).map((action) => (
              <DropdownMenu.Item
                key={action}
                disabled={!settled && action !== 'Delete'}
                onSelect={() => setChosen(action)}
              >
                {action}…
              </DropdownMenu.Item>
            ))}
          </DropdownMenu.Content>
        </DropdownMenu.Portal>
      </DropdownMenu.Root>
      {Dialog && <Dialog agent={agent} close={() => setChosen(undefined)} />}
    </>
  );
}
