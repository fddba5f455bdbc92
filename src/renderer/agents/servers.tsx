import { Import, Plus } from 'lucide-react';
import { useState } from 'react';
import type { PathHandle, ServerView } from '../../harness/service/index.ts';
import { call } from '../data/bridge.ts';
import { useFreshData } from '../data/queries.ts';
import { reportError } from '../shell/toasts.tsx';
import { Button } from '../ui/button.tsx';
import { useFileDrop } from '../ui/file-drop.ts';
import { Box, Panel } from '../ui/panel.tsx';
import { Path } from '../ui/path.tsx';
import { AddServer } from './add-server.tsx';
import { ImportServers, useImportPreview } from './import-servers.tsx';
import { ServerCard } from './server-card.tsx';

export function Servers({ agentId, servers }: { agentId: string; servers: ServerView[] }) {
  const [dialog, setDialog] = useState<'add' | 'import'>();
  const preview = useImportPreview(agentId);
  const close = () => {
    setDialog(undefined);
    preview.reset();
  };
  const drop = useFileDrop((file) => {
    setDialog('import');
    preview.mutate(file);
  });

  const [chosen, setChosen] = useState<PathHandle | null>(null);
  const last = useFreshData('launch.lastFolder', { agentId }).data;
  const folder = chosen ?? last;
  const chooseFolder = () =>
    void call('launch.chooseFolder').then((place) => place && setChosen(place), reportError);

  return (
    <div {...drop}>
      <Panel
        title="Servers"
        note="MCP servers give the agent its tools."
        actions={
          <>
            <Button icon={Import} onPress={() => setDialog('import')}>
              Import
            </Button>
            <Button icon={Plus} onPress={() => setDialog('add')}>
              Add a server
            </Button>
          </>
        }
      >
        {servers.length === 0 && (
          <Box>
            <p className="muted">
              None yet. Add one, or drop the MCP config of Claude Desktop, Cursor or VS Code here.
            </p>
          </Box>
        )}
        {servers.map((server) => (
          <ServerCard
            key={server.binding}
            agentId={agentId}
            server={server}
            folderId={folder?.id}
          />
        ))}
        {servers.some(({ local }) => local) && (
          <p className="muted small">
            A test calls no tool. It starts the server in{' '}
            {folder ? <Path>{folder.path}</Path> : 'an empty folder'}.{' '}
            <button type="button" className="link" onClick={chooseFolder}>
              Choose another
            </button>
          </p>
        )}
      </Panel>
      {dialog === 'add' && <AddServer agentId={agentId} close={close} />}
      {dialog === 'import' && <ImportServers preview={preview} close={close} />}
    </div>
  );
}
