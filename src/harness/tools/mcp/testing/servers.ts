import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { serverSchema } from '../../../config/server-config.ts';
import { setUp } from '../../../testing/harness.ts';
import { listProcesses } from '../../../sandbox/process/table.ts';
import { connectServer } from '../connect.ts';

export const SECRET = 'hunter2-0123456789';
export const UNRULY = path.join(import.meta.dirname, 'unruly-server.js');
export const SDK_SERVER = path.join(import.meta.dirname, 'sdk-server.js');

const require = createRequire(import.meta.url);
/** The MCP project's programs. */
export const OFFICIAL = {
  filesystem: require.resolve('@modelcontextprotocol/server-filesystem/dist/index.js'),
  everything: require.resolve('@modelcontextprotocol/server-everything/dist/index.js'),
  memory: require.resolve('@modelcontextprotocol/server-memory/dist/index.js'),
  conformance: require.resolve('@modelcontextprotocol/conformance/dist/index.js'),
};

/** Connects, by default to the unruly server, until the test ends. */
export async function connect(workingDir, config = {}, context = {}) {
  const server = await connectServer(
    serverSchema.parse({ binding: 'peer', command: process.execPath, args: [UNRULY], ...config }),
    {
      workingDir,
      secrets: new Map([['MY_TOKEN', SECRET]]),
      mask: (text) => text.replaceAll(SECRET, '[masked]'),
      protectedPaths: [],
      ...context,
    },
  );
  onTestFinished(() => server.close());
  return server;
}

const caller =
  (effect) =>
  (server, name, input = {}, signal = new AbortController().signal, more = {}) =>
    server.call(name, {
      invocationId: 'inv-1',
      effect,
      arguments: input,
      signal,
      onProgress() {},
      ...more,
    });
export const read = caller('read');
export const write = caller('write');

function linesOf(file) {
  return existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];
}

/** The messages with this method that the unruly server in the folder has had. */
export function received(folder, method) {
  const messages = linesOf(path.join(folder, 'received')).map((line) => JSON.parse(line));
  return messages.filter((message) => message.method === method);
}

/** What the SDK's server in the folder has done. */
export const done = (folder) => linesOf(path.join(folder, 'done'));

export async function isRunning(pid) {
  return (await listProcesses()).some((row) => row.pid === Number(pid) && !row.zombie);
}

export const until = (condition) => vi.waitUntil(condition, { timeout: 30_000, interval: 10 });

/** Lets a test move the clock of time-outs. Child processes and polling keep real time. */
export function holdClock() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
}

/**
 * A run against one server. `effects` maps its tools to their effects. A turn lists its calls, each
 * a tool's name or a name and arguments.
 */
export function runAgainst(server, effects, turns, { config, ...more } = {}) {
  const tools = Object.entries(effects).map(([name, effect]) => ({ name, effect }));
  const callOf = (call) => {
    const [tool, input = {}] = [call].flat();
    return { tool, input };
  };
  return setUp({
    turns: turns.map((turn) => (typeof turn === 'function' ? turn : turn.map(callOf))),
    config: { mcp: [{ binding: 'peer', command: process.execPath, tools, ...server }], ...config },
    ...more,
  });
}
