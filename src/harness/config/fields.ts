// Field types that the config and event schemas share. Each normalises as it validates.
import ms from 'ms';
import { z } from 'zod';

const NANOSECONDS_PER_MS = 1e6;
/** Timers overflow at 24.8 days. */
const MAX_DURATION_NS = ms('24d') * NANOSECONDS_PER_MS;

export const effect = z.enum(['read', 'write']);

export const pluginId = z
  .string()
  .max(100)
  .regex(
    /^(?!reins(\.|$))[a-z\d][a-z\d_-]*(\.[a-z\d][a-z\d_-]*)*$/,
    'must be lower-case letters, digits, "_" and "-", joined by dots, and not start with "reins."',
  );

const allowAbsent = (text: z.ZodString) => text.transform((input) => input || undefined).optional();

/** Not trimmed, since a prompt or another system's id must stay exact. */
export const exactText = allowAbsent(z.string());
export const optionalText = allowAbsent(z.string().trim());

/** JSON silently parses the "\t" of "C:\temp" as a tab. */
export const pathText = z
  .string()
  .refine(
    (text) => !/^([A-Za-z]:|\.\.?)[\b\f\n\r\t]\S/.test(text),
    'has a backslash that JSON read as a control character. Write it twice, or use "/"',
  );
export const optionalPath = allowAbsent(pathText.trim());

export const createLabelField = (fallback: string) =>
  z
    .string()
    .trim()
    .max(256)
    .default(fallback)
    .transform((text) => text || fallback);

export const version = createLabelField('v1').describe('A label of your own.');

export const createSortedSetField = <T extends z.ZodType<string>>(item: T) =>
  z
    .array(item)
    .default([])
    .transform((items) => [...new Set(items)].sort());

export const stringMap = z.record(z.string(), z.string()).default({});

const VARIABLE = /^(?:[A-Za-z_][\w()]*)?$/;
const VARIABLE_ERROR = 'must be the name of an environment variable, not its value';
export const variableName = z.string().min(1).regex(VARIABLE, VARIABLE_ERROR);
export const optionalVariableName = allowAbsent(z.string().trim().regex(VARIABLE, VARIABLE_ERROR));

/** Headers are stored with the run, so they must contain no credential. */
export const plainHeaders = z
  .record(
    z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, 'must have no spaces, colons or accents'),
    z.string().regex(/^[\t -~]*$/, 'must be plain ASCII text'),
  )
  .superRefine((headers, context) => {
    for (const name of Object.keys(headers)) {
      if (!/authorization|cookie|api-?key|(^|-)(token|secret)$/i.test(name)) continue;
      const message =
        'looks like a credential, and headers are stored with the run. Name its variable instead';
      context.addIssue({ code: 'custom', path: [name], message });
    }
  })
  .default({});

export const isLoopback = (host: string) => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(host);

export const httpUrl = z
  .url({ protocol: /^https?$/, error: 'must be an http or https address' })
  .refine(
    (url) => !URL.parse(url)?.username && !URL.parse(url)?.password,
    'must not contain credentials',
  );

/** Converts text such as "90s" or "1h30m" to milliseconds. Returns NaN if it is invalid. */
export function parseDuration(text: string): number {
  // The match takes quadratic time on a long sequence of digits.
  const terms = (text.length <= 100 && text.match(/[\d.]+ ?[a-z]+/gi)) || [];
  if (terms.length === 0 || terms.join('').replaceAll(' ', '') !== text.replaceAll(' ', ''))
    return NaN;
  return terms.reduce((sum, term) => sum + ms(term as ms.StringValue), 0);
}

/** Outputs nanoseconds. A value below `minimumNs` was most likely meant as seconds or milliseconds. */
export const createDurationField = (fallback: ms.StringValue, minimumNs = NANOSECONDS_PER_MS) =>
  z
    .union([z.int().min(0), z.string()], 'must be a duration such as "90s", or whole nanoseconds')
    .optional()
    .transform((value, context) => {
      const ns =
        typeof value === 'string'
          ? Math.round(parseDuration(value) * NANOSECONDS_PER_MS)
          : (value ?? 0);
      if (ns === 0) return ms(fallback) * NANOSECONDS_PER_MS;
      if (ns >= minimumNs && ns <= MAX_DURATION_NS) return ns;
      const message =
        ns < minimumNs
          ? 'is under a millisecond, since a plain number counts nanoseconds. Give a unit, as in "90s"'
          : 'must be a duration such as "90s", of at most 24 days';
      context.addIssue({ code: 'custom', message });
      return z.NEVER;
    });

export const toMs = (nanoseconds: number) => nanoseconds / NANOSECONDS_PER_MS;
