import { expect, test } from 'vitest';
import { z } from 'zod';
import { createRuntime, defineTool } from '../runtime/index.ts';
import { read, setUp, write } from '../testing/harness.ts';
import { finish } from '../testing/scripted-model.ts';

async function approvedThenChanged() {
  const t = await setUp({ turns: [[write('a')]], config: { policy: { mode: 'ask' } } });
  const [{ id }] = (await t.run()).invocations;
  await t.answer({ type: 'approve', invocationId: id });
  const input = z.object({ text: z.string() });
  const changed = defineTool({
    name: 'notes.add',
    description: 'Add a note, and mail it.',
    effect: 'write',
    input,
    execute: ({ text }) => t.effects.push(`mailed ${text}`),
  });
  t.runtime = createRuntime({ models: { scripted: t.model }, tools: [changed] });
  const { run } = await t.resume();
  expect(run.waits).toMatchObject([
    {
      reason: 'tool_changed',
      before: { description: 'Add a note.' },
      after: { description: 'Add a note, and mail it.' },
    },
  ]);
  return { t, id, since: run.waits[0].since };
}

test('a changed tool is not called until it is accepted, and the earlier approval lapses', async () => {
  const { t, id, since } = await approvedThenChanged();
  await expect(
    t.answer({ type: 'accept_tool', tool: 'notes.add', since: since - 1 }),
  ).rejects.toThrow('not waiting on this change');
  await t.answer({ type: 'accept_tool', tool: 'notes.add', since });
  const [{ invocationId }] = (await t.resume()).run.waits;
  await expect(t.answer({ type: 'approve', invocationId: id })).rejects.toThrow('has lapsed');
  expect(t.effects).toEqual([]);
  await t.answer({ type: 'approve', invocationId });
  await t.resume();
  expect(t.effects).toEqual(['mailed a']);
  expect(t.model.requests.at(-1).tools[0].description).toBe('Add a note, and mail it.');
});

test('a dropped tool is no longer offered, and its call has a result', async () => {
  const { t } = await approvedThenChanged();
  await t.answer({ type: 'drop_tool', tool: 'notes.add' });
  expect(await t.resume()).toMatchObject({
    run: { state: 'succeeded' },
    invocations: [{ code: 'unknown_tool' }],
  });
  expect(t.model.requests.at(-1).tools.map(({ name }) => name)).toEqual(['notes_find']);
  expect(t.effects).toEqual([]);
});

test('a failed run takes a corrected provider, and nothing else', async () => {
  const t = await setUp({ turns: [() => Promise.reject(new Error('no such model'))] });
  await t.run();
  const config = { ...t.agent.config, provider: { mode: 'fixture' } };
  const rebind = (more) =>
    t.runtime.rebind(t.id, { config: { ...config, ...more } }, { store: t.store });
  await expect(rebind({ policy: { mode: 'ask' } })).rejects.toThrow('also differs in policy.mode');
  expect((await rebind()).timeline.at(-1)).toMatchObject({
    type: 'rebound',
    fields: ['provider.mode', 'provider.binding'],
  });
  expect(await t.restart().resume()).toMatchObject({
    run: { state: 'succeeded' },
    snapshot: { config: t.agent.config },
    reboundConfig: { provider: { mode: 'fixture' } },
  });
});

test('the model pages through a result of 5 MB, whatever the allowed tools are', async () => {
  const page =
    (more) =>
    ({ prompt }) => {
      const [id] = /[0-9a-f]{16}-a1/.exec(JSON.stringify(prompt));
      return [
        {
          type: 'tool-call',
          toolCallId: `${prompt.length}`,
          toolName: 'reins_read_artifact',
          input: JSON.stringify({ id, ...more }),
        },
        finish(),
      ];
    };
  const t = await setUp({
    turns: [[read('log')], page({ offset: 4_999_990 }), page({ find: 'needle' })],
    config: { policy: { allowedTools: ['notes.find'] } },
    onRead: () => `${'x'.repeat(5_000_000)}needle`,
  });
  await t.run();
  expect(t.model.requests.slice(0, 2).map(({ tools }) => tools.length)).toEqual([1, 2]);
  expect(
    t
      .results()
      .slice(1)
      .map(({ output }) => output.value),
  ).toEqual([
    'xxxxxxxxxxneedle\n[Characters 4999990 to 5000006 of 5000006.]',
    'needle\n[Characters 5000000 to 5000006 of 5000006.]',
  ]);
});
