import { finished } from 'node:stream/promises';
import { McpServer } from '@modelcontextprotocol/server';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import manifest from '../../../../package.json' with { type: 'json' };
import { getReinsHome } from '../../util/home.ts';
import { Boundary, type SearchExclusions } from './boundary.ts';
import { MAX_FILE_MIB } from './rules.ts';
import { registerTools } from './tools.ts';

/** JSON encodes a byte in up to six, and a write just over the limit must get the size error. */
const MAX_REQUEST_BYTES = 8 * MAX_FILE_MIB * 2 ** 20;

interface WorkspaceOptions extends SearchExclusions {
  root: string;
  protect?: string[];
  /** Deliberately exits before replying to a write. */
  exitAfterWrite?: boolean;
}

function exitBeforeReply(): never {
  console.error('Exiting before the reply, as --exit-after-write asks.');
  return process.exit(1);
}

/**
 * Serves the files under `root` over MCP on stdin and stdout, until stdin ends. Nothing under a
 * path in `protect`, or under the Reins home, can be read, written or listed.
 */
export async function serveWorkspace(options: WorkspaceOptions): Promise<void> {
  const { root, protect = [], exitAfterWrite } = options;
  const boundary = await Boundary.create(root, [getReinsHome(), ...protect], options);
  const { stdin, stdout } = process;
  serveStdio(
    () => {
      const server = new McpServer({ name: 'reins-workspace', version: manifest.version });
      registerTools(server, boundary, exitAfterWrite ? exitBeforeReply : undefined);
      return server;
    },
    {
      transport: new StdioServerTransport(stdin, stdout, { maxBufferSize: MAX_REQUEST_BYTES }),
      onerror: (error) => console.error(error.message),
    },
  );
  await finished(stdin, { writable: false });
}
