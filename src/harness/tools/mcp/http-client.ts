import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import type { Socket } from 'node:net';
import { ReadableStream } from 'node:stream/web';
import { type FetchLike, isJSONRPCRequest } from '@modelcontextprotocol/client';
import { HttpFailure } from './http-failure.ts';
import { MAX_MESSAGE_MIB, TOO_LARGE } from './link.ts';

const MAX_REDIRECTS = 5;
/** Only the start of an error's body is parsed or quoted. */
const MAX_ERROR_BYTES = 2 ** 20;
const MAX_MESSAGE_BYTES = MAX_MESSAGE_MIB * 2 ** 20;
const BODYLESS_STATUSES = new Set([204, 205, 304]);
/** No keep-alive: if the server had just closed a reused connection, a write's outcome would be unknown. */
const AGENTS = { http: new http.Agent(), https: new https.Agent() };

/** When every address of a hostname refuses the connection, the error has only a code. */
const getRootCause = (error: NodeJS.ErrnoException) => error.message || error.code;

/** Whether the library parses a successful response event by event. It reads any other body whole. */
function isEventStream({ method = 'GET', headers, body }: RequestInit, incoming: IncomingMessage) {
  if (!/^text\/event-stream\s*(;|$)/i.test(incoming.headers['content-type'] ?? '')) return false;
  if (method === 'GET') return true;
  return (
    incoming.statusCode !== 202 &&
    new Headers(headers).get('accept')?.includes('text/event-stream') === true &&
    typeof body === 'string' &&
    isJSONRPCRequest(JSON.parse(body))
  );
}

/**
 * One server's HTTP client. The built-in `fetch` is unsuitable: it resends a request after a 421,
 * times out after five idle minutes, and does not report whether anything was sent.
 */
export class HttpClient {
  /** Must be cleared before the first call: following a redirect resends the request. */
  followsRedirects = true;
  /** The latest redirect target of each URL. */
  readonly #redirectTargets = new Map<string, URL>();
  readonly #sockets = new Set<Socket>();
  readonly #onTooLarge: () => void;
  #keepsProcessAlive = true;

  constructor(onTooLarge: () => void) {
    this.#onTooLarge = onTooLarge;
  }

  /** Follows only same-origin redirects, so that no other origin receives a credential. */
  readonly fetch: FetchLike = async (address, init = {}) => {
    const input = new URL(address);
    for (let redirects = 0; ; redirects++) {
      const url = this.#redirectTargets.get(input.href) ?? input;
      const incoming = await this.#sendRequest(url, init);
      const { statusCode, headers } = incoming;
      const keepsMethod = statusCode === 307 || statusCode === 308;
      const next = keepsMethod && headers.location ? URL.parse(headers.location, url.href) : null;
      if (next?.origin !== input.origin || !this.followsRedirects || redirects === MAX_REDIRECTS)
        return this.#buildResponse(incoming, init);
      incoming.destroy();
      this.#redirectTargets.set(input.href, next);
    }
  };

  /** Stops current and future requests from keeping this process alive. */
  unref(): void {
    this.#keepsProcessAlive = false;
    for (const socket of this.#sockets) socket.unref();
  }

  readonly schedule = (callback: () => void, delayMs: number) => {
    const timer = setTimeout(callback, delayMs);
    if (!this.#keepsProcessAlive) timer.unref();
    return () => clearTimeout(timer);
  };

  #sendRequest(url: URL, { method, headers, body, signal }: RequestInit): Promise<IncomingMessage> {
    const isSecure = url.protocol === 'https:';
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const request = (isSecure ? https : http).request(url, {
        method,
        headers: Object.fromEntries(new Headers(headers)),
        agent: isSecure ? AGENTS.https : AGENTS.http,
      });
      const abort = () => request.destroy();
      signal?.addEventListener('abort', abort);
      request.once('close', () => signal?.removeEventListener('abort', abort));
      let connected = false;
      request.once('socket', (socket) => {
        connected = !socket.connecting;
        socket.once(isSecure ? 'secureConnect' : 'connect', () => (connected = true));
        socket.once('close', () => this.#sockets.delete(socket));
        this.#sockets.add(socket);
        if (!this.#keepsProcessAlive) socket.unref();
      });
      request.on('error', (error) =>
        reject(
          connected
            ? new HttpFailure('lost', `dropped the connection (${getRootCause(error)})`)
            : new HttpFailure(
                'unsent',
                `could not be reached at ${url.host} (${getRootCause(error)})`,
              ),
        ),
      );
      request.once('response', resolve);
      request.end(typeof body === 'string' ? body : undefined);
    });
  }

  #buildResponse(incoming: IncomingMessage, init: RequestInit): Response {
    const { statusCode: status = 500, headersDistinct } = incoming;
    const headers = Object.entries(headersDistinct).map(([name, values = []]): [string, string] => [
      name,
      values.join(', '),
    ]);
    if (!BODYLESS_STATUSES.has(status))
      return new Response(ReadableStream.from(this.#readBody(incoming, init)), { status, headers });
    incoming.destroy();
    return new Response(null, { status, headers });
  }

  /** Truncates an error's body instead of failing, so that its status is still reported. */
  async *#readBody(incoming: IncomingMessage, init: RequestInit): AsyncGenerator<Uint8Array> {
    const isError = (incoming.statusCode ?? 500) >= 300;
    const hasEvents = isEventStream(init, incoming);
    let bytes = 0;
    try {
      for await (const chunk of incoming as AsyncIterable<Buffer>) {
        bytes += chunk.length;
        if (bytes > MAX_MESSAGE_BYTES) break;
        yield chunk;
        if (isError && bytes > MAX_ERROR_BYTES) return;
        if (!isError && hasEvents && (chunk.includes('\n\n') || chunk.includes('\r\n\r\n')))
          bytes = 0;
      }
    } catch {
      throw new HttpFailure('lost', 'dropped the connection');
    }
    if (bytes <= MAX_MESSAGE_BYTES) return;
    this.#onTooLarge();
    throw new HttpFailure('lost', TOO_LARGE);
  }
}
