import { expect, test, vi } from 'vitest';
import { ReinsError } from '../../util/errors.ts';
import { batchChanges } from '../change-events.ts';
import { runParameters } from '../fields.ts';
import {
  defineDesktopRequest,
  defineDropRequest,
  defineRequest,
  dispatchRequest,
} from './dispatch.ts';

const request = { trusted: true, channel: 'run.resume', payload: { runId: 'a'.repeat(32) } };

test.each([
  ['another sender', { trusted: false }, 'refused'],
  ['an unknown channel', { channel: 'toString' }, 'invalid_input'],
  ['an extra field', { payload: { ...request.payload, force: true } }, 'invalid_input'],
  ['a desktop request without a desktop', { channel: 'reveal' }, 'refused'],
  ['a drop without a desktop', { channel: 'drop', dropped: true }, 'refused'],
  ['a drop that the transport did not confirm', { channel: 'drop', desktop: {} }, 'refused'],
])('%s never reaches a handler', async (_name, { desktop, ...overrides }, code) => {
  const handler = vi.fn();
  const definitions = {
    'run.resume': defineRequest(runParameters, handler),
    reveal: defineDesktopRequest(runParameters, handler),
    drop: defineDropRequest(runParameters, handler),
  };
  const outcome = await dispatchRequest(definitions, desktop, { ...request, ...overrides });
  expect(outcome).toMatchObject({ ok: false, failure: { code } });
  expect(handler).not.toHaveBeenCalled();
});

test('an error becomes a value with no stack', async () => {
  const error = new ReinsError('missing_secret', 'No key.', { names: ['KEY'] });
  const definitions = { 'run.resume': defineRequest(runParameters, () => Promise.reject(error)) };
  expect(await dispatchRequest(definitions, undefined, request)).toEqual({
    ok: false,
    failure: { code: 'missing_secret', message: 'No key.', names: ['KEY'] },
  });
});

test('a burst of changes is one batch without repeats', async () => {
  const batch = await new Promise((resolve) => {
    const emitChange = batchChanges(resolve);
    for (const runId of ['a', 'b', 'a', 'a']) emitChange({ type: 'live', runId });
  });
  expect(batch).toEqual([
    { type: 'live', runId: 'a' },
    { type: 'live', runId: 'b' },
  ]);
});
