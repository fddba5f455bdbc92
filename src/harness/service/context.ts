// Creates and connects the components that the request handlers use.
import { mkdirSync, watch } from 'node:fs';
import path from 'node:path';
import { createHomeRuntime } from '../runtime/home-runtime.ts';
import { AgentFiles } from './agents/agent-files.ts';
import { RuleChecker } from './agents/rule-checker.ts';
import { batchChanges } from './change-events.ts';
import type { Directories } from './directories.ts';
import { HandleTable } from './handles.ts';
import { JsonFile } from './json-file.ts';
import type { Platform } from './platform.ts';
import { Activity } from './runs/activity.ts';
import { Answers } from './runs/answers.ts';
import { Attempts } from './runs/attempts.ts';
import { startScheduler } from './runs/queue.ts';
import { settingsSchema } from './settings.ts';
import { AgentAllowlist } from './team/agent-allowlist.ts';
import { StoreChoice } from './team/store-choice.ts';
import { JournalWorker, type RunIndex } from './workers/clients.ts';
import { openStoreAt, startThread } from './workers/threads.ts';

function watchDirectory(directory: string, onChange: () => void): void {
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  watch(directory, { persistent: false }, onChange).on('error', onChange);
}

export function createServiceContext(directories: Directories, platform: Platform) {
  const emitChange = batchChanges(platform.sendChanges);
  const emitSettingsChange = () => emitChange({ type: 'settings' });
  const settingsFile = path.join(directories.console, 'settings.json');
  const settings = new JsonFile(settingsFile, settingsSchema, ({ theme }) => {
    platform.setTheme(theme);
    emitSettingsChange();
  });
  const secrets = platform.openSecretStore(path.join(directories.profile, 'keys.json'), () => {
    emitSettingsChange();
    void scheduler.then((started) => started.wake());
  });
  const storeChoice = new StoreChoice(directories, secrets, platform.ready, emitSettingsChange);
  const { location } = storeChoice;
  const store = openStoreAt(location);
  const agents = new AgentFiles(directories.agents);
  const allowlistFile = path.join(directories.profile, 'places.json');
  const allowlist = new AgentAllowlist(allowlistFile, store, agents, emitSettingsChange);
  const runtime = createHomeRuntime({
    agents: () => allowlist.loadAgents(),
    secret: (name) => secrets.get(name),
    lingerMs: 120_000,
  });

  const index: RunIndex = startThread('run-index.js', location, {
    indexFile: storeChoice.indexFile,
    onEvent: (event) =>
      event.type === 'abandoned' ? void attempts.recoverRun(event.runId) : emitChange(event),
    onCrash: platform.onCrash,
  });
  const activity = new Activity(emitChange);
  const driving = { runtime, store, index, emitChange, allowlist, activity };
  const attempts: Attempts = new Attempts(driving);
  const scheduler = startScheduler(driving, attempts, settings, platform);
  watchDirectory(directories.agents, () => emitChange({ type: 'agents' }));
  // Every change to a plugin, by any process, replaces its record in this directory.
  watchDirectory(path.join(directories.plugins, 'installed'), () =>
    emitChange({ type: 'plugins' }),
  );

  return {
    ...driving,
    directories,
    settings,
    secrets,
    storeChoice,
    agents,
    attempts,
    scheduler,
    answers: new Answers({ ...driving, attempts, scheduler }),
    journalWorker: new JournalWorker(location, platform.onCrash),
    ruleChecker: new RuleChecker(),
    /** Working directories and event files that the operator selected. */
    pathHandles: new HandleTable<string>('Choose the folder or file again.'),
    /** Plugin bundles that the operating system passed to the app. */
    bundleHandles: new HandleTable<string>('Open the bundle again.'),
    /** The ids in `bundleHandles` that no client has requested yet. */
    pendingBundleIds: [] as string[],
  };
}

export type ServiceContext = ReturnType<typeof createServiceContext>;
