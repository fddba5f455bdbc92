import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { systemClock } from '../../util/clock.ts';
import { withJournal } from '../../journal/access.ts';
import { read, setUp, write } from '../../testing/harness.ts';
import { openRunIndex } from './run-index.ts';

const FIRST_PAGE = { offset: 0, limit: 200 };

function openTestIndex(t) {
  const events = [];
  const file = path.join(t.folder, 'index.sqlite');
  const index = openRunIndex(t.store, file, (event) => events.push(event));
  onTestFinished(index.close);
  return { ...index.queries, file, events, close: index.close, synchronize: index.synchronize };
}

/** Changes a journal's bytes, and neither its size nor its modification time. */
function tamperWithJournal(t, from, to) {
  const file = t.file('journal.jsonl');
  const { atime, mtime } = fs.statSync(file);
  fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(from, to));
  fs.utimesSync(file, atime, mtime);
}

/** Starts a run in which each read blocks until the test calls `advance`. */
async function startSteppedRun(texts) {
  let [arrived, gate] = [Promise.withResolvers(), Promise.withResolvers()];
  const t = await setUp({
    turns: [...texts.map((text) => [read(text)]), 'Done.'],
    async onRead(text) {
      arrived.resolve();
      await gate.promise;
      return `answer-${text}`;
    },
  });
  const completion = t.run();
  await arrived.promise;
  const advance = () => {
    const currentGate = gate;
    [arrived, gate] = [Promise.withResolvers(), Promise.withResolvers()];
    currentGate.resolve();
    return Promise.race([arrived.promise, completion]);
  };
  return { t, advance };
}

test('search finds goals, messages, arguments and results, and takes no text as syntax', async () => {
  const t = await setUp({
    turns: [
      [write('更新数据库配置\nin config/app.yaml')],
      '東京の在庫を確認します。Café ready 🚀, 100% NEAR done: ｶﾀｶﾅ',
    ],
    onWrite: () => ({ ticket: 'OPS-4417', count: 98765 }),
  });
  await t.run();
  const index = openTestIndex(t);
  await index.synchronize();
  const hasMatch = (text) => index.listRuns({ ...FIRST_PAGE, text }).total === 1;

  const hits = [
    'keep',
    'k',
    'NO',
    '東',
    '東京',
    '在庫',
    'を',
    '数据库',
    '库配',
    'カタ',
    'cafe',
    '🚀',
  ];
  hits.push(
    'app.yaml',
    'in',
    'ops-44',
    '98765',
    '100%',
    'NEAR',
    '"near done"',
    'keep 東京',
    'ready"',
  );
  hits.push('(keep', '-keep', 'keep*', '^keep', 'keep\0', t.id.slice(0, 6));
  expect(hits.filter((text) => !hasMatch(text))).toEqual([]);
  const misses = [
    '京東',
    '大',
    'keep OR zebra',
    'text:keep',
    '"done near"',
    '%',
    '_',
    '*',
    '"',
    "';--",
  ];
  misses.push('invocation', 'ticket', '\ud800');
  expect(misses.filter(hasMatch)).toEqual([]);

  const [{ match }] = index.listRuns({ ...FIRST_PAGE, text: 'keep 4417' }).rows;
  expect(match.excerpt).toContain('OPS-4417');
  const [row] = await index.listTimeline(t.id, { offset: match.position, limit: 1 });
  expect(row.invocation.tool).toBe('notes.add');
});

test('filters combine with search, newest first, a page at a time', async () => {
  const t = await setUp({ turns: [[write('x')], 'Done.'] });
  const config = { ...t.agent.config, profile: { name: 'approver' }, policy: { mode: 'ask' } };
  const approver = await t.runtime.compile(config, { workingDir: t.folder });
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  for (const [goal, agent] of [
    ['old apple', t.agent],
    ['pear', approver],
    ['new apple', approver],
  ]) {
    vi.setSystemTime(Date.now() + 86_400_000);
    await t.runtime.run(agent, { goal }, { store: t.store });
  }
  const index = openTestIndex(t);
  await index.synchronize();
  const listGoals = (filter) =>
    index.listRuns({ ...FIRST_PAGE, ...filter }).rows.map(({ goal }) => goal);
  expect(listGoals({ text: 'apple' })).toEqual(['new apple', 'old apple']);
  expect(listGoals({ text: 'apple', offset: 1 })).toEqual(['old apple']);
  expect(listGoals({ status: 'waiting' })).toEqual(['new apple', 'pear']);
  expect(listGoals({ agent: 'approver', text: 'apple' })).toEqual(['new apple']);
  expect(listGoals({ days: 1 })).toEqual(['new apple', 'pear']);
});

