import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { systemClock } from '../util/clock.ts';
import { createRuntime, defineTool, memoryStore } from './index.ts';
import { setUp, write } from '../testing/harness.ts';
import { scriptedModel } from '../testing/scripted-model.ts';

const ask = { policy: { mode: 'ask' } };
const approve = ({ invocationId }) => ({ type: 'approve', invocationId });
const refuse = () => Promise.reject(new Error('not today'));

test('values and a config give the same snapshot', async () => {
  const tool = defineTool({
    name: 'a.b',
    description: '',
    effect: 'read',
    input: z.object({}),
    execute() {},
  });
  const runtime = createRuntime({
    models: { one: scriptedModel([]), two: scriptedModel([]) },
    tools: [tool],
  });
  const provider = {
    mode: 'embedded',
    binding: 'one',
    fallbacks: [{ mode: 'embedded', binding: 'two' }],
  };
  expect(
    await runtime.build({
      name: 'n',
      instructions: 'i',
      models: ['one', 'two'],
      tools: [tool],
      ...ask,
      limits: { elapsedMs: 90_000, steps: 3 },
    }),
  ).toEqual(
    await runtime.compile({
      schemaVersion: 1,
      profile: { name: 'n', systemPrompt: 'i' },
      provider,
      tools: ['a.b'],
      ...ask,
      budgets: { maxElapsed: '90s', maxSteps: 3 },
    }),
  );
});

test('durability without a durable store is refused before anything runs', async () => {
  const t = await setUp({});
  for (const store of [undefined, memoryStore()])
    await expect(t.run({ store, durable: true })).rejects.toThrow('needs a durable store');
  expect(t.model.requests).toEqual([]);
  expect((await t.run({ durable: true })).run.state).toBe('succeeded');
});

describe('a ticket', () => {
  test('resumes an ephemeral run, once', async () => {
    const t = await setUp({ turns: [[write('a')]], config: ask });
    const { ticket } = await t.run({ store: undefined });
    const answer = approve(ticket.waits[0]);
    await expect(t.runtime.resume({ ...ticket }, { answer })).rejects.toThrow('needs the store');
    expect((await t.runtime.resume(ticket, { answer })).run.state).toBe('succeeded');
    await expect(t.runtime.resume(ticket, { answer })).rejects.toThrow('already approved');
    expect(t.effects).toEqual(['a']);
  });

  test('of a stored run survives JSON and a restart', async () => {
    const t = await setUp({ turns: [[write('a')]], config: ask });
    const ticket = JSON.parse(JSON.stringify((await t.run()).ticket));
    expect(
      (
        await t
          .restart()
          .runtime.resume(ticket, { store: t.store, answer: approve(ticket.waits[0]) })
      ).run.state,
    ).toBe('succeeded');
  });
});

test('runToCompletion puts each wait to its callback', async () => {
  const t = await setUp({ turns: [[write('a'), write('no')], [write('b')]], config: ask });
  const onWait = (wait) =>
    wait.invocation.arguments.text === 'no' ? { ...approve(wait), type: 'deny' } : approve(wait);
  expect((await t.runtime.runToCompletion(t.agent, t.event, { onWait })).run.state).toBe(
    'succeeded',
  );
  expect(t.effects).toEqual(['a', 'b']);
});

test('a stream ends with the report, and leaving it early cancels the run', async () => {
  const t = await setUp({
    turns: [[write('a')], 'Noted.'],
    onWrite: (_, { signal }) =>
      hang && new Promise((resolve) => signal.addEventListener('abort', resolve)),
  });
  let hang = false;
  const items = await Array.fromAsync(t.runtime.stream(t.agent, t.event));
  expect([items.find(({ type }) => type === 'text').text, items.at(-1).report.run.state]).toEqual([
    'Noted.',
    'succeeded',
  ]);
  hang = true;
  for await (const { record } of t.runtime.stream(t.agent, t.event, { store: t.store }))
    if (record?.type === 'intent') break;
  expect(await t.runtime.list({ store: t.store })).toMatchObject([{ state: 'cancelled' }]);
});

test.each(['before', 'during'])('a signal aborted %s a run cancels it', async (when) => {
  const abort = new AbortController();
  if (when === 'before') abort.abort();
  const t = await setUp({ turns: [() => (abort.abort(), new Promise(() => {}))] });
  expect((await t.run({ signal: abort.signal })).run.state).toBe('cancelled');
});

test('a follow-up is a new run that continues from the history, and is not started twice', async () => {
  const t = await setUp({ turns: [[write('a')], 'Noted.', [write('b')], 'Noted too.'] });
  const first = await t.run();
  const send = () => t.runtime.send(first.run.id, 'And b.', { store: t.store });
  const { run } = await send();
  expect(run).toMatchObject({
    state: 'succeeded',
    goal: 'And b.',
    output: 'Noted too.',
    origin: { from: first.run.id },
    budgets: { used: { modelCalls: 2 } },
  });
  expect(t.model.requests[2].prompt).toEqual([
    ...first.messages,
    { role: 'user', content: [{ type: 'text', text: 'And b.' }] },
  ]);
  expect(await send()).toMatchObject({ run, alreadyEndedAt: expect.any(Number) });
  expect(t.effects).toEqual(['a', 'b']);
});

