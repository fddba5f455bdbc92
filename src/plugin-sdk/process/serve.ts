// The process form, as src/harness/config/plugin-manifest.ts describes it.
import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { type CallToolResult, Server, type Tool } from '@modelcontextprotocol/server';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import {
  type Json,
  MAX_JSON_DEPTH,
  addNumberSerializers,
  getErrorMessage,
  parseJsonText,
  rewriteMessageText,
} from '../../harness/format/index.ts';
import {
  HostCalls,
  INVOCATION_KEY,
  LIMITS,
  type ProcessOutcome,
  type ProcessStart,
  START_VARIABLE,
  toText,
} from '../../harness/runtime/entries/plugin-protocol.ts';
import { type Plugin, ToolError } from '../define.ts';
import { descriptorOf } from '../guest/descriptor.ts';
import { type Outcome, startInstance } from '../guest/instance.ts';
import { host, within } from './host.ts';

const ARGUMENT_PATHS = /^params\.arguments\./;
/** The response wraps a result in three levels, and the host must not turn a part into text twice. */
const MAX_RESULT_DEPTH = MAX_JSON_DEPTH - 3;

/** For an MCP client other than Reins. */
const UNCONFIGURED: ProcessStart = {
  config: {},
  secrets: {},
  reach: { hosts: [], folders: {}, protectedPaths: [] },
};

/** The plugin's timers and sockets must not keep the process alive. */
function exit(code: number, output = ''): void {
  process.stdout.write(output, () => process.stderr.write('', () => process.exit(code)));
}

async function outcomeOf(calls: HostCalls, work: () => Promise<Outcome>): Promise<ProcessOutcome> {
  const outcome = await within(calls, work).then(
    ({ tag, val }): ProcessOutcome => {
      if (tag === 'success')
        return { success: addNumberSerializers(parseJsonText(val, MAX_RESULT_DEPTH)) };
      return tag === 'failure' ? { failure: val } : { unknown: val };
    },
    (error: unknown) => {
      console.error(error);
      return { crash: getErrorMessage(error) };
    },
  );
  return calls.unanswered ? { unknown: calls.unanswered } : outcome;
}

const resultOf = (outcome: ProcessOutcome): CallToolResult => ({
  content: Object.values<Json>(outcome).map((value) => ({ type: 'text', text: toText(value) })),
  structuredContent: outcome,
  isError: !('success' in outcome),
});

/** The library parses each line into doubles, so the exact numbers in arguments are rewritten first. */
async function* rewriteRequests(input: Readable): AsyncGenerator<Buffer> {
  let partialLine = '';
  for await (const chunk of input.setEncoding('utf8') as AsyncIterable<string>) {
    const lines = chunk.split('\n');
    lines[0] = partialLine + lines[0];
    partialLine = lines.pop() ?? '';
    for (const line of lines) yield Buffer.from(`${rewriteMessageText(line, ARGUMENT_PATHS)}\n`);
  }
}

export async function serve(plugin: Plugin): Promise<void> {
  const descriptor = descriptorOf(plugin);
  if (process.argv.includes('--catalog')) return exit(0, JSON.stringify(descriptor));

  const given = process.env[START_VARIABLE];
  delete process.env[START_VARIABLE];
  const { reach, ...settings } = given ? (JSON.parse(given) as ProcessStart) : UNCONFIGURED;
  const hook = <Result>(work: () => Promise<Result>) => within(new HostCalls(reach, 'read'), work);
  const instance = await hook(() => startInstance(plugin, host, settings)).catch((error: unknown) =>
    console.error(error instanceof ToolError ? error.message : error),
  );
  if (!instance) return exit(1);

  const tools = descriptor.tools.map(
    ({ effect, ...tool }) =>
      ({ ...tool, annotations: { readOnlyHint: effect === 'read' } }) as Tool,
  );
  const { stdout } = process;
  const stdin = Readable.from(rewriteRequests(process.stdin));
  serveStdio(
    () => {
      const { id: name, version } = descriptor;
      const server = new Server({ name, version }, { capabilities: { tools: {} } });
      server.setRequestHandler('tools/list', () => ({ tools }));
      server.setRequestHandler('tools/call', async ({ params }) => {
        const effect = descriptor.tools.find((tool) => tool.name === params.name)?.effect;
        const key = params._meta?.[INVOCATION_KEY];
        const execute = () =>
          instance.execute(
            params.name,
            params.arguments ?? {},
            typeof key === 'string' ? key : randomUUID(),
          );
        return resultOf(await outcomeOf(new HostCalls(reach, effect ?? 'read'), execute));
      });
      return server;
    },
    {
      transport: new StdioServerTransport(stdin, stdout, { maxBufferSize: LIMITS.transferBytes }),
      onerror: (error) => console.error(error.message),
    },
  );
  await finished(stdin, { writable: false });
  await hook(() => instance.stop());
  exit(0);
}
