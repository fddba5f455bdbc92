import { Plus } from 'lucide-react';
import { useState } from 'react';
import { escapeLine } from '../../harness/format/index.ts';
import type { AgentRow, PluginView } from '../../harness/service/index.ts';
import { call } from '../data/bridge.ts';
import { useData } from '../data/queries.ts';
import { showWhenSent, useSubmit } from '../data/submit.ts';
import { navigate } from '../shell/navigation.ts';
import { Badge } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { FormDialog } from '../ui/dialog.tsx';
import { Field, formText } from '../ui/form.tsx';
import { Box, BoxRow, Panel } from '../ui/panel.tsx';
import { Text } from '../ui/text.tsx';
import { trustFor } from './build-facts.tsx';

function AddToAgent(props: { pluginId: string; agents: AgentRow[]; close: () => void }) {
  const { pluginId, agents, close } = props;
  const add = (form: FormData) =>
    call('plugins.use', { pluginId, agentId: formText(form, 'agent'), used: true });
  return (
    <FormDialog
      title={`Add ${pluginId} to an agent`}
      description="The agent gets its tools, and the agent’s policy decides each call."
      submit="Add"
      onCancel={close}
      {...useSubmit(add, close, 'plugins')}
    >
      <Field label="Agent">
        <select name="agent">
          {agents.map(({ id, name, summary }) => (
            <option key={id} value={id}>
              {escapeLine(`${name} (${summary})`)}
            </option>
          ))}
        </select>
      </Field>
    </FormDialog>
  );
}

/** Asks first if the agent's entry has settings, because adding the plugin again does not restore them. */
function TakeOff({ pluginId, agent }: { pluginId: string; agent: PluginView['agents'][number] }) {
  const [isConfirming, setIsConfirming] = useState(false);
  const close = () => setIsConfirming(false);
  const removeEntry = () => call('plugins.use', { pluginId, agentId: agent.id, used: false });
  const submission = useSubmit(removeEntry, close, 'plugins');
  return (
    <>
      <Button
        kind="quiet"
        onPress={() =>
          agent.overrides.length > 0
            ? setIsConfirming(true)
            : showWhenSent(removeEntry(), 'plugins')
        }
      >
        Take off
      </Button>
      {isConfirming && (
        <FormDialog
          title={`Take ${pluginId} off ${escapeLine(agent.name)}?`}
          description={`This also deletes what the agent's config sets for it: ${agent.overrides.join(', ')}. Adding the plugin again does not restore that.`}
          submit="Take off"
          kind="danger"
          onCancel={close}
          {...submission}
        />
      )}
    </>
  );
}

export function PluginAgents({ plugin }: { plugin: PluginView }) {
  const { build, agents } = plugin;
  const [adding, setAdding] = useState(false);
  const all = useData('agents.list').data;
  const others = (all ?? []).filter(
    ({ id, summary }) => summary && !agents.some((agent) => agent.id === id),
  );
  return (
    <Panel
      title="Agents"
      note={agents.length === 0 ? 'No agent uses it yet.' : undefined}
      actions={
        all?.length === 0 ? (
          <Button onPress={() => navigate({ screen: 'agents' })}>Create an agent</Button>
        ) : (
          <Button icon={Plus} disabled={others.length === 0} onPress={() => setAdding(true)}>
            Add to an agent
          </Button>
        )
      }
    >
      {agents.length > 0 && (
        <Box>
          {agents.map((agent) => (
            <BoxRow key={agent.id} title={<Text>{agent.name}</Text>}>
              <Badge {...trustFor(plugin, agent.id)} />
              <TakeOff pluginId={build.id} agent={agent} />
              <Button onPress={() => navigate({ screen: 'new-run', agentId: agent.id })}>
                Run
              </Button>
            </BoxRow>
          ))}
        </Box>
      )}
      {adding && <AddToAgent pluginId={build.id} agents={others} close={() => setAdding(false)} />}
    </Panel>
  );
}
