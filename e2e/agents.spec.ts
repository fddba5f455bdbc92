import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expectAccessible } from './testing/axe.ts';
import { scripted } from './testing/agents.ts';
import { dropFile } from './testing/drop.ts';
import { button, expect, expectState, goTo, launch, test } from './testing/test.ts';

const CONFIG =
  '\uFEFF{\r\n  // Keep this comment.\r\n  "schemaVersion": 1,\r\n  "provider": { "mode": "fixture" },\r\n\r\n}\r\n';

async function goToLine(page, line) {
  await page
    .locator('.view-line')
    .nth(line - 1)
    .click();
  await page.keyboard.press('End');
}

test('an agent is edited, renamed, copied and deleted, and no comment or unsaved work is lost', async ({
  desk,
}) => {
  const file = desk.addAgent('scribe', CONFIG);
  const page = await desk.open();
  const problems = page.getByRole('list', { name: 'Problems' });
  await goTo(page, 'Agents');
  await page.getByRole('tab', { name: 'Config file' }).click();
  await expect(problems).toContainText('No problems');

  await expect(async () => {
    await page.mouse.move(0, 0);
    await page.locator('.view-line').getByText('"schemaVersion"').hover();
    await expect(page.getByText('The version of this format.')).toBeVisible({ timeout: 2000 });
  }).toPass();

  await goToLine(page, 5);
  await page.keyboard.insertText('"polcy": {}');
  await expect(problems).toContainText(
    'Line 5, column 1: unknown key "polcy". The nearest known key is "policy".',
  );
  await expect(page.locator('.squiggly-error')).toHaveCount(1);
  await expectAccessible(page);
  await button(page, 'Discard changes').click();
  await expect(problems).toContainText('No problems');

  await goToLine(page, 5);
  await page.keyboard.insertText('"policy": { "rules": [{ "tool": "mail.*", "action": "deny" }] }');
  await expect(problems).toContainText(/Line 5.*Rule 1 \(deny\) does nothing/);
  await expect(page.locator('.squiggly-warning')).not.toHaveCount(0);
  await button(page, 'Discard changes').click();
  await expect(problems).toContainText('No problems');

  await goToLine(page, 5);
  await page.keyboard.type('budg');
  await page.keyboard.press('Control+Space');
  await page.locator('.suggest-widget').getByText('budgets').first().click();
  await expect(page.locator('.view-lines')).toContainText('"budgets"');
  await page.keyboard.press('ControlOrMeta+s');
  await expect
    .poll(() => readFileSync(file, 'utf8'))
    .toBe(CONFIG.replace('\r\n\r\n', '\r\n"budgets": {}\r\n'));

  const lines = page.locator('.view-lines');
  await expect(button(page, 'Save')).toBeHidden();
  await expect(page.getByText('changed outside Reins')).toBeHidden();
  writeFileSync(file, CONFIG.replace('Keep', 'Mind'));
  await expect(lines).toContainText('Mind');
  await expect(page.getByText('You see the new version')).toBeVisible();

  await goToLine(page, 2);
  await page.keyboard.type(' Mine.');
  await expect(page.getByText('Unsaved', { exact: true })).toBeVisible();
  await goTo(page, 'New run');
  await expect(page.getByText('Draft kept').first()).toBeVisible();
  await expect(page.getByText('The run uses the saved file')).toBeVisible();
  await expect(page.getByText('This agent has no model')).toBeVisible();
  await expectAccessible(page);
  const warning = await desk.app.evaluate(
    ({ app, dialog }) =>
      new Promise((resolve) => {
        dialog.showMessageBox = async ({ message }) => (resolve(message), { response: 0 });
        app.quit();
      }),
  );
  expect(warning).toBe('You have unsaved changes to scribe.json.');
  await goTo(page, 'Agents');
  await page.reload();
  await expect(lines).toContainText('Mine.');

  writeFileSync(file, CONFIG.replace('Keep', 'Theirs'));
  await expect(page.getByText('changed outside Reins')).toBeVisible();
  await expect(button(page, 'Save')).toBeDisabled();
  await button(page, 'Save mine over it').click();
  await expect.poll(() => readFileSync(file, 'utf8')).toContain('Mind this comment. Mine.');

  await expect(button(page, 'Save')).toBeHidden();

  const agents = page.getByRole('list', { name: 'Agents' }).getByRole('listitem');
  const act = async (action, name) => {
    await button(page, 'More actions').click();
    await page.getByRole('menuitem', { name: action }).click();
    if (name) await page.getByLabel('Name', { exact: true }).fill(name);
    await button(page, action).click();
  };
  await act('Rename', 'Notary');
  await expect(agents).toHaveText([/^Notary/]);
  expect(readFileSync(file, 'utf8')).toMatch(/^\uFEFF\{\r\n.*Mine\.\r\n[^]*"name": "Notary"\r\n/);

  await goToLine(page, 2);
  await page.keyboard.type(' Rescued.');
  await expect(button(page, 'Save')).toBeVisible();
  rmSync(file);
  await button(page, 'Save mine').click();
  await expect(agents).toHaveCount(1);
  expect(readFileSync(file, 'utf8')).toContain('Mine. Rescued.');

  await act('Duplicate', 'Notary');
  await expect(page.getByRole('alert').getByText('already an agent named Notary')).toBeVisible();
  await button(page, 'Cancel').click();
  await act('Duplicate', '../Docs "writer"');
  await expect(page.getByRole('heading', { level: 1, name: 'Docs "writer"' })).toBeVisible();
  const copy = path.join(desk.home, 'agents/docs-writer.json');
  expect(readFileSync(copy, 'utf8')).toContain('Rescued.');
  await act('Delete');
  await expect(agents).toHaveText([/^Notary/]);
  expect(existsSync(copy)).toBe(false);
});

test('New run names what is wrong, makes no half run, and takes a dropped event', async ({
  desk,
}) => {
  desk.addAgent('scribe', scripted([], { mcp: [{ binding: 'files', command: 'no-such-server' }] }));
  const page = await desk.open();
  await launch(desk, page, 'Anything');
  await expect(page.getByRole('alert')).toContainText([
    /cannot start yet.*no-such-server/,
    /no-such-server.*not found/,
  ]);
  desk.addAgent('scribe', scripted([{ text: 'Read it.' }]));
  await expect(page.getByText('cannot start yet')).toBeHidden();

  const event = path.join(desk.work, 'event.json');
  writeFileSync(event, '{ "goal": "Take over", "policy": { "mode": "allow-all" } }');
  await desk.willChoose(event);
  await button(page, 'Choose or drop an event file').click();
  await expect(page.getByRole('alert')).toContainText(/event\.json:1:24.*cannot set policy/);
  expect((await desk.reins('list')).json).toEqual([]);

  writeFileSync(event, '{ "goal": "Read the alert", "payload": { "alert": 7 } }');
  await dropFile(page.getByLabel('Goal'), event);
  await expect(page.getByRole('region', { name: 'Event file' })).toContainText('Read the alert');
  await button(page, 'Launch').click();
  await expectState(page, 'Succeeded');
  await page.getByRole('tab', { name: 'Config' }).click();
  await page.getByText('Event as JSON').click();
  await expect(page.getByText('"alert": 7')).toBeVisible();
});
