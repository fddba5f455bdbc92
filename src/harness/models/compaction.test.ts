import { expect, test } from 'vitest';
import { against, calls, delta, end, entries, rawServer, refuses } from './testing/providers.ts';
import { read, setUp } from '../testing/harness.ts';

const tokensOf = ({ messages, tools }) => Math.ceil(JSON.stringify([messages, tools]).length / 3);

function isPaired(messages) {
  const asked = messages.flatMap((message) => message.tool_calls?.map(({ id }) => id) ?? []);
  return String(asked) === String(messages.flatMap((message) => message.tool_call_id ?? []));
}

/** A model with a window, which makes a write and a read in each of its steps. The requests in `cutOff` get half an answer. */
async function windowed({
  window,
  steps,
  namesWindow = true,
  cutOff = [],
  text = (step) => `note ${step}`,
}) {
  let step = 0;
  const model = await rawServer(({ body }, request) => {
    const usage = { prompt_tokens: tokensOf(body), completion_tokens: 10 };
    if (!isPaired(body.messages)) return refuses(400, 'A call has no result');
    if (usage.prompt_tokens > model.window)
      return refuses(
        400,
        namesWindow
          ? `The maximum context length is ${model.window} tokens`
          : 'Input exceeds the context window',
      );
    if (cutOff.includes(request)) return [delta({ content: 'So far' }), end('length', usage)];
    if (++step > steps) return [delta({ content: 'Done.' }), end('stop', usage)];
    const call = (name, index, value) =>
      calls(name, JSON.stringify({ text: value }), { index, id: `${name}${step}` });
    return [call('notes_add', 0, text(step)), call('notes_find', 1, `${step}`), end('stop', usage)];
  });
  return Object.assign(model, { window, last: () => model.requests.at(-1).body.messages });
}

const onRead = (text) => `${text}: ${'lorem ipsum '.repeat(150)}`;

test('a long run stays inside a known window, and keeps its goal, messages, writes and history', async () => {
  const model = await windowed({ window: 8000, steps: 24, cutOff: [2, 3] });
  const t = await against(model, {
    onRead,
    provider: { contextWindow: 8000 },
    config: {
      profile: { systemPrompt: 'Be careful.' },
      policy: {
        mode: 'allow-all',
        rules: [{ tool: 'notes.add', arguments: { text: 'note {2,20}' }, action: 'ask' }],
      },
    },
  });
  const deny = ({ run }) =>
    t.restart().answer({ type: 'deny', invocationId: run.waits[0].invocationId });
  await deny(await t.run());
  expect((await t.resume()).run.reason).toBe('solution_artifact_required');
  await t.answer({ type: 'message', text: 'Never touch the archive.' });
  await deny(await t.resume());
  const report = await t.resume();
  expect(report.run.state).toBe('succeeded');
  expect(entries(report, 'model_errored')).toEqual([]);
  expect(report.messages.filter(({ role }) => role === 'tool')).toHaveLength(24);

  const [system, { content }] = model.last();
  expect(system.content).toBe('Be careful.');
  expect(content).toMatch(
    /^Keep notes\.[^]*"note 1"}: done[^]*"note 2"}: rejected[^]*Never touch the archive\.$/,
  );
  for (const note of t.effects) expect(JSON.stringify(model.last())).toContain(`${note}\\"`);

  const prompts = model.requests.map(({ body }) => JSON.stringify(body.messages).slice(0, -1));
  const breaks = prompts.slice(1).filter((prompt, index) => !prompt.startsWith(prompts[index]));
  expect(breaks).toHaveLength(entries(report, 'compacted').length);
  expect(breaks.length).toBeGreaterThan(1);
  expect(breaks.length).toBeLessThan(8);
});

test.each([true, false])('an overflow teaches the window (named: %s)', async (namesWindow) => {
  const t = await against(await windowed({ window: 4000, steps: 20, namesWindow }), { onRead });
  const report = await t.run();
  expect([report.run.state, t.effects.length]).toEqual(['succeeded', 20]);
  expect(entries(report, 'model_errored')).toMatchObject([{ tooLong: {} }]);
});

test.each([true, false])(
  'one result far larger than the window is cut (named: %s)',
  async (namesWindow) => {
    const model = await windowed({ window: 2000, steps: 1, namesWindow });
    const report = await (
      await against(model, { onRead: () => `start ${'é'.repeat(30_000)} finish` })
    ).run();
    expect(report.run.state).toBe('succeeded');
    expect(model.last().at(-1).content).toMatch(
      /^start é+\n\[Cut from 30013 characters.*\né+ finish$/,
    );
    expect(report.invocations[1].output).toHaveLength(30_013);
  },
);

test('a write too large to repeat is still told as done', async () => {
  const model = await windowed({ window: 2000, steps: 1, text: () => 'x'.repeat(20_000) });
  expect((await (await against(model)).run()).run.state).toBe('succeeded');
  expect(model.last()).toMatchObject([
    { content: expect.stringMatching(/notes_add {"text":"x+…x+"}: done/) },
  ]);
});

test('writes beyond all room are counted', async () => {
  const model = await windowed({ window: 1500, steps: 40 });
  expect((await (await against(model)).run()).run.state).toBe('succeeded');
  const [{ content }, ...kept] = model.last();
  const counted = Number(/(\d+) more of notes_add: done/.exec(content)[1]);
  expect(counted + content.match(/step \d+: notes_add/g).length + kept.length / 3).toBe(40);
});

test.each([true, false])(
  'a goal that cannot fit waits, and goes on once there is room (named: %s)',
  async (namesWindow) => {
    const model = await windowed({ window: 1000, steps: 1, namesWindow });
    const t = await against(model);
    t.event.goal = 'word '.repeat(1000);
    expect((await t.run()).run).toMatchObject({
      state: 'waiting',
      reason: 'context_overflow',
      detail: expect.stringContaining('larger context window'),
    });
    expect(model.requests).toHaveLength(1);
    model.window = 100_000;
    expect((await t.resume()).run.state).toBe('succeeded');
  },
);

test('a fallback with a larger window takes a run that the first has no room for', async () => {
  const [small, large] = [
    await windowed({ window: 1000, steps: 0 }),
    await windowed({ window: 9000, steps: 0 }),
  ];
  const fallbacks = [{ mode: 'openai', model: 'large', baseUrl: large.url }];
  const t = await against(small, { provider: { contextWindow: 1000, fallbacks } });
  t.event.goal = 'word '.repeat(1000);
  expect([(await t.run()).run.state, small.requests.length]).toEqual(['succeeded', 0]);
});

test('an embedded model with no known window gets the whole history', async () => {
  const turns = Array.from({ length: 30 }, (_, step) => [read(`${step}`)]);
  const t = await setUp({ turns, onRead: (text) => text + 'x'.repeat(60_000) });
  const { messages } = await t.run();
  expect(t.model.requests.at(-1).prompt).toEqual(messages.slice(0, -1));
});
