// The client that the conformance suite starts: it calls each tool of the server at the last argument.
import { serverSchema } from '../../../config/server-config.ts';
import { connectServer } from '../connect.ts';

const server = await connectServer(
  serverSchema.parse({ binding: 'suite', transport: 'http', endpoint: process.argv.at(-1) }),
  { workingDir: '.', secrets: new Map(), mask: (text) => text, protectedPaths: [] },
);
for (const { remoteName } of server.listed) {
  const outcome = await server.call(remoteName, {
    invocationId: remoteName,
    effect: 'write',
    arguments: remoteName === 'add_numbers' ? { a: 2, b: 3 } : {},
    signal: new AbortController().signal,
    ask: async () => ({ action: 'accept', content: {} }),
    onProgress() {},
  });
  if (outcome.state !== 'succeeded') throw new Error(JSON.stringify(outcome));
}
await server.close();
