import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { systemClock } from '../util/clock.ts';
import { ToolError, createRuntime, defineTool, fileGrants } from '../runtime/index.ts';
import { read, setUp, tempFolder, write } from '../testing/harness.ts';

const ask = { policy: { mode: 'ask' } };

describe('a standing grant', () => {
  async function waiting(more) {
    const clock = { ...systemClock };
    const options = { grants: fileGrants(tempFolder()), clock };
    const t = await setUp({ config: ask, options, ...more });
    const [{ id: invocationId }] = (await t.run()).invocations;
    const context = { store: t.store };
    return Object.assign(t, {
      options,
      grant: (terms) =>
        t.runtime.grant(t.id, { invocationId, until: 'run_ends', ...terms }, context),
      another: (goal, runtime = t.runtime, agent = t.agent) =>
        runtime.run(agent, { goal }, context),
    });
  }

  test('says what it would release, releases only that, and answers later calls', async () => {
    const t = await waiting({
      turns: [
        [write('ok 1'), write('ok 2')],
        [write('ok 3'), write('no')],
      ],
    });
    const terms = { arguments: { text: 'ok *' } };
    expect((await t.grant({ ...terms, dryRun: true })).releases).toHaveLength(2);
    expect([await t.runtime.grants(), (await t.inspect()).run.waits.length]).toEqual([[], 2]);
    const { grant } = await t.grant(terms);
    const { invocations } = await t.resume();
    expect(t.effects).toEqual(['ok 1', 'ok 2', 'ok 3']);
    expect(invocations[2].authority).toEqual({
      by: 'grant',
      grant: grant.id,
      operator: 'tester',
      arguments: terms.arguments,
    });
    expect((await t.another('Other.')).run.reason).toBe('approval_required');
  });

  test('lifts no denial, and does not answer for a repeat', async () => {
    const policy = {
      mode: 'ask',
      rules: [{ tool: '*', arguments: { text: 'no' }, action: 'deny' }],
    };
    const t = await waiting({
      turns: [[write('a')], [write('no')], [write('a')]],
      config: { policy },
      onWrite: () => Promise.reject(new ToolError('x')),
    });
    await t.grant();
    expect((await t.resume()).invocations.map(({ state }) => state)).toEqual([
      'failed',
      'rejected',
      'awaiting_approval',
    ]);
    expect((await t.grant()).releases).toEqual([]);
  });

  test("does not answer a hook's question", async () => {
    const options = { grants: fileGrants(tempFolder()), hooks: { beforeTool: () => 'ask' } };
    const t = await waiting({ turns: [[write('a')]], config: {}, options });
    expect((await t.grant()).releases).toEqual([]);
    expect([(await t.resume()).run.reason, t.effects]).toEqual(['approval_required', []]);
  });

  test('is no longer listed once its run is over', async () => {
    const t = await waiting({ turns: [[write('a')]] });
    await t.grant();
    expect(await t.runtime.grants({ store: t.store })).toHaveLength(1);
    await t.resume();
    expect(await t.runtime.grants({ store: t.store })).toEqual([]);
  });

  test("covers the agent's other runs until it expires, and neither another agent nor a changed tool", async () => {
    const t = await waiting({ turns: [[write('a')]] });
    await t.another('Second.');
    const until = Date.now() + 3_600_000;
    expect((await t.grant({ until })).releases).toHaveLength(2);
    expect((await t.another('Third.')).run.state).toBe('succeeded');
    const other = await t.runtime.compile({ ...t.agent.config, profile: { name: 'other' } });
    expect((await t.another('Other agent.', t.runtime, other)).run.state).toBe('waiting');
    const tool = defineTool({
      name: 'notes.add',
      description: 'Changed.',
      effect: 'write',
      input: z.object({ text: z.string() }),
      execute() {},
    });
    const runtime = createRuntime({ ...t.options, models: { scripted: t.model }, tools: [tool] });
    expect(
      (await t.another('Changed tool.', runtime, await runtime.compile(t.agent.config))).run.state,
    ).toBe('waiting');
    t.options.clock.now = () => until;
    expect([(await t.another('Late.')).run.state, await t.runtime.grants()]).toEqual([
      'waiting',
      [],
    ]);
  });

  test('is removed after it has lapsed, by the next grant or by pruning', async () => {
    const t = await waiting({ turns: [[write('a')]] });
    const until = Date.now() + 3_600_000;
    await t.grant({ until });
    t.options.clock.now = () => until;
    const { grant } = await t.grant();
    await t.runtime.prune({ before: 1 }, { store: t.store });
    await t.resume();
    await t.runtime.prune({ before: 1, dryRun: true }, { store: t.store });
    expect(await t.options.grants.list()).toEqual([grant]);
    await t.runtime.prune({ before: 1 }, { store: t.store });
    expect(fs.readdirSync(t.options.grants.folder)).toEqual([]);
  });

  test('once revoked, does not even cover a call that it released', async () => {
    const t = await waiting({ turns: [[write('a')]] });
    await t.runtime.revoke((await t.grant()).grant.id.slice(0, 6));
    expect((await t.resume()).run.reason).toBe('approval_required');
    expect(t.effects).toEqual([]);
  });
});

