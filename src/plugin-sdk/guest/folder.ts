import { getErrorMessage } from '../../harness/format/index.ts';
import { type Folder, ToolError } from '../define.ts';
import type { Host } from './host.ts';

/** A missing file or a path outside the folder is an expected error, which the model can act on. */
function refuse(error: unknown): never {
  throw new ToolError(getErrorMessage(error));
}

export function folderOf(host: Host, setting: string): Folder {
  const readBytes = async (path: string) =>
    new Uint8Array(await host.readFile(setting, path).catch(refuse));
  return {
    list: (path = '.') => host.listFolder(setting, path).catch(refuse),
    readBytes,
    readText: async (path) => new TextDecoder().decode(await readBytes(path)),
    async write(path, content) {
      const bytes = typeof content === 'string' ? new TextEncoder().encode(content) : content;
      await host.writeFile(setting, path, bytes).catch(refuse);
    },
    async remove(path) {
      await host.removeFile(setting, path).catch(refuse);
    },
  };
}
