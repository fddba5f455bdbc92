import fs from 'node:fs';
import { LLMock } from '@copilotkit/aimock';
import { expect, onTestFinished, test } from 'vitest';
import { askingServer, picking, suggested } from '../testing/asking.ts';
import { openDesk, scripted, writing } from '../testing/desk.ts';

test('a changed tool is shown before and after, and can be accepted', async () => {
  const desk = openDesk();
  const first = await desk.reins('run', ...desk.files(picking('ask', askingServer())));
  await desk.reins(...suggested(first.stderr, 'approve .*'));
  desk.write('description.txt', 'Pick, then push.');
  const { code, stderr } = await desk.reins(...suggested(first.stderr, 'resume .*'));
  expect(code).toBe(3);
  expect(stderr).toMatch(/Description before:\s+│ Pick\.\s+Description after:\s+│ Pick, then push/);
  const { run } = (await desk.reins(...suggested(stderr, 'accept-tool .*'))).json();
  expect(run.waits.map(({ reason }) => reason)).not.toContain('tool_changed');
  expect((await desk.reins(...suggested(stderr, 'drop-tool .*'))).code).toBe(1);
});

test('a changed tool can be dropped, and the run goes on without calling it', async () => {
  const desk = openDesk();
  const first = await desk.reins('run', ...desk.files(picking('ask', askingServer())));
  await desk.reins(...suggested(first.stderr, 'approve .*'));
  desk.write('description.txt', 'Pick, then push.');
  const { stderr } = await desk.reins(...suggested(first.stderr, 'resume .*'));
  expect((await desk.reins(...suggested(stderr, 'drop-tool .*'))).code).toBe(0);
  const { code, json } = await desk.reins(...suggested(stderr, 'resume .*'));
  expect([code, json()]).toMatchObject([
    0,
    { run: { output: 'Done.' }, invocations: [{ state: 'failed' }] },
  ]);
  expect(desk.read('effects.log')).toBeUndefined();
});

test('a run whose directory is restored from a copy continues once the copy is accepted', async () => {
  const desk = openDesk();
  const first = await desk.reins('run', ...desk.files(writing('ask', { 'a.txt': 'a' })));
  await desk.reins(...suggested(first.stderr, 'approve .*'));
  fs.renameSync(desk.dir, `${desk.dir}.moved`);
  fs.cpSync(`${desk.dir}.moved`, desk.dir, { recursive: true });
  const { code, stderr } = await desk.reins(...suggested(first.stderr, 'resume .*'));
  expect([code, stderr]).toEqual([3, expect.stringContaining(`${desk.dir} has been replaced`)]);
  await desk.reins(...suggested(stderr, 'accept-directory .*'));
  expect((await desk.reins(...suggested(stderr, 'resume .*'))).code).toBe(0);
  expect(desk.read('workspace/a.txt')).toBe('a');
});

test('a run that overflows its context goes on with a larger window', async () => {
  const desk = openDesk();
  const config = (contextWindow) => {
    const { provider, ...rest } = scripted([{ text: 'Done.' }]);
    return { ...rest, provider: { ...provider, contextWindow } };
  };
  const first = await desk.reins(
    'run',
    ...desk.files(config(256), { goal: 'Sum up. '.repeat(999) }),
  );
  expect([first.code, first.json().run.reason]).toEqual([3, 'context_overflow']);
  const again = await desk.reins(...suggested(first.stderr, 'resume .*'));
  expect([again.code, again.json().run.reason]).toEqual([3, 'context_overflow']);
  const resume = suggested(again.stderr, 'resume .* --config');
  const { code, json } = await desk.reins(...resume, desk.write('b.json', config(100_000)));
  expect([code, json().run.output]).toEqual([0, 'Done.']);
});

test('a failed model is corrected with resume --config, and an unknown price is no $0', async () => {
  const mock = new LLMock({ port: 0, host: '127.0.0.1' });
  mock.on({ model: 'house-model' }, { content: 'Hello.' });
  const baseUrl = await mock.start();
  onTestFinished(() => mock.stop());
  const desk = openDesk();
  const config = (model) => ({ schemaVersion: 1, provider: { mode: 'openai', model, baseUrl } });
  const failed = await desk.reins('run', ...desk.files(config('misspelt')));
  expect(failed.json().run.reason).toBe('model_failed');
  const resume = suggested(failed.stderr, 'resume .* --config');
  const looser = desk.write('b.json', { ...config('house-model'), policy: { mode: 'allow-all' } });
  expect((await desk.reins(...resume, looser)).stderr).toContain('also differs in policy.mode');

  mock.nextRequestError(503);
  const { code, stderr } = await desk.reins(...resume, desk.write('c.json', config('house-model')));
  expect(code).toBe(0);
  expect(stderr).toContain('Trying again in');
  expect(stderr).toMatch(/Tokens \d+ · .*Cost unknown/);
});

test.runIf(process.platform === 'linux')("a command's card shows what it will run", async () => {
  const desk = openDesk();
  const config = (command) =>
    scripted([{ calls: [{ tool: 'repo.say', arguments: { word: 'a b' } }] }], {
      policy: { mode: 'ask' },
      commands: [
        {
          name: 'repo.say',
          effect: 'write',
          command,
          args: ['-n', '{{word}}'],
          parameters: { word: { type: 'string' } },
        },
      ],
    });
  const { stderr } = await desk.reins('run', ...desk.files(config('echo -n')));
  expect(stderr).toContain('its arguments belong in "args"');
  const terminal = desk.onTerminal('run', ...desk.files(config('echo')), '--no-prompt');
  await terminal.ended;
  expect(terminal.screen()).toContain("Command: echo -n 'a b'");
});

test.runIf(process.platform === 'linux')(
  'a half-decided run is listed as waiting, and a grant starts narrow',
  async () => {
    const desk = openDesk();
    const files = desk.files(writing('ask', { a: '', 'notes/b': '', c: '' }));
    const { stderr } = await desk.reins('run', ...files);
    await desk.reins(...suggested(stderr, 'approve .*'));
    const list = desk.onTerminal('list');
    await list.ended;
    expect(list.screen()).toMatch(/Waiting +approval_required/);

    const terminal = desk.onTerminal('run', ...files);
    await terminal.answer('l) Leave', 'g\r');
    await terminal.answer('empty for notes/**', '\r');
    await terminal.answer('For how long?', 'r\r');
    await terminal.answer('Make this grant?', 'y\r');
    await terminal.answer('l) Leave', 'd\r');
    await terminal.answer('Why?', '\r');
    expect((await terminal.ended).code).toBe(0);
    expect([desk.read('workspace/notes/b'), desk.read('workspace/c')]).toEqual(['', undefined]);
  },
);
