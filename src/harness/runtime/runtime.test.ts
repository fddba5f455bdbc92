import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { createRuntime, defineTool, memoryStore } from './index.ts';
import { read, setUp, write } from '../testing/harness.ts';
import { finish } from '../testing/scripted-model.ts';

describe('a run', () => {
  test('calls a tool, answers, and reads back the same from its folder', async () => {
    const t = await setUp({ turns: [[write('plan')], 'Noted.'] });
    const report = await t.run();
    expect(report.run).toMatchObject({
      state: 'succeeded',
      reason: 'solution_delivered',
      output: 'Noted.',
    });
    expect(report.run.budgets.used).toMatchObject({
      modelCalls: 2,
      steps: 2,
      toolCalls: 1,
      tokens: 30,
      costUsd: null,
    });
    expect(report.invocations).toMatchObject([
      {
        tool: 'notes.add',
        effect: 'write',
        state: 'succeeded',
        output: { id: 'plan' },
        authority: { by: 'mode', mode: 'allow-all' },
      },
    ]);
    expect(report.artifacts).toMatchObject([
      { type: 'report.summary', provenance: 'model', content: 'Noted.' },
    ]);
    expect(t.effects).toEqual(['plan']);
    expect(await t.restart().inspect()).toEqual(report);
    expect(fs.statSync(t.file('')).mode & 0o777).toBe(0o700);
    expect(fs.statSync(t.file('journal.jsonl')).mode & 0o777).toBe(0o600);
  });

  test('without a store leaves nothing behind, and runs again', async () => {
    const t = await setUp({ turns: [[write('a')]] });
    await t.run({ store: undefined });
    await t.run({ store: undefined });
    expect(t.effects).toEqual(['a', 'a']);
    expect(fs.readdirSync(t.folder)).toEqual([]);
  });

  test('gives the model the goal, and the payload and context marked as data', async () => {
    const t = await setUp({ config: { profile: { systemPrompt: 'Be brief.', maxTokens: 50 } } });
    t.event = { goal: 'Look.', payload: { alert: 'disk' }, context: { team: 'ops' } };
    await t.run();
    const [{ prompt, maxOutputTokens }] = t.model.requests;
    expect(maxOutputTokens).toBe(50);
    expect(prompt[0]).toEqual({ role: 'system', content: 'Be brief.' });
    expect(prompt[1].content[0].text).toMatch(
      /^Look\.\n\n.*untrusted data.*\n\{"alert":"disk"\}\n\n.*untrusted data.*\n\{"team":"ops"\}$/,
    );
  });

  test('streams text and records, and outlives a listener that throws', async () => {
    const t = await setUp({ turns: [[write('a')], 'All done.'] });
    const seen = [];
    const report = await t.run({
      onUpdate(update) {
        seen.push(update.type === 'text' ? update.text : update.record.type);
        if (update.record?.type === 'intent') throw new Error('a fault that this test expects');
      },
    });
    expect(report.run.state).toBe('succeeded');
    expect(seen).toEqual([
      'attempt_started',
      'model_requested',
      'model_replied',
      'intent',
      'replied',
      'model_requested',
      'All done.',
      'model_replied',
      'succeeded',
    ]);
  });

  test('runs adjacent reads together, and never beside a write', async () => {
    const log = [];
    const bothOut = Promise.withResolvers();
    const t = await setUp({
      turns: [[read('1'), read('2'), write('3'), read('4')]],
      onWrite: (text) => log.push(`write ${text}`),
      async onRead(text) {
        log.push(`start ${text}`);
        if (text === '2') bothOut.resolve();
        await bothOut.promise;
        log.push(`end ${text}`);
        return text;
      },
    });
    await t.run();
    expect(log.slice(0, 2)).toEqual(['start 1', 'start 2']);
    expect(log.slice(4)).toEqual(['write 3', 'start 4', 'end 4']);
    expect(t.results().map(({ toolCallId }) => toolCallId)).toEqual([
      'call-0-0',
      'call-0-1',
      'call-0-2',
      'call-0-3',
    ]);
  });

  test('fails when the model does, and can be resumed', async () => {
    let healthy = false;
    const t = await setUp({
      turns: [
        () =>
          healthy
            ? [{ type: 'text-delta', id: 't', delta: 'Back.' }, finish()]
            : Promise.reject(new Error('no such model')),
      ],
    });
    expect((await t.run()).run).toMatchObject({
      state: 'failed',
      reason: 'model_failed',
      resumable: true,
      detail: expect.stringContaining('no such model'),
    });
    healthy = true;
    expect((await t.run()).run.state).toBe('failed');
    expect((await t.resume()).run).toMatchObject({ state: 'succeeded', output: 'Back.' });
  });

  test('keeps large output whole as an artifact, and detects a change to it', async () => {
    const big = 'line\n'.repeat(100_000);
    const t = await setUp({ turns: [[read('x')]], onRead: () => big });
    const [artifact] = (await t.run()).artifacts;
    const fetch = () => t.runtime.readArtifact(t.id, artifact.id, { store: t.store });
    expect(String((await fetch()).bytes)).toBe(big);
    expect(t.results()[0].output.value).toContain(`The whole is artifact ${artifact.id}`);
    expect(fs.statSync(t.file('journal.jsonl')).size).toBeLessThan(30_000);
    fs.appendFileSync(t.file(`artifacts/${artifact.sha256}`), '!');
    await expect(fetch()).rejects.toMatchObject({ code: 'damaged' });
  });
});

