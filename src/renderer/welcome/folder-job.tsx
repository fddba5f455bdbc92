import { useMutation } from '@tanstack/react-query';
import { FolderPen } from 'lucide-react';
import { call } from '../data/bridge.ts';
import { applyChange } from '../data/queries.ts';
import { navigate } from '../shell/navigation.ts';
import { reportError } from '../shell/toasts.tsx';
import { Button } from '../ui/button.tsx';

const NAME = 'Work on a folder';

/** Goes straight to New run with the template's agent, which it makes the first time. */
export function FolderJob() {
  const start = useMutation({
    async mutationFn() {
      const known = (await call('agents.list')).find(({ name }) => name === NAME);
      if (known) return known.id;
      const { agentId } = await call('agents.create', { name: NAME, templateId: 'files.jsonc' });
      await applyChange({ type: 'agents' });
      return agentId;
    },
    onSuccess: (agentId) => navigate({ screen: 'new-run', agentId }),
    onError: reportError,
  });
  return (
    <Button kind="primary" icon={FolderPen} busy={start.isPending} onPress={start.mutate}>
      {NAME}
    </Button>
  );
}