test('the gate can be replaced', async () => {
  const gate = (builtIn) => ({
    ...builtIn,
    decide: async () => ({ action: 'deny', code: 'rule_denied', message: 'Ours.' }),
  });
  const t = await setUp({ turns: [[write('a')]], options: { gate } });
  expect((await t.run()).invocations).toMatchObject([{ state: 'rejected', output: 'Ours.' }]);
});

test.each([
  [
    'beforeTool asks',
    { beforeTool: () => 'ask' },
    {},
    'approval_required',
    'awaiting_approval',
    [],
  ],
  [
    'beforeTool denies',
    { beforeTool: () => ({ deny: 'no' }) },
    {},
    'solution_delivered',
    'rejected',
    [],
  ],
  ['beforeTool throws', { beforeTool: refuse }, {}, 'solution_delivered', 'rejected', []],
  [
    'beforeTool tries to allow',
    { beforeTool: () => 'allow' },
    ask,
    'approval_required',
    'awaiting_approval',
    [],
  ],
  [
    'beforeTool tries to edit',
    { beforeTool: (call) => void (call.arguments.text = 'b') },
    {},
    'solution_delivered',
    'succeeded',
    ['a'],
  ],
  ['afterTool throws', { afterTool: refuse }, {}, 'hook_failed', 'succeeded', ['a']],
  ['beforeModel throws', { beforeModel: refuse }, {}, 'hook_failed', undefined, []],
  [
    'afterModel throws at calls',
    { afterModel: ({ calls }) => calls.length > 0 && refuse() },
    {},
    'solution_delivered',
    'rejected',
    [],
  ],
  [
    'afterModel throws at answers',
    { afterModel: ({ text }) => text && refuse() },
    { budgets: { maxSteps: 3 } },
    'step_limit',
    'succeeded',
    ['a'],
  ],
])('when %s', async (_, hooks, config, reason, state, effects) => {
  const t = await setUp({ turns: [[write('a')]], config, options: { hooks } });
  const { run, invocations } = await t.run();
  expect([run.reason, invocations[0]?.state, t.effects]).toEqual([reason, state, effects]);
});

test.for([
  ['beforeModel', 'paused', undefined, []],
  ['afterModel', 'paused', 'rejected', []],
  ['beforeTool', 'paused', 'pending', []],
  ['afterTool', 'hook_failed', 'succeeded', ['a']],
])('an interrupt ends a run whose %s never returns', async ([name, reason, state, effects]) => {
  const stop = new AbortController();
  const hooks = { [name]: () => new Promise(() => stop.abort()) };
  const t = await setUp({ turns: [[write('a')]], options: { hooks } });
  const { run, invocations } = await t.run({ interrupt: stop.signal });
  expect([run.reason, invocations[0]?.state, t.effects]).toEqual([reason, state, effects]);
});

describe('a series of answers', () => {
  const turns = [[write('a')], [write('b')], [write('c')]];

  /** Counts the readings of the whole journal, under a clock that the test moves. */
  async function counting() {
    const clock = { ...systemClock, ms: 0, monotonic: () => clock.ms };
    const t = await setUp({ turns, config: ask, options: { clock } });
    const store = {
      ...t.store,
      async open(id) {
        const stored = await t.store.open(id);
        const get = stored?.get.bind(stored);
        return (
          stored &&
          Object.assign(stored, { get: (part) => (part === 'run.json' && t.readings++, get(part)) })
        );
      },
    };
    const complete = (onWait) => t.runtime.runToCompletion(t.agent, t.event, { store, onWait });
    return Object.assign(t, { readings: 0, clock, complete });
  }

  test('reads the journal once for all, and again only after a long wait', async () => {
    const [quick, slow] = [await counting(), await counting()];
    await quick.complete(approve);
    await slow.complete((wait) => ((slow.clock.ms += 5000), approve(wait)));
    expect([quick.readings, slow.readings]).toEqual([2, 4]);
    expect(quick.effects).toEqual(['a', 'b', 'c']);
  });

  test('sends what the journal holds, whatever the callback does to its wait', async () => {
    const t = await counting();
    await t.complete((wait) => ((wait.invocation.arguments.text = 'x'), approve(wait)));
    expect(t.effects).toEqual(['a', 'b', 'c']);
  });

  test('sends nothing more once the journal has been edited', async () => {
    const t = await counting();
    const onWait = async (wait) => {
      const file = `${t.store.folder}/${(await t.store.ids())[0]}/journal.jsonl`;
      const edited = fs.readFileSync(file, 'utf8').replace('tester', 'jester');
      const { ctimeMs } = fs.statSync(file);
      // A file's times move in ticks.
      while (fs.statSync(file).ctimeMs === ctimeMs) fs.writeFileSync(file, edited);
      return approve(wait);
    };
    await expect(t.complete(onWait)).rejects.toMatchObject({ code: 'damaged' });
    expect(t.effects).toEqual(['a']);
  });

  test("meets another process's cancel", async () => {
    const t = await counting();
    const onWait = async (wait) => {
      const [{ id }] = await t.runtime.list({ store: t.store });
      if (t.effects.length === 2)
        await t.runtime.answer(id, { type: 'cancel' }, { store: t.store });
      return approve(wait);
    };
    await expect(t.complete(onWait)).rejects.toThrow('the run was cancelled');
    expect(t.effects).toEqual(['a', 'b']);
  });
});
