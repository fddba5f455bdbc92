// Requests that add MCP servers to an agent. An imported file's secrets never leave this process.
import { z } from 'zod';
import { listLiteralSettings } from '../../config/import-server.ts';
import { type ImportResult, importFile } from '../../config/import.ts';
import { ReinsError } from '../../util/errors.ts';
import { formatTarget, listConnectionSecrets } from '../agents/agent-setup.ts';
import { addServer, retargetServer, saveServers, serverForm } from '../agents/server-form.ts';
import type { ServiceContext } from '../context.ts';
import { agentParameters, bindingField, filePath, lineField } from '../fields.ts';
import type { ImportPreview } from '../views.ts';
import { defineDesktopRequest, defineDropRequest, defineRequest } from './dispatch.ts';
import { findLastDirectory } from './launch.ts';

const getSecretValues = ({ secrets }: ImportResult) =>
  new Map(secrets.flatMap(({ name, value }) => (value ? [[name, value]] : [])));

export function defineServerRequests(context: ServiceContext) {
  const { agents, directories } = context;
  /** The latest preview. It is what `import.apply` imports, even if the file has changed. */
  let previewed: (ImportResult & { id: string; agentId: string }) | undefined;

  async function previewImport(agentId: string, file: string): Promise<ImportPreview> {
    const workingDir = (await findLastDirectory(context, agentId)) ?? directories.user;
    const existing = await agents.loadConfig(agentId);
    const imported = await importFile(file, { workingDir, existing });
    const id = crypto.randomUUID();
    previewed = { ...imported, id, agentId };
    const values = getSecretValues(imported);
    const servers = imported.servers.map((server) => ({
      binding: server.binding,
      target: formatTarget(server),
      settings: listLiteralSettings(server),
      secrets: listConnectionSecrets(server).map((name) => ({ name, given: values.has(name) })),
    }));
    return { id, file, servers, notes: imported.notes };
  }

  return {
    'servers.add': defineRequest(
      agentParameters.extend({ server: serverForm }),
      ({ agentId, server }) => addServer(context, agentId, server),
    ),
    'servers.retarget': defineRequest(
      agentParameters.extend({ binding: bindingField, target: lineField.min(1) }),
      (request) => retargetServer(context, request),
    ),
    'import.choose': defineDesktopRequest(agentParameters, async ({ agentId }, desktop) => {
      const file = await desktop.showOpenDialog({
        title: 'Choose an MCP config',
        properties: ['openFile', 'showHiddenFiles'],
        filters: [{ name: 'JSON', extensions: ['json', 'jsonc', 'code-workspace'] }],
      });
      return file ? previewImport(agentId, file) : null;
    }),
    'import.drop': defineDropRequest(
      agentParameters.extend({ path: filePath }),
      ({ agentId, path }) => previewImport(agentId, path),
    ),
    'import.apply': defineRequest(
      z.strictObject({ importId: z.uuid(), bindings: z.array(bindingField).max(500) }),
      async ({ importId, bindings }) => {
        if (previewed?.id !== importId) throw new ReinsError('not_found', 'Choose the file again.');
        const servers = previewed.servers.filter(({ binding }) => bindings.includes(binding));
        if (servers.length === 0)
          throw new ReinsError('invalid_input', 'Select a server to import.');
        const values = getSecretValues(previewed);
        await saveServers(context, previewed.agentId, { servers, values });
        previewed = undefined;
      },
    ),
  };
}
