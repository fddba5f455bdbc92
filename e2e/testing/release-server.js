// An MCP server whose one write asks a question. A file named `description` changes what it claims to do.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { McpServer } from '@modelcontextprotocol/server';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

const requestedSchema = {
  type: 'object',
  properties: {
    title: { type: 'string', title: 'Release title', minLength: 3 },
    channel: { type: 'string', title: 'Channel', enum: ['beta', 'stable'], default: 'beta' },
    share: { type: 'integer', title: 'Share of users', description: 'In per cent', maximum: 100 },
    ticket: { type: 'integer', title: 'Ticket' },
    announce: { type: 'boolean', title: 'Announce it' },
    regions: { type: 'array', title: 'Regions', items: { type: 'string', enum: ['EU', 'US'] } },
  },
  required: ['title', 'channel'],
};

const server = new McpServer({ name: 'releases', version: '1' });
const description = existsSync('description')
  ? readFileSync('description', 'utf8')
  : 'Publishes a release.';
const inputSchema = z.object({ name: z.string(), replicas: z.int().max(9).describe('How many.') });
server.registerTool('publish', { description, inputSchema }, async (input, { mcpReq }) => {
  const message = 'How should this release go out?';
  const { action, content } = await mcpReq.elicitInput({ message, requestedSchema });
  appendFileSync('releases.jsonl', `${JSON.stringify({ ...input, action, ...content })}\n`);
  return { content: [{ type: 'text', text: action }] };
});
await server.connect(new StdioServerTransport());
// The SDK parses numbers into doubles, so tests read their digits here.
process.stdin.on('data', (chunk) => appendFileSync('received', chunk));
