// What a front end supplies to the service. The service imports nothing from Electron.
import type { Change } from './change-events.ts';
import type { Theme } from './settings.ts';
import type { KeySource } from './views.ts';

/** The secrets that the operator has entered, by variable name. */
export interface SecretStore {
  readonly names: string[];
  /** Whether a secret survives this process. */
  isPersistent(): Promise<boolean>;
  /** Why the stored secrets cannot be read. */
  readonly loadError: string | undefined;
  get(name: string): Promise<string | undefined>;
  getSource(name: string): Promise<KeySource>;
  /** Returns a name for `value` that replaces no other secret, and that no variable shadows. */
  findUnusedName(preferredName: string, value: string, taken: ReadonlySet<string>): Promise<string>;
  set(values: Record<string, string>): Promise<void>;
  forget(name: string): Promise<void>;
}

interface FileFilter {
  name: string;
  extensions: string[];
}

/** Operations that need an operator at this machine's screen. */
export interface Desktop {
  /** Resolves with the selected path, or undefined if the operator cancels. */
  showOpenDialog(options: {
    title?: string;
    properties: ('openFile' | 'openDirectory' | 'createDirectory' | 'showHiddenFiles')[];
    filters?: FileFilter[];
  }): Promise<string | undefined>;
  /** Resolves with the selected path, or undefined if the operator cancels. */
  showSaveDialog(options: {
    defaultPath: string;
    filters?: FileFilter[];
  }): Promise<string | undefined>;
  /** Opens `directory` in the file manager. Resolves with an error message, or '' on success. */
  openDirectory(directory: string): Promise<string>;
  /** Selects `file` in the file manager, without opening it. */
  revealFile(file: string): void;
  restart(): void;
  /** Sets the agents with unsaved edits, which the operator is warned of before the window closes. */
  setUnsavedAgents(agentIds: string[]): void;
}

export interface Platform {
  /** No secret is decrypted, and no queued run starts, until this resolves. */
  ready: Promise<void>;
  openSecretStore(file: string, onChange: () => void): SecretStore;
  setTheme(theme: Theme): void;
  showNotification(title: string): void;
  /** Delivers a batch of change events to the clients. */
  sendChanges: (changes: Change[]) => void;
  /** Called when a worker thread dies. The service is then unusable. */
  onCrash: (error: Error) => void;
  /** If absent, every request defined with `defineDesktopRequest` or `defineDropRequest` is refused. */
  desktop?: Desktop;
}
