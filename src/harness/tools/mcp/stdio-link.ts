import { type JSONRPCMessage, serializeMessage } from '@modelcontextprotocol/client';
import type { ProcessTree } from '../../sandbox/process/tree.ts';
import type { ServerProcess } from '../../config/tool.ts';
import { unwrapExactAnswer } from './exact-answer.ts';
import { type Link, MAX_MESSAGE_MIB, TOO_LARGE } from './link.ts';
import { parseMessage } from './message.ts';
import type { ServerLog } from './server-log.ts';

const NEWLINE = 0x0a;
/** Bounds the memory used by a server that sends requests and reads no responses. */
const MAX_PENDING_WRITES = 4096;

/**
 * MCP over a child's stdin and stdout. The library's transport adds variables to the child's
 * environment, leaves its descendants running and drops non-protocol output.
 */
export class StdioLink implements Link {
  onmessage: Link['onmessage'];
  onclose: Link['onclose'];
  readonly process: ServerProcess;
  closeReason: string | undefined;
  readonly #tree: ProcessTree;
  readonly #log: ServerLog;
  #stopping: Promise<boolean> | undefined;
  /** The incomplete line. It is concatenated once, so a long line takes linear time. */
  #lineChunks: Buffer[] = [];
  #lineBytes = 0;
  #pendingWriteCount = 0;

  constructor(tree: ProcessTree, log: ServerLog) {
    this.process = tree.process;
    this.#tree = tree;
    this.#log = log;
    tree.stderr.setEncoding('utf8').on('data', (text: string) => log.append('stderr', text));
    tree.stdout.on('data', (chunk: Buffer) => this.#readChunk(chunk));
    tree.stdout.on('end', () => {
      this.#endLine();
      this.#handleDisconnect();
    });
    void tree.exited.then(() => this.#handleDisconnect());
  }

  get open(): boolean {
    return !this.#stopping;
  }

  async start(): Promise<void> {}

  /** A failed write closes the link, which rejects every pending request. */
  async send(message: JSONRPCMessage): Promise<void> {
    if (!this.open) return;
    if (++this.#pendingWriteCount > MAX_PENDING_WRITES) {
      this.closeReason ??= `left ${MAX_PENDING_WRITES} messages unread`;
      return void this.stop();
    }
    this.#tree.stdin.write(serializeMessage(unwrapExactAnswer(message)), (error) => {
      this.#pendingWriteCount--;
      if (error) this.#handleDisconnect();
    });
  }

  stop(): Promise<boolean> {
    this.#stopping ??= this.#tree.stop().then((stopped) => {
      this.onclose?.();
      return stopped;
    });
    return this.#stopping;
  }

  async close(): Promise<void> {}

  /** Pipes close just before the exit is reported, and the exit status is the better reason. */
  #handleDisconnect(): void {
    if (!this.open) return;
    this.closeReason = 'closed its connection';
    void this.#tree.exited.then(({ code, signal, forced }) => {
      if (!forced)
        this.closeReason = signal ? `was ended by ${signal}` : `exited with code ${code}`;
    });
    void this.stop();
  }

  #readChunk(chunk: Buffer): void {
    for (let start = 0; start < chunk.length;) {
      const newline = chunk.indexOf(NEWLINE, start);
      const end = newline < 0 ? chunk.length : newline + 1;
      this.#appendToLine(chunk.subarray(start, end));
      if (newline >= 0) this.#endLine();
      start = end;
    }
  }

  #appendToLine(chunk: Buffer): void {
    this.#lineBytes += chunk.length;
    if (this.#lineBytes <= MAX_MESSAGE_MIB * 2 ** 20) {
      this.#lineChunks.push(chunk);
      return;
    }
    // The line's request id is unknown, so the link stops and fails every pending call.
    this.#lineChunks = [];
    this.closeReason ??= TOO_LARGE;
    void this.stop();
  }

  #endLine(): void {
    const line = Buffer.concat(this.#lineChunks).toString();
    this.#lineChunks = [];
    this.#lineBytes = 0;
    const message = parseMessage(line);
    if (message) this.onmessage?.(message);
    else this.#log.append('stdout', line);
  }
}
