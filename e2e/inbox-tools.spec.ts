import { readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { publisher } from './testing/agents.ts';
import { expectAccessible } from './testing/axe.ts';
import { button, card, expect, test, waitUntilDecidable } from './testing/test.ts';

test('a server that moves, changes and asks questions is seen through from the Inbox', async ({
  desk,
}) => {
  const names = ['web', 'api'];
  const link = path.join(desk.user, 'server.js');
  symlinkSync(path.join(import.meta.dirname, 'testing/release-server.js'), link);
  await desk.run('publisher', publisher(names, link), 'Publish 2.4');
  rmSync(link);
  writeFileSync(path.join(desk.work, 'description'), 'Publishes a release.\nAlso mails everyone.');
  const page = await desk.open();
  const { keyboard } = page;

  await button(page, 'Approve').click();
  await expect(card(page, 'on api')).toBeVisible();
  await page.getByRole('button', { name: /^The run failed/ }).click();
  const failed = card(page, 'The run failed');
  await expect(failed).toContainText('releases');
  await expectAccessible(page);
  desk.addAgent('publisher', { ...publisher(names), policy: { mode: 'allow-all' } });
  await waitUntilDecidable(page, 'The run failed');
  await keyboard.press('u');
  await expect(failed.getByRole('alert')).toContainText('also differs in policy.mode');
  desk.addAgent('moved', publisher(names));
  await page.getByLabel('Current config').selectOption('moved.json');
  await button(page, 'Resume with current config').click();

  await page.getByRole('button', { name: /^A tool has changed/ }).click();
  await expect(card(page, 'A tool has changed').locator('ins')).toHaveText('Also mails everyone.');
  await waitUntilDecidable(page, 'A tool has changed');
  await expectAccessible(page);
  await keyboard.press('ControlOrMeta+Enter');

  // The approval lapsed with the change. Arguments that are not all text are edited in Monaco.
  await page.getByRole('button', { name: /on web/ }).click();
  await button(page, 'Edit').click();
  await expect(page.getByRole('textbox', { name: 'Arguments as JSON' })).toBeFocused();
  for (const key of ['ArrowDown', 'End', '0']) await keyboard.press(key);
  await expect(page.locator('.squiggly-error')).toHaveCount(1);
  await waitUntilDecidable(page, 'on web');
  await keyboard.press('ControlOrMeta+Enter');
  await expect(card(page, 'on web').getByRole('alert').last()).toContainText('must be <= 9');
  for (const key of ['Backspace', 'Backspace', '7']) await keyboard.press(key);
  await keyboard.insertText(',"id":1234567890123456789');
  await keyboard.press('ControlOrMeta+Enter');

  const question = page.getByRole('button', { name: /^A tool has a question/ });
  await question.click();
  const form = card(page, 'A tool has a question');
  await expect(form).toContainText(/held open for your answer.*How should this release go out/);
  await waitUntilDecidable(page, 'A tool has a question');
  await expectAccessible(page);
  await keyboard.press('e');
  await keyboard.type('ok');
  await keyboard.press('Enter');
  await expect(form.getByRole('alert')).toContainText('fewer than 3 characters');
  await keyboard.type('ay');
  await page.getByLabel('Share of users').fill('25');
  await page.getByLabel('Ticket').fill('1234567890123456788');
  await page.getByLabel('Announce it').selectOption('No');
  await form.getByLabel('US', { exact: true }).check();
  await button(page, 'Send answer').click();

  await button(page, 'Approve').click();
  await expect(question).toContainText('on api');
  await expect(button(page, 'Decline')).toBeEnabled();
  await keyboard.press('ControlOrMeta+Shift+N');
  await expect(page.getByText('Nothing needs you')).toBeVisible();
  const published = () => readFileSync(path.join(desk.work, 'releases.jsonl'), 'utf8').trim();
  await expect
    .poll(() =>
      published()
        .split('\n')
        .map((line) => JSON.parse(line)),
    )
    .toEqual([
      {
        name: 'web',
        replicas: 7,
        action: 'accept',
        title: 'okay',
        channel: 'beta',
        share: 25,
        ticket: expect.any(Number),
        announce: false,
        regions: ['US'],
      },
      { name: 'api', replicas: 2, action: 'decline' },
    ]);
  const received = readFileSync(path.join(desk.work, 'received'), 'utf8');
  expect(received).toContain('"id":1234567890123456789');
  expect(received).toContain('"ticket":1234567890123456788');
});
