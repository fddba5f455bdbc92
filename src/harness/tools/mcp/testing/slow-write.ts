// Lets a write to the endpoint in the argument time out, prints the outcome, and leaves it open.
import { serverSchema } from '../../../config/server-config.ts';
import { connectServer } from '../connect.ts';

const config = { binding: 'slow', transport: 'http', endpoint: process.argv[2], timeout: '1ms' };
const context = { workingDir: '.', secrets: new Map(), mask: (text) => text, protectedPaths: [] };
const server = await connectServer(serverSchema.parse(config), context);
const { signal } = new AbortController();
const { code, late } = await server.call('act', { invocationId: 'a', effect: 'write', signal });
await server.close();
console.log(code, late instanceof Promise);
