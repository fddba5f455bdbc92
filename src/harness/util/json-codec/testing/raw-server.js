// An MCP server that never parses or prints a number, so that tests control and see every digit.
// It appends each call to the file "calls" in its working directory.
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

export const buildNested = (depth) => `${'{"a":'.repeat(depth)}"leaf"${'}'.repeat(depth)}`;

const ID_SCHEMA =
  '{"type":"object","properties":{"id":{"type":"integer","minimum":1,"maximum":9223372036854775807}}}';
const DEEP_SCHEMA = `{"type":"object","default":${buildNested(6000)}}`;
const TOOLS = `[{"name":"respond"},{"name":"ask"},{"name":"update","inputSchema":${ID_SCHEMA}},{"name":"deep","inputSchema":${DEEP_SCHEMA}}]`;

/** The reply to one request. The tool "respond" replies with its `body`, in which DEEP is expanded. */
export function buildReply({ id, method, params }) {
  const bodies = {
    initialize: () =>
      `"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"raw","version":"1"}}`,
    'tools/list': () => `"result":{"tools":${TOOLS}}`,
    'tools/call': () =>
      params.arguments.body?.replaceAll('DEEP', buildNested(6000)) ??
      '"result":{"content":[],"structuredContent":{"updated":1234567890123456788}}',
  };
  const body = bodies[method]?.() ?? '"error":{"code":-32601,"message":"Unknown method"}';
  return `{"jsonrpc":"2.0","id":${JSON.stringify(id)},${body}}`;
}

const FORM_REQUEST = `{"jsonrpc":"2.0","id":"form","method":"elicitation/create","params":{"message":"Which?","requestedSchema":{"type":"object","properties":{"id":{"type":"integer"}},"extra":${buildNested(6000)}}}}`;

if (process.argv[1] === import.meta.filename) {
  let askingRequest;
  createInterface({ input: process.stdin }).on('line', (line) => {
    const message = JSON.parse(line);
    if (message.method === 'tools/call' || message.id === 'form')
      appendFileSync('calls', `${line}\n`);
    if (message.params?.name === 'ask') {
      askingRequest = message;
      console.log(FORM_REQUEST);
    } else if (message.id !== undefined)
      console.log(buildReply(message.id === 'form' ? askingRequest : message));
  });
}
