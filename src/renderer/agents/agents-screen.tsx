import './agents.css';
import { Bot, CircleAlert, FolderOpen } from 'lucide-react';
import { useEffect } from 'react';
import type { AgentRow } from '../../harness/service/index.ts';
import { call } from '../data/bridge.ts';
import { useData } from '../data/queries.ts';
import { navigate } from '../shell/navigation.ts';
import { reportError } from '../shell/toasts.tsx';
import { Button } from '../ui/button.tsx';
import { ListRow, ScreenHeader } from '../ui/screen.tsx';
import { Empty, Loaded, Notice } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';
import { AgentEditor } from './agent-editor.tsx';
import { setDraft, unsavedIds, useDrafts } from './drafts.ts';
import { NewAgent } from './new-agent.tsx';

function OpenFolder({ kind }: { kind?: 'quiet' }) {
  const open = () => void call('app.reveal', { folder: 'agents' }).catch(reportError);
  return (
    <Button kind={kind} icon={FolderOpen} onPress={open}>
      Open the agents folder
    </Button>
  );
}

function AgentList({ agents, selected }: { agents: AgentRow[]; selected: AgentRow }) {
  const drafts = useDrafts();
  return (
    <div className="split-list">
      <ScreenHeader title="Agents">
        <NewAgent kind="quiet" />
      </ScreenHeader>
      <ul aria-label="Agents">
        {agents.map(({ id, name, summary }) => (
          <ListRow
            key={id}
            selected={id === selected.id}
            onSelect={() => navigate({ screen: 'agents', agentId: id })}
            icon={
              summary ? (
                <Bot className="muted" />
              ) : (
                <CircleAlert className="toned" data-tone="bad" />
              )
            }
            title={<Text>{name}</Text>}
          >
            <span className="clip">
              <Text>{summary ?? 'Has problems'}</Text>
            </span>
            {drafts[id] && <span>Unsaved</span>}
          </ListRow>
        ))}
      </ul>
      <footer>
        <OpenFolder kind="quiet" />
      </footer>
    </div>
  );
}

/** Unsaved work whose file has gone. */
function Orphans({ agents }: { agents: AgentRow[] }) {
  const drafts = useDrafts();
  const restore = async (agentId: string) => {
    await call('agents.restore', { agentId, text: drafts[agentId]?.text ?? '' });
    setDraft(agentId, undefined);
  };
  return unsavedIds(drafts)
    .filter((agentId) => !agents.some(({ id }) => id === agentId))
    .map((agentId) => (
      <Notice
        key={agentId}
        tone="warn"
        text={`${agentId} was removed outside Reins, and you had unsaved changes to it.`}
      >
        <Button onPress={() => setDraft(agentId, undefined)}>Discard mine</Button>
        <Button onPress={() => void restore(agentId).catch(reportError)}>Save mine</Button>
      </Notice>
    ));
}

function Agents({ agents, agentId }: { agents: AgentRow[]; agentId?: string }) {
  const selected = agents.find(({ id }) => id === agentId) ?? agents[0];
  const selectedId = selected?.id;
  // The first in the list may be another one after a rename or an outside edit.
  useEffect(() => {
    if (!agentId && selectedId) navigate({ screen: 'agents', agentId: selectedId });
  }, [agentId, selectedId]);
  return selected ? (
    <div className="split agents">
      <AgentList agents={agents} selected={selected} />
      <AgentEditor key={selected.id} agent={selected} />
    </div>
  ) : (
    <>
      <ScreenHeader title="Agents" />
      <Empty
        icon={Bot}
        title="No agents yet"
        text="An agent is a model, its tools and what it may do without asking. Create one, or put a config file in the agents folder."
      >
        <NewAgent kind="primary" />
        <OpenFolder />
      </Empty>
    </>
  );
}

export function AgentsScreen({ agentId }: { agentId?: string }) {
  return (
    <Loaded query={useData('agents.list')}>
      {(agents) => (
        <>
          <Orphans agents={agents} />
          <Agents agents={agents} agentId={agentId} />
        </>
      )}
    </Loaded>
  );
}
