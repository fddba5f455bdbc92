import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { withJournal } from '../journal/access.ts';
import { fileGrants, fileQueue, fileStore } from '../runtime/index.ts';
import { read, setUp, tempFolder, write } from '../testing/harness.ts';
import { systemClock } from '../util/clock.ts';

const waitUntil = (check) => vi.waitFor(check, { timeout: 30_000, interval: 10 });

async function setUpQueue(options) {
  const t = await setUp({ turns: [[write('fix')]], ...options });
  const queue = fileQueue(t.store.folder);
  const add = async (goal, directory = '.', config = t.agent.config) => {
    const workingDir = path.join(t.folder, 'work', directory);
    fs.mkdirSync(workingDir, { recursive: true });
    const { run } = await t.runtime.detach(
      { config, workingDir },
      { goal },
      { store: t.store, queue },
    );
    await waitUntil(() => expect(Date.now()).toBeGreaterThan(run.createdAt));
    return run.id;
  };
  const report = (id) => t.runtime.inspect(id, { store: t.store });
  return Object.assign(t, {
    queue,
    add,
    report,
    serve: (more) =>
      t.runtime.serveQueue({
        ...more,
        store: t.store,
        queue,
        start: (id) =>
          new Promise((onUpdate, reject) =>
            t.runtime.resume(id, { store: t.store, onUpdate }).then(onUpdate, reject),
          ),
      }),
    /** Wakes the scheduler until the runs are in these states. */
    waitForStates: (scheduler, states) =>
      waitUntil(async () => {
        await scheduler.wake();
        for (const [id, state] of Object.entries(states))
          expect((await report(id)).run.state).toBe(state);
      }),
    async approve(id) {
      const [{ invocationId }] = (await report(id)).run.waits;
      await t.runtime.answer(id, { type: 'approve', invocationId }, { store: t.store });
    },
  });
}

test('a run keeps its directory while it waits, through a restart, and the oldest goes next', async () => {
  const t = await setUpQueue({ config: { policy: { mode: 'ask' }, queue: { concurrency: 4 } } });
  const [inner, outer, sibling] = [
    await t.add('1', 'a/x'),
    await t.add('2', 'a'),
    await t.add('3', 'a/y'),
  ];
  const apart = await t.add('4', 'b');
  expect(t.model.requests).toEqual([]);
  await t.waitForStates(t.serve(), { [inner]: 'waiting', [apart]: 'waiting' });
  await t.runtime.close();

  const scheduler = t.restart().serve();
  await scheduler.wake();
  expect(scheduler.status.holds).toEqual({
    [outer]: { reason: 'folder', runId: inner },
    [sibling]: { reason: 'turn', runId: outer },
  });
  await expect(t.runtime.resume(outer, { store: t.store })).rejects.toThrow('holds the folder');
  await t.approve(inner);
  await t.waitForStates(scheduler, {
    [inner]: 'succeeded',
    [outer]: 'waiting',
    [sibling]: 'queued',
  });
  await t.runtime.answer(outer, { type: 'cancel' }, { store: t.store });
  await t.waitForStates(scheduler, { [sibling]: 'waiting' });
  expect(new Set(await t.queue.ids())).toEqual(new Set([sibling, apart]));
});

test('an agent keeps to its limit, and a run that quitting paused goes on, unlike one that somebody paused', async () => {
  let blocked = true;
  const onRead = (_, { signal }) =>
    blocked ? new Promise((_, reject) => signal.addEventListener('abort', reject)) : 'ok';
  const t = await setUpQueue({
    turns: [[read('x')]],
    onRead,
    config: { queue: { concurrency: 2 } },
  });
  const [a, b, c] = [await t.add('1', 'a'), await t.add('2', 'b'), await t.add('3', 'c')];
  const scheduler = t.serve();
  await t.waitForStates(scheduler, { [a]: 'running', [b]: 'running' });
  expect(scheduler.status.holds).toEqual({ [c]: { reason: 'concurrency', limit: 2 } });
  await t.runtime.answer(a, { type: 'pause' }, { store: t.store });
  await t.waitForStates(scheduler, { [a]: 'waiting', [c]: 'running' });
  await t.runtime.close();
  blocked = false;
  await t.waitForStates(t.restart().serve(), {
    [a]: 'waiting',
    [b]: 'succeeded',
    [c]: 'succeeded',
  });
});

