import path from 'node:path';

export const done = { text: 'Done.' };

export const write = (file: string, content: string) => ({
  tool: 'files.write',
  arguments: { path: file, content },
});

/** An agent that plays these turns against the bundled workspace server, and asks before a write. */
export function scripted(script: object[], more: object = {}) {
  const tools = [
    { name: 'files.read', remoteName: 'read_file', effect: 'read' },
    {
      name: 'files.write',
      remoteName: 'write_file',
      effect: 'write',
      artifactType: 'file',
      externalIdField: 'path',
    },
  ];
  return {
    provider: { mode: 'fixture', script },
    policy: { mode: 'ask' },
    mcp: [{ binding: 'files', command: 'reins', args: ['mcp-workspace', '--root', '.'], tools }],
    ...more,
  };
}

/** An agent whose one write takes effect at once, and is answered only when a file `reply` appears. */
export function slowTicket(title: string, timeout = '10m') {
  const script = [
    { calls: [{ tool: 'tickets.create', arguments: { title, priority: 'high' } }] },
    { text: 'The ticket is filed.' },
  ];
  const server = {
    binding: 'tickets',
    command: process.execPath,
    args: [path.join(import.meta.dirname, 'ticket-server.js')],
    timeout,
    tools: [{ name: 'tickets.create', remoteName: 'create', effect: 'write' }],
  };
  return scripted(script, { policy: { mode: 'allow-all' }, mcp: [server] });
}

/** An agent that publishes these releases, each through a write that asks a question. */
export function publisher(
  names: string[],
  program = path.join(import.meta.dirname, 'release-server.js'),
) {
  const tool = 'releases.publish';
  const calls = names.map((name) => ({ tool, arguments: { name, replicas: 2 } }));
  const server = {
    binding: 'releases',
    command: process.execPath,
    args: [program],
    tools: [{ name: tool, remoteName: 'publish', effect: 'write' }],
  };
  return scripted([{ calls }, { text: 'Published.' }], { mcp: [server] });
}

/** An agent whose command outlasts its time limit, so that its outcome is unknown. */
export function stuckDeploy(mode: 'ask' | 'allow-all') {
  const deploy = {
    name: 'repo.deploy',
    effect: 'write',
    command: process.execPath,
    args: ['--eval', 'setTimeout(() => {}, 60_000)', '{{env}}'],
    parameters: { env: { type: 'string' } },
    timeout: '200ms',
  };
  const script = [{ calls: [{ tool: deploy.name, arguments: { env: 'prod' } }] }, done];
  return scripted(script, { policy: { mode }, mcp: [], commands: [deploy] });
}
