// Asks for confirmation before a close or quit that would leave unsaved edits or interrupt a write.
import { BrowserWindow, app, dialog } from 'electron';
import type { Service } from '../harness/service/index.ts';

let unsavedAgentIds: string[] = [];
let restartRequested = false;

export function setUnsavedAgents(agentIds: string[]): void {
  unsavedAgentIds = agentIds;
}

/** Takes the normal quit path, so the operator can still cancel. */
export function restartApp(): void {
  restartRequested = true;
  app.quit();
}

/** Returns false if the operator cancels. After a confirmation, it does not ask again. */
async function confirmUnsavedEdits(): Promise<boolean> {
  if (unsavedAgentIds.length === 0) return true;
  const { response } = await dialog.showMessageBox({
    type: 'warning',
    message: `You have unsaved changes to ${new Intl.ListFormat('en').format(unsavedAgentIds)}.`,
    detail: 'They will be here when you come back. Until you save them, runs use the saved file.',
    buttons: ['Go back', 'Leave unsaved'],
    defaultId: 0,
    cancelId: 0,
  });
  if (response === 1) unsavedAgentIds = [];
  return response === 1;
}

/** Closes the service. Returns false, with the service still running, if the operator cancels. */
async function prepareToQuit(service: Service): Promise<boolean> {
  if (!(await confirmUnsavedEdits())) return false;
  let finishWrites = false;
  if (service.hasWriteInFlight()) {
    const choices = ['Wait, then quit', 'Quit now', 'Cancel'] as const;
    const { response } = await dialog.showMessageBox({
      type: 'warning',
      message: 'A write is in progress.',
      detail: 'If you quit now, its outcome will be unknown and you will be asked to find it out.',
      buttons: [...choices],
      defaultId: 0,
      cancelId: 2,
    });
    if (choices[response] === 'Cancel') return false;
    finishWrites = choices[response] === 'Wait, then quit';
  }
  await service.close({ finishWrites });
  return true;
}

/** Closing the window stops no run. Quitting pauses each run and stops its servers. */
export function installQuitHandlers(service: Service): void {
  let state: 'running' | 'closing' | 'closed' = 'running';

  app.on('browser-window-created', (_event, window) => {
    window.on('close', (event) => {
      if (unsavedAgentIds.length === 0) return;
      event.preventDefault();
      void confirmUnsavedEdits().then((confirmed) => confirmed && window.close());
    });
  });

  app.on('before-quit', (event) => {
    if (state !== 'closed') event.preventDefault();
    if (state !== 'running') return;
    state = 'closing';
    void prepareToQuit(service).then((confirmed) => {
      state = confirmed ? 'closed' : 'running';
      if (confirmed && restartRequested) app.relaunch();
      restartRequested = false;
      if (confirmed) setImmediate(() => app.quit());
    });
  });

  app.on('window-all-closed', () => {
    if (process.platform === 'darwin') return;
    void service.waitUntilIdle().then(() => {
      if (BrowserWindow.getAllWindows().length === 0) app.quit();
    });
  });
}