test('only a detached run is picked up: not one that was merely answered, nor a fork', async () => {
  const t = await setUpQueue({ config: { policy: { mode: 'ask' } } });
  const scheduler = t.serve();
  const detached = await t.add('1');
  await t.waitForStates(scheduler, { [detached]: 'waiting' });
  const fork = (await t.runtime.fork(detached, { atStep: 0 }, { store: t.store })).run.id;
  await t.run();
  await t.approve(t.id);
  await t.approve(detached);
  await t.waitForStates(scheduler, { [detached]: 'succeeded', [fork]: 'queued', [t.id]: 'queued' });
  await t.runtime.detach(t.agent, t.event, { store: t.store, queue: t.queue });
  await t.waitForStates(scheduler, { [t.id]: 'succeeded', [fork]: 'queued' });
});

test('a parent goes on once the wait of its child is answered', async () => {
  const fixture = (calls) => ({ mode: 'fixture', script: [{ calls }, { text: 'Done.' }] });
  const child = {
    schemaVersion: 1,
    provider: fixture([{ tool: 'notes.add', arguments: { text: 'fix' } }]),
    tools: ['notes.add'],
    policy: { mode: 'ask' },
  };
  const provider = fixture([{ tool: 'agents.fixer', arguments: { goal: 'Fix.' } }]);
  const t = await setUpQueue({ config: { provider, agents: [{ name: 'fixer', config: child }] } });
  const scheduler = t.serve();
  const parent = await t.add('1');
  await t.waitForStates(scheduler, { [parent]: 'waiting' });
  await t.approve((await t.report(parent)).run.waits[0].runId);
  await t.waitForStates(scheduler, { [parent]: 'succeeded' });
  expect(t.effects).toEqual(['fix']);
});

test('a missing secret holds back only its own run, and onWait hears of it', async () => {
  const keys = new Map();
  const t = await setUpQueue({ options: { secret: (name) => keys.get(name) } });
  const { config } = await t.runtime.compile({
    ...t.agent.config,
    commands: [{ name: 'a', effect: 'read', command: 'true', envRefs: { KEY: 'DEPLOY_KEY' } }],
    onWait: { command: 'sh', args: ['-c', 'cat >> heard'] },
  });
  const [needy, other] = [await t.add('1', '.', config), await t.add('2')];
  const scheduler = t.serve();
  await t.waitForStates(scheduler, { [needy]: 'queued', [other]: 'succeeded' });
  expect(scheduler.status.holds).toEqual({
    [needy]: { reason: 'missing_secret', names: ['DEPLOY_KEY'] },
  });
  const heard = () => JSON.parse(fs.readFileSync(path.join(t.folder, 'work/heard'), 'utf8'));
  await waitUntil(heard);
  keys.set('DEPLOY_KEY', 'now-it-is-set');
  await t.waitForStates(scheduler, { [needy]: 'succeeded' });
  expect(heard().wait).toMatchObject({ reason: 'missing_secret', names: ['DEPLOY_KEY'] });
});

test('a run that was never detached goes ahead in a locked directory, with a warning', async () => {
  const t = await setUpQueue({ config: { policy: { mode: 'ask' } } });
  const holder = await t.add('1', 'a');
  await t.waitForStates(t.serve(), { [holder]: 'waiting' });
  using warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  for (const directory of ['b', 'a/x']) {
    const agent = { config: t.agent.config, workingDir: path.join(t.folder, 'work', directory) };
    const { run } = await t.runtime.run(agent, { goal: directory }, { store: t.store });
    expect(run.reason).toBe('approval_required');
  }
  expect(warn.mock.calls).toEqual([[expect.stringContaining(`Run ${holder} holds the folder`)]]);
});

test('a listener that throws does not stop the queue', async () => {
  const t = await setUpQueue({ config: { policy: { mode: 'ask' } } });
  const [first, second] = [await t.add('1'), await t.add('2')];
  using warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  const scheduler = t.serve({ onChange: () => expect.unreachable() });
  await t.waitForStates(scheduler, { [first]: 'waiting' });
  await t.approve(first);
  await t.waitForStates(scheduler, { [first]: 'succeeded', [second]: 'waiting' });
  expect(warn).toHaveBeenCalledWith(expect.stringContaining('An onChange listener threw'));
});

/** Calls to `block` stay pending until `unblock`. */
function createBarrier() {
  const { promise, resolve } = Promise.withResolvers<string>();
  onTestFinished(() => resolve('ok'));
  return { block: () => promise, unblock: () => resolve('ok') };
}

