// The WIT world's `fetch`. The built-in one is unsuitable: it can send a request twice, and does
// not report whether anything was sent.
import http from 'node:http';
import https from 'node:https';
import { getErrorMessage } from '../util/errors.ts';
import { isHostGranted } from './hosts.ts';
import { LIMITS } from '../config/plugin-manifest.ts';

export interface HttpRequest {
  method: string;
  url: string;
  headers: [string, string][];
  body: Uint8Array;
  followRedirects: boolean;
}

export interface HttpResponse {
  status: number;
  url: string;
  headers: [string, string][];
  body: Uint8Array;
}

export class HttpError extends Error {
  readonly tag: 'denied' | 'unsent' | 'unanswered';

  constructor(tag: HttpError['tag'], message: string) {
    super(message);
    this.tag = tag;
  }
}

interface Hop {
  method: string;
  url: URL;
  headers: Headers;
  body: Uint8Array;
}

const MAX_REDIRECTS = 5;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const SAFE_METHODS = new Set(['GET', 'HEAD']);
/** These belong to the connection, and `host` could address another site behind the same server. */
const RESERVED_HEADER =
  /^(host|connection|upgrade|expect|te|trailer|transfer-encoding|content-length|accept-encoding|proxy-.*)$/;
/** Any other header may be a credential, so it does not follow a redirect to another origin. */
const SAFE_HEADER = /^(accept|accept-language|content-type|user-agent)$/;
const TOO_LARGE = `is over the limit of ${LIMITS.transferBytes / 2 ** 20} MiB`;

const filterHeaders = (headers: Headers, test: (name: string) => boolean) =>
  new Headers([...headers].filter(([name]) => test(name)));

function buildFirstHop({ method, url, headers, body }: HttpRequest): Hop {
  try {
    if (!/^(?!connect$|trace$)[a-z]+$/i.test(method)) throw new Error('its method is not allowed');
    if (body.length > LIMITS.transferBytes) throw new Error(`its body ${TOO_LARGE}`);
    const input = filterHeaders(new Headers(headers), (name) => !RESERVED_HEADER.test(name));
    for (const [name, value] of input) http.validateHeaderValue(name, value);
    if (!input.has('user-agent')) input.set('user-agent', 'reins-plugin');
    return { method: method.toUpperCase(), url: new URL(url), headers: input, body };
  } catch (error) {
    throw new HttpError('denied', `The request is malformed: ${getErrorMessage(error)}.`);
  }
}

function buildRedirectHop(hop: Hop, status: number, location: string): Hop {
  const url = URL.parse(location, hop.url.href);
  if (!url) throw new HttpError('denied', `${hop.url.host} redirected to a malformed address.`);
  const headers = filterHeaders(
    hop.headers,
    (name) => url.origin === hop.url.origin || SAFE_HEADER.test(name),
  );
  const becomesGet = status === 303 ? hop.method !== 'HEAD' : status < 303 && hop.method === 'POST';
  if (!becomesGet) return { ...hop, url, headers };
  headers.delete('content-type');
  return { method: 'GET', url, headers, body: new Uint8Array() };
}

async function readResponse(incoming: http.IncomingMessage, url: URL): Promise<HttpResponse> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of incoming as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes > LIMITS.transferBytes) throw new Error(`the response ${TOO_LARGE}`);
    chunks.push(chunk);
  }
  const headers = Object.entries(incoming.headersDistinct).flatMap(([name, values = []]) =>
    values.map((value): [string, string] => [name, value]),
  );
  return {
    status: incoming.statusCode ?? 500,
    url: url.href,
    headers,
    body: Buffer.concat(chunks),
  };
}

/** Reuses no connection: if the server had just closed it, the outcome would be unknown. */
async function sendHop({ method, url, headers, body }: Hop, signal: AbortSignal) {
  const isSecure = url.protocol === 'https:';
  let connected = false;
  try {
    const incoming = await new Promise<http.IncomingMessage>((resolve, reject) => {
      const length = body.length > 0 && { 'content-length': body.length };
      const options = { method, headers: { ...Object.fromEntries(headers), ...length }, signal };
      (isSecure ? https : http)
        .request(url, { ...options, agent: false }, resolve)
        .on('socket', (socket) =>
          socket.once(isSecure ? 'secureConnect' : 'connect', () => (connected = true)),
        )
        .on('error', reject)
        .on('close', () => reject(new Error('the connection closed')))
        .end(body.length > 0 ? body : undefined);
    });
    return await readResponse(incoming, url);
  } catch (error) {
    const cause = getErrorMessage(error) || (error as NodeJS.ErrnoException).code;
    throw connected
      ? new HttpError('unanswered', `A request to ${url.host} got no whole answer (${cause}).`)
      : new HttpError('unsent', `${url.host} could not be reached (${cause}).`);
  }
}

/** Checks the host of the request and of each redirect. Rejects only with an `HttpError`. */
export async function fetchFromGrantedHost(
  hosts: string[],
  request: HttpRequest,
  signal: AbortSignal,
): Promise<HttpResponse> {
  let hop = buildFirstHop(request);
  let mayHaveActed = false;
  try {
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      if (!isHostGranted(hosts, hop.url)) {
        const address = `${hop.url.protocol}//${hop.url.host}`;
        const subject = redirects > 0 ? `A redirect leads to ${address}, which` : address;
        throw new HttpError('denied', `${subject} is not among the plugin's hosts.`);
      }
      const response = await sendHop(hop, signal);
      const location = response.headers.find(([name]) => name === 'location')?.[1];
      if (!request.followRedirects || !location || !REDIRECTS.has(response.status)) return response;
      mayHaveActed ||= !SAFE_METHODS.has(hop.method);
      hop = buildRedirectHop(hop, response.status, location);
    }
    throw new HttpError('denied', `The request was redirected more than ${MAX_REDIRECTS} times.`);
  } catch (error) {
    // A server often redirects after it has acted, so a failed later hop leaves the outcome unknown.
    throw mayHaveActed ? new HttpError('unanswered', getErrorMessage(error)) : error;
  }
}
