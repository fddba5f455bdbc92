import { homedir } from 'node:os';
import path from 'node:path';
import { BrowserWindow, dialog, shell } from 'electron';
import type { Desktop } from '../harness/service/index.ts';
import { restartApp, setUnsavedAgents } from './quitting.ts';

/** The directory of the last selection. Without one, Electron 43 and later open in Downloads. */
let defaultPath = homedir();

export const desktop: Desktop = {
  async showOpenDialog(options) {
    const [window] = BrowserWindow.getAllWindows();
    if (!window) return undefined;
    const [selected] = (await dialog.showOpenDialog(window, { defaultPath, ...options })).filePaths;
    if (selected) defaultPath = path.dirname(selected);
    return selected;
  },
  async showSaveDialog(options) {
    const { canceled, filePath } = await dialog.showSaveDialog(options);
    return canceled ? undefined : filePath;
  },
  openDirectory: (directory) => shell.openPath(directory),
  revealFile: (file) => shell.showItemInFolder(file),
  restart: restartApp,
  setUnsavedAgents,
};
