import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { LLMock } from '@copilotkit/aimock';
import { expectAccessible } from './testing/axe.ts';
import { dropFile } from './testing/drop.ts';
import { button, expect, expectState, goTo, launch, test } from './testing/test.ts';

const serverOf = (name) =>
  fileURLToPath(import.meta.resolve(`@modelcontextprotocol/server-${name}/dist/index.js`));
const KEY = 'sk-test-4f9a1c77e2b05d38';
const TOKEN = 'ghp_planted0123456789abcdef';
const TYPED = 'typed-secret-31415926';

const model = new LLMock({ port: 0, auth: { apiKeys: [KEY] } });
test.beforeAll(() => model.start());
test.afterAll(() => model.stop());

test('a newcomer connects a model, adds and imports servers, and runs an agent, with no JSON', async ({
  desk,
}) => {
  model.on({ userMessage: 'Say OK' }, { content: 'OK' });
  model.on(
    { hasToolResult: false },
    {
      toolCalls: [
        { name: 'disk_read_text_file', arguments: { path: path.join(desk.work, 'a.txt') } },
      ],
    },
  );
  model.on({ hasToolResult: true }, { content: 'The file is read.' });
  writeFileSync(path.join(desk.work, 'a.txt'), 'one');
  const page = await desk.open();
  const dialog = page.getByRole('dialog');
  const pick = (name, within = page) => within.getByRole('radio', { name, exact: true }).click();

  await test.step('connect a model', async () => {
    await expect(button(page, 'Connect a model')).toBeVisible();
    await expectAccessible(page);
    await button(page, 'Connect a model').click();
    await expect(dialog).toContainText('keeps keys in memory');
    await pick('Other address');
    await page.getByLabel('Address of').fill(`${model.url}/v1/chat/completions`);
    await page.getByLabel('API key').fill('sk-wrong-0000000');
    await page.getByLabel('Model', { exact: true }).fill('gpt-4o');
    expect(model.getRequests()).toEqual([]);
    await button(page, 'Test and save').click();
    await expect(dialog.getByRole('alert')).toContainText('Check the API key');
    await expectAccessible(page);
    await page.getByLabel('API key').fill(KEY);
    await page.getByLabel('Model', { exact: true }).fill('');
    await button(page, 'List models').click();
    await pick('gpt-4o');
    await expectAccessible(page);
    await button(page, 'Test and save').click();
    await expect(page.getByText('gpt-4o is connected')).toBeVisible();
  });

  const file = path.join(desk.home, 'agents/librarian.json');
  const saved = () => readFileSync(file, 'utf8');
  await test.step('create an agent, which takes that model', async () => {
    await button(page, 'New agent').click();
    await page.getByLabel('Name', { exact: true }).fill('librarian');
    await expect(page.getByRole('radio', { name: 'Work on a folder' })).toBeChecked();
    await expectAccessible(page);
    await button(page, 'Create').click();
    const panel = page.getByRole('region', { name: 'Model' });
    await expect(panel).toContainText('gpt-4o');
    await button(panel, 'Test').click();
    await expect(panel.getByLabel('passed')).toHaveCount(2);
    await expectAccessible(page);
    writeFileSync(file, `\uFEFF// Mine.\n${saved()}`);
    await button(page.getByRole('main'), 'Dismiss').click();
  });

  await test.step('add a server that fails, read why, and remove it', async () => {
    const script = path.join(desk.work, 'my server.js');
    writeFileSync(script, 'console.error("No licence for", process.env.LICENCE); process.exit(3);');
    await button(page, 'Add a server').click();
    await page.getByLabel('Name', { exact: true }).fill('tracker');
    await page.getByLabel('Command or address').fill(`tracker --token ${TOKEN}`);
    await button(page, 'Add').click();
    await expect(dialog.getByRole('alert')).toContainText('seems to hold a secret');
    await button(page, 'Add a variable').click();
    await page.getByLabel('Variable 1', { exact: true }).fill('LICENCE');
    await page.getByLabel('Value 1').fill(TYPED);
    await expectAccessible(page);
    await page.getByLabel('Command or address').fill('node "~/shop/my sevrer.js"');
    await button(page, 'Add').click();
    const tracker = page.getByRole('region', { name: 'Server tracker' });
    await button(tracker, 'Edit').click();
    const line = dialog.getByLabel('Command');
    await line.fill((await line.inputValue()).replace('sevrer', 'server'));
    await button(dialog, 'Save').click();
    await button(tracker, 'Test').click();
    await expect(tracker).toContainText('exited with code 3');
    await expect(tracker).toContainText('No licence for [masked secret LICENCE]');
    await tracker.scrollIntoViewIfNeeded();
    await expectAccessible(page);
    await button(tracker, 'Remove').click();
    await button(dialog, 'Remove').click();
    await expect(dialog).toBeHidden();
    expect(saved()).not.toContain('tracker');
  });

  await test.step('import a dropped config, and set effects', async () => {
    const theirs = path.join(desk.user, 'claude_desktop_config.json');
    const disk = {
      command: 'node',
      args: [serverOf('filesystem'), '.'],
      env: { GITHUB_TOKEN: TOKEN },
      autoApprove: ['write_file'],
    };
    const memory = {
      command: 'node',
      args: [serverOf('memory')],
      cwd: desk.user,
      env: { CITY: 'Zürich' },
    };
    writeFileSync(
      theirs,
      JSON.stringify({ mcpServers: { disk, memory, old: { ...memory, disabled: true } } }),
    );
    await dropFile(page.getByRole('heading', { name: 'Servers' }), theirs);
    await expect(dialog).toContainText('"autoApprove" was not carried over');
    await expect(dialog).toContainText(/Left out.*old: It is disabled/);
    await expect(dialog).toContainText(`Directory: ${desk.user}Variable: CITY=Zürich`);
    await dialog.getByLabel('memory').uncheck();
    await expectAccessible(page);
    await button(page, 'Import 1 server').click();
    await expect(dialog).toBeHidden();

    await button(page, 'Import').click();
    await expectAccessible(page);
    await desk.willChoose(theirs);
    await button(page, 'Choose a file').click();
    await expect(dialog).toContainText('already has a binding "disk"');
    await button(page, 'Cancel').click();

    const card = page.getByRole('region', { name: 'Server disk' });
    const effectOf = (tool) => card.getByRole('radiogroup', { name: `Effect of ${tool}` });
    await button(card, 'Test').click();
    await expect(effectOf('read_text_file').getByLabel('Write')).toBeChecked();
    await effectOf('read_text_file').scrollIntoViewIfNeeded();
    await expectAccessible(page);
    await button(card, 'Set as reads').click();
    await expect(effectOf('read_text_file').getByLabel('Read')).toBeChecked();
    await expect(effectOf('write_file').getByLabel('Write')).toBeChecked();
    await pick('Write', effectOf('search_files'));
    await expect.poll(saved).toMatch(/"search_files",\s+"effect": "write"/);
    expect(saved()).toMatch(/^\uFEFF\/\/ Mine\.\n[^]*\/\/ The files in the run's/);
    expect(saved()).not.toContain('memory');
  });

  await launch(desk, page, 'Read a.txt');
  await expectState(page, 'Succeeded');

  await test.step('settings, in which no key can be seen', async () => {
    await goTo(page, 'Settings');
    const keys = page.getByRole('region', { name: 'Keys' });
    await expect(keys).toContainText('GITHUB_TOKENIn memory until Reins quits · Used by librarian');
    await expectAccessible(page);
    await button(keys, 'Forget').first().click();
    await button(dialog, 'Forget').click();
    await expect(keys).toContainText('GITHUB_TOKENNot set');
    await pick('Dark');
    await pick('Off');
    await expect(page.getByRole('radio', { name: 'Off' })).toBeChecked();
    const secret = new RegExp([KEY, TOKEN, TYPED].join('|'));
    expect(await page.content()).not.toMatch(secret);
    const leaks = readdirSync(desk.home, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => path.join(entry.parentPath, entry.name))
      .filter((each) => secret.test(readFileSync(each, 'latin1')));
    expect(leaks).toEqual([]);
  });

  await test.step('preferences outlast a restart, and New run asks for the keys again', async () => {
    await desk.kill();
    const again = await desk.open();
    expect(await desk.app.evaluate(({ nativeTheme }) => nativeTheme.themeSource)).toBe('dark');
    await goTo(again, 'Settings');
    await expect(again.getByRole('radio', { name: 'Off' })).toBeChecked();
    await expect(again.getByRole('region', { name: 'Default model' })).toContainText('gpt-4o');
    await goTo(again, 'New run');
    await button(again, 'Enter now').click();
    await again.getByLabel('KEY_').fill(KEY);
    await again.getByLabel('GITHUB_TOKEN').fill(TOKEN);
    await button(again, 'Continue').click();
    await expect(again.getByText('No value is set')).toBeHidden();
  });
});
