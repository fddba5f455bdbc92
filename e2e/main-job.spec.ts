import { existsSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { LLMock } from '@copilotkit/aimock';

import {
  button,
  card,
  expect,
  expectState,
  goTo,
  launch,
  openOnlyRun,
  test,
  timeline,
} from './testing/test.ts';

const FILESYSTEM = fileURLToPath(
  import.meta.resolve('@modelcontextprotocol/server-filesystem/dist/index.js'),
);
const KEY = 'sk-test-4f9a1c77e2b05d38';

let model;
test.beforeEach(async () => {
  model = new LLMock({ port: 0, auth: { apiKeys: [KEY] } });
  await model.start();
});
test.afterEach(() => model.stop());

function addAgent(desk, remoteName, args) {
  model.on({ hasToolResult: false }, { toolCalls: [{ name: 'files_change', arguments: args }] });
  model.on({ hasToolResult: true }, { content: 'The changelog is **up to date**.' });
  desk.addAgent('scribe', {
    provider: { mode: 'openai', model: 'gpt-4o', baseUrl: model.url, apiKeyEnv: 'SCRIBE_KEY' },
    policy: { mode: 'ask' },
    mcp: [
      {
        binding: 'files',
        command: process.execPath,
        args: [FILESYSTEM, '.'],
        tools: [{ name: 'files.change', remoteName, effect: 'write', artifactType: 'file.edit' }],
      },
    ],
  });
}

test('a write waits through a kill, and happens exactly once when approved', async ({ desk }) => {
  // Each time that this edit is applied, it adds a line.
  const file = path.join(desk.work, 'CHANGELOG.md');
  writeFileSync(file, '# Changes\n');
  addAgent(desk, 'edit_file', {
    path: file,
    edits: [{ oldText: '# Changes', newText: '# Changes\n- Faster checkout' }],
  });
  desk.env.SCRIBE_KEY = KEY;

  let page = await desk.open();
  await launch(desk, page, 'Add the faster checkout to the changelog');
  await expectState(page, 'Waiting');
  await goTo(page, 'Inbox');
  await expect(card(page, 'CHANGELOG.md')).toContainText('Faster checkout');
  await desk.kill();
  expect(readFileSync(file, 'utf8')).toBe('# Changes\n');

  page = await desk.open();
  await expect(card(page, 'CHANGELOG.md')).toContainText('Faster checkout');
  await button(page, 'Approve').dblclick();
  await expect(page.getByText('Nothing needs you')).toBeVisible();
  await openOnlyRun(page);
  await expectState(page, 'Succeeded');
  expect(readFileSync(file, 'utf8')).toBe('# Changes\n- Faster checkout\n');
  expect(model.getRequests()).toHaveLength(2);

  await expect(timeline(page)).toContainText(
    /files\.change · approved by .*Succeeded.*The changelog is up to date\./,
  );
  await expect(page.getByRole('meter', { name: 'Model calls' })).toHaveAttribute('value', '2');
  await expect(page.getByRole('meter', { name: 'Tool calls' })).toHaveAttribute('value', '1');
  await page.getByRole('tab', { name: 'Artifacts' }).click();
  await expect(page.getByRole('group').filter({ hasText: 'file.edit' })).toContainText(
    /Observed.*\+- Faster checkout/s,
  );
  await expect(page.getByRole('group').filter({ hasText: 'report.summary' })).toContainText(
    /Model.*up to date/,
  );

  const shownId = await page.getByRole('region', { name: 'Details' }).getByRole('code').innerText();
  const { code, json } = await desk.reins('inspect', '--run-id', shownId);
  expect(code).toBe(0);
  expect(json).toMatchObject({
    run: {
      state: 'succeeded',
      output: 'The changelog is **up to date**.',
      budgets: { used: { modelCalls: 2, toolCalls: 1 } },
    },
    invocations: [{ tool: 'files.change', effect: 'write', state: 'succeeded' }],
    artifacts: [
      { type: 'file.edit', provenance: 'observed' },
      { type: 'report.summary', provenance: 'model' },
    ],
  });
});

test('a missing key is asked for before a launch and before an approval, and is never stored', async ({
  desk,
}) => {
  const file = path.join(desk.work, 'CHANGELOG.md');
  addAgent(desk, 'write_file', { path: file, content: 'New\n' });
  const giveKey = async (page) => {
    await page.getByLabel('SCRIBE_KEY').fill(KEY);
    await button(page, 'Continue').click();
  };

  let page = await desk.open();
  await goTo(page, 'New run');
  await expect(page.getByText('No value is set for SCRIBE_KEY')).toBeVisible();
  await launch(desk, page, 'Start a changelog');
  await expect(page.getByRole('dialog')).toBeVisible();
  expect((await desk.reins('list')).json).toEqual([]);
  await giveKey(page);
  await expectState(page, 'Waiting');
  await desk.app.close();

  page = await desk.open();
  await button(page, 'Approve').click();
  await button(page, 'Cancel').click();
  await expect(button(page, 'Approve')).toBeEnabled();
  expect((await desk.reins('list')).json).toMatchObject([{ reason: 'approval_required' }]);
  expect(existsSync(file)).toBe(false);
  await button(page, 'Approve').click();
  await giveKey(page);
  await openOnlyRun(page);
  await expectState(page, 'Succeeded');
  await button(page, 'Run again').click();
  await button(page.getByRole('dialog'), 'Run again').click();
  await expectState(page, 'Waiting');
  await desk.app.close();

  // A denial is recorded without the key, and its run stays in sight until it has gone on.
  page = await desk.open();
  await button(page, 'Deny').click();
  await expect(button(page, 'Deny')).toBeEnabled();
  await page.getByLabel('Reason').press('Enter');
  await expect(page.getByRole('dialog')).toContainText('SCRIBE_KEY, used by scribe');
  await button(page.getByRole('dialog'), 'Cancel').click();
  const notice = page.getByText('1 run could not go on without SCRIBE_KEY');
  await expect(notice).toBeVisible();
  await page.reload();
  await button(page, 'Enter and resume').click();
  await giveKey(page);
  await expect(notice).toBeHidden();
  await openOnlyRun(page);
  await expectState(page, 'Succeeded');
  await desk.app.close();

  const stored = readdirSync(desk.user, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const holders = stored.filter((entry) =>
    readFileSync(path.join(entry.parentPath, entry.name)).includes(KEY),
  );
  expect(holders).toEqual([]);
});

test('a run whose model failed says why, and resumes', async ({ desk }) => {
  addAgent(desk, 'write_file', { path: path.join(desk.work, 'a.md'), content: 'a' });
  desk.env.SCRIBE_KEY = KEY;
  model.nextRequestError(400, { message: 'The model is being replaced' });
  const page = await desk.open();
  await launch(desk, page, 'Start a changelog');
  await expectState(page, 'Failed');
  const failed = card(page, 'The run failed');
  await expect(failed).toContainText('being replaced');
  await failed.getByRole('button', { name: 'Resume', exact: true }).click();
  await expect(card(page, 'a.md')).toBeVisible();
});
