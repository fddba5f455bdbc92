import './shell.css';
import { ErrorBoundary } from 'react-error-boundary';
import { AgentsScreen } from '../agents/agents-screen.tsx';
import { useData } from '../data/queries.ts';
import { InboxScreen } from '../inbox/inbox-screen.tsx';
import { LedgerScreen } from '../ledger/ledger-screen.tsx';
import { NewRunScreen } from '../new-run/new-run-screen.tsx';
import { BundleDrop } from '../plugins/bundle-drop.tsx';
import { PluginsScreen } from '../plugins/plugins-screen.tsx';
import { RunScreen } from '../run/run-screen.tsx';
import { IndexProgress } from '../runs/index-progress.tsx';
import { KeylessNotice } from '../runs/keyless.tsx';
import { QueueNotices } from '../runs/queue.tsx';
import { PruneDialog } from '../runs/prune-dialog.tsx';
import { RunsScreen } from '../runs/runs-screen.tsx';
import { SettingsScreen } from '../settings/settings-screen.tsx';
import { StoreAway } from '../settings/store.tsx';
import { Failed, Notice } from '../ui/states.tsx';
import { useOverlay } from './commands.ts';
import { type Route, useRoute } from './navigation.ts';
import { Palette } from './palette.tsx';
import { SecretsDialog } from './secrets.tsx';
import { Shortcuts } from './shortcuts.tsx';
import { Sidebar } from './sidebar.tsx';
import { Confirmation, Failures } from './toasts.tsx';

function Screen({ route }: { route: Route }) {
  switch (route.screen) {
    case 'inbox':
      return <InboxScreen cursorKey={route.key} />;
    case 'runs':
      return <RunsScreen />;
    case 'run':
      return <RunScreen key={route.runId} runId={route.runId} />;
    case 'ledger':
      return <LedgerScreen />;
    case 'new-run':
      return <NewRunScreen agentId={route.agentId} />;
    case 'plugins':
      return <PluginsScreen pluginId={route.pluginId} />;
    case 'settings':
      return <SettingsScreen />;
    case 'agents':
      return <AgentsScreen agentId={route.agentId} />;
  }
}

export function App() {
  const route = useRoute();
  const { shown } = useOverlay();
  const { error, unreachable } = useData('index.status').data ?? {};
  return (
    <div className="app">
      <Sidebar />
      <main>
        {error && unreachable && <StoreAway fault={error} />}
        {error && !unreachable && (
          <Notice tone="bad" title="Some runs may be missing here" text={error} />
        )}
        <QueueNotices />
        <KeylessNotice />
        <IndexProgress />
        <ErrorBoundary
          resetKeys={[route]}
          fallbackRender={({ error, resetErrorBoundary }) => (
            <Failed message={String(error)} retry={resetErrorBoundary} />
          )}
        >
          <Screen route={route} />
        </ErrorBoundary>
        <Failures />
      </main>
      {shown === 'palette' && <Palette />}
      {shown === 'shortcuts' && <Shortcuts />}
      <BundleDrop />
      {shown === 'prune' && <PruneDialog />}
      <SecretsDialog />
      <Confirmation />
    </div>
  );
}
