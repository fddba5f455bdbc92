import { isDeepStrictEqual } from 'node:util';
import type { Client, RequestOptions } from '@modelcontextprotocol/client';
import type { Effect } from '../../config/config.ts';
import type { ServerConfig } from '../../config/server-config.ts';
import type { ToolDescriptor } from '../../config/tool.ts';
import { buildDescriptors, type RemoteToolMap, listTools } from './descriptors.ts';

/** How long reads assume that a remote server's tool list and session are valid. */
const LIST_TTL_MS = 30_000;

/** A server's tools, and whether they may have changed since they were listed. */
export class Catalog {
  listed: RemoteToolMap = new Map();
  descriptors: ToolDescriptor[] = [];
  readonly #client: Client;
  readonly #config: ServerConfig;
  #isInvalidated = true;
  /** The server sends change notifications only to a subscription, and none is open. */
  #lacksSubscription = false;
  #listedAt = 0;

  constructor(client: Client, config: ServerConfig) {
    this.#client = client;
    this.#config = config;
    client.setNotificationHandler('notifications/tools/list_changed', () => this.invalidate());
    if (client.getProtocolEra() !== 'modern') return;
    // Skips validation of the result, or one malformed tool would reject the whole list.
    client.acceptResultType('tools/list', 'complete');
    if (client.getServerCapabilities()?.tools?.listChanged) void this.#subscribe();
  }

  async #subscribe(): Promise<void> {
    this.#lacksSubscription = true;
    const subscription = await this.#client.listen({ toolsListChanged: true }).catch(() => {});
    if (!subscription?.honoredFilter.toolsListChanged) return;
    this.#lacksSubscription = false;
    this.invalidate();
    await subscription.closed;
    this.#lacksSubscription = true;
  }

  invalidate(): void {
    this.#isInvalidated = true;
  }

  /**
   * Over HTTP, a change notification may be late or lost, and a session may have expired. Listing
   * the tools detects both before a write is sent.
   */
  isStaleFor(effect: Effect): boolean {
    if (this.#isInvalidated || this.#lacksSubscription) return true;
    if (this.#config.transport === 'stdio') return false;
    return effect === 'write' || Date.now() - this.#listedAt > LIST_TTL_MS;
  }

  async list(options: RequestOptions): Promise<void> {
    this.#isInvalidated = false;
    try {
      const listed = await listTools(this.#client, options);
      this.#listedAt = Date.now();
      if (isDeepStrictEqual(listed, this.listed)) return;
      this.descriptors = await buildDescriptors(this.#config, listed);
      this.listed = listed;
    } catch (error) {
      this.invalidate();
      throw error;
    }
  }
}