test('an outcome says when its run had already ended, unless the call ended it', async () => {
  const t = await setUp({ turns: ['Done.', 'Again.'] });
  const context = { store: t.store };
  const first = await t.run();
  expect(first).not.toHaveProperty('alreadyEndedAt');
  const repeated = { ...first, alreadyEndedAt: first.timeline.at(-1).at };
  expect(await t.run()).toEqual(repeated);
  expect(await t.resume()).toEqual(repeated);

  const sendAs = (externalId) => t.runtime.send(t.id, 'Once more.', { ...context, externalId });
  const followUps = [await sendAs('first'), await sendAs('second')];
  expect(followUps.map(({ alreadyEndedAt }) => alreadyEndedAt)).toEqual([undefined, undefined]);
  expect(t.model.requests).toHaveLength(3);
});

describe('a fork', () => {
  const turns = [[write('a'), read('large')], [write('b')], 'Done.'];
  const onRead = () => 'x'.repeat(100_000);

  test('has the history, repeats no effect, and says which stay done', async () => {
    const t = await setUp({ turns, onRead });
    const original = await t.run();
    const context = { store: t.store };
    const { run, invocations, artifacts } = await t.runtime.fork(t.id, { atStep: 1 }, context);
    expect(run).toMatchObject({
      state: 'queued',
      origin: {
        from: t.id,
        step: 1,
        laterWrites: [{ arguments: { text: 'b' }, state: 'succeeded' }],
      },
      budgets: { used: { toolCalls: 0 } },
    });
    expect(invocations).toEqual(
      original.invocations.slice(0, 2).map((call) => ({ ...call, inherited: true })),
    );
    await t.runtime.delete(t.id, context);
    expect((await t.runtime.readArtifact(run.id, artifacts[0].id, context)).bytes).toHaveLength(
      100_000,
    );
    expect((await t.runtime.resume(run.id, context)).invocations[2]).toMatchObject({
      state: 'awaiting_approval',
      askedBy: { by: 'repeat' },
    });
    expect(t.model.requests.at(-1).prompt.at(-1).content[0].text).toContain(
      'notes.add {"text":"b"}: succeeded',
    );
    expect(t.effects).toEqual(['a', 'b']);
  });

  test('is refused at the final answer, and by default asks for that answer again', async () => {
    const t = await setUp({ turns: [[write('a')], 'Done.'] });
    await t.run();
    const context = { store: t.store };
    await expect(t.runtime.fork(t.id, { atStep: 2 }, context)).rejects.toThrow(
      /final answer.*Fork at step 1/,
    );
    expect(await t.runtime.list(context)).toHaveLength(1);
    const { run } = await t.runtime.fork(t.id, {}, context);
    expect((await t.runtime.resume(run.id, context)).run.budgets.used.modelCalls).toBe(1);
  });

  test('keeps calls with their results when it gains a system prompt after a compaction', async () => {
    const calls = ['a', 'b', 'c', 'd', 'e', 'f'].map((text) => ({
      calls: [{ tool: 'notes.find', arguments: { text } }],
    }));
    const provider = {
      mode: 'fixture',
      contextWindow: 4000,
      script: [...calls, { text: 'Done.' }],
    };
    const config = { provider, profile: { systemPrompt: '', maxTokens: 100 } };
    const t = await setUp({ config, onRead: () => 'x'.repeat(3000) });
    expect((await t.run()).timeline.map(({ type }) => type)).toContain('compacted');
    const agent = await t.runtime.compile({
      ...t.agent.config,
      provider: { mode: 'embedded', binding: 'scripted' },
      profile: { systemPrompt: 'Be brief.' },
    });
    const { run } = await t.runtime.fork(t.id, { atStep: 6, agent }, { store: t.store });
    await t.runtime.resume(run.id, { store: t.store });
    const roles = t.model.requests[0].prompt.map(({ role }) => role).join(' ');
    expect(roles).toMatch(/^system user( assistant tool)+$/);
  });

  test("takes another config, and none of the original's open calls", async () => {
    const t = await setUp({ turns, config: ask });
    await t.run();
    const agent = await t.runtime.compile({ schemaVersion: 1, provider: { mode: 'fixture' } });
    const { run } = await t.runtime.fork(t.id, { agent }, { store: t.store });
    expect(await t.runtime.resume(run.id, { store: t.store })).toMatchObject({
      run: { state: 'succeeded' },
      invocations: [{ state: 'interrupted' }, { state: 'interrupted' }],
    });
    await expect(t.runtime.fork(t.id, { atStep: 2 }, { store: t.store })).rejects.toThrow(
      'from 0 to 1',
    );
    expect(t.effects).toEqual([]);
  });
});

