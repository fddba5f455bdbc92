import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { withJournal } from '../../journal/access.ts';
import { loadAgent } from '../../runtime/index.ts';
import { tempFolder } from '../../testing/harness.ts';
import { systemClock } from '../../util/clock.ts';
import { delegating, helper } from './testing/delegating.ts';

test("a child is a run of its own, whose answer and spending go to its parent's", async () => {
  const t = await delegating(helper(['a']), { budgets: { maxToolCalls: 5 } });
  const {
    run,
    invocations: [call],
  } = await t.start();
  expect(call).toMatchObject({
    state: 'succeeded',
    output: 'Helped.',
    child: { limits: { toolCalls: 4 } },
  });
  expect(run.budgets.used).toMatchObject({ modelCalls: 4, toolCalls: 2 });
  expect((await t.runtime.inspect(call.child.runId, t.context)).run).toMatchObject({
    goal: 'Help.',
    parent: { runId: run.id, invocationId: call.id },
  });
  expect(t.effects).toEqual(['a']);
});

test("every ancestor's policy holds, and answering a grandchild continues them all", async () => {
  const middle = helper([], { agents: [{ name: 'helper', config: helper(['no', 'a']) }] });
  middle.provider.script.unshift({
    calls: [{ tool: 'agents.helper', arguments: { goal: 'Help me help.' } }],
  });
  const t = await delegating(middle, {
    policy: { mode: 'ask', rules: [{ tool: '*', arguments: { text: 'no' }, action: 'deny' }] },
  });
  const { run, ticket } = await t.start();
  expect(run).toMatchObject({ state: 'waiting', reason: 'child_waiting' });
  expect(ticket.waits).toMatchObject([
    { reason: 'approval_required', invocation: { askedBy: { by: 'mode', agent: 'lead' } } },
  ]);
  await t
    .restart()
    .runtime.answer(
      ticket.waitingRunId,
      { type: 'approve', invocationId: ticket.waits[0].invocationId },
      t.context,
    );
  const { invocations } = await t.runtime.resume(ticket.waitingRunId, t.context);
  expect(invocations.map(({ state }) => state)).toEqual(['rejected', 'succeeded']);
  expect((await t.all()).map(({ state }) => state)).toEqual([
    'succeeded',
    'succeeded',
    'succeeded',
  ]);
  expect(t.effects).toEqual(['a']);
});

test('a child cannot spend more than its parent has left', async () => {
  const t = await delegating(helper(['a', 'b', 'c']), { budgets: { maxToolCalls: 3 } });
  expect((await t.start()).ticket.waits).toMatchObject([{ reason: 'tool_budget_exhausted' }]);
  expect(t.effects).toEqual(['a', 'b']);
});

test('a cancel flows down to a child that waits', async () => {
  const t = await delegating(helper(['a'], { policy: { mode: 'ask' } }));
  await t.start();
  await t.answer({ type: 'cancel' });
  expect(await t.all()).toMatchObject([
    { state: 'cancelled', waits: [] },
    { state: 'cancelled', waits: [] },
  ]);
});

test('a cancel flows down to a child at work, whose write is not forgotten', async () => {
  async function onWrite() {
    const parent = (await t.all()).find((run) => !run.parent);
    await t.runtime.answer(parent.id, { type: 'cancel' }, t.context);
    await new Promise(() => {});
  }
  const t = await delegating(helper(['a', 'b']), {}, { onWrite });
  expect((await t.start()).run.state).toBe('cancelled');
  expect((await t.all()).find((run) => run.parent)).toMatchObject({
    state: 'cancelled',
    waits: [{ reason: 'unknown_write_outcome' }],
  });
  expect(t.effects).toEqual(['a']);
});

test('a parent that loses all that it had not flushed finds its child again, and does not start another', async () => {
  const t = await delegating(helper(['a']));
  await t.start();
  const lines = fs.readFileSync(t.file('journal.jsonl'), 'utf8').split(/(?<=\n)/);
  fs.writeFileSync(
    t.file('journal.jsonl'),
    lines.slice(0, lines.findIndex((line) => line.includes('"intent"')) + 1).join(''),
  );
  fs.rmSync(t.file('head'));
  expect((await t.restart().resume()).invocations).toMatchObject([{ output: 'Helped.' }]);
  expect([(await t.all()).length, t.effects]).toEqual([2, ['a']]);
});

test('config files are read beside their parent, and an agent cannot call itself', async () => {
  const folder = tempFolder();
  const save = (name, config) => fs.writeFileSync(path.join(folder, name), JSON.stringify(config));
  save('lead.json', helper([], { agents: [{ name: 'helper', config: 'helper.json' }] }));
  save('helper.json', helper([]));
  const [entry] = (await loadAgent(path.join(folder, 'lead.json'))).config.agents;
  expect(entry).toMatchObject({
    config: { profile: { name: 'helper' } },
    configPath: path.join(folder, 'helper.json'),
  });
  save('helper.json', helper([], { agents: [{ name: 'lead', config: 'lead.json' }] }));
  await expect(loadAgent(path.join(folder, 'lead.json'))).rejects.toThrow(
    'over the limit of 3 levels',
  );
});

