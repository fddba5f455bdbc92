// Requests that start a run. A client names a path only by a handle that the service issued.
import { z } from 'zod';
import { loadAgent, loadEvent } from '../../config/document.ts';
import { checkLaunch } from '../agents/launch-check.ts';
import type { ServiceContext } from '../context.ts';
import { agentParameters, documentText, filePath, itemId, none } from '../fields.ts';
import { examples, loadExample } from '../runs/examples.ts';
import type { EventFile, PathHandle } from '../views.ts';
import { defineDesktopRequest, defineDropRequest, defineRequest } from './dispatch.ts';

/** Returns the working directory of the agent's latest run, if the allowlist permits it. */
export async function findLastDirectory(
  { index, agents, allowlist }: ServiceContext,
  agentId: string,
): Promise<string | undefined> {
  const workingDir = await index.getLastWorkingDir(agents.getPath(agentId));
  return workingDir && allowlist.isAllowed({ workingDir }) ? workingDir : undefined;
}

export function defineLaunchRequests(context: ServiceContext) {
  const { directories, agents, attempts, pathHandles } = context;
  const createHandle = (path: string): PathHandle => ({ id: pathHandles.add(path), path });

  async function openEventFile(file: string): Promise<EventFile> {
    const { goal } = await loadEvent(file);
    return { ...createHandle(file), goal };
  }

  return {
    'examples.list': defineRequest(none, () => examples),
    'examples.launch': defineRequest(
      z.strictObject({ exampleId: itemId }),
      async ({ exampleId }) => {
        const { source, event } = await loadExample(exampleId, directories.examples);
        return attempts.launchRun(source, event);
      },
    ),
    'launch.lastFolder': defineRequest(agentParameters, async ({ agentId }) => {
      const directory = await findLastDirectory(context, agentId);
      return directory ? createHandle(directory) : null;
    }),
    'launch.chooseFolder': defineDesktopRequest(none, async (_, desktop) => {
      const directory = await desktop.showOpenDialog({
        title: 'Choose the working folder',
        properties: ['openDirectory', 'createDirectory'],
      });
      return directory ? createHandle(directory) : null;
    }),
    'launch.chooseEvent': defineDesktopRequest(none, async (_, desktop) => {
      const file = await desktop.showOpenDialog({
        title: 'Choose an event file',
        properties: ['openFile'],
        filters: [{ name: 'JSON', extensions: ['json', 'jsonc'] }],
      });
      return file ? openEventFile(file) : null;
    }),
    'launch.dropEvent': defineDropRequest(z.strictObject({ path: filePath }), ({ path }) =>
      openEventFile(path),
    ),
    'launch.check': defineRequest(
      agentParameters.extend({ folderId: z.uuid().optional() }),
      (request) => checkLaunch(context, request),
    ),
    'launch.start': defineRequest(
      agentParameters.extend({
        folderId: z.uuid(),
        task: z.union([
          z.strictObject({ goal: documentText }),
          z.strictObject({ eventId: z.uuid() }),
        ]),
      }),
      async ({ agentId, folderId, task }) => {
        const source = await loadAgent(agents.getPath(agentId), pathHandles.get(folderId));
        const event =
          'goal' in task
            ? { goal: task.goal, source: 'console' }
            : await loadEvent(pathHandles.get(task.eventId));
        return attempts.launchRun(source, event);
      },
    ),
  };
}