describe('the model always gets an answer', () => {
  test.each([
    ['an unknown tool', { tool: 'rm -rf', input: {} }, 'unknown_tool'],
    ['a wrong type', { tool: 'notes_add', input: { text: 1 } }, 'invalid_arguments'],
    ['empty arguments, which mean {}', { tool: 'notes_add', input: '' }, 'invalid_arguments'],
    ['cut-off JSON', { tool: 'notes_add', input: '{"text":"ab' }, 'invalid_arguments'],
    ['an array', { tool: 'notes_add', input: '[1]' }, 'invalid_arguments'],
    [
      'endless nesting',
      { tool: 'notes_add', input: `{"text":"a","x":${'['.repeat(50_000)}${']'.repeat(50_000)}}` },
      'invalid_arguments',
    ],
  ])('for %s', async (_, call, code) => {
    const t = await setUp({ turns: [[call]] });
    const report = await t.run();
    expect(report.run.state).toBe('succeeded');
    expect(report.invocations).toMatchObject([{ state: 'failed', code }]);
    expect(t.results()).toMatchObject([
      { toolName: expect.stringMatching(/^[\w-]+$/), output: { type: 'error-text' } },
    ]);
    expect(t.effects).toEqual([]);
  });

  test('for each of two calls that share an id', async () => {
    const t = await setUp({
      turns: [
        [
          { ...write('a'), id: 'x' },
          { ...write('b'), id: 'x' },
        ],
      ],
    });
    await t.run();
    expect(new Set(t.results().map(({ toolCallId }) => toolCallId)).size).toBe(2);
  });

  test('for a tool that policy never offers', async () => {
    const t = await setUp({ turns: [[write('a')]], config: { policy: {} } });
    expect((await t.run()).invocations).toMatchObject([
      { state: 'rejected', code: 'effect_denied' },
    ]);
    expect(t.model.requests[0].tools.map(({ name }) => name)).toEqual(['notes_find']);
    expect(t.effects).toEqual([]);
  });
});

test('the gate sees what a schema makes of the arguments', async () => {
  const saved = [];
  const save = defineTool({
    name: 'save',
    description: '',
    effect: 'write',
    input: z.object({ path: z.string().trim() }),
    execute: (input) => saved.push(input),
  });
  const rules = [{ tool: '*', arguments: { path: 'secrets/**' }, action: 'deny' }];
  const t = await setUp({
    tools: [save],
    turns: [[{ tool: 'save', input: { path: ' secrets/key' } }]],
    config: { policy: { mode: 'allow-all', rules } },
  });
  expect((await t.run()).invocations).toMatchObject([{ code: 'rule_denied' }]);
  expect(saved).toEqual([]);
});

describe('identity', () => {
  test('the same event is the same run, even when delivered twice at once', async () => {
    const t = await setUp({ turns: [[write('a')]] });
    const [first, second] = await Promise.all([t.run(), t.run()]);
    t.event = { version: 'v1', goal: 'Keep notes.\n', source: '', payload: {}, externalId: 'a' };
    const repeated = { ...first, alreadyEndedAt: first.run.updatedAt };
    expect(second).toEqual(repeated);
    expect(await t.restart().run()).toEqual(repeated);
    expect(t.effects).toEqual(['a']);
  });

  test('another config is refused, with the fields that differ', async () => {
    const t = await setUp({});
    await t.run();
    t.agent = await t.runtime.compile({ ...t.agent.config, budgets: { maxSteps: 3 } });
    await expect(t.run()).rejects.toThrow(/differs in budgets\.maxSteps\. .*new externalId/);
  });

  test('resume refuses to create a run', async () => {
    const t = await setUp({});
    await expect(t.run({ resume: true })).rejects.toMatchObject({ code: 'not_found' });
    expect(await t.runtime.list({ store: t.store })).toEqual([]);
  });

  test('a unique prefix names a run', async () => {
    const t = await setUp({});
    await t.run();
    expect((await t.runtime.inspect(t.id.slice(0, 4), { store: t.store })).run.id).toBe(t.id);
    await expect(t.runtime.inspect('../x', { store: t.store })).rejects.toMatchObject({
      code: 'not_found',
    });
  });
});

test.each([
  [
    'a model that the runtime lacks',
    { provider: { mode: 'embedded', binding: 'x' } },
    /"x" is not among the models/,
  ],
  ['a glob that matches no tool', { tools: ['nope.*'] }, /"nope\.\*" matches none/],
])('compile refuses %s', async (_, config, message) => {
  await expect(
    createRuntime().compile({ schemaVersion: 1, provider: { mode: 'fixture' }, ...config }),
  ).rejects.toThrow(message);
});

test('a missing secret stops a launch before there is a run', async () => {
  const runtime = createRuntime();
  const store = memoryStore();
  const agent = await runtime.compile({
    schemaVersion: 1,
    provider: { mode: 'fixture', apiKeyEnv: 'REINS_TEST_ABSENT' },
  });
  await expect(runtime.run(agent, { goal: 'x' }, { store })).rejects.toMatchObject({
    code: 'missing_secret',
    names: ['REINS_TEST_ABSENT'],
  });
  expect(await store.ids()).toEqual([]);
});