test('a child cannot be deleted until the run that called it has ended', async () => {
  const t = await delegating(helper(['a'], { policy: { mode: 'ask' } }));
  const child = (await t.start()).ticket.waitingRunId;
  await t.runtime.answer(child, { type: 'cancel' }, t.context);
  await expect(t.runtime.delete(child, t.context)).rejects.toThrow('the run that called it');
  await t.answer({ type: 'cancel' });
  expect(await t.runtime.delete(child, t.context)).toMatchObject({ id: child });
});

test("the afterTool hook sees a child's answer before the model does", async () => {
  const afterTool = ({ output }) => Promise.reject(new Error(`Saw: ${output}`));
  const t = await delegating(helper([]), {}, { options: { hooks: { afterTool } } });
  expect((await t.start()).run).toMatchObject({
    reason: 'hook_failed',
    detail: expect.stringContaining('Saw: Helped.'),
  });
  expect(t.model.requests).toHaveLength(1);
});

async function waitingOnChild() {
  const t = await delegating(helper(['a'], { policy: { mode: 'ask' } }));
  const child = (await t.start()).ticket.waitingRunId;
  const journalOf = (id) => path.join(t.store.folder, id, 'journal.jsonl');
  const damage = (id) => fs.appendFileSync(journalOf(id), 'no record\n');
  return { t, child, journalOf, damage };
}

test('a damaged child holds its parent back until it is closed, and is then an error result', async () => {
  const { t, child, damage } = await waitingOnChild();
  damage(child);
  expect((await t.resume()).run.reason).toBe('tool_unavailable');
  await t.runtime.answer(child, { type: 'close' }, t.context);
  expect(await t.resume()).toMatchObject({
    run: { state: 'succeeded' },
    invocations: [{ state: 'failed', output: expect.stringContaining('may have made changes') }],
  });
});

test('closing a damaged parent cancels its child', async () => {
  const { t, child, damage } = await waitingOnChild();
  damage(t.id);
  await t.answer({ type: 'close' });
  expect(await t.runtime.summarize(child, t.context)).toMatchObject({ state: 'cancelled' });
});

test('neither a failed parent nor its child is deleted while the other needs it', async () => {
  const { t, child, journalOf, damage } = await waitingOnChild();
  const intact = fs.readFileSync(journalOf(child));
  damage(child);
  await t.resume();
  fs.writeFileSync(journalOf(child), intact);
  await expect(t.runtime.delete(t.id, t.context)).rejects.toThrow('a run that it called');
  await t.runtime.answer(child, { type: 'cancel' }, t.context);
  await expect(t.runtime.delete(child, t.context)).rejects.toThrow('the run that called it');
  expect((await t.resume()).run.state).toBe('succeeded');
});

test.each(['resume', 'recover'])(
  'a cancel that a crash stopped half way down is passed on by %s',
  async (operation) => {
    const middle = helper([], { agents: [{ name: 'helper', config: helper(['a']) }] });
    middle.provider.script.unshift({
      calls: [{ tool: 'agents.helper', arguments: { goal: 'Go.' } }],
    });
    const t = await delegating(middle, { policy: { mode: 'ask' } });
    const last = (await t.start()).ticket.waitingRunId;
    const open = (id) => (id === last ? Promise.reject(new Error('crash')) : t.store.open(id));
    const store = { ...t.store, open };
    await expect(t.runtime.answer(t.id, { type: 'cancel' }, { store })).rejects.toThrow('crash');
    await t.runtime[operation](t.id, t.context);
    expect((await t.all()).map(({ state }) => state)).toEqual(Array(3).fill('cancelled'));
  },
);

test("a child's pause holds if the driver dies before it records the wait", async () => {
  const t = await delegating(helper(['a']), { policy: { mode: 'ask' } });
  const { waitingRunId, waits } = (await t.start()).ticket;
  const { invocationId } = waits[0];
  await t.runtime.answer(waitingRunId, { type: 'approve', invocationId }, t.context);
  await withJournal(t.store, waitingRunId, systemClock, async (journal) => {
    await journal.acquire();
    await journal.append(() => ({ type: 'attempt_started' }));
    await t.runtime.answer(waitingRunId, { type: 'pause' }, t.context);
  });
  expect((await t.runtime.resume(t.id, t.context)).run.reason).toBe('child_waiting');
  expect((await t.runtime.inspect(waitingRunId, t.context)).run.reason).toBe('paused');
  expect(t.effects).toEqual([]);
  expect((await t.runtime.resume(waitingRunId, t.context)).run.state).toBe('succeeded');
  expect(t.effects).toEqual(['a']);
});
