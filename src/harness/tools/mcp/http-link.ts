import { setTimeout as sleep } from 'node:timers/promises';
import {
  type FetchLike,
  type JSONRPCMessage,
  type JSONRPCRequest,
  type JSONRPCResponse,
  type RequestId,
  SSEClientTransport,
  SseError,
  StreamableHTTPClientTransport,
  type Transport,
  type TransportSendOptions,
} from '@modelcontextprotocol/client';
import { rewriteResponse } from '../../util/json-codec/response.ts';
import { unwrapExactAnswer } from './exact-answer.ts';
import { HttpFailure } from './http-failure.ts';
import { HttpClient } from './http-client.ts';
import { INVOCATION_KEY, type Link, TOO_LARGE } from './link.ts';
import { DATA_PATHS } from './message.ts';

const LATE_TIMEOUT_MS = 10 * 60_000;
/** Bounds the final cancellation and the session's termination. */
const SHUTDOWN_TIMEOUT_MS = 2000;
/** Each response to a server's request holds a connection until the server accepts it. */
const MAX_PENDING_SENDS = 256;

export interface Endpoint {
  url: URL;
  headers: Record<string, string>;
}

interface OpenRequest {
  request: JSONRPCRequest;
  response: PromiseWithResolvers<JSONRPCResponse>;
  stream: AbortController;
}

const waitWithTimeout = (timeoutMs: number, promise: Promise<unknown>) =>
  Promise.race([promise.catch(() => {}), sleep(timeoutMs, undefined, { ref: false })]);

/**
 * MCP over Streamable HTTP, or over the HTTP+SSE transport of revision 2024-11-05. The library
 * gets no auth provider, so it has no reason to send a request again. It resumes a broken stream
 * with a GET, which only asks for the events that were missed.
 */
export class HttpLink implements Link {
  onmessage: Link['onmessage'];
  onclose: Link['onclose'];
  readonly hasPerRequestStream: boolean;
  closeReason: string | undefined;
  open = true;
  readonly #http = new HttpClient(() => this.#failLink(TOO_LARGE));
  readonly #transport: Transport;
  readonly #requests = new Map<RequestId | undefined, OpenRequest>();
  /** In-flight messages that expect no response. */
  readonly #pendingSends = new Set<Promise<void>>();
  #lateReply: Promise<unknown> | undefined;
  #stopping: Promise<boolean> | undefined;

  constructor({ url, headers }: Endpoint, kind: 'streamable' | 'sse') {
    const { schedule } = this.#http;
    const fetch: FetchLike = async (...request) =>
      rewriteResponse(await this.#http.fetch(...request), DATA_PATHS);
    const options = { fetch, requestInit: { headers, redirect: 'manual' as const } };
    this.hasPerRequestStream = kind === 'streamable';
    this.#transport = this.hasPerRequestStream
      ? new StreamableHTTPClientTransport(url, { ...options, reconnectionScheduler: schedule })
      : new SSEClientTransport(url, options);
    this.#transport.onmessage = (message) => {
      if (!('method' in message)) this.#requests.get(message.id)?.response.resolve(message);
      if (this.open) this.onmessage?.(message);
    };
    // HTTP+SSE has one stream for all replies, and a new stream would be a new session.
    this.#transport.onerror = (error) => {
      if (error instanceof SseError) this.#failLink('closed its connection');
    };
  }

  start(): Promise<void> {
    return this.#transport.start();
  }

  setProtocolVersion(version: string): void {
    this.#transport.setProtocolVersion?.(version);
  }

  async send(message: JSONRPCMessage, options: TransportSendOptions = {}): Promise<void> {
    if (!this.open) return;
    if ('method' in message && 'id' in message) return this.#sendRequest(message, options);
    if (this.#pendingSends.size >= MAX_PENDING_SENDS)
      return this.#failLink(`left ${MAX_PENDING_SENDS} messages unacknowledged`);
    const sending = this.#transport.send(unwrapExactAnswer(message), options);
    this.#pendingSends.add(sending);
    await sending.finally(() => {
      this.#pendingSends.delete(sending);
      if ('method' in message && message.method === 'notifications/cancelled')
        this.#requests.get(message.params?.requestId as RequestId)?.stream.abort();
    });
  }

  /** Settles with the response, so that a stream that ends without one fails its request at once. */
  async #sendRequest(request: JSONRPCRequest, options: TransportSendOptions): Promise<void> {
    if (request.method === 'tools/call') this.#http.followsRedirects = false;
    const response = Promise.withResolvers<JSONRPCResponse>();
    const stream = new AbortController();
    const onEnd = () => response.reject(new HttpFailure('lost', 'closed the stream'));
    stream.signal.addEventListener('abort', onEnd);
    options.requestSignal?.addEventListener('abort', () => stream.abort());
    this.#requests.set(request.id, { request, response, stream });
    this.#transport
      .send(request, { ...options, requestSignal: stream.signal, onRequestStreamEnd: onEnd })
      .catch(response.reject);
    await response.promise.finally(() => this.#requests.delete(request.id));
  }

  async awaitLateResponse(invocationId: string): Promise<JSONRPCResponse | undefined> {
    const response = this.#requests
      .values()
      .find(({ request }) => request.params?._meta?.[INVOCATION_KEY] === invocationId)?.response;
    this.#lateReply = response?.promise;
    return response?.promise.catch(() => undefined);
  }

  stop(): Promise<boolean> {
    this.#stopping ??= this.#stop();
    return this.#stopping;
  }

  async close(): Promise<void> {}

  async #stop(): Promise<boolean> {
    this.open = false;
    this.onclose?.();
    if (this.#lateReply) {
      this.#http.unref();
      void waitWithTimeout(LATE_TIMEOUT_MS, this.#lateReply).then(() => this.#shutDown());
    } else await this.#shutDown();
    return false;
  }

  async #shutDown(): Promise<void> {
    const transport = this.#transport;
    const shutdown = Promise.allSettled(this.#pendingSends).then(() =>
      transport instanceof StreamableHTTPClientTransport ? transport.terminateSession() : undefined,
    );
    await waitWithTimeout(SHUTDOWN_TIMEOUT_MS, shutdown);
    await transport.close();
    for (const { stream } of this.#requests.values()) stream.abort();
  }

  #failLink(errorMessage: string): void {
    if (this.open) this.closeReason = errorMessage;
    for (const { response } of this.#requests.values())
      response.reject(new HttpFailure('lost', errorMessage));
    void this.stop();
  }
}
