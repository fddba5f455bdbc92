import type { Request, SettingsView } from '../../harness/service/index.ts';
import { call } from '../data/bridge.ts';
import { useData } from '../data/queries.ts';
import { showWhenSent } from '../data/submit.ts';
import { GrantsPanel } from '../grants/grants-panel.tsx';
import { Choices } from '../ui/choices.tsx';
import { Box, BoxRow, Panel } from '../ui/panel.tsx';
import { ScreenHeader } from '../ui/screen.tsx';
import { Loaded } from '../ui/states.tsx';
import { ConnectModel, ModelRow } from './connect-model.tsx';
import { KeysPanel } from './keys.tsx';
import { StorePanel } from './store.tsx';

const THEMES = [
  { value: 'system', label: 'System' },
  { value: 'light', label: 'Light' },
  { value: 'dark', label: 'Dark' },
] as const;
const SWITCH = [
  { value: 'on', label: 'On' },
  { value: 'off', label: 'Off' },
] as const;

function Preferences({ theme, notifications }: SettingsView) {
  const change = (changes: Request<'settings.change'>) =>
    showWhenSent(call('settings.change', changes), 'settings');
  return (
    <Panel title="Preferences">
      <Box>
        <BoxRow title="Theme">
          <Choices
            label="Theme"
            value={theme}
            options={THEMES}
            onChange={(to) => change({ theme: to })}
          />
        </BoxRow>
        <BoxRow
          title="Notifications"
          note="A system notification when a run starts to wait for you."
        >
          <Choices
            label="Notifications"
            value={notifications ? 'on' : 'off'}
            options={SWITCH}
            onChange={(to) => change({ notifications: to === 'on' })}
          />
        </BoxRow>
      </Box>
    </Panel>
  );
}

export function SettingsScreen() {
  return (
    <>
      <ScreenHeader title="Settings" />
      <Loaded query={useData('settings.get')}>
        {(settings) => (
          <div className="scroll">
            <div className="page">
              <Panel
                title="Default model"
                note="New agents start with it. Each agent can have its own."
              >
                <Box>
                  <ModelRow model={settings.model}>
                    <ConnectModel current={settings.model} />
                  </ModelRow>
                </Box>
              </Panel>
              <KeysPanel />
              <GrantsPanel />
              <StorePanel />
              <Preferences {...settings} />
            </div>
          </div>
        )}
      </Loaded>
    </>
  );
}
