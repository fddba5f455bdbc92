// The service's reply types. All are plain data, and none contains the value of a secret.
import type { Effect, Policy } from '../config/config.ts';
import type { Problem } from '../config/document.ts';
import type { InstalledPlugin, PluginReview } from '../config/plugin-api.ts';
import type { LedgerEntry } from '../journal/ledger-types.ts';
import type { Replay, ReplayedCall } from '../journal/replay-result.ts';
import type { RuleProblem } from '../policy/rule-problems.ts';
import type { Theme } from './settings.ts';

/** The answer is recorded. If secrets are missing, the run continues only after `run.resume`. */
export interface Answered {
  missingSecrets: string[];
  /** The run is resumable, but this service may not drive it. */
  leftToWorker?: true;
}

export type ArtifactContent =
  | { kind: 'text'; text: string; cut: boolean }
  | { kind: 'image'; dataUrl: string }
  | { kind: 'binary' };

export interface AgentRow {
  /** The file's name in the agents directory. */
  id: string;
  name: string;
  /** Absent when the file has problems. */
  summary?: string;
}

export interface AgentFile {
  text: string;
  /** Changes when the text does. */
  revision: string;
}

export type EditorProblem = Problem & Pick<RuleProblem, 'severity'>;

export interface Example {
  id: string;
  title: string;
  description: string;
}

/** A file or directory that the operator selected. A client refers to it by `id`. */
export interface PathHandle {
  id: string;
  path: string;
}

export interface EventFile extends PathHandle {
  goal: string;
}

export interface LaunchCheck {
  secrets: string[];
  /** One message for each error that would prevent the launch. */
  faults: string[];
  ruleProblems: RuleProblem[];
  /** Its model is the fixture, with no script of its own. */
  lacksModel: boolean;
}

export interface ReadAgent extends AgentFile {
  /** False if the text is not what Reins last saved, or Reins has saved none. */
  savedHere: boolean;
}

export interface Template {
  id: string;
  title: string;
  description: string;
}

/** `locked`: it is stored, but the keychain cannot decrypt it. */
export type KeySource = 'environment' | 'keychain' | 'memory' | 'locked' | 'missing';

export interface KeyState {
  name: string;
  source: KeySource;
}

export interface Keys {
  /** False where keys are stored only in memory. */
  lasting: boolean;
  fault?: string;
  rows: (KeyState & { stored: boolean; usedBy: string[] })[];
}

export interface ModelView {
  /** Absent for the fixture and for an embedded model. */
  serviceId?: string;
  /** The provider's display name. */
  service: string;
  model?: string;
  address?: string;
  /** Config fields that describe this model, such as `price`, if any is set. */
  modelFields?: string[];
  hasHeaders?: boolean;
}

/** A model provider that the operator can select. */
export interface ModelService {
  id: string;
  label: string;
  /** Present if the operator gives the address: the default, or empty. */
  address?: string;
  /** Present if it has a fixed address. */
  key?: KeyState;
}

export interface ServerView {
  binding: string;
  /** The command line, or the address. */
  target: string;
  local: boolean;
  discover: boolean;
  /** `name` is the one that rules use. */
  tools: { name: string; remoteName: string; effect: Effect | 'off' }[];
}

export interface AgentSetup {
  model: ModelView;
  instructions: string;
  policy: Policy['mode'];
  /** Whether lists or rules narrow or widen the mode. */
  policyHasMore: boolean;
  ruleProblems: RuleProblem[];
  servers: ServerView[];
  pluginIds: string[];
  /** `line` has its placeholders. */
  commands: { name: string; effect: Effect; line: string }[];
  /** `agentId` is set if its file is in the agents directory. */
  delegates: { name: string; note: string; agentId?: string }[];
  missingKeys: string[];
}

export interface ImportPreview {
  id: string;
  file: string;
  servers: { binding: string; target: string; settings: string[]; secrets: ImportedKey[] }[];
  notes: { server?: string; leftOut?: boolean; text: string }[];
}

export interface ImportedKey {
  name: string;
  /** Whether the file holds its value. */
  given: boolean;
}

export interface SettingsView {
  theme: Theme;
  notifications: boolean;
  model?: ModelView;
}

export interface PluginView extends InstalledPlugin {
  /** By the plugin's name for each secret. */
  keys: Record<string, KeySource>;
  /** `fullRights`: the agent runs it outside the sandbox. `overrides`: the fields that its entry sets. */
  agents: { id: string; name: string; fullRights: boolean; overrides: string[] }[];
}

/** A reviewed file. `offerId` identifies that file with that digest. */
export interface Offer {
  offerId: string;
  fileName: string;
  review: PluginReview;
}

/** An invocation or a run, as a row of a list. */
export interface ListItem {
  id: string;
  title: string;
  note: string;
}

export interface PolicyPreview extends Pick<Replay, 'counts'> {
  calls: (Omit<ReplayedCall, 'arguments'> & { title: string })[];
  /** How many runs could not be read. */
  skipped: number;
  /** The agent has older runs than those that were tested. */
  partial: boolean;
}

/** A ledger entry with display text, and without its arguments, which can be large. */
export type LedgerRow = Omit<LedgerEntry, 'arguments' | 'originalArguments'> &
  Record<'title' | 'decider' | 'outcome' | 'reporter', string>;

export interface LedgerRows {
  rows: LedgerRow[];
  /** The `after` of the next page, if there is one. */
  next?: string;
  errors: { runId: string; message: string }[];
}

export interface StoreView {
  /** The directory that stores runs when no database is selected. */
  folder: string;
  /** The database that is in use. */
  address?: string;
  /** The command line or the environment named the store, so Settings cannot. */
  pinned: boolean;
  /** The URL that is saved, without its password. */
  chosen?: string;
  needsRestart: boolean;
  lacksPassword: boolean;
}

/** Why this service may not drive a run. With `folder`, allowing that directory would remove the blocker. */
export interface DriveBlocker {
  why: string;
  folder?: string;
}
