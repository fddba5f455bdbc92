import { contextBridge, ipcRenderer, webUtils } from 'electron';
import type {
  Change,
  Channel,
  Outcome,
  PageChannel,
  Replies,
  Request,
} from '../harness/service/index.ts';
import { IPC_CHANNELS } from './ipc-channels.ts';

/** The path comes from the `File`, so a page cannot choose it. */
function sendDrop<C extends Exclude<Channel, PageChannel>>(
  channel: C,
  file: File,
  parameters: Omit<Request<C>, 'path'>,
): Promise<Outcome<Replies[C]>> {
  const path = webUtils.getPathForFile(file);
  return ipcRenderer.invoke(IPC_CHANNELS.drop, channel, { ...parameters, path });
}

const bridge = {
  call: <C extends PageChannel>(channel: C, request: Request<C>): Promise<Outcome<Replies[C]>> =>
    ipcRenderer.invoke(IPC_CHANNELS.call, channel, request),
  dropEvent: (file: File) => sendDrop('launch.dropEvent', file, {}),
  dropImport: (agentId: string, file: File) => sendDrop('import.drop', file, { agentId }),
  dropPlugin: (file: File) => sendDrop('plugins.drop', file, {}),
  onChanges(listener: (changes: Change[]) => void): void {
    ipcRenderer.on(IPC_CHANNELS.changes, (_event, changes: Change[]) => listener(changes));
  },
};

export type Bridge = typeof bridge;

contextBridge.exposeInMainWorld('reins', bridge);
