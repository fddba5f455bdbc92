import { useMutation } from '@tanstack/react-query';
import { FileJson, Folder } from 'lucide-react';
import { create } from 'zustand';
import { escapeLine } from '../../harness/format/index.ts';
import type { AgentRow, EventFile, LaunchCheck, PathHandle } from '../../harness/service/index.ts';
import { useDrafts } from '../agents/drafts.ts';
import { RuleProblems } from '../agents/rule-problems.tsx';
import { call, unwrap } from '../data/bridge.ts';
import { useFreshData } from '../data/queries.ts';
import { useLaunch } from '../data/run-actions.ts';
import { ConnectModel } from '../settings/connect-model.tsx';
import { MissingKeys } from '../settings/missing-keys.tsx';
import { navigate } from '../shell/navigation.ts';
import { reportError } from '../shell/toasts.tsx';
import { Button } from '../ui/button.tsx';
import { useFileDrop } from '../ui/file-drop.ts';
import { Field, Form, takeFocus } from '../ui/form.tsx';
import { Path } from '../ui/path.tsx';
import { Notice } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';
import { Section } from '../ui/values.tsx';

/** Kept while the operator goes to fix an agent. */
const useDraft = create<{ goal: string; folder?: PathHandle; event?: EventFile }>(() => ({
  goal: '',
}));

function Missing({ check, agentId }: { check?: LaunchCheck; agentId: string }) {
  const unsaved = useDrafts((drafts) => drafts[agentId] !== undefined);
  if (!check) return null;
  const edit = <Button onPress={() => navigate({ screen: 'agents', agentId })}>Edit agent</Button>;
  return (
    <>
      {check.faults.length > 0 && (
        <Notice tone="bad" title="This agent cannot start yet" text={check.faults.join('\n')}>
          {edit}
        </Notice>
      )}
      <RuleProblems problems={check.ruleProblems}>{edit}</RuleProblems>
      <MissingKeys names={check.secrets} />
      {check.lacksModel && (
        <Notice tone="warn" text="This agent has no model, so a scripted stand-in would answer.">
          <ConnectModel agentId={agentId} />
        </Notice>
      )}
      {unsaved && (
        <Notice
          tone="warn"
          text="You have unsaved changes to this agent. The run uses the saved file."
        >
          {edit}
        </Notice>
      )}
    </>
  );
}

export function LaunchForm({ agents, agentId }: { agents: AgentRow[]; agentId: string }) {
  const { goal, event, ...draft } = useDraft();
  const lastFolder = useFreshData('launch.lastFolder', { agentId }).data;
  const folder = draft.folder ?? lastFolder;
  const check = useFreshData('launch.check', { agentId, folderId: folder?.id });

  const launch = useLaunch(async () => {
    if (!folder) throw new Error('Choose a working folder. The agent’s tools start in it.');
    const task = event ? { eventId: event.id } : { goal };
    const launched = await call('launch.start', { agentId, folderId: folder.id, task });
    useDraft.setState({ goal: '' }, true);
    return launched;
  });
  const takeEvent = useMutation({
    mutationFn: (file?: File) =>
      file ? window.reins.dropEvent(file).then(unwrap) : call('launch.chooseEvent'),
    onMutate: launch.reset,
    onSuccess: (chosen) => chosen && useDraft.setState({ event: chosen }),
  });
  const chooseFolder = useMutation({
    mutationFn: () => call('launch.chooseFolder'),
    onMutate: launch.reset,
    onSuccess: (chosen) => chosen && useDraft.setState({ folder: chosen }),
    onError: reportError,
  });

  const drop = useFileDrop(takeEvent.mutate);

  return (
    <div {...drop}>
      <Form
        submit="Launch"
        busy={launch.isPending}
        error={(launch.error ?? takeEvent.error)?.message}
        onSubmit={() => launch.mutate()}
        extra={
          <Button kind="quiet" icon={FileJson} onPress={() => takeEvent.mutate(undefined)}>
            Choose or drop an event file
          </Button>
        }
      >
        <div className="field-pair">
          <Field label="Agent">
            <select
              value={agentId}
              onChange={({ target }) => navigate({ screen: 'new-run', agentId: target.value })}
            >
              {agents.map(({ id, name, summary = 'has problems' }) => (
                <option key={id} value={id}>
                  {escapeLine(`${name} (${summary})`)}
                </option>
              ))}
            </select>
          </Field>
          <Field label="Working folder">
            <button type="button" className="input chooser" onClick={() => chooseFolder.mutate()}>
              <Folder className="muted" />
              <span className="clip">
                {folder ? <Path>{folder.path}</Path> : <span className="muted">Choose…</span>}
              </span>
            </button>
          </Field>
        </div>
        {event ? (
          <Section title="Event file">
            <div className="input event-file">
              <div className="grow">
                <Path>{event.path}</Path>
                <p className="clamp prose">
                  <Text>{event.goal}</Text>
                </p>
                <p className="muted small">
                  Each launch gets a new externalId, so it is always a new run.
                </p>
              </div>
              <Button kind="quiet" onPress={() => useDraft.setState({ event: undefined })}>
                Remove
              </Button>
            </div>
          </Section>
        ) : (
          <Field label="Goal">
            <textarea
              ref={takeFocus}
              className="tall"
              required
              placeholder="What should the agent do?"
              value={goal}
              onChange={({ target }) => useDraft.setState({ goal: target.value })}
            />
          </Field>
        )}
        <Missing check={check.data} agentId={agentId} />
      </Form>
    </div>
  );
}
