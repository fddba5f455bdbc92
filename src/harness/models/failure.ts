// Classifies a failed request: its cause, whether a retry can help, and what an operator should fix.
import { hasCode, getErrorMessage } from '../util/errors.ts';
import { type Json, isObject } from '../util/json.ts';

type Kind =
  | 'auth'
  | 'billing'
  | 'not_found'
  | 'redirect'
  | 'request'
  | 'too_long'
  | 'rate_limit'
  | 'overloaded'
  | 'unreachable'
  | 'silent'
  | 'broken';

export interface Failure {
  kind: Kind;
  /** The provider's error message. */
  detail: string;
  status?: number;
  retryAfterMs?: number;
  /** The context window that the provider reported. */
  window?: number;
  /** The connection was lost after it had been made. */
  disconnected?: true;
}

/** A failure that Reins detected. A `cause` from the provider may add detail. */
export class ModelError extends Error {
  readonly kind: Kind;
  readonly window: number | undefined;

  constructor(kind: Kind, detail: string, options?: ErrorOptions & Pick<Failure, 'window'>) {
    super(detail, options);
    this.kind = kind;
    this.window = options?.window;
  }
}

/** The fields that the packages' errors, and errors in a server's stream, may have. */
interface ErrorFields {
  message?: unknown;
  code?: unknown;
  type?: unknown;
  statusCode?: number;
  isRetryable?: boolean;
  responseHeaders?: Record<string, string>;
  responseBody?: string;
}

const MAX_QUOTE_LENGTH = 500;
/** Only this prefix of an error's body is searched. */
const MAX_BODY_LENGTH = 8192;

const DISCONNECTION_CODES = ['ECONNRESET', 'EPIPE', 'UND_ERR_SOCKET', 'UND_ERR_HEADERS_TIMEOUT'];
/** These reject a request before it is processed. A 500, 502 or 504 can follow the processing. */
const UNAVAILABLE_STATUSES = new Set<number | undefined>([409, 503, 529]);

const TOO_LONG =
  /context[ _](length|window|size|limit)|exceed_context|(prompt|input) is too long|(maximum|max) (prompt|model) length|input tokens? (count|exceed)|request[ _]too[ _]large|reduce the length of/i;
