import { CirclePause, Link, Trash2, Undo2 } from 'lucide-react';
import { useState } from 'react';
import { PINNED_NOTE, escapeLine, formatCount } from '../../harness/format/index.ts';
import type { PluginView } from '../../harness/service/index.ts';
import { call } from '../data/bridge.ts';
import { showWhenSent, useSubmit } from '../data/submit.ts';
import { Button } from '../ui/button.tsx';
import { FormDialog } from '../ui/dialog.tsx';
import { Box, BoxRow, Panel } from '../ui/panel.tsx';
import { ScreenHeader } from '../ui/screen.tsx';
import { Notice } from '../ui/states.tsx';
import { Ago, Text } from '../ui/text.tsx';
import { BuildFacts, Description, Trust } from './build-facts.tsx';
import { offerBundle } from './offers.ts';
import { PluginAgents } from './plugin-agents.tsx';
import { PluginSettings } from './plugin-settings.tsx';

interface Props {
  plugin: PluginView;
}

function Remove({ plugin: { build, agents }, close }: Props & { close: () => void }) {
  const stranded = `${formatCount(agents.length, 'agent')} cannot start a run without it. `;
  const keys = build.secrets.length > 0 ? ' Its secrets stay among the keys in Settings.' : '';
  return (
    <FormDialog
      title={`Remove ${build.id}?`}
      description={`${agents.length > 0 ? stranded : ''}Its settings are forgotten.${keys} ${PINNED_NOTE}`}
      submit="Remove"
      kind="danger"
      onCancel={close}
      {...useSubmit(() => call('plugins.remove', { pluginId: build.id }), close, 'plugins')}
    />
  );
}

function RollBack({ plugin, version, close }: Props & { version: string; close: () => void }) {
  const pluginId = plugin.build.id;
  const link = plugin.linkedFrom === undefined ? '' : 'This ends the link. ';
  return (
    <FormDialog
      title={`Roll ${pluginId} back to ${escapeLine(version)}?`}
      description={`${link}New runs get that build, with the tools and rights that it had. ${PINNED_NOTE}`}
      submit="Roll back"
      onCancel={close}
      {...useSubmit(() => call('plugins.rollBack', { pluginId, version }), close, 'plugins')}
    />
  );
}

function Versions({ plugin }: Props) {
  const [chosen, setChosen] = useState<string>();
  const { build, earlier, installedAt, linkedFrom } = plugin;
  return (
    <Panel title="Versions" note={PINNED_NOTE}>
      <Box>
        <BoxRow
          title={<Text>{build.version}</Text>}
          note={
            <>
              In use · {linkedFrom === undefined ? 'installed' : 'linked'} <Ago at={installedAt} />
            </>
          }
        >
          <Button onPress={() => offerBundle()}>Upgrade…</Button>
        </BoxRow>
        {earlier.map(({ version, digest }) => (
          <BoxRow key={digest} title={<Text>{version}</Text>} note={digest.slice(0, 12)}>
            <Button icon={Undo2} onPress={() => setChosen(version)}>
              Roll back…
            </Button>
          </BoxRow>
        ))}
      </Box>
      {chosen && <RollBack plugin={plugin} version={chosen} close={() => setChosen(undefined)} />}
    </Panel>
  );
}

export function PluginPage({ plugin }: Props) {
  const [removing, setRemoving] = useState(false);
  const { build, enabled, linkedFrom, settings } = plugin;
  const toggle = () =>
    showWhenSent(call('plugins.enable', { pluginId: build.id, enabled: !enabled }), 'plugins');
  return (
    <article className="column" aria-label={build.id}>
      <ScreenHeader
        title={
          <>
            <span className="clip">{build.id}</span>
            <span className="muted">{escapeLine(build.version)}</span>
          </>
        }
      >
        <Button onPress={toggle}>{enabled ? 'Disable' : 'Enable'}</Button>
        <Button kind="quiet" icon={Trash2} onPress={() => setRemoving(true)}>
          Remove…
        </Button>
      </ScreenHeader>
      {!enabled && (
        <Notice
          tone="warn"
          icon={CirclePause}
          text="Disabled. Agents that use it start no new runs, and runs that have it go on."
        />
      )}
      {linkedFrom !== undefined && (
        <Notice
          tone="accent"
          icon={Link}
          title="Linked for development"
          text={`Each new run takes what is in ${linkedFrom}, with no review.`}
        />
      )}
      <div className="scroll">
        <div className="page">
          <div className="form">
            <Description build={build} />
            <Trust build={build} />
          </div>
          <PluginSettings plugin={plugin} />
          <PluginAgents plugin={plugin} />
          <BuildFacts build={build} config={settings.config} />
          <Versions plugin={plugin} />
        </div>
      </div>
      {removing && <Remove plugin={plugin} close={() => setRemoving(false)} />}
    </article>
  );
}
