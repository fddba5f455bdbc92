import { useMutation } from '@tanstack/react-query';
import { FlaskConical, Play } from 'lucide-react';
import { Tabs } from 'radix-ui';
import { useEffect, useState } from 'react';
import type { AgentFile, AgentRow, ReadAgent } from '../../harness/service/index.ts';
import { call } from '../data/bridge.ts';
import { applyChange, useData } from '../data/queries.ts';
import { navigate } from '../shell/navigation.ts';
import { reportError, toast } from '../shell/toasts.tsx';
import { Button } from '../ui/button.tsx';
import { ScreenHeader } from '../ui/screen.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';
import { AgentMenu } from './agent-menu.tsx';
import { AgentSetup } from './agent-setup.tsx';
import { ConfigEditor } from './config-editor.tsx';
import { setDraft, useDrafts } from './drafts.ts';
import { PolicyPreview } from './policy-preview.tsx';

function Editing({ agent, file }: { agent: AgentRow; file: ReadAgent }) {
  const agentId = agent.id;
  const draft = useDrafts((drafts) => drafts[agentId]);
  const { text } = draft ?? file;
  const [seen, setSeen] = useState(file.revision);

  const save = useMutation({
    mutationFn: (edit: AgentFile) =>
      call('agents.save', { agentId, text: edit.text, revision: edit.revision }),
    async onSuccess(saved) {
      await applyChange({ type: 'agents' });
      // The operator may have typed on during the save.
      const latest = useDrafts.getState()[agentId];
      setDraft(
        agentId,
        latest && latest.text !== saved.text ? { ...saved, text: latest.text } : undefined,
      );
    },
    onError: reportError,
  });
  const unsaved = text !== file.text;
  const conflict = unsaved && draft?.revision !== file.revision && !save.isPending;
  const discard = () => setDraft(agentId, undefined);
  const edit = (next: string) =>
    setDraft(
      agentId,
      next === file.text ? undefined : { ...(unsaved && draft ? draft : file), text: next },
    );

  // The forms change the saved file, so they need one that is valid and is what the operator sees.
  const settled = !unsaved && agent.summary !== undefined;
  const [tab, setTab] = useState(settled ? 'setup' : 'file');
  const [testing, setTesting] = useState(false);
  const previewing = testing && tab === 'file';

  useEffect(() => {
    if (!unsaved) setDraft(agentId, undefined);
  }, [agentId, unsaved]);
  useEffect(
    () => () => {
      if (useDrafts.getState()[agentId])
        toast({ tone: 'good', text: `Draft kept, not yet saved: ${agentId}` });
    },
    [agentId],
  );

  return (
    <>
      <ScreenHeader
        title={
          <span className="clip">
            <Text>{agent.name}</Text>
          </span>
        }
      >
        {unsaved && (
          <>
            <Button kind="quiet" onPress={discard}>
              Discard changes
            </Button>
            <Button
              kind="primary"
              keys="mod+s"
              disabled={conflict || save.isPending}
              onPress={() => draft && save.mutate(draft)}
            >
              Save
            </Button>
          </>
        )}
        <Button
          icon={Play}
          disabled={unsaved}
          onPress={() => navigate({ screen: 'new-run', agentId })}
        >
          Run
        </Button>
        <AgentMenu agent={agent} settled={settled} />
      </ScreenHeader>
      {conflict && (
        <Notice tone="warn" text="This file was changed outside Reins while you were editing it.">
          <Button onPress={discard}>Load that version</Button>
          <Button onPress={() => save.mutate({ ...file, text })}>Save mine over it</Button>
        </Notice>
      )}
      {!unsaved && !file.savedHere && file.revision !== seen && (
        <Notice tone="neutral" text="This file was changed outside Reins. You see the new version.">
          <Button kind="quiet" onPress={() => setSeen(file.revision)}>
            Dismiss
          </Button>
        </Notice>
      )}
      <Tabs.Root className="tabs grow" value={tab} onValueChange={setTab}>
        <div className="tab-bar">
          <Tabs.List aria-label="Parts of the agent">
            <Tabs.Trigger value="setup">Setup</Tabs.Trigger>
            <Tabs.Trigger value="file">
              Config file
              <span className="muted small">
                <Text>{agentId}</Text>
              </span>
            </Tabs.Trigger>
          </Tabs.List>
          <div className="actions end">
            <Button
              kind="quiet"
              icon={FlaskConical}
              inPalette
              pressed={previewing}
              onPress={() => {
                setTesting(!previewing);
                setTab('file');
              }}
            >
              Policy preview
            </Button>
          </div>
        </div>
        <Tabs.Content value="setup">
          {settled ? (
            <AgentSetup agentId={agentId} />
          ) : (
            <div className="page">
              <Notice
                tone="warn"
                text={
                  unsaved
                    ? 'Save or discard your changes to the config file first.'
                    : 'The config file has problems. Fix them first.'
                }
              >
                <Button onPress={() => setTab('file')}>Show the file</Button>
              </Notice>
            </div>
          )}
        </Tabs.Content>
        <Tabs.Content value="file">
          <div className="config-file">
            <div className="column">
              <ConfigEditor text={text} onChange={edit} />
            </div>
            {testing && <PolicyPreview agentId={agentId} text={text} />}
          </div>
        </Tabs.Content>
      </Tabs.Root>
    </>
  );
}

export function AgentEditor({ agent }: { agent: AgentRow }) {
  return (
    <div className="column">
      <Loaded query={useData('agents.read', { agentId: agent.id })}>
        {(file) => <Editing agent={agent} file={file} />}
      </Loaded>
    </div>
  );
}
