import './plugins.css';
import { useQuery } from '@tanstack/react-query';
import { Link, PackagePlus, Puzzle } from 'lucide-react';
import { getTrustLabel, listPluginBadges } from '../../harness/format/index.ts';
import type { PluginView } from '../../harness/service/index.ts';
import { call } from '../data/bridge.ts';
import { queryFor, useData } from '../data/queries.ts';
import { showWhenSent } from '../data/submit.ts';
import { navigate } from '../shell/navigation.ts';
import { Button } from '../ui/button.tsx';
import { useListKeys } from '../ui/keys.ts';
import { ListRow, ScreenHeader } from '../ui/screen.tsx';
import { Empty, Loaded, Notice } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';
import { offerBundle } from './offers.ts';
import { PluginPage } from './plugin-page.tsx';

const select = ({ build }: PluginView) => navigate({ screen: 'plugins', pluginId: build.id });

function DamagedPlugins() {
  const { data = [] } = useData('plugins.damaged');
  return data.map(({ id, message }) => (
    <div key={id} className="damaged-plugin">
      <Notice tone="bad" title={`${id} is damaged`} text={message}>
        <Button onPress={() => showWhenSent(call('plugins.remove', { pluginId: id }), 'plugins')}>
          Remove
        </Button>
      </Notice>
    </div>
  ));
}

function PluginList({ plugins, selected }: { plugins: PluginView[]; selected: PluginView }) {
  useListKeys((by) => select(plugins[plugins.indexOf(selected) + by] ?? selected));
  return (
    <div className="split-list">
      <ScreenHeader title="Plugins">
        <Button kind="quiet" icon={PackagePlus} onPress={() => offerBundle()}>
          Add a plugin
        </Button>
      </ScreenHeader>
      <DamagedPlugins />
      <ul aria-label="Plugins">
        {plugins.map((plugin) => {
          const { id, version } = plugin.build;
          const Icon = plugin.linkedFrom === undefined ? Puzzle : Link;
          return (
            <ListRow
              key={id}
              selected={plugin === selected}
              onSelect={() => select(plugin)}
              icon={<Icon className="muted" />}
              title={<Text>{id}</Text>}
            >
              <span className="clip">
                <Text>
                  {[version, ...listPluginBadges(plugin), getTrustLabel(plugin.build)].join(' · ')}
                </Text>
              </span>
            </ListRow>
          );
        })}
      </ul>
    </div>
  );
}

export function PluginsScreen({ pluginId }: { pluginId?: string }) {
  // Nothing announces that a linked plugin was built again.
  const query = useQuery({ ...queryFor('plugins.list'), refetchOnMount: 'always' });
  return (
    <Loaded query={query}>
      {(plugins) => {
        const selected = plugins.find(({ build }) => build.id === pluginId) ?? plugins[0];
        return selected ? (
          <div className="split">
            <PluginList plugins={plugins} selected={selected} />
            <PluginPage key={selected.build.id} plugin={selected} />
          </div>
        ) : (
          <>
            <ScreenHeader title="Plugins" />
            <DamagedPlugins />
            <Empty
              icon={Puzzle}
              title="No plugins yet"
              text="A plugin gives agents new tools. Drop a .reins-plugin or .mcpb bundle anywhere on this window. You see what it can do before any of it runs."
            >
              <Button kind="primary" icon={PackagePlus} onPress={() => offerBundle()}>
                Choose a bundle
              </Button>
            </Empty>
          </>
        );
      }}
    </Loaded>
  );
}
