import { z } from 'zod';
import { mapExactNumbers, toDouble } from '../util/json-codec/exact-number.ts';
import { computeJsonDigest } from '../util/json.ts';
import { exactText, version } from './fields.ts';

const MAX_GOAL_BYTES = 64 * 1024;
const MAX_CONTEXT_ENTRIES = 64;

/** Normalises a time to UTC, keeping every significant digit of the fraction. */
function toUtc(time: string): string {
  const fraction = /\.\d*[1-9]/.exec(time)?.[0] ?? '';
  return `${new Date(time).toISOString().slice(0, 19)}${fraction}Z`;
}

const TIME_ERROR = 'must be an RFC 3339 time with its zone, such as 2027-01-31T09:00:00Z';

/** Also accepts the output of databases and `date`: a space for "T", and a zone like +01 or +0100. */
export const timestamp = z
  .string(TIME_ERROR)
  .trim()
  .toUpperCase()
  .overwrite((time) =>
    time
      .replace(/^(.{10}) /, '$1T')
      .replace(
        /(?<=:\d\d(?:\.\d+)?) ?([+-]\d\d)(\d\d)?$/,
        (_, hours, minutes = '00') => `${hours}:${minutes}`,
      ),
  )
  .pipe(z.iso.datetime({ offset: true, error: TIME_ERROR }))
  .transform(toUtc);

/** Go's zero value for a time. */
const ZERO_TIME = '0001-01-01T00:00:00Z';

export const eventSchema = z
  .strictObject({
    $schema: z.string().optional(),
    version,
    goal: z
      .string()
      .trim()
      .min(1, 'must not be empty')
      .refine((goal) => Buffer.byteLength(goal) <= MAX_GOAL_BYTES, 'is over the limit of 64 KiB')
      .describe('What the agent is to do.'),
    source: exactText.describe('Where it comes from.'),
    externalId: exactText.describe('Its id there.'),
    occurredAt: z
      .union([z.literal(''), timestamp], TIME_ERROR)
      .transform((time) => (time === '' || time === ZERO_TIME ? undefined : time))
      .optional()
      .describe('An RFC 3339 time, with its zone.'),
    payload: z
      .record(z.string(), z.json())
      .default({})
      .describe('Any JSON by name. The model gets it, marked as data.'),
    context: z
      .record(z.string(), z.string())
      .refine(
        (context) => Object.keys(context).length <= MAX_CONTEXT_ENTRIES,
        'has over 64 entries',
      )
      .default({})
      .describe('Strings by name. The model gets them, marked as data.'),
  })
  .transform(({ $schema, ...event }) => event);

export type EventInput = z.input<typeof eventSchema>;
export type RunEvent = z.output<typeof eventSchema>;

/** Equal events get the same run id. The goal is compared in NFC, and other fields byte for byte. */
export function computeRunId(event: RunEvent): string {
  // The ids of stored runs hash each number as its nearest double.
  const payload = mapExactNumbers(event.payload, (number) =>
    Number.isFinite(toDouble(number)) ? toDouble(number) : number,
  );
  return computeJsonDigest({ ...event, payload, goal: event.goal.normalize('NFC') }).slice(0, 32);
}

/** Creates an event with a random `externalId`, so that it always starts a new run. */
export function createUniqueEvent(goal: string, source: string): EventInput {
  return { goal, source, externalId: crypto.randomUUID() };
}
