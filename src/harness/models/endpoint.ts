// A provider's URL and protocol, and the `fetch` that all its requests use.
import { toMs } from '../config/fields.ts';
import type { CandidateConfig } from '../config/provider-config.ts';
import { limitResponse } from './bounded-response.ts';
import { ModelError } from './failure.ts';

export type Protocol =
  'openai-chat' | 'openai-responses' | 'compatible' | 'openrouter' | 'anthropic' | 'google';

export type Address = Pick<CandidateConfig, 'mode'> &
  Partial<Pick<CandidateConfig, 'baseUrl' | 'apiMode' | 'headers' | 'timeout'>>;

export interface Endpoint {
  protocol: Protocol;
  /** Always set, or the packages would read a URL or a key from the environment. */
  baseURL: string;
  apiKey: string | undefined;
  headers: Record<string, string> | undefined;
  fetch: typeof fetch;
}

/** Passed to a package for a server that needs no key, so that it does not read the environment. */
export const NO_KEY = 'none';

/** The idle timeout of Node's `fetch`, and so the default. */
const FETCH_TIMEOUT_MS = 300_000;

const DEFAULT_ORIGINS: Partial<Record<Address['mode'], string>> = {
  openai: 'https://api.openai.com',
  anthropic: 'https://api.anthropic.com',
  google: 'https://generativelanguage.googleapis.com',
};

/** The path suffix of one API method, which people copy from a provider's examples. */
const METHOD_SUFFIX = /\/chat\/completions$|(?<=\/v1)\/(responses|messages)$/;

/** A URL without a path gets the API's default path. Undefined for an in-process model. */
export function getBaseUrl({ mode, baseUrl }: Address): URL | undefined {
  const origin = DEFAULT_ORIGINS[mode];
  if (!origin) return undefined;
  const url = new URL(baseUrl ?? origin);
  url.pathname =
    url.pathname.replace(/\/+$/, '').replace(METHOD_SUFFIX, '') ||
    (mode === 'google' ? '/v1beta' : '/v1');
  return url;
}

function detectProtocol({ mode, apiMode }: Address, { hostname }: URL): Protocol {
  if (mode === 'anthropic' || mode === 'google') return mode;
  if (apiMode === 'responses') return 'openai-responses';
  if (/^api\.openai\.com$|\.(api\.openai|openai\.azure)\.com$/.test(hostname)) return 'openai-chat';
  return /(^|\.)openrouter\.ai$/.test(hostname) ? 'openrouter' : 'compatible';
}

/** Returns the model's idle timeout. */
export function getTimeoutMs({ mode, timeout }: Address): number | undefined {
  if (timeout) return toMs(timeout);
  return DEFAULT_ORIGINS[mode] ? FETCH_TIMEOUT_MS : undefined;
}

let untimedFetch: Promise<typeof fetch> | undefined;

async function loadFetchWithoutTimeout(): Promise<typeof fetch> {
  const undici = await import('undici');
  const dispatcher = new undici.Agent({ headersTimeout: 0, bodyTimeout: 0 });
  return ((url: string, init: object) =>
    undici.fetch(url, { ...init, dispatcher })) as typeof fetch;
}

export function createEndpoint(address: Address, key: string | undefined): Endpoint | undefined {
  const root = getBaseUrl(address);
  if (!root) return undefined;
  const apiKey = key?.trim() || undefined;
  if (apiKey && !/^[ -~]+$/.test(apiKey))
    throw new ModelError('auth', 'It has a line break or a character that no key has.');
  const isLongTimeout = (getTimeoutMs(address) ?? 0) > FETCH_TIMEOUT_MS;
  // llama.cpp advertises keep-alive but closes the connection after a stream, which fails an immediate
  // next request. So plain HTTP uses keep-alive only once the server is known not to be llama.cpp.
  let keepAlive = root.protocol === 'https:';
  return {
    protocol: detectProtocol(address, root),
    baseURL: root.origin + root.pathname,
    apiKey,
    headers: address.headers,
    async fetch(input, init) {
      const url = new URL(input instanceof Request ? input.url : input);
      for (const [name, value] of root.searchParams) url.searchParams.set(name, value);
      const headers = new Headers(init?.headers);
      if (!keepAlive) headers.set('connection', 'close');
      const send = isLongTimeout ? await (untimedFetch ??= loadFetchWithoutTimeout()) : fetch;
      // Following a redirect would send the conversation and any x-api-key to its target.
      const response = await send(url.href, { ...init, headers: [...headers], redirect: 'manual' });
      keepAlive = response.headers.get('server') !== 'llama.cpp';
      if (response.status < 300 || response.status >= 400)
        return limitResponse(response, { signal: init?.signal });
      await response.body?.cancel();
      throw new ModelError('redirect', response.headers.get('location') ?? 'another address');
    },
  };
}
