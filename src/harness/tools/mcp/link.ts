import type { JSONRPCResponse, Transport } from '@modelcontextprotocol/client';
import type { ServerProcess } from '../../config/tool.ts';

export const MAX_MESSAGE_MIB = 64;
export const TOO_LARGE = `sent a message over the limit of ${MAX_MESSAGE_MIB} MiB`;
/** The `_meta` key by which a server can distinguish writes. */
export const INVOCATION_KEY = 'reins/invocationId';
/** Disables the library's timer, which would drop a reply that arrives while a server stops. */
export const NO_LIBRARY_TIMEOUT = 2 ** 31 - 1;

/**
 * A transport with its server's state. Only `stop` ends it: the library calls `close` when a
 * handshake fails, and another kind of handshake may follow.
 */
export interface Link extends Transport {
  /** Absent for a remote server. */
  readonly process?: ServerProcess;
  /** False once the server disconnects or `stop` is called. */
  readonly open: boolean;
  /** Why the link closed without `stop`. Completes "The server …", as in "exited with code 1". */
  readonly closeReason: string | undefined;
  /** Keeps a write's request open after `stop`, if the server outlives it. Never rejects. */
  awaitLateResponse?(invocationId: string): Promise<JSONRPCResponse | undefined>;
  /**
   * Closes the link, after delivering every reply that arrives meanwhile. Returns true if the
   * server is known to have stopped. Idempotent, and never rejects.
   */
  stop(): Promise<boolean>;
}
