import { mkdir, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { pluginId } from '../../harness/runtime/entries/plugins.ts';
import { ReinsError, getErrorMessage, hasCode } from '../../harness/format/index.ts';
import {
  PROJECT_FILE,
  type PluginRuntime,
  WORK_FOLDER,
  loadProject,
  prepareWorkDir,
} from './project.ts';

const SOURCE_FILE = 'plugin.ts';

const sourceOf = (id: string) => `import { definePlugin, defineTool, z } from 'reins/plugin';

export default definePlugin({
  id: '${id}',
  version: '0.1.0',
  description: 'Returns the text that it is given.',
  tools: [
    defineTool({
      name: '${id}',
      description: 'Return the given text.',
      // A tool that changes anything must say 'write'.
      effect: 'read',
      input: z.object({ text: z.string().describe('The text to return.') }),
      execute: ({ text }) => text,
    }),
  ],
});
`;

/** Makes the folder `id` in the current one, and gives its path. */
export async function scaffold(id: string, runtime: PluginRuntime): Promise<string> {
  const fault = pluginId.safeParse(id).error?.issues[0]?.message;
  if (fault) throw new ReinsError('invalid_input', `the id ${JSON.stringify(id)}: ${fault}`);
  const dir = path.resolve(id);
  await mkdir(dir).catch((error: unknown) => {
    const cause = hasCode(error, 'EEXIST') ? 'it exists.' : getErrorMessage(error);
    throw new ReinsError('refused', `cannot make ${dir}: ${cause}`);
  });
  const json = (value: object) => `${JSON.stringify(value, null, 2)}\n`;
  const files = {
    [SOURCE_FILE]: sourceOf(id),
    [PROJECT_FILE]: json({ source: SOURCE_FILE, runtime }),
    'tsconfig.json': json({ extends: `./${WORK_FOLDER}/tsconfig.json` }),
    '.gitignore': 'dist\nnode_modules\n',
  };
  try {
    for (const [name, text] of Object.entries(files)) await writeFile(path.join(dir, name), text);
    await prepareWorkDir(await loadProject(dir));
  } catch (error) {
    // An incomplete directory would block a retry.
    await rm(dir, { recursive: true, force: true });
    throw error;
  }
  return dir;
}
