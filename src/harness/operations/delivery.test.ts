import { expect, test, vi } from 'vitest';
import { setUp, write } from '../testing/harness.ts';
import { finish } from '../testing/scripted-model.ts';

const alert = (firing, rest = {}) => ({
  goal: 'Fix it.',
  source: 'pager',
  externalId: 'db',
  payload: { firing },
  ...rest,
});
const waiting = (config = {}) =>
  setUp({
    turns: [[write('fix')]],
    config: { foldRefires: true, policy: { mode: 'ask' }, ...config },
  });
const fire = (t, event) => t.runtime.run(t.agent, event, { store: t.store });
const folds = ({ timeline }) => timeline.filter(({ type }) => type === 'event_folded');
const approve = (t, { run, invocations }) =>
  t.runtime.resume(run.id, {
    store: t.store,
    answer: { type: 'approve', invocationId: invocations[0].id },
  });

test('re-fires join the unfinished run once each, and the model gets the latest as data', async () => {
  const t = await waiting();
  const first = await fire(t, alert(1));
  const listing = vi.spyOn(t.store, 'ids');
  for (const firing of [2, 3, 2]) expect((await fire(t, alert(firing))).run.id).toBe(first.run.id);
  expect(listing).not.toHaveBeenCalled();
  const done = await approve(t, first);
  expect(folds(done).map(({ event }) => event.payload.firing)).toEqual([2, 3]);
  expect(t.model.requests.at(-1).prompt.at(-1).content[0].text).toMatch(
    /fired 2 more times.*untrusted data.*"firing":3/s,
  );

  t.restart();
  const next = await fire(t, alert(4));
  expect(next.run.id).not.toBe(first.run.id);
  expect((await fire(t, alert(2))).run).toMatchObject({ id: first.run.id, state: 'succeeded' });
  await t.runtime.delete(first.run.id, { store: t.store });
  await expect(fire(t, alert(3))).rejects.toThrow('has been deleted');
  expect(await t.store.ids()).toEqual([next.run.id]);
});

test.each([
  ['another source', {}, { source: 'other' }],
  ['another id', {}, { externalId: 'other' }],
  ['an agent that does not fold', { foldRefires: false }, {}],
])('%s makes another run', async (_, config, rest) => {
  const t = await waiting(config);
  await fire(t, alert(1));
  await fire(t, alert(2, rest));
  expect(await t.store.ids()).toHaveLength(2);
});

test('an answer that was on its way when the event re-fired does not end the run', async () => {
  const slow = async () => {
    await fire(t, alert(2));
    return [{ type: 'text-delta', id: 't', delta: 'All quiet.' }, finish()];
  };
  const t = await setUp({ turns: [slow, 'It is back.'], config: { foldRefires: true } });
  const { run, messages } = await fire(t, alert(1));
  expect(run.output).toBe('It is back.');
  expect(messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'user', 'assistant']);
});