const buildFixture = (calls) => ({ mode: 'fixture', script: [{ calls }, { text: 'Done.' }] });
const DELEGATING = {
  provider: buildFixture([{ tool: 'agents.fixer', arguments: { goal: 'Fix.' } }]),
  agents: [
    {
      name: 'fixer',
      config: {
        schemaVersion: 1,
        provider: buildFixture([{ tool: 'notes.add', arguments: { text: 'fix' } }]),
        tools: ['notes.add'],
        policy: { mode: 'ask' },
      },
    },
  ],
};

test.each(['a grant', 'an answer to a called agent'])(
  'queue.concurrency holds after %s',
  async (trigger) => {
    const { block, unblock } = createBarrier();
    const config = trigger === 'a grant' ? { policy: { mode: 'ask' } } : DELEGATING;
    const t = await setUpQueue({
      config: { ...config, queue: { concurrency: 1 } },
      onWrite: block,
      options: { grants: fileGrants(tempFolder()) },
    });
    const ids = [await t.add('1', 'a'), await t.add('2', 'b'), await t.add('3', 'c')];
    const allIn = (state) => Object.fromEntries(ids.map((id) => [id, state]));
    const scheduler = t.serve();
    await t.waitForStates(scheduler, allIn('waiting'));
    for (const id of ids) {
      const runId = (await t.report(id)).run.waits[0].runId ?? id;
      const [{ invocationId }] = (await t.report(runId)).run.waits;
      if (trigger === 'a grant') {
        await t.runtime.grant(runId, { invocationId, until: 'run_ends' }, { store: t.store });
        await scheduler.continueAfterGrant(runId);
      } else await scheduler.answer(runId, { type: 'approve', invocationId });
    }
    await waitUntil(async () => {
      await scheduler.wake();
      expect(t.effects).toEqual(['fix']);
      const hold = { reason: 'concurrency', limit: 1 };
      expect(scheduler.status.holds).toEqual({ [ids[1]]: hold, [ids[2]]: hold });
    });
    unblock();
    await t.waitForStates(scheduler, allIn('succeeded'));
  },
);

test('a run is recovered after a second process resumed it and died', async () => {
  const t = await setUpQueue({ config: { policy: { mode: 'ask' } } });
  const id = await t.add('1');
  const scheduler = t.serve();
  await t.waitForStates(scheduler, { [id]: 'waiting' });
  // Closing the journal releases the driver lock with the attempt open, as a process's death does.
  await withJournal(t.store, id, systemClock, async (journal) => {
    await waitUntil(async () => expect(await journal.acquire()).toBe(true));
    await journal.refresh();
    await journal.append(() => ({ type: 'attempt_started' }));
    await t.approve(id);
  });
  await t.waitForStates(scheduler, { [id]: 'succeeded' });
  expect(t.effects).toEqual(['fix']);
});

test('a pause holds if the driver dies before it records the wait', async () => {
  const t = await setUpQueue();
  const id = await t.add('1');
  await withJournal(t.store, id, systemClock, async (journal) => {
    await journal.acquire();
    await journal.append(() => ({ type: 'attempt_started' }));
    await t.runtime.answer(id, { type: 'pause' }, { store: t.store });
  });
  const scheduler = t.serve();
  await t.waitForStates(scheduler, { [id]: 'waiting' });
  await scheduler.waitForStarts();
  await scheduler.wake();
  expect((await t.report(id)).run.reason).toBe('paused');
  expect(t.effects).toEqual([]);
  await scheduler.resume(id);
  await t.waitForStates(scheduler, { [id]: 'succeeded' });
  expect(t.effects).toEqual(['fix']);
});

test('runs start concurrently when `start` resolves only at the end of the attempt', async () => {
  const { block, unblock } = createBarrier();
  const t = await setUpQueue({ onWrite: block, config: { queue: { concurrency: 2 } } });
  const [a, b, c] = [await t.add('1', 'a'), await t.add('2', 'b'), await t.add('3', 'c')];
  const { store, queue, runtime } = t;
  const scheduler = runtime.serveQueue({
    store,
    queue,
    start: (id) => runtime.resume(id, { store }),
  });
  await waitUntil(() => expect(t.effects).toHaveLength(2));
  await scheduler.wake();
  expect(scheduler.status.holds).toEqual({ [c]: { reason: 'concurrency', limit: 2 } });
  unblock();
  await t.waitForStates(scheduler, { [a]: 'succeeded', [b]: 'succeeded', [c]: 'succeeded' });
});

test('a worker rejects at startup if its store directory is a file', async () => {
  const t = await setUpQueue();
  const file = path.join(t.folder, 'not-a-directory');
  fs.writeFileSync(file, '');
  await expect(t.runtime.work({ store: fileStore(file) })).rejects.toThrow(
    /The queue cannot be read: .*not-a-directory/,
  );
});
