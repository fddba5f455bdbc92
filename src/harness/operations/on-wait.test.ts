import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { setUp, write } from '../testing/harness.ts';

const asking = (script, onWait = {}, options = {}) =>
  setUp({
    turns: [[write('a'), write('b')], [write('c')]],
    config: { policy: { mode: 'ask' }, onWait: { command: 'sh', args: ['-c', script], ...onWait } },
    options,
  });

test('each wait is told once and masked, whichever process drives, and the run does not wait for that', async () => {
  const t = await asking(
    'until [ -e go ]; do sleep 0.02; done; cat >> heard',
    { envRefs: { KEY: 'PAGER_KEY' }, timeout: '1m' },
    { secret: () => 'hunter2-hunter2' },
  );
  t.event.goal = 'Use hunter2-hunter2.';
  const { invocations } = await t.run();
  fs.writeFileSync(path.join(t.folder, 'go'), '');
  for (const { id } of invocations) {
    await t.runtime.close();
    await t.restart().resume({ answer: { type: 'deny', invocationId: id } });
  }
  await t.runtime.close();
  const lines = fs.readFileSync(path.join(t.folder, 'heard'), 'utf8').trim().split('\n');
  expect(lines.map((line) => JSON.parse(line))).toMatchObject(
    ['a', 'b', 'c'].map((text) => ({
      run: { id: t.id, goal: 'Use [masked secret PAGER_KEY].' },
      wait: { reason: 'approval_required' },
      invocation: { tool: 'notes.add', arguments: { text } },
    })),
  );
});

test.each([
  ['echo no route >&2; exit 7', {}, 'exited with code 7: no route'],
  ['sleep 600', { timeout: '50ms' }, 'did not end within'],
  ['true', { envRefs: { KEY: 'PAGER_KEY' } }, 'the secret PAGER_KEY has no value'],
])('the failure of %j is on record, and fails nothing', async (script, onWait, words) => {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const t = await asking(script, onWait);
  await t.run();
  await t.runtime.close();
  const { run, timeline } = await t.restart().inspect();
  expect(run).toMatchObject({ reason: 'approval_required', onWaitFault: expect.any(String) });
  expect(timeline.find(({ type }) => type === 'wait_announced').fault).toContain(words);
  expect(warn).toHaveBeenCalledWith(expect.stringContaining(words));
});
