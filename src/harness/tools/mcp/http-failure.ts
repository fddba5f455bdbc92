import { STATUS_CODES } from 'node:http';
import { SdkHttpError } from '@modelcontextprotocol/client';

const MAX_DETAIL_CHARS = 300;
/** Statuses that mean the call was not executed. Any other, such as 504 or 408, leaves that unknown. */
const REFUSAL_STATUSES = new Set([400, 401, 403, 404, 405, 406, 413, 415, 422, 429]);

/** A request that got no MCP response. `message` completes "The server …". */
export class HttpFailure extends Error {
  /** `unsent`: no connection was made. `refused`: not executed. `lost`: possibly executed. */
  readonly kind: 'unsent' | 'refused' | 'lost';
  readonly status: number | undefined;

  constructor(kind: HttpFailure['kind'], message: string, status?: number) {
    super(message);
    this.kind = kind;
    this.status = status;
  }
}

function getErrorDetail({ status, data, message }: SdkHttpError): string {
  if (status === 401) return 'It needs a valid bearer token, named by authEnv';
  // The library's message contains the redirect target.
  if (status < 400) return /Redirect .*?(?= \(redirectPolicy)/.exec(message)?.[0] ?? '';
  return 'text' in data && typeof data.text === 'string' ? data.text : '';
}

/** Returns the HTTP failure that `error` is or wraps, if any. */
export function parseHttpFailure(
  error: unknown,
  mask: (text: string) => string,
): HttpFailure | undefined {
  if (error instanceof HttpFailure) return error;
  if (!(error instanceof SdkHttpError))
    return error instanceof Error ? parseHttpFailure(error.cause, mask) : undefined;
  const { status } = error;
  const detail = mask(getErrorDetail(error)).replace(/\s+/g, ' ').trim().slice(0, MAX_DETAIL_CHARS);
  const messageParts = [`answered HTTP ${status}`, STATUS_CODES[status], detail && `(${detail})`];
  const kind = REFUSAL_STATUSES.has(status) ? 'refused' : 'lost';
  return new HttpFailure(kind, messageParts.filter(Boolean).join(' '), status);
}
