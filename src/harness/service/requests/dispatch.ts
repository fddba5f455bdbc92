// Request definitions, and the validation that precedes every handler.
import { z } from 'zod';
import { type ErrorCode, ReinsError, getErrorMessage } from '../../util/errors.ts';
import type { Desktop } from '../platform.ts';

/**
 * `desktop`: the platform must have a `Desktop`. `drop`: in addition, the transport must confirm that
 * the operator dropped the file at `path`, or a client could have any path read.
 */
type Requirement = 'none' | 'desktop' | 'drop';

interface RequestDefinition {
  requires: Requirement;
  schema: z.ZodType;
  handle: (parameters: never, desktop: Desktop) => unknown;
}

export type ParametersOf<Definition extends RequestDefinition> = z.output<Definition['schema']>;

export const defineRequest = <Schema extends z.ZodType, Reply>(
  schema: Schema,
  handle: (parameters: z.output<Schema>) => Reply,
) => ({ requires: 'none' as const, schema, handle });

export const defineDesktopRequest = <Schema extends z.ZodType, Reply>(
  schema: Schema,
  handle: (parameters: z.output<Schema>, desktop: Desktop) => Reply,
) => ({ requires: 'desktop' as const, schema, handle });

export const defineDropRequest = <Schema extends z.ZodType<{ path: string }>, Reply>(
  schema: Schema,
  handle: (parameters: z.output<Schema>) => Reply,
) => ({ requires: 'drop' as const, schema, handle });

export interface IncomingRequest {
  /** Whether the transport authenticated the sender. */
  trusted: boolean;
  /** Whether the transport took `payload.path` from a file that the operator dropped. */
  dropped?: boolean;
  channel: unknown;
  payload?: unknown;
}

export interface Failure {
  code: ErrorCode | 'internal';
  message: string;
  /** For `missing_secret`: the names of the missing secrets. */
  names: readonly string[];
}

export type Outcome<Value> = { ok: true; value: Value } | { ok: false; failure: Failure };

/** Validates a request and calls its handler. Never rejects: an error is returned as a `Failure`. */
export async function dispatchRequest(
  definitions: Record<string, RequestDefinition>,
  desktop: Desktop | undefined,
  { trusted, dropped, channel, payload }: IncomingRequest,
): Promise<Outcome<unknown>> {
  try {
    if (!trusted) throw new ReinsError('refused', 'The request did not come from the console.');
    const definition =
      typeof channel === 'string' && Object.hasOwn(definitions, channel) && definitions[channel];
    if (!definition) throw new ReinsError('invalid_input', 'There is no such request.');
    const { requires, schema, handle } = definition;
    if (requires !== 'none' && !desktop)
      throw new ReinsError('refused', `The request ${channel} needs the desktop app.`);
    if (requires === 'drop' && !dropped)
      throw new ReinsError('refused', 'Only a dropped file can be sent.');
    const parsed = schema.safeParse(payload);
    if (!parsed.success) throw new ReinsError('invalid_input', z.prettifyError(parsed.error));
    // Only a handler that requires `desktop` can declare the parameter.
    return { ok: true, value: await handle(parsed.data as never, desktop as Desktop) };
  } catch (error) {
    const { code, names } =
      error instanceof ReinsError ? error : { code: 'internal' as const, names: [] };
    return { ok: false, failure: { code, names, message: getErrorMessage(error) } };
  }
}