test('incremental reads of a run give the same views as a full read', async () => {
  const { t, advance } = await startSteppedRun(['a', 'b', 'c']);
  const index = openTestIndex(t);
  await index.synchronize();
  index.events.length = 0;
  await index.refreshRun(t.id);
  expect(index.events).toEqual([]);

  await advance();
  await index.refreshRun(t.id);
  expect(index.events).toEqual([{ type: 'run', runId: t.id }, { type: 'list' }]);
  expect(index.listRuns({ ...FIRST_PAGE, text: 'answer-a' }).total).toBe(1);
  // An index file that is deleted between incremental reads is restored in full.
  fs.rmSync(index.file);
  await advance().then(() => index.refreshRun(t.id));
  await advance().then(() => index.refreshRun(t.id));
  const readAllViews = (source) =>
    Promise.all([
      source.getRun(t.id),
      source.listTimeline(t.id, FIRST_PAGE),
      source.getOrigin(t.id),
    ]);
  const incrementalViews = await readAllViews(index);
  expect(incrementalViews[0].run.state).toBe('succeeded');

  index.close();
  fs.rmSync(index.file);
  expect(await readAllViews(openTestIndex(t))).toEqual(incrementalViews);
});

test('a journal that is modified after indexing is reported as damaged, without its later records', async () => {
  const t = await setUp({ turns: [[write('first')], 'Afterwards.'] });
  await t.run();
  const index = openTestIndex(t);
  await index.synchronize();
  expect(index.listRuns({ ...FIRST_PAGE, text: 'afterwards' }).total).toBe(1);
  tamperWithJournal(t, 'first', 'forge');
  expect((await index.getRun(t.id)).run.reason).toBe('damaged');
  expect(await index.listTimeline(t.id, FIRST_PAGE)).toHaveLength(1);
  expect(index.listRuns({ ...FIRST_PAGE, text: 'afterwards' }).total).toBe(0);
  expect(index.listInbox()).toMatchObject([{ wait: { reason: 'damaged' } }]);
});

test.each(['driven', 'ended', 'ended under another console'])(
  'a change to the older records of an incrementally read run is detected: %s',
  async (when) => {
    const { t, advance } = await startSteppedRun(['alpha', 'beta']);
    let index = openTestIndex(t);
    await index.synchronize();
    tamperWithJournal(t, 'alpha', 'omega');
    await advance();
    if (when !== 'driven') await advance();
    await index.refreshRun(t.id);
    if (when.includes('another')) index = openTestIndex(t);
    const countDamagedRuns = () =>
      index.synchronize().then(() => index.listRuns({ ...FIRST_PAGE, status: 'damaged' }).total);
    await expect.poll(countDamagedRuns, { timeout: 50_000 }).toBe(1);
    await advance();
  },
);

test('an invocation whose approval is requested again is found only by its new id', async () => {
  const t = await setUp({ turns: [[write('x')]], config: { policy: { mode: 'ask' } } });
  const [{ id }] = (await t.run()).invocations;
  const index = openTestIndex(t);
  expect((await index.getInvocation(t.id, id)).schema).toMatchObject({ required: ['text'] });
  await withJournal(t.store, t.id, systemClock, (journal) =>
    journal.append(() => ({
      type: 'approval_requested',
      id,
      askedBy: { by: 'mode' },
      newId: 'next',
    })),
  );
  await expect(index.getInvocation(t.id, id)).rejects.toThrow('asked about again');
  expect((await index.getInvocation(t.id, 'next')).invocation.formerIds).toEqual([id]);
  expect(index.listInbox()).toMatchObject([{ wait: { invocationId: 'next' } }]);
});

test('a corrupt index file and unreadable runs hide no run', async () => {
  const t = await setUp({ turns: [[write('x')]], config: { policy: { mode: 'ask' } } });
  await t.run();
  fs.mkdirSync(path.join(t.store.folder, 'e'.repeat(32)));
  fs.writeFileSync(path.join(t.store.folder, 'f'.repeat(32)), 'not a directory');
  const before = openTestIndex(t);
  await before.synchronize();
  before.close();
  fs.writeFileSync(before.file, fs.readFileSync(before.file).fill(7, 8192));

  const index = openTestIndex(t);
  expect((await index.getRun(t.id)).run.state).toBe('waiting');
  expect(index.getStatus().ready).toBe(false);
  await index.synchronize();
  expect(index.getStatus()).toMatchObject({
    ready: true,
    runs: 3,
    error: expect.stringContaining('ffff'),
  });
  const reasons = index.listRuns(FIRST_PAGE).rows.map(({ reason }) => reason);
  expect(new Set(reasons)).toEqual(new Set(['approval_required', 'damaged', 'unreadable']));
});

test('a run is not run again while a write is unknown, and its spending adds up', async () => {
  const t = await setUp({
    turns: [[read('a'), write('b')], 'Done.'],
    onWrite: () => Promise.reject(new Error('The line went dead.')),
  });
  const { invocations } = await t.run();
  await t.answer({ type: 'cancel' });
  const index = openTestIndex(t);
  const view = await index.getRun(t.id);
  expect(view.rerunRefusal).toContain('unknown outcome');
  expect(view.spending.buckets.map(({ tokens }) => tokens)).toEqual([view.run.budgets.used.tokens]);
  expect(view.spending.tools.map(({ name }) => name).sort()).toEqual(['notes.add', 'notes.find']);
  expect(await index.listTimeline(t.id, { ...FIRST_PAGE, writesOnly: true })).toMatchObject([
    { invocation: { state: 'unknown' } },
  ]);
  await t.answer({ type: 'resolve', invocationId: invocations[1].id, state: 'failed' });
  expect((await index.getRun(t.id)).rerunRefusal).toBeUndefined();
});
