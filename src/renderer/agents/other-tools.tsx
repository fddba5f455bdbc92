// The tools that an agent has besides those of its servers.
import { CircleAlert } from 'lucide-react';
import { formatCount, listPluginBadges } from '../../harness/format/index.ts';
import type { AgentSetup } from '../../harness/service/index.ts';
import { useFreshData } from '../data/queries.ts';
import { trustFor } from '../plugins/build-facts.tsx';
import { navigate } from '../shell/navigation.ts';
import { Badge, effectLooks } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { Box, BoxRow, Panel } from '../ui/panel.tsx';
import { Text } from '../ui/text.tsx';

export function Plugins({ agentId, pluginIds }: { agentId: string; pluginIds: string[] }) {
  const installed = useFreshData('plugins.list').data;
  return (
    <Panel
      title="Plugins"
      note="It gets every tool of each. Add or take off a plugin on its own page."
    >
      <Box>
        {pluginIds.map((pluginId) => {
          const plugin = installed?.find(({ build }) => build.id === pluginId);
          const note =
            plugin &&
            [
              plugin.build.version,
              ...listPluginBadges(plugin),
              formatCount(plugin.build.tools.length, 'tool'),
            ].join(' · ');
          return (
            <BoxRow
              key={pluginId}
              title={<Text>{pluginId}</Text>}
              note={note && <Text>{note}</Text>}
            >
              {plugin && <Badge {...trustFor(plugin, agentId)} />}
              {installed && !plugin && (
                <Badge tone="bad" icon={CircleAlert} label="Not installed" />
              )}
              <Button onPress={() => navigate({ screen: 'plugins', pluginId })}>
                {plugin ? 'Open' : 'Go to Plugins'}
              </Button>
            </BoxRow>
          );
        })}
      </Box>
    </Panel>
  );
}

export function Commands({ commands }: Pick<AgentSetup, 'commands'>) {
  if (commands.length === 0) return null;
  return (
    <Panel title="Commands" note="Programs that it may run. They are set in the config file.">
      <Box>
        {commands.map(({ name, effect, line }) => (
          <BoxRow
            key={name}
            title={name}
            note={
              <code>
                <Text>{line}</Text>
              </code>
            }
          >
            <Badge {...effectLooks[effect]} />
          </BoxRow>
        ))}
      </Box>
    </Panel>
  );
}

export function Delegates({ delegates }: Pick<AgentSetup, 'delegates'>) {
  if (delegates.length === 0) return null;
  return (
    <Panel
      title="Agents it may call"
      note="Each of their calls must pass their own policy and this agent's."
    >
      <Box>
        {delegates.map(({ name, note, agentId }) => (
          <BoxRow key={name} title={<code>agents.{name}</code>} note={<Text>{note}</Text>}>
            {agentId && (
              <Button onPress={() => navigate({ screen: 'agents', agentId })}>Open</Button>
            )}
          </BoxRow>
        ))}
      </Box>
    </Panel>
  );
}
