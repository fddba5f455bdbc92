// The bundled file tools, as a stdio MCP server.
export { serveWorkspace } from '../../tools/workspace/server.ts';