const WINDOW_PATTERNS = [
  /"n_ctx": ?(\d+)/,
  /(?:context|prompt|model) (?:length|size|window) (?:is |of )?(?:only )?\(?(\d+)/i,
  /\d+ (?:tokens )?> (\d+)/,
  /(?:tokens allowed \(?|configured limit of )(\d+)/i,
];
const NO_CREDIT = /insufficient_quota|credit balance|insufficient (balance|credits)/i;
const BAD_KEY = /API_KEY_INVALID|API key (not valid|expired)|invalid_api_key|authentication_error/i;

function classifyFailure(
  text: string,
  status: number | undefined,
  isRetryable?: boolean,
): Kind | undefined {
  if (status === 401 || status === 403 || BAD_KEY.test(text)) return 'auth';
  if (status === 402 || NO_CREDIT.test(text)) return 'billing';
  // A 429 also mentions tokens, but is transient unless one request exceeds the whole rate limit.
  if (status === 429) return /request too large/i.test(text) ? 'too_long' : 'rate_limit';
  if (status === 413 || TOO_LONG.test(text)) return 'too_long';
  if (status === 404) return 'not_found';
  if (status === undefined) return isRetryable ? 'unreachable' : undefined;
  if (status === 408 || status === 409 || status >= 500) return 'overloaded';
  return status >= 400 ? 'request' : undefined;
}

function getDelayMs({ responseHeaders: headers = {} }: ErrorFields, text: string, now: number) {
  const header = headers['retry-after'] ?? '';
  const delayMs = [
    Number.parseFloat(headers['retry-after-ms'] ?? ''),
    /^[\d.]+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - now,
    // Google reports it in the body.
    Number(/"retryDelay": ?"([\d.]+)s"/.exec(text)?.[1]) * 1000,
  ].find(Number.isFinite);
  return delayMs === undefined ? undefined : Math.max(0, Math.ceil(delayMs));
}

/** Servers nest the message in many ways, and a package parses only its own provider's format. */
function extractBodyMessage(body: Json | undefined): string | undefined {
  if (Array.isArray(body)) return extractBodyMessage(body[0]);
  if (!isObject(body)) return typeof body === 'string' ? body : undefined;
  const text =
    extractBodyMessage(body.error) ??
    extractBodyMessage(body.message) ??
    extractBodyMessage(body.detail);
  const upstream = isObject(body.metadata) && extractBodyMessage(body.metadata.raw);
  return upstream ? `${text}: ${upstream}` : text;
}

function extractErrorMessage(error: unknown, { message, responseBody }: ErrorFields): string {
  const fallback = typeof message === 'string' ? message : getErrorMessage(error);
  if (!responseBody) return fallback;
  try {
    return extractBodyMessage(JSON.parse(responseBody) as Json) ?? fallback;
  } catch {
    return responseBody.trimStart().startsWith('<') ? fallback : responseBody;
  }
}

/** `error` and its causes, outermost first. */
function getCauseChain(error: unknown): Error[] {
  const chain: Error[] = [];
  for (let cause = error; cause instanceof Error && !chain.includes(cause); cause = cause.cause)
    chain.push(cause);
  return chain;
}

export function parseFailure(thrown: unknown, now: number): Failure {
  const chain = getCauseChain(thrown);
  // A package wraps an error that Reins raises while the package reads the body.
  const root = chain.at(-1);
  if (root instanceof ModelError && root.cause === undefined)
    return { kind: root.kind, detail: root.message, window: root.window };
  const modelError = thrown instanceof ModelError ? thrown : undefined;
  const error = modelError ? modelError.cause : thrown;
  const reported: ErrorFields = typeof error === 'object' && error !== null ? error : {};
  const { statusCode, code, type, responseBody = '' } = reported;
  const rawStatus = statusCode ?? (typeof code === 'number' ? code : 0);
  const status = rawStatus >= 400 && rawStatus < 600 ? rawStatus : undefined;
  const detail = extractErrorMessage(error, reported);
  // These errors quote the model's output, which must not be classified as the provider's message.
  if (error instanceof Error && /^AI_(JSONParse|TypeValidation|InvalidResponse)/.test(error.name))
    return { kind: 'broken', detail };
  const text = [code, type, detail, responseBody]
    .map((field) => (typeof field === 'string' ? field.slice(0, MAX_BODY_LENGTH) : ''))
    .join(' ');
  const started = modelError !== undefined || rawStatus === 200;
  const kind =
    classifyFailure(text, status, !started && reported.isRetryable) ??
    (started ? 'broken' : 'request');
  const window = WINDOW_PATTERNS.map((regex) => Number(regex.exec(text)?.[1])).find(
    (n) => n >= 256,
  );
  const failure = { kind, detail, status, window, retryAfterMs: getDelayMs(reported, text, now) };
  const disconnected = chain.some((cause) => hasCode(cause, ...DISCONNECTION_CODES));
  return disconnected ? { ...failure, disconnected } : failure;
}

/** Whether the model may have processed a request that failed before any output or usage arrived. */
export function mayBeBilled({ kind, status, disconnected }: Failure): boolean {
  switch (kind) {
    case 'auth':
    case 'billing':
    case 'not_found':
    case 'redirect':
    case 'too_long':
    case 'rate_limit':
      return false;
    case 'unreachable':
      return disconnected === true;
    case 'request':
      return status === undefined;
    case 'overloaded':
      return !UNAVAILABLE_STATUSES.has(status);
    case 'silent':
    case 'broken':
      return true;
  }
}

/** Whether the same request may succeed later. */
export function isTransient({ kind }: Failure): boolean {
  return ['rate_limit', 'overloaded', 'unreachable', 'silent', 'broken'].includes(kind);
}

/** The fields of the failed model that a message needs. */
export interface Subject {
  /** Such as "gpt-5 at api.openai.com". */
  title: string;
  field: string;
  apiKeyEnv?: string | undefined;
  remote: boolean;
}

/** Returns a sentence that describes the failure. The provider's message is masked before truncation. */
export function describeFailure(
  { kind, detail, status }: Failure,
  { title }: Subject,
  mask: (text: string) => string,
): string {
  const line = mask(detail).replace(/\s+/g, ' ').trim().replace(/\.$/, '');
  const quote =
    line.length > MAX_QUOTE_LENGTH ? `${line.slice(0, MAX_QUOTE_LENGTH).toWellFormed()}…` : line;
  if (kind === 'silent') return `${title} was silent for ${quote}.`;
  if (kind === 'redirect') return `${title} redirects to ${quote}.`;
  const summary = {
    auth: 'did not accept the key',
    billing: 'has no credit left',
    not_found: 'was not found',
    request: status ? 'refused the request' : 'failed',
    too_long: 'found the request too long',
    rate_limit: 'is rate limited',
    overloaded: 'had a server error',
    unreachable: 'could not be reached',
    broken: 'broke off its reply',
  }[kind];
  return `${title} ${summary}${status ? ` (HTTP ${status})` : ''}${quote && `: ${quote}`}.`;
}

/** Returns advice for a failure that persisted after retries. */
export function getFailureAdvice({ kind }: Failure, { field, apiKeyEnv, remote }: Subject): string {
  switch (kind) {
    case 'auth':
      return apiKeyEnv
        ? `Check the value of ${apiKeyEnv}, and that the key may use this model.`
        : `Check the key${remote ? `: ${field}.apiKeyEnv names the variable that holds it` : ''}.`;
    case 'billing':
      return "Add credit to the provider's account, or raise its quota.";
    case 'too_long':
      return `Choose a model with a larger context window, or correct ${field}.contextWindow or profile.maxTokens.`;
    case 'rate_limit':
    case 'overloaded':
      return 'Try again later, or add provider.fallbacks.';
    case 'silent':
      return `If the model is only slow, raise ${field}.timeout.`;
    case 'redirect':
      return `Redirects are never followed. If you trust that address, put it in ${field}.baseUrl.`;
    case 'unreachable':
      return remote ? `Check that the server is up, and ${field}.baseUrl.` : 'Try again later.';
    case 'broken':
      return remote
        ? `Check the connection, and that ${field}.baseUrl is the address of the API.`
        : 'Try again later.';
    case 'not_found':
      return remote ? `Check ${field}.model and ${field}.baseUrl.` : `Check ${field}.binding.`;
    case 'request':
      return remote
        ? `Check ${field}.model, and that it takes tools and this config's settings.`
        : `Check the model that ${field}.binding names.`;
  }
}
