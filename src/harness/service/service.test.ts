import fs from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { fileGrants } from '../policy/grants.ts';
import { tempFolder } from '../testing/harness.ts';
import { createService, resolveDirectories } from './index.ts';

test('without Electron, the service launches a run, takes an approval, finishes it and prunes expired grants', async () => {
  vi.stubEnv('REINS_HOME', tempFolder());
  vi.stubEnv('REINS_STORE', '');
  const directories = { ...resolveDirectories([]), examples: tempFolder() };
  const grantsDirectory = `${process.env.REINS_HOME}/grants`;
  const changes = [];
  const onCrash = vi.fn();
  const service = createService(directories, {
    ready: Promise.resolve(),
    openSecretStore: () => ({ get: () => undefined }),
    setTheme() {},
    showNotification() {},
    sendChanges: (batch) => changes.push(...batch),
    onCrash,
  });
  onTestFinished(() => service.close().finally(() => vi.unstubAllEnvs()));
  const send = (channel, payload) => service.handleRequest({ trusted: true, channel, payload });
  async function call(channel, payload) {
    const { value, failure } = await send(channel, payload);
    expect(failure).toBeUndefined();
    return value;
  }

  const { runId } = await call('examples.launch', { exampleId: 'approval' });
  await service.waitUntilIdle();
  const [{ wait }] = await call('inbox.list');
  expect(wait.reason).toBe('approval_required');

  const { invocationId } = wait;
  await call('run.answer', { runId, answer: { type: 'approve', invocationId } });
  const getState = async () => (await call('run.get', { runId })).run.state;
  await expect.poll(getState, { timeout: 30_000 }).toBe('succeeded');
  const { invocation } = await call('run.invocation', { runId, invocationId });
  expect(invocation).toMatchObject({ effect: 'write', state: 'succeeded' });
  await expect.poll(() => changes).toContainEqual({ type: 'run', runId });

  // Pruning runs in a worker thread, whose runtime must have the same grants.
  const expiredGrant = { id: '0123456789ab', operator: 'tester', createdAt: 1, expiresAt: 2 };
  const terms = { agent: 'notes', tool: 'notes.add', toolDigest: '', arguments: {} };
  await fileGrants(grantsDirectory).add({ ...expiredGrant, ...terms });
  await call('runs.prune', { before: 0, dryRun: true });
  expect(fs.readdirSync(grantsDirectory)).toEqual([`${expiredGrant.id}.json`]);
  await call('runs.prune', { before: 0, dryRun: false });
  expect(fs.readdirSync(grantsDirectory)).toEqual([]);

  expect((await send('launch.chooseFolder')).failure.message).toContain('needs the desktop app');
  expect(onCrash).not.toHaveBeenCalled();
});
