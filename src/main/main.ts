import { mkdirSync } from 'node:fs';
import path from 'node:path';
import {
  BrowserWindow,
  Menu,
  Notification,
  app,
  dialog,
  ipcMain,
  nativeTheme,
  safeStorage,
} from 'electron';
import { getErrorMessage } from '../harness/format/index.ts';
import { type Command, createService, resolveDirectories } from '../harness/service/index.ts';
import { IPC_CHANNELS } from '../preload/ipc-channels.ts';
import { desktop } from './desktop.ts';
import { Keychain } from './keychain.ts';
import { installMenu } from './menu.ts';
import { createWaitNotifier } from './notifications.ts';
import { findBundlePaths } from './opened-bundles.ts';
import { installQuitHandlers } from './quitting.ts';
import { isFromConsole, prepareSession, registerScheme, showWindow } from './window.ts';

function exitWithError(error: unknown): void {
  dialog.showErrorBox('Reins cannot go on', getErrorMessage(error));
  app.exit(1);
}

async function startApp(): Promise<void> {
  const directories = resolveDirectories(process.argv.slice(1));
  mkdirSync(directories.profile, { recursive: true, mode: 0o700 });
  app.setPath('userData', directories.profile);
  if (!app.requestSingleInstanceLock()) return app.quit();
  registerScheme();
  // Windows shows notifications only under the id that the installer gave the shortcut.
  if (process.platform === 'win32' && app.isPackaged) app.setAppUserModelId('app.reins.console');

  const service = createService(directories, {
    ready: app.whenReady(),
    openSecretStore: (file, onChange) => new Keychain(file, safeStorage, onChange),
    setTheme: (theme) => (nativeTheme.themeSource = theme),
    showNotification: (title) => new Notification({ title }).show(),
    sendChanges(changes) {
      for (const window of BrowserWindow.getAllWindows())
        window.webContents.send(IPC_CHANNELS.changes, changes);
      if (changes.some(({ type }) => type === 'index')) scheduleInboxCheck();
    },
    onCrash: exitWithError,
    desktop,
  });
  const showConsole = () => showWindow(path.join(directories.profile, 'window.json'));
  const runCommand = (command: Command) => {
    const { webContents } = showConsole();
    const send = () => service.emitChange({ type: 'command', command });
    if (webContents.isLoading()) webContents.once('did-stop-loading', send);
    else send();
  };
  const scheduleInboxCheck = createWaitNotifier(service, runCommand);
  for (const ipcChannel of [IPC_CHANNELS.call, IPC_CHANNELS.drop]) {
    const dropped = ipcChannel === IPC_CHANNELS.drop;
    ipcMain.handle(ipcChannel, (event, channel: unknown, payload: unknown) =>
      service.handleRequest({ trusted: isFromConsole(event), dropped, channel, payload }),
    );
  }
  installQuitHandlers(service);

  const openBundles = (files: string[]) => {
    service.addOpenedBundles(files);
    // No window can exist before the app is ready. The first window requests the opened bundles.
    if (app.isReady()) showConsole();
  };
  service.addOpenedBundles(findBundlePaths(process.argv.slice(1), process.cwd()));
  app.on('second-instance', (_event, args, cwd) => openBundles(findBundlePaths(args, cwd)));
  // macOS emits this before the app is ready, if the file launched the app.
  app.on('open-file', (event, file) => {
    event.preventDefault();
    openBundles([file]);
  });

  // Otherwise Electron builds a menu of its own before the window can open.
  Menu.setApplicationMenu(null);

  await app.whenReady();
  prepareSession();
  installMenu(runCommand);
  showConsole();
  app.on('activate', showConsole);
}

// Not awaited: Electron becomes ready only after this module has finished loading.
startApp().catch(exitWithError);
