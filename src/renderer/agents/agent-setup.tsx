import { useState } from 'react';
import { escapeLine } from '../../harness/format/index.ts';
import type { AgentSetup as Setup, ModelView } from '../../harness/service/index.ts';
import { call } from '../data/bridge.ts';
import { useData } from '../data/queries.ts';
import { useSubmit } from '../data/submit.ts';
import { ConnectModel, ModelRow } from '../settings/connect-model.tsx';
import { MissingKeys } from '../settings/missing-keys.tsx';
import { reportError } from '../shell/toasts.tsx';
import { Button } from '../ui/button.tsx';
import { Choices } from '../ui/choices.tsx';
import { FormDialog } from '../ui/dialog.tsx';
import { Field, formText } from '../ui/form.tsx';
import { Box, BoxRow, Panel } from '../ui/panel.tsx';
import { Loaded } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';
import { Commands, Delegates, Plugins } from './other-tools.tsx';
import { editAgent } from './edit-agent.ts';
import { Findings, useTest } from './findings.tsx';
import { RuleProblems } from './rule-problems.tsx';
import { Servers } from './servers.tsx';

const POLICIES = [
  { value: 'restrict', label: 'Restrict', note: 'Reads run, and writes are refused.' },
  { value: 'ask', label: 'Ask', note: 'Reads run, and each write waits for you in the Inbox.' },
  { value: 'allow-all', label: 'Allow all', note: 'Reads and writes run without asking you.' },
] as const;

function Model({ agentId, model }: { agentId: string; model: ModelView }) {
  const test = useTest({ agentId }, model);
  const preferred = useData('settings.get').data?.model?.model;
  const takeDefault = () => void call('agents.useDefaultModel', { agentId }).catch(reportError);
  return (
    <Panel title="Model">
      <Box>
        <ModelRow model={model}>
          {model.serviceId && (
            <Button busy={test.busy} onPress={test.start}>
              Test
            </Button>
          )}
          {!model.serviceId && preferred && (
            <Button onPress={takeDefault}>Use the default, {escapeLine(preferred)}</Button>
          )}
          <ConnectModel agentId={agentId} current={model} />
        </ModelRow>
        <Findings facts={test.facts} />
      </Box>
    </Panel>
  );
}

function Instructions({
  agentId,
  text,
  close,
}: {
  agentId: string;
  text: string;
  close: () => void;
}) {
  const save = (form: FormData) =>
    call('agents.edit', { agentId, edit: { type: 'instructions', text: formText(form, 'text') } });
  return (
    <FormDialog
      wide
      title="Edit instructions"
      description="The model reads these at the start of every run, before the goal."
      submit="Save"
      onCancel={close}
      {...useSubmit(save, close, 'agents')}
    >
      <Field label="Instructions">
        <textarea name="text" className="tall" defaultValue={text} />
      </Field>
    </FormDialog>
  );
}

function Behaviour({ agentId, setup }: { agentId: string; setup: Setup }) {
  const [editing, setEditing] = useState(false);
  const { instructions, policy, policyHasMore } = setup;
  const usual = POLICIES.find(({ value }) => value === policy)?.note;
  return (
    <Panel title="Behaviour">
      <Box>
        <BoxRow
          title="Policy"
          note={
            policyHasMore ? `${usual} The lists and rules in the config file come first.` : usual
          }
        >
          <Choices
            label="Policy"
            value={policy}
            options={POLICIES}
            onChange={(mode) => editAgent(agentId, { type: 'policy', mode })}
          />
        </BoxRow>
        <BoxRow
          title="Instructions"
          note={
            <span className="clamp">
              <Text>{instructions || 'None'}</Text>
            </span>
          }
        >
          <Button onPress={() => setEditing(true)}>Edit</Button>
        </BoxRow>
      </Box>
      {editing && (
        <Instructions agentId={agentId} text={instructions} close={() => setEditing(false)} />
      )}
    </Panel>
  );
}

export function AgentSetup({ agentId }: { agentId: string }) {
  return (
    <Loaded query={useData('agents.setup', { agentId })}>
      {(setup) => (
        <div className="page">
          <MissingKeys names={setup.missingKeys} />
          <RuleProblems problems={setup.ruleProblems} />
          <Model agentId={agentId} model={setup.model} />
          <Behaviour agentId={agentId} setup={setup} />
          <Servers agentId={agentId} servers={setup.servers} />
          {setup.pluginIds.length > 0 && <Plugins agentId={agentId} pluginIds={setup.pluginIds} />}
          <Commands commands={setup.commands} />
          <Delegates delegates={setup.delegates} />
        </div>
      )}
    </Loaded>
  );
}
