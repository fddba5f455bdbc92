// What must carry over between a run, the agents that it calls, and its forks.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { fileGrants, ToolError } from '../../runtime/index.ts';
import { read, tempFolder, write } from '../../testing/harness.ts';
import { delegate, delegating, helper } from './testing/delegating.ts';

const asksAsRepeat = [{ reason: 'approval_required', invocation: { askedBy: { by: 'repeat' } } }];

test("a follow-up waits until a child's write is resolved, and then does not repeat it", async () => {
  const onWrite = () => Promise.reject(new Error('lost'));
  const t = await delegating(helper(['a']), {}, { onWrite, turns: [[delegate], [delegate]] });
  const { waitingRunId, waits } = (await t.start()).ticket;
  await t.answer({ type: 'cancel' });
  await expect(t.runtime.send(t.id, 'Again.', t.context)).rejects.toThrow('Resolve it first');
  const resolve = { type: 'resolve', invocationId: waits[0].invocationId, state: 'succeeded' };
  await t.runtime.answer(waitingRunId, resolve, t.context);
  const { ticket, invocations } = await t.runtime.send(t.id, 'Again.', t.context);
  expect(invocations[0].output).toContain('had been started');
  expect(ticket.waits).toMatchObject(asksAsRepeat);
  expect(t.effects).toEqual(['a']);
});

test("a fork names a child's writes once, and its own child asks before repeating one", async () => {
  const t = await delegating(helper(['a']));
  await t.start();
  const first = await t.runtime.fork(t.id, { atStep: 0 }, t.context);
  const { run } = await t.runtime.fork(first.run.id, {}, t.context);
  expect(run.origin.laterWrites).toMatchObject([{ tool: 'notes.add', state: 'succeeded' }]);
  expect((await t.runtime.resume(run.id, t.context)).ticket.waits).toMatchObject(asksAsRepeat);
  expect(t.effects).toEqual(['a']);
});

test("a fork that keeps a child's answer asks before its writes are repeated, and a follow-up does not", async () => {
  const turns = [[delegate], 'Done.', [write('a')]];
  const t = await delegating(helper(['a']), {}, { turns });
  await t.start();
  const { run } = await t.runtime.fork(t.id, { atStep: 1 }, t.context);
  turns[1] = [write('a')];
  expect((await t.runtime.resume(run.id, t.context)).ticket?.waits).toMatchObject(asksAsRepeat);
  expect(t.effects).toEqual(['a']);
  await t.runtime.send(t.id, 'Again.', t.context);
  expect(t.effects).toEqual(['a', 'a']);
});

test("a fork's history keeps its effects under a config that lacks the tools", async () => {
  const t = await delegating(helper([]), {}, { turns: [[read('a'), write('b')]] });
  await t.start();
  const agent = await t.runtime.compile({ ...t.agent.config, tools: [] });
  const { invocations } = await t.runtime.fork(t.id, { agent }, t.context);
  expect(invocations.map(({ effect }) => effect)).toEqual(['read', 'write']);
});

test("a fork does not wait for its original's child", async () => {
  const t = await delegating(helper(['a'], { policy: { mode: 'ask' } }));
  await t.start();
  expect((await t.runtime.fork(t.id, {}, t.context)).run).toMatchObject({
    state: 'queued',
    waits: [],
  });
});

test.each([
  ['the parent', write('a')],
  ['another child', delegate],
])("%s asks before repeating a child's write that errored", async (_, again) => {
  const onWrite = () => Promise.reject(new ToolError('It broke half way.'));
  const t = await delegating(helper(['a']), {}, { onWrite, turns: [[delegate], [again]] });
  expect((await t.start()).ticket?.waits).toMatchObject(asksAsRepeat);
  expect(t.effects).toEqual(['a']);
});

const KEY = 'the-key-of-the-lead';
const withKey = { provider: { mode: 'embedded', binding: 'scripted', apiKeyEnv: 'LEAD_KEY' } };
const options = { secret: () => KEY };

test("a child masks its parent's secrets", async () => {
  const t = await delegating(helper(['a']), withKey, { options, onWrite: () => `key=${KEY}` });
  const [{ child }] = (await t.start()).invocations;
  const journal = fs.readFileSync(`${t.store.folder}/${child.runId}/journal.jsonl`, 'utf8');
  expect(journal).toContain('key=[masked secret LEAD_KEY]');
  expect(journal).not.toContain(KEY);
});

test('neither a child nor a fork writes a mask, though it has no secrets itself', async () => {
  const masked = 'key=[masked secret LEAD_KEY]';
  const t = await delegating(helper([masked]), withKey, { options });
  await t.start();
  const agent = await t.runtime.compile(helper([masked]));
  const { run } = await t.runtime.fork(t.id, { atStep: 0, agent }, t.context);
  expect((await t.runtime.resume(run.id, t.context)).invocations[0].code).toBe('masked_secret');
  expect(t.effects).toEqual([]);
});

test("a grant made under one parent does not answer another's policy", async () => {
  const more = { options: { grants: fileGrants(tempFolder()) } };
  const t = await delegating(helper(['a']), { policy: { mode: 'ask' } }, more);
  const { waitingRunId, waits } = (await t.start()).ticket;
  const terms = { invocationId: waits[0].invocationId, until: Date.now() + 3_600_000 };
  const mistyped = { ...terms, arguments: { txt: '*' } };
  await expect(t.runtime.grant(waitingRunId, mistyped, t.context)).rejects.toThrow(
    'notes.add does not take "txt". The arguments are: text.',
  );
  await t.runtime.grant(waitingRunId, terms, t.context);
  expect((await t.runtime.run(t.agent, { goal: 'Same.' }, t.context)).run.state).toBe('succeeded');
  const other = await t.runtime.compile({ ...t.agent.config, profile: { name: 'other' } });
  expect((await t.runtime.run(other, { goal: 'Other.' }, t.context)).run.state).toBe('waiting');
  expect(t.effects).toEqual(['a']);
});
