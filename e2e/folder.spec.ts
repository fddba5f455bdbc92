import { readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { LLMock } from '@copilotkit/aimock';
import { expectAccessible } from './testing/axe.ts';
import { DOCS, TIDYING } from './testing/tidying.ts';
import {
  button,
  card,
  command,
  expect,
  expectState,
  goTo,
  openOnlyRun,
  test,
  timeline,
  waits,
} from './testing/test.ts';

const KEY = 'sk-test-4f9a1c77e2b05d38';

const model = new LLMock({ port: 0, auth: { apiKeys: [KEY] } });
test.beforeAll(() => model.start());
test.afterAll(() => model.stop());

test('a newcomer has a folder tidied, answers a question, reviews it, and undoes it', async ({
  desk,
}) => {
  const at = (name) => path.join(desk.work, name);
  const tree = () =>
    Object.fromEntries(
      readdirSync(desk.work, { recursive: true }).map((name) => [
        name,
        statSync(at(name)).isFile() && readFileSync(at(name), 'latin1'),
      ]),
    );
  for (const [name, content] of Object.entries(DOCS)) writeFileSync(at(name), content);
  const original = tree();
  model.on({ userMessage: 'Say OK' }, { content: 'OK' });
  for (const [step, { text, calls }] of TIDYING.entries()) {
    const predicate = ({ messages }) =>
      messages.filter((m) => m.role === 'assistant').length === step;
    const toolCalls = calls?.map((call) => ({
      name: call.tool.replace('.', '_'),
      arguments: call.arguments,
    }));
    model.on({ predicate }, toolCalls ? { toolCalls } : { content: text });
  }
  const page = await desk.open();
  const dialog = page.getByRole('dialog');
  const file = (name) => page.getByRole('list', { name: 'Files' }).getByRole('listitem', { name });

  await test.step('a key, a model, a folder and a goal', async () => {
    await button(page, 'Connect a model').click();
    await page.getByRole('radio', { name: 'Other address' }).click();
    await page.getByLabel('Address of').fill(model.url);
    await page.getByLabel('API key').fill(KEY);
    await button(page, 'List models').click();
    await page.getByRole('radio', { name: 'gpt-4o', exact: true }).click();
    await button(page, 'Test and save').click();
    await button(page, 'Work on a folder').click();
    await desk.willChoose(desk.work);
    await page.getByLabel('Working folder').click();
    await expect(page.getByLabel('Working folder')).toContainText('~/shop');
    await page.getByLabel('Goal').fill('Tidy these docs');
    await button(page, 'Launch').click();
    await expectState(page, 'Waiting');
    await expect(timeline(page)).toContainText('Search for “teh”');
  });

  await test.step('its question reaches the Inbox and the command line', async () => {
    await goTo(page, 'Inbox');
    const question = card(page, 'The agent has a question');
    await expect(question).toContainText('Where should the guides go?');
    expect((await desk.reins('list')).json).toMatchObject([{ reason: 'input_required' }]);
    await expectAccessible(page);
    await question.getByLabel('Choice').selectOption('guides');
    await button(question, 'Send answer').click();
  });

  await test.step('each write waits, with its diff or a warning', async () => {
    await expect(waits(page)).toHaveCount(5);
    const told = JSON.stringify(model.getLastRequest().body.messages);
    expect(told).toContain('Run teh installer');
    expect(told).toContain(String.raw`\"choice\":\"guides\"`);
    expect(tree()).toEqual(original);

    const approve = (name) => button(card(page, name), 'Approve').click();
    await approve('Edit setup.md');
    await approve('Move setup.md');
    await button(card(page, 'Edit README.md'), 'Edit').click();
    await expect(page.getByLabel('edits › 1 › oldText')).toHaveValue(/^\(setup.md\)\n- \[Old/);
    await expect(page.getByRole('region', { name: 'Change, before your edit' })).toBeVisible();
    await page.getByLabel('edits › 1 › newText').fill('(guides/setup.md "Start here")');
    await button(page, 'Approve with changes').click();
    await approve('Write guides/index.md');
    await approve('Delete notes-old.md');
    await expect(card(page, 'Delete Thumbs.db')).toContainText('is not UTF-8 text');
    await button(page, 'Deny').click();
    await expect(button(page, 'Deny')).toBeEnabled();
    await page.getByLabel('Reason').press('Enter');
    await openOnlyRun(page);
    await expectState(page, 'Succeeded');
    await expect(button(page, 'Writes only')).toBeVisible();
    expect(tree()['guides/setup.md']).toBe(DOCS['setup.md'].replace('teh', 'the'));
    expect(tree()['README.md']).toContain('(guides/setup.md "Start here")');
  });

  await test.step('review, and undo one file', async () => {
    await button(page, 'Review changes').click();
    await expect(page.getByText('4 files: 1 new, 1 changed, 1 deleted, 1 moved')).toBeVisible();
    await expect(file('setup.md → guides/setup.md')).toContainText(/Run.the.installer/);
    await expect(file('setup.md → guides/setup.md')).toContainText('Moved and changed');
    await expect(page.getByRole('button', { name: /Writes only|JSON/ })).toHaveCount(0);
    await expectAccessible(page);
    await button(file('notes-old.md'), 'Revert').click();
    await button(dialog, 'Revert 1 file').click();
    await expect(button(file('notes-old.md'), 'Reverted')).toBeVisible();
    expect(tree()['notes-old.md']).toBe(DOCS['notes-old.md']);

    // The label follows a change made in another program once the window has the focus again.
    const focusWindow = () => page.evaluate(() => window.dispatchEvent(new Event('focus')));
    const [revert] = (await desk.reins('list')).json;
    const { json: secondRevert } = await desk.reins('revert', '--run-id', revert.id, '--all');
    await focusWindow();
    await expect(button(file('notes-old.md'), 'Revert')).toBeVisible();
    await desk.reins('revert', '--run-id', secondRevert.run.id, '--all');
    await focusWindow();
    await expect(button(file('notes-old.md'), 'Reverted')).toBeVisible();
  });

  await test.step('undo the rest, which spares a file for as long as it has changed', async () => {
    const left = readFileSync(at('README.md'));
    writeFileSync(at('README.md'), 'Mine.\n');
    await button(page, 'Revert all').click();
    await expectAccessible(page);
    await button(dialog, 'Revert 3 files').click();
    await expect(file('README.md').getByRole('alert')).toContainText('has changed since');
    expect(tree()).toEqual({ ...original, 'README.md': 'Mine.\n' });
    await expectAccessible(page);
    writeFileSync(at('README.md'), left);
    await button(page, 'Revert all').click();
    await button(dialog, 'Revert 1 file').click();
    await expect(page.getByText('4 reverted')).toBeVisible();
    expect(tree()).toEqual(original);
  });

  await test.step('the revert is a run, and is in the Ledger', async () => {
    await button(file('setup.md → guides/setup.md'), 'Reverted').click();
    await expect(page.getByRole('heading', { level: 1 })).toContainText('Revert: Tidy these docs');
    await goTo(page, 'Ledger');
    await expect(page.getByText('Delete guides/index.md').first()).toBeVisible();
    await expect(page.getByRole('article')).toContainText(
      /Directory~\/shop.*Revert: Tidy.*Revertsrun /,
    );
  });

  await test.step('a follow-up and a fork say which files were reverted', async () => {
    const reverted = (place) => place.getByRole('region', { name: '4 files reverted since' });
    const openFirst = async () => {
      await goTo(page, 'Runs');
      await page.getByText('Tidy these docs', { exact: true }).click();
    };
    model.on({ userMessage: 'Why' }, { content: 'I cannot say.' });
    await openFirst();
    await page.getByRole('tabpanel').getByRole('textbox').fill('Why was that undone?');
    await page.keyboard.press('ControlOrMeta+Enter');
    await expect(timeline(page)).toContainText('I cannot say.');
    await expect(reverted(timeline(page))).toContainText('notes-old.md');

    await openFirst();
    await command(page, 'Fork…');
    await dialog.getByLabel('Last step to keep').fill('1');
    await expect(reverted(dialog)).toContainText('notes-old.md');
    await expect(dialog).toContainText('Stays done except in the reverted files, though');
    await button(page, 'Fork and start').click();
    await expect(timeline(page)).toContainText('not undone except in the reverted files');
    await expect(reverted(timeline(page))).toContainText('README.md');
  });
});
