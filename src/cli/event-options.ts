// The ways to give `reins run` its event.
import {
  createUniqueEvent,
  parseEvent,
  parsePayload,
  readDocument,
} from '../harness/runtime/entries/config.ts';
import type { EventInput } from '../harness/runtime/index.ts';
import { ReinsError } from '../harness/format/index.ts';

export interface EventOptions {
  event?: string;
  goal?: string;
  payload?: string;
  source?: string;
  externalId?: string;
}

async function read(file: string): Promise<[text: string, name: string]> {
  return file === '-'
    ? [await readDocument('stdin', process.stdin), 'stdin']
    : [await readDocument(file), file];
}

export async function eventOf(options: EventOptions): Promise<EventInput> {
  const { event, goal, payload, source = 'cli', externalId } = options;
  if (event !== undefined) return parseEvent(...(await read(event)));
  if (goal === undefined)
    throw new ReinsError('invalid_input', 'run needs --event FILE or --goal TEXT');
  return {
    ...(externalId === undefined ? createUniqueEvent(goal, source) : { goal, source, externalId }),
    payload: payload === undefined ? {} : parsePayload(...(await read(payload))),
  };
}
