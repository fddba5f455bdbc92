import { Menu, type MenuItemConstructorOptions as Item, app } from 'electron';
import type { Command } from '../harness/service/index.ts';

/** The renderer handles these shortcuts. The menu displays them, and handles them when no window is open. */
export function installMenu(runCommand: (command: Command) => void): void {
  const createItem = (label: string, show: Command['show'], key?: string): Item => ({
    id: show,
    label,
    accelerator: key && `CommandOrControl+${key}`,
    click: () => runCommand({ show }),
  });
  const separator: Item = { type: 'separator' };
  const isMac = process.platform === 'darwin';
  const includeIf = (condition: boolean, ...items: Item[]) => (condition ? items : []);

  app.setAboutPanelOptions({ applicationName: app.name, applicationVersion: app.getVersion() });
  const menu = Menu.buildFromTemplate([
    ...includeIf(isMac, { role: 'appMenu' }),
    {
      label: '&File',
      submenu: [
        createItem('New Run', 'new-run', 'N'),
        separator,
        { role: 'close' },
        ...includeIf(!isMac, { role: 'quit' }),
      ],
    },
    { role: 'editMenu' },
    {
      label: '&View',
      submenu: [
        { role: 'reload' },
        ...includeIf(!app.isPackaged, { role: 'toggleDevTools' }),
        separator,
        { role: 'resetZoom' },
        { role: 'zoomIn' },
        { role: 'zoomOut' },
        separator,
        { role: 'togglefullscreen' },
      ],
    },
    {
      label: '&Go',
      submenu: [
        createItem('Command Palette…', 'palette', 'K'),
        separator,
        createItem('Inbox', 'inbox', '1'),
        createItem('Runs', 'runs', '2'),
        createItem('Ledger', 'ledger', '3'),
        createItem('Agents', 'agents', '4'),
        createItem('Plugins', 'plugins', '5'),
        createItem('Settings', 'settings', '6'),
      ],
    },
    ...includeIf(isMac, { role: 'windowMenu' }),
    {
      role: 'help',
      submenu: [
        createItem('Keyboard Shortcuts', 'shortcuts'),
        ...includeIf(!isMac, { role: 'about' }),
      ],
    },
  ]);
  Menu.setApplicationMenu(menu);
}
