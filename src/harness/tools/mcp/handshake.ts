import { addAbortListener } from 'node:events';
import {
  type Client,
  ProtocolError,
  type VersionNegotiationOptions,
} from '@modelcontextprotocol/client';
import manifest from '../../../../package.json' with { type: 'json' };
import type { ServerConfig } from '../../config/server-config.ts';
import { startTree } from '../../sandbox/process/tree.ts';
import type { ServerContext } from '../../config/tool.ts';
import { parseHttpFailure } from './http-failure.ts';
import { type Endpoint, HttpLink } from './http-link.ts';
import { resolveLaunch } from './launch.ts';
import { type Link, NO_LIBRARY_TIMEOUT } from './link.ts';
import type { ServerLog } from './server-log.ts';
import { StdioLink } from './stdio-link.ts';

const INITIALIZE: VersionNegotiationOptions = { mode: 'legacy' };
/** The server has already responded once, so a short probe timeout suffices. */
const DISCOVER: VersionNegotiationOptions = {
  mode: { pin: '2026-07-28' },
  probe: { timeoutMs: 10_000 },
};
const DISCOVER_OR_INITIALIZE: VersionNegotiationOptions = { mode: 'auto' };
/** The statuses with which an HTTP+SSE server answers a POST to its endpoint. */
const NOT_STREAMABLE = new Set([400, 404, 405]);

function buildEndpoint(config: ServerConfig, { secrets }: ServerContext): Endpoint {
  const { endpoint = '', authEnv } = config;
  const headers = new Headers(config.headers);
  if (!headers.has('user-agent')) headers.set('user-agent', `${manifest.name}/${manifest.version}`);
  const getSecretValue = (secret: string) => {
    const value = secrets.get(secret)?.trim();
    if (!value) throw new Error(`the secret ${secret} has no value`);
    if (/[^ -~]/.test(value)) throw new Error(`the secret ${secret} is not one line of ASCII text`);
    return value;
  };
  for (const [name, secret] of Object.entries(config.headerRefs))
    headers.set(name, getSecretValue(secret));
  if (authEnv) headers.set('authorization', `Bearer ${getSecretValue(authEnv)}`);
  return { url: new URL(endpoint), headers: Object.fromEntries(headers) };
}

export class Handshake {
  /** The link of the latest attempt. The caller must stop it, whatever the outcome. */
  link: Link | undefined;
  readonly #createClient: () => Client;
  readonly #signal: AbortSignal;

  constructor(createClient: () => Client, signal: AbortSignal) {
    this.#createClient = createClient;
    this.#signal = signal;
  }

  async run(config: ServerConfig, context: ServerContext, log: ServerLog) {
    switch (config.transport) {
      case 'stdio':
        return this.#connectStdio(
          new StdioLink(await startTree(await resolveLaunch(config, context)), log),
        );
      case 'streamable_http':
        return this.#connectHttp(buildEndpoint(config, context), context);
    }
  }

  /**
   * Sends `initialize` first: many older servers exit or hang on any other first request and would
   * need a restart. A server that no longer supports it must return an error.
   */
  async #connectStdio(link: Link) {
    try {
      return await this.#connect(link, INITIALIZE);
    } catch (error) {
      if (!(error instanceof ProtocolError)) throw error;
      return this.#connect(link, DISCOVER).catch(() => Promise.reject(error));
    }
  }

  /** Tries the newest revision first: a server with both may keep no session for the older. */
  async #connectHttp(endpoint: Endpoint, { mask }: ServerContext) {
    try {
      return await this.#connect(new HttpLink(endpoint, 'streamable'), DISCOVER_OR_INITIALIZE);
    } catch (error) {
      const { kind, status = 0 } = parseHttpFailure(error, mask) ?? {};
      const isSse = NOT_STREAMABLE.has(status);
      if (this.#signal.aborted || kind === 'unsent' || (kind === 'refused' && !isSse)) throw error;
      await this.link?.stop();
      // Otherwise it may be an older server that fails on an unknown method.
      const link = new HttpLink(endpoint, isSse ? 'sse' : 'streamable');
      return this.#connect(link, INITIALIZE).catch(() => Promise.reject(error));
    }
  }

  async #connect(link: Link, negotiation: VersionNegotiationOptions) {
    const signal = this.#signal;
    this.link = link;
    signal.throwIfAborted();
    // A client chains to the link's existing handlers, which belong to the previous attempt.
    link.onmessage = link.onclose = undefined;
    const client = this.#createClient();
    client.setVersionNegotiation(negotiation);
    // Not every step of the library's handshake observes `signal`.
    const aborted = Promise.withResolvers<never>();
    const listener = addAbortListener(signal, aborted.reject);
    await Promise.race([
      client.connect(link, { signal, timeout: NO_LIBRARY_TIMEOUT }),
      aborted.promise,
    ]).finally(() => listener[Symbol.dispose]());
    return { client, link };
  }
}
