import { describe, expect, test, vi } from 'vitest';
import { ToolError } from '../runtime/index.ts';
import { read, setUp, write } from '../testing/harness.ts';

const ask = { policy: { mode: 'ask' } };
const never = () => new Promise(() => {});
const approve = ({ id }, more = {}) => ({ type: 'approve', invocationId: id, ...more });
const resolve = ({ id }, state, more = {}) => ({
  type: 'resolve',
  invocationId: id,
  state,
  ...more,
});

describe('approvals', () => {
  test('a write waits across a restart, and runs once when approved', async () => {
    const t = await setUp({ turns: [[read('x'), write('a')]], config: ask });
    const waiting = await t.run();
    expect(waiting.run).toMatchObject({
      state: 'waiting',
      reason: 'approval_required',
      resumable: false,
    });
    expect((await t.restart().resume()).run).toEqual(waiting.run);
    expect((await t.answer(approve(waiting.invocations[1]))).run).toMatchObject({
      state: 'queued',
      waits: [],
    });
    expect(t.effects).toEqual([]);
    const done = await t.restart().resume();
    expect(done.invocations[1]).toMatchObject({
      state: 'succeeded',
      authority: { by: 'operator', operator: 'tester' },
    });
    expect(t.effects).toEqual(['a']);
  });

  test('each call of a batch has its own decision and its own result', async () => {
    const t = await setUp({ turns: [[write('a'), write('b'), write('c')]], config: ask });
    const {
      run,
      invocations: [a, b, c],
    } = await t.run();
    expect(run.waits.map((wait) => wait.invocationId)).toEqual([a.id, b.id, c.id]);
    await t.answer(approve(a));
    await t.answer({ type: 'deny', invocationId: b.id, reason: 'Wrong notebook.' });
    expect((await t.resume()).run.waits).toMatchObject([{ invocationId: c.id }]);
    await t.restart().answer(approve(c));
    await t.resume();
    expect(t.effects).toEqual(['a', 'c']);
    expect(t.results().map(({ toolCallId, output }) => [toolCallId, output.value])).toEqual([
      ['call-0-0', { id: 'a' }],
      ['call-0-1', 'operator_denied: An operator denied this call: Wrong notebook.'],
      ['call-0-2', { id: 'c' }],
    ]);
  });

  test('an undecided write holds back an approved one after it', async () => {
    const t = await setUp({ turns: [[write('a'), write('b')]], config: ask });
    await t.answer(approve((await t.run()).invocations[1]));
    expect((await t.resume()).run.state).toBe('waiting');
    expect(t.effects).toEqual([]);
  });

  test('a repeated or stale decision is refused, and never lands on a newer call', async () => {
    const t = await setUp({
      turns: [[{ ...write('a'), id: 'same' }], [{ ...write('b'), id: 'same' }]],
      config: ask,
    });
    const [first] = (await t.run()).invocations;
    const race = await Promise.allSettled([t.answer(approve(first)), t.answer(approve(first))]);
    expect(race.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
    await t.resume();
    await expect(t.answer(approve(first))).rejects.toThrow('tester has already approved it');
    expect((await t.resume()).run.reason).toBe('approval_required');
    expect(t.effects).toEqual(['a']);
  });

  test('an edit passes the schema and the gate again, and the model is told', async () => {
    const rules = [{ tool: 'notes.add', arguments: { text: '*forbidden*' }, action: 'deny' }];
    const t = await setUp({ turns: [[write('a')]], config: { policy: { mode: 'ask', rules } } });
    const [call] = (await t.run()).invocations;
    await expect(t.answer(approve(call, { arguments: { text: 5 } }))).rejects.toMatchObject({
      code: 'invalid_input',
    });
    await expect(
      t.answer(approve(call, { arguments: { text: 'a forbidden word' } })),
    ).rejects.toThrow('rule_denied');
    await t.answer(approve(call, { arguments: { text: 'b' } }));
    expect((await t.resume()).invocations).toMatchObject([
      { arguments: { text: 'b' }, originalArguments: { text: 'a' } },
    ]);
    expect(t.effects).toEqual(['b']);
    expect(t.results()[0].output.value.notes).toEqual([
      'An operator edited the arguments to: {"text":"b"}',
    ]);
  });

  test('a write identical to one that errored asks first, even under allow-all', async () => {
    const t = await setUp({
      turns: [[write('a')], [write('b')], [write('a')]],
      onWrite: () => Promise.reject(new ToolError('half done')),
    });
    const { invocations } = await t.run();
    expect(invocations.map(({ state }) => state)).toEqual([
      'failed',
      'failed',
      'awaiting_approval',
    ]);
    expect(invocations[2].askedBy).toEqual({ by: 'repeat', of: invocations[0].id });
    await t.answer(approve(invocations[2]));
    await t.resume();
    expect(t.effects).toEqual(['a', 'b', 'a']);
  });

  test('an approval given before its twin errored is asked for again', async () => {
    const t = await setUp({
      turns: [[write('a'), write('a')]],
      config: ask,
      onWrite: () => Promise.reject(new ToolError('no')),
    });
    const { invocations } = await t.run();
    for (const call of invocations) await t.answer(approve(call));
    const again = (await t.resume()).invocations[1];
    expect(again).toMatchObject({ state: 'awaiting_approval', askedBy: { by: 'repeat' } });
    await expect(t.answer(approve(invocations[1]))).rejects.toThrow(
      `asked about again as ${again.id}`,
    );
    expect(t.effects).toEqual(['a']);
    await t.answer(approve(again));
    expect((await t.restart().resume()).timeline).toContainEqual(
      expect.objectContaining({ invocationId: again.id }),
    );
    expect(t.effects).toEqual(['a', 'a']);
  });

  test.each([
    ['a key that the schema drops', 'a', { text: 'a', nonce: 1 }],
    ['a lone surrogate', '\ud83d', { text: '\ud83d' }],
  ])('a repeat is noticed in spite of %s', async (_, text, input) => {
    const t = await setUp({
      turns: [[write(text)], [{ tool: 'notes_add', input }]],
      onWrite: () => Promise.reject(new ToolError('no')),
    });
    expect((await t.run()).invocations[1].askedBy).toMatchObject({ by: 'repeat' });
  });
});

describe('unknown writes', () => {
  test.each([
    ['timeout', never],
    ['exception', () => Promise.reject(new Error('socket closed'))],
  ])('after a %s the run waits, and holds back the next write', async (code, fault) => {
    const t = await setUp({
      turns: [[write('a'), write('b')]],
      timeout: '50ms',
      onWrite: (text) => (text === 'a' ? fault() : 'ok'),
    });
    const {
      run,
      invocations: [lost],
    } = await t.run();
    expect(run.reason).toBe('unknown_write_outcome');
    expect(lost).toMatchObject({ state: 'unknown', unknown: { code, mayStillAct: true } });
    await t.restart().resume();
    await expect(t.answer(approve(lost))).rejects.toThrow('must be resolved');
    expect(t.effects).toEqual(['a']);
    await t.answer(
      resolve(lost, 'succeeded', { output: { id: 7 }, note: 'Seen in the notebook.' }),
    );
    await expect(t.answer(resolve(lost, 'failed'))).rejects.toThrow(
      'already resolved it as succeeded',
    );
    expect((await t.resume()).run.state).toBe('succeeded');
    expect(t.effects).toEqual(['a', 'b']);
    expect(t.results()[0].output.value).toEqual({
      result: { id: 7 },
      notes: [expect.stringContaining('Seen in the notebook.')],
    });
  });

  test('a read that times out is only an error result', async () => {
    const t = await setUp({ turns: [[read('a')]], timeout: '20ms', onRead: never });
    expect(await t.run()).toMatchObject({
      run: { state: 'succeeded' },
      invocations: [{ state: 'failed', code: 'timeout' }],
    });
  });

  test('a late reply that contradicts the verdict reopens it, even on an ended run', async () => {
    const reply = Promise.withResolvers();
    const t = await setUp({ turns: [[write('a')]], timeout: '20ms', onWrite: () => reply.promise });
    const [lost] = (await t.run()).invocations;
    await t.answer(resolve(lost, 'failed'));
    await t.resume();
    reply.resolve({ id: 1 });
    await vi.waitFor(
      async () =>
        expect((await t.inspect()).run.waits).toMatchObject([{ reason: 'unknown_write_outcome' }]),
      20_000,
    );
    await expect(t.answer(resolve(lost, 'failed'))).rejects.toThrow('A late reply says');
    expect(await t.answer(resolve(lost, 'succeeded'))).toMatchObject({
      run: { state: 'succeeded', waits: [] },
      invocations: [{ state: 'succeeded', output: { id: 1 } }],
    });
  });
});

describe('stopping', () => {
  test('cancel voids waiting and approved calls, and each still has a result', async () => {
    const t = await setUp({ turns: [[write('a'), write('b')]], config: ask });
    const [a, b] = (await t.run()).invocations;
    await t.answer(approve(a));
    await t.answer({ type: 'cancel' });
    await expect(t.answer(approve(b))).rejects.toThrow('the run was cancelled');
    await expect(t.answer({ type: 'cancel' })).rejects.toThrow('already ended');
    const report = await t.resume();
    expect(report).toMatchObject({
      run: { state: 'cancelled', waits: [] },
      invocations: [{ state: 'interrupted' }, { state: 'interrupted' }],
    });
    expect(report.messages.at(-1).content).toHaveLength(2);
    expect(t.effects).toEqual([]);
  });

  test('cancel during a write leaves it unknown, to be resolved on the ended run', async () => {
    const t = await setUp({
      turns: [[write('a'), write('b')]],
      onWrite: () => t.answer({ type: 'cancel' }).then(never),
    });
    const report = await t.run();
    expect(report).toMatchObject({
      run: { state: 'cancelled', waits: [{ reason: 'unknown_write_outcome' }] },
      invocations: [{ state: 'unknown' }, { state: 'interrupted' }],
    });
    expect((await t.answer(resolve(report.invocations[0], 'succeeded'))).run).toMatchObject({
      state: 'cancelled',
      waits: [],
    });
    expect(t.effects).toEqual(['a']);
  });

  test('cancel ends the wait for a model that ignores its signal', async () => {
    const t = await setUp({ turns: [() => t.answer({ type: 'cancel' }).then(never)] });
    expect((await t.run()).run.state).toBe('cancelled');
  });

  test('pause lets the write in flight finish, and resume takes the next', async () => {
    const t = await setUp({
      turns: [[write('a'), write('b')]],
      onWrite: async (text) => text === 'a' && (await t.answer({ type: 'pause' })).run.state,
    });
    expect(await t.run()).toMatchObject({
      run: { state: 'waiting', reason: 'paused', resumable: true },
      invocations: [{ state: 'succeeded' }, { state: 'pending' }],
    });
    expect((await t.resume()).run.state).toBe('succeeded');
    expect(t.effects).toEqual(['a', 'b']);
  });

  test('an aborted read runs again on resume', async () => {
    const abort = new AbortController();
    const t = await setUp({
      turns: [[read('a')]],
      onRead: () => (abort.signal.aborted ? 'second' : (abort.abort(), never())),
    });
    expect((await t.run({ interrupt: abort.signal })).run.reason).toBe('paused');
    expect((await t.resume()).invocations).toMatchObject([
      { state: 'succeeded', output: 'second' },
    ]);
  });
});

describe('budgets', () => {
  test.each([
    [{ maxModelCalls: 1 }, 'model_budget_exhausted'],
    [{ maxSteps: 1 }, 'step_limit'],
    [{ maxToolCalls: 1 }, 'tool_budget_exhausted'],
    [{ maxTokens: 15 }, 'token_budget_exhausted'],
    [{ maxOutputBytes: 20 }, 'output_budget_exhausted'],
  ])('%o waits with %s, across restarts, until it is topped up', async (budgets, reason) => {
    const t = await setUp({ turns: [[write('a')], [write('b')]], config: { budgets } });
    let { run } = await t.run();
    expect(run).toMatchObject({ state: 'waiting', reason });
    expect((await t.restart().resume()).run.budgets).toEqual(run.budgets);
    expect(t.effects).toEqual(['a']);
    for (let topUps = 0; run.state === 'waiting' && topUps < 3; topUps++) {
      await t.answer({ type: 'top_up' });
      ({ run } = await t.resume());
    }
    expect(run.state).toBe('succeeded');
    expect(t.effects).toEqual(['a', 'b']);
  });

  test('active time counts, and time spent waiting does not', async () => {
    let now = 0;
    const clock = { now: () => now, monotonic: () => now, after: () => () => {} };
    const t = await setUp({
      turns: [[write('a')]],
      config: { ...ask, budgets: { maxElapsed: '1m' } },
      options: { clock },
      onWrite: () => (now += 61_000),
    });
    const [call] = (await t.run()).invocations;
    now += 3_600_000;
    await t.answer(approve(call));
    expect((await t.resume()).run).toMatchObject({
      reason: 'elapsed_budget_exhausted',
      budgets: { used: { elapsedMs: 61_000 } },
    });
  });
});

describe('repetition', () => {
  test.each([
    ['one call', () => [read('a')], 5],
    ['two calls in turn', (step) => [read(`${step % 2}`)], 10],
  ])('of %s with the same results waits for a message', async (_, turn, steps) => {
    const t = await setUp({ turns: Array.from({ length: steps }, (_, step) => turn(step)) });
    expect((await t.run()).run).toMatchObject({
      reason: 'repeating',
      budgets: { used: { steps } },
    });
    await t.answer({ type: 'message', text: 'Stop looking.' });
    await expect(t.answer({ type: 'message', text: 'Again.' })).rejects.toThrow(
      'not waiting for a message',
    );
    expect((await t.resume()).run.state).toBe('succeeded');
    expect(t.model.requests.at(-1).prompt.at(-1).content[0].text).toBe('Stop looking.');
  });

  test('is no fault while the results change', async () => {
    let polls = 0;
    const t = await setUp({
      turns: Array.from({ length: 25 }, () => [read('a')]),
      onRead: () => polls++,
    });
    expect((await t.run()).run.state).toBe('succeeded');
  });
});