test('a run with an unknown write cannot be forked, deleted or pruned until that is resolved', async () => {
  const t = await setUp({
    turns: [[write('a')]],
    onWrite: () => Promise.reject(new Error('lost')),
  });
  const context = { store: t.store };
  const [{ id }] = (await t.run()).invocations;
  await expect(t.runtime.delete(t.id, context)).rejects.toThrow('has not ended');
  await t.answer({ type: 'cancel' });
  await expect(t.runtime.fork(t.id, { atStep: 0 }, context)).rejects.toThrow('Resolve it first');
  expect(await t.runtime.prune({ before: Infinity }, context)).toMatchObject({
    deleted: [],
    kept: [{ why: expect.stringContaining('not known') }],
  });
  await t.answer({ type: 'resolve', invocationId: id, state: 'succeeded' });
  expect((await t.runtime.prune({ before: 1 }, context)).deleted).toEqual([]);
  expect((await t.runtime.prune({ before: Infinity }, context)).deleted).toHaveLength(1);
  expect(fs.readdirSync(t.store.folder)).toEqual([`${t.id}.deleted`]);
  await expect(t.run()).rejects.toThrow('has been deleted');
  expect(t.effects).toEqual(['a']);
});

test('pruning sweeps what a crash left of a deletion or a creation, and no creation under way', async () => {
  const t = await setUp({});
  await t.run();
  const at = (name) => `${t.store.folder}/${name}`;
  const fresh = `.new-${Date.now()}-b`;
  fs.writeFileSync(at(`${t.id}.deleted`), '{}');
  for (const draft of ['.new-1-a', fresh]) fs.cpSync(at(t.id), at(draft), { recursive: true });
  await t.runtime.prune({ before: 1, dryRun: true }, { store: t.store });
  expect(fs.readdirSync(t.store.folder)).toHaveLength(4);
  await t.runtime.prune({ before: 1 }, { store: t.store });
  expect(fs.readdirSync(t.store.folder).sort()).toEqual([fresh, `${t.id}.deleted`]);
});
