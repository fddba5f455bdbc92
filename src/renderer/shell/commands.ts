import { create } from 'zustand';
import type { Command } from '../../harness/service/index.ts';
import { topDialog } from '../ui/keys.ts';
import { navigate } from './navigation.ts';

export const useOverlay = create<{ shown?: 'palette' | 'shortcuts' | 'prune' }>(() => ({}));

export const closeOverlay = () => useOverlay.setState({ shown: undefined });

/** One way in for keys, buttons, the menu and notifications. None gets past a dialog's question. */
export function runCommand(command: Command): void {
  const { shown } = useOverlay.getState();
  if (topDialog() && shown !== 'palette' && shown !== 'shortcuts') return;
  closeOverlay();
  switch (command.show) {
    case 'palette':
    case 'shortcuts':
      return useOverlay.setState({ shown: command.show });
    case 'inbox':
      return navigate({ screen: 'inbox', key: command.key });
    default:
      return navigate({ screen: command.show });
  }
}

export function followCommands(): void {
  window.reins.onChanges((changes) => {
    for (const change of changes) if (change.type === 'command') runCommand(change.command);
  });
}
