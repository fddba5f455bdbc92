import './run.css';
import { Braces, ChevronRight, PenLine } from 'lucide-react';
import { Tabs } from 'radix-ui';
import { useEffect } from 'react';
import type { RunView } from '../../harness/service/index.ts';
import { ArchiveFacts, ArchiveNotice } from '../archive/archive-notice.tsx';
import { ChangesTab } from '../changes/run-changes.tsx';
import { call } from '../data/bridge.ts';
import { useData } from '../data/queries.ts';
import { navigate } from '../shell/navigation.ts';
import { reportError } from '../shell/toasts.tsx';
import { Badge, runLook } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { Path } from '../ui/path.tsx';
import { ScreenHeader } from '../ui/screen.tsx';
import { Loaded } from '../ui/states.tsx';
import { Ago, Text } from '../ui/text.tsx';
import { Facts, Section } from '../ui/values.tsx';
import { Artifacts } from './artifacts.tsx';
import { Budgets } from './budgets.tsx';
import { Composer, takesFollowUp } from './composer.tsx';
import { Controls } from './controls.tsx';
import { useIsShared } from './elsewhere.tsx';
import { OriginLink } from './fork.tsx';
import { FrozenConfig } from './frozen-config.tsx';
import { Logs } from './logs.tsx';
import { RecordActions } from './record-actions.tsx';
import { SpendingCharts, TimeShares } from './spending.tsx';
import { Timeline } from './timeline.tsx';
import { type Tab, resetRunView, useRunView } from './view-state.ts';

function Details({ view }: { view: RunView }) {
  const { run, origin, reboundConfig, spending, archive } = view;
  const runId = archive?.runId ?? run.id;
  const folder = origin && <Path>{origin.snapshot.workingDir}</Path>;
  const config = reboundConfig ?? origin?.snapshot.config;
  const isShared = useIsShared();
  const reveal = () => void call('run.revealFolder', { runId: run.id }).catch(reportError);
  return (
    // oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- The keyboard must be able to scroll it.
    <aside className="run-rail" aria-label="About the run" tabIndex={0}>
      <Section title="Details">
        <Facts>
          {{
            Agent: run.agent,
            Model: !run.reverts && (config?.provider.model ?? config?.provider.mode),
            Policy: config?.policy.mode,
            Started: <Ago at={run.createdAt} />,
            Folder:
              archive || isShared || !folder ? (
                folder
              ) : (
                <button type="button" className="link" onClick={reveal}>
                  {folder}
                </button>
              ),
            Parent: run.parent && !archive && <OriginLink from={run.parent.runId} inert={false} />,
            'Run id': <code title={runId}>{runId.slice(0, 12)}</code>,
            Reverts: run.reverts && (
              <OriginLink from={run.reverts.runId} inert={Boolean(archive)} />
            ),
            [run.origin?.message ? 'Follows' : 'Fork of']: run.origin && (
              <>
                <OriginLink from={run.origin.from} inert={Boolean(archive)} /> at step{' '}
                {run.origin.step}
              </>
            ),
          }}
        </Facts>
      </Section>
      {archive ? <ArchiveFacts archive={archive} /> : <RecordActions run={run} />}
      <TimeShares spending={spending} />
      {origin && <Budgets run={run} readOnly={Boolean(archive)} />}
    </aside>
  );
}

function Toggles() {
  const { writesOnly, raw } = useRunView();
  const show = (change: { writesOnly: boolean } | { raw: boolean }) =>
    useRunView.setState({ target: undefined, ...change });
  return (
    <div className="actions end">
      <Button
        kind="quiet"
        icon={PenLine}
        keys="w"
        pressed={writesOnly}
        onPress={() => show({ writesOnly: !writesOnly })}
      >
        Writes only
      </Button>
      <Button kind="quiet" icon={Braces} keys="r" pressed={raw} onPress={() => show({ raw: !raw })}>
        JSON
      </Button>
    </div>
  );
}

function Run({ view }: { view: RunView }) {
  const { run, origin, artifactCount, archive } = view;
  const tab = useRunView((state) => state.tab);
  return (
    <>
      <ScreenHeader
        title={
          <>
            <button type="button" className="muted" onClick={() => navigate({ screen: 'runs' })}>
              Runs
            </button>
            <ChevronRight className="muted" />
            <span className="clip">
              <Text>{run.goal.slice(0, 300) || run.id}</Text>
            </span>
            <Badge {...runLook(run)} />
          </>
        }
      >
        {!archive && <Controls view={view} />}
      </ScreenHeader>
      {archive && <ArchiveNotice archive={archive} />}
      <div className="run">
        <Tabs.Root
          className="tabs"
          value={tab}
          onValueChange={(to) => useRunView.setState({ tab: to as Tab, target: undefined })}
        >
          <div className="tab-bar">
            <Tabs.List aria-label="Parts of the run">
              <Tabs.Trigger value="timeline">Timeline</Tabs.Trigger>
              {origin && <Tabs.Trigger value="changes">Changes</Tabs.Trigger>}
              <Tabs.Trigger value="spending">Usage</Tabs.Trigger>
              <Tabs.Trigger value="artifacts">
                Artifacts {artifactCount > 0 && <span className="muted">{artifactCount}</span>}
              </Tabs.Trigger>
              <Tabs.Trigger value="logs">Logs</Tabs.Trigger>
              {origin && <Tabs.Trigger value="config">Config</Tabs.Trigger>}
            </Tabs.List>
            {tab === 'timeline' && <Toggles />}
          </div>
          <Tabs.Content value="timeline" tabIndex={-1}>
            <Timeline view={view} />
            {takesFollowUp(view) && <Composer runId={run.id} />}
          </Tabs.Content>
          <Tabs.Content value="changes">
            <ChangesTab view={view} />
          </Tabs.Content>
          <Tabs.Content value="spending">
            <SpendingCharts view={view} />
          </Tabs.Content>
          <Tabs.Content value="artifacts">
            <Artifacts runId={run.id} count={artifactCount} />
          </Tabs.Content>
          <Tabs.Content value="logs">
            <Logs runId={run.id} />
          </Tabs.Content>
          <Tabs.Content value="config">
            <FrozenConfig runId={run.id} />
          </Tabs.Content>
        </Tabs.Root>
        <Details view={view} />
      </div>
    </>
  );
}

export function RunScreen({ runId }: { runId: string }) {
  useEffect(() => resetRunView, []);
  return <Loaded query={useData('run.get', { runId })}>{(view) => <Run view={view} />}</Loaded>;
}
