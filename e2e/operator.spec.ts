import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { done, scripted, stuckDeploy, write } from './testing/agents.ts';
import { expectAccessible } from './testing/axe.ts';
import { button, card, command, expect, expectState, goTo, test, waits } from './testing/test.ts';

const writing = (...calls) => scripted([...calls.map((call) => ({ calls: [call] })), done]);

function tidying(...calls) {
  const agent = scripted([{ calls }, done]);
  const [server] = agent.mcp;
  const more = ['move', 'delete'].map((verb) => ({
    name: `files.${verb}`,
    remoteName: `${verb}_file`,
    effect: 'write',
  }));
  return { ...agent, mcp: [{ ...server, tools: [...server.tools, ...more] }] };
}

test('an approval shows its change, and lapses when the target changes', async ({ desk }) => {
  const file = (name) => path.join(desk.work, name);
  const long = Array.from({ length: 2000 }, (_, line) => `row ${line}\n`).join('');
  writeFileSync(file('app.yaml'), 'pool: 10\ntimeout: 5s\n');
  writeFileSync(file('old.txt'), 'to be moved\n');
  writeFileSync(file('junk.txt'), 'to be deleted\n');
  writeFileSync(file('long.txt'), long);
  writeFileSync(file('logo.png'), Buffer.alloc(9 * 2 ** 20));
  await desk.run('deploy', writing(write('app.yaml', 'pool: 25\u202E\ntimeout: 5s\n')), 'Deploy');
  const calls = [
    write('new.txt', 'brand new\n'),
    { tool: 'files.move', arguments: { source: 'old.txt', destination: 'kept.txt' } },
    { tool: 'files.delete', arguments: { path: 'junk.txt' } },
    write('long.txt', long.replace('row 1500', 'row fifteen hundred')),
    write('logo.png', 'text'),
  ];
  await desk.run('tidy', tidying(...calls), 'Tidy up');
  const tag = {
    name: 'repo.tag',
    effect: 'write',
    command: 'git',
    args: ['tag', '{{force}}', '--message={{note}}', '{{version}}'],
    parameters: {
      force: { type: 'boolean', flag: '--force' },
      note: { type: 'string' },
      version: { type: 'string', default: 'v1' },
    },
  };
  const tagging = [{ calls: [{ tool: tag.name, arguments: { force: true, note: 'two words' } }] }];
  await desk.run('tagger', scripted(tagging, { mcp: [], commands: [tag] }), 'Tag it');
  await desk.run('shipper', stuckDeploy('allow-all'), 'Ship it');
  const page = await desk.open();
  await waits(page).getByRole('button', { name: 'Did this write happen?' }).click();
  await expect(
    card(page, 'Did this write happen?').getByRole('region', { name: 'Command line' }),
  ).toContainText('--eval "setTimeout(() => {}, 60_000)" prod');
  await waits(page).getByRole('button', { name: 'repo.tag' }).click();
  await expect(page.getByRole('region', { name: 'Command line' })).toContainText(
    'git tag --force "--message=two words" v1',
  );
  const change = page.getByRole('region', { name: 'Change' });
  const shown = async (row, ...texts) => {
    await waits(page).getByRole('button', { name: row }).click();
    for (const text of texts) await expect(change).toContainText(text);
  };

  await shown('Write new.txt', 'New', /brand.new/);
  await shown('Move old.txt', 'old.txt → kept.txt', 'Moved');
  await shown('Delete junk.txt', 'Deleted', /to.be.deleted/);
  await shown('Write long.txt', /row.fifteen.hundred/, /row.1500/, 'hidden lines');
  await shown('Write logo.png', 'Cannot be shown', 'could not be read');
  await expect(card(page, 'Write logo.png')).toContainText('This cannot be undone from Reins');
  await shown('Write app.yaml', 'Changed', /pool:.10/, /pool:.25.<U\+202E>/);
  await expect(page.getByRole('region', { name: 'Arguments' })).toContainText('pool: 25U+202E');
  await expectAccessible(page);

  // In the smallest window, a form that opens below a change is in sight.
  await desk.app.evaluate(({ BrowserWindow }) =>
    BrowserWindow.getAllWindows()[0].setSize(1024, 680),
  );
  await shown('Write long.txt', /row.1500/);
  await page.keyboard.press('d');
  await page.getByRole('heading', { name: 'Write long.txt' }).scrollIntoViewIfNeeded();
  await expect(page.getByLabel('Reason')).toBeInViewport();
  await page.keyboard.press('Escape');
  await page.keyboard.press('e');
  await expect(page.getByRole('textbox', { name: /^content/ })).toBeInViewport();
  await page.keyboard.press('Escape');
  await shown('Write app.yaml', /pool:.10/);

  // The keys still decide after a click into the diff.
  writeFileSync(file('app.yaml'), 'pool: 12\ntimeout: 5s\n');
  await change.getByText('timeout').last().click();
  await expect(button(page, 'Approve')).toBeEnabled();
  await page.keyboard.press('a');
  await expect(page.getByText('Approved: Write app.yaml').first()).toBeVisible();
  await expect(waits(page).last().getByRole('button')).toBeEnabled();
  await page.mouse.move(0, 0);
  await expect(waits(page).last()).toContainText('Write app.yaml');
  await shown('Write app.yaml', /pool:.12/);
  await expect(card(page, 'Write app.yaml')).toContainText('The earlier approval lapsed');
  expect(readFileSync(file('app.yaml'), 'utf8')).toContain('pool: 12');
  await expect(button(page, 'Approve')).toBeEnabled();
  await page.keyboard.press('a');
  await expect.poll(() => readFileSync(file('app.yaml'), 'utf8')).toContain('pool: 25');

  // An edit that turns a call on another file asks again, and blames nobody else for it.
  await shown('Write new.txt', 'New');
  await button(page, 'Edit').click();
  await page.getByLabel('path').fill('app.yaml');
  await button(page, 'Approve with changes').click();
  await page.mouse.move(0, 0);
  await waits(page)
    .getByRole('button', { name: /Write app.yaml.*tidy/ })
    .click();
  await expect(change).toContainText(/pool:.25/);
  await expect(card(page, 'Write app.yaml')).toContainText('The edited call needs another look');
  expect(readFileSync(file('app.yaml'), 'utf8')).toContain('pool: 25');
});

test('a lost reply is checked, and a grant is made, tested and revoked', async ({ desk }) => {
  const page = await desk.open();
  await page.getByRole('button', { name: 'Lose a reply' }).click();
  await expectState(page, 'Waiting');
  await command(page, 'Check now');
  const found = page.getByRole('region', { name: 'What the check found' });
  await expect(found).toContainText('invoices/1042.md is as the write would leave it');
  writeFileSync(path.join(desk.user, 'Reins examples/workspace/invoices/1042.md'), 'other');
  await page.keyboard.press('v');
  await expect(found).toContainText('neither as it was');
  await expectState(page, 'Waiting');
  await expectAccessible(page);
  await button(page, 'It happened').click();
  await expectState(page, 'Succeeded');

  const exists = (name) => existsSync(path.join(desk.work, name));
  const notes = (name) => writing(write(`notes/${name}.md`, name), write('app.yaml', name));
  await desk.run('notes', notes('a'), 'First notes');
  await desk.run('notes', notes('b'), 'Second notes');
  await goTo(page, 'Inbox');
  await expect(waits(page)).toHaveCount(2);
  await expect(button(page, 'Always allow…')).toBeVisible();
  await page.keyboard.press('g');
  const dialog = page.getByRole('dialog');
  await expect(dialog.getByLabel('path')).toHaveValue('notes/**');
  await expect(dialog).toContainText('Releases 1 waiting call now');
  await dialog.getByLabel('path').fill('docs/**');
  await expect(dialog).toContainText('would not cover the call');
  await dialog.getByLabel('path').fill('notes/*.md');
  await dialog.getByText('1 day').click();
  await expect(dialog.getByRole('listitem')).toHaveText([/notes\/a.md/, /notes\/b.md/]);
  await expectAccessible(page);
  expect(exists('notes')).toBe(false);
  await button(page, 'Allow').click();
  await page.mouse.move(0, 0);
  await expect(waits(page)).toHaveText([/Write app.yaml/, /Write app.yaml/]);
  expect(['notes/a.md', 'notes/b.md', 'app.yaml'].map(exists)).toEqual([true, true, false]);

  await command(page, 'Standing grants');
  const grants = page.getByRole('region', { name: 'Standing grants' });
  await expect(grants).toContainText('files.write where path matches notes/*.md');
  await expectAccessible(page);
  await button(page, 'Revoke').click();
  await expect(grants).toContainText('No grants');
  const policy = {
    mode: 'ask',
    rules: [{ tool: 'files.write', arguments: { path: 'notes/**' }, action: 'deny' }],
  };
  await desk.run('notes', notes('c'), 'Third notes');
  expect(exists('notes/c.md')).toBe(false);

  const agentFile = path.join(desk.home, 'agents/notes.json');
  const saved = readFileSync(agentFile, 'utf8');
  await goTo(page, 'Agents');
  await expect(button(page, 'Policy preview')).toBeVisible();
  await command(page, 'Policy preview');
  const preview = page.getByRole('complementary', { name: 'Policy preview' });
  await expect(preview).toContainText('Nothing would change for the 5 recorded calls in 3 runs');
  const retype = async (text) => {
    await page.locator('.view-lines').click();
    await page.keyboard.press('ControlOrMeta+a');
    await desk.app.evaluate(({ clipboard }, copied) => clipboard.writeText(copied), text);
    await page.keyboard.press('ControlOrMeta+v');
  };
  await retype('{ "schemaVersion": ');
  await expect(preview).toContainText("Fix the file's problems");
  await retype(JSON.stringify({ ...JSON.parse(saved), policy }));
  await expect(preview).toContainText(
    '3 of 5 recorded calls in 3 runs would be decided differently',
  );
  await expect(preview.getByRole('listitem').first()).toContainText(/notes\/c.md.*Asked.*Denied/);
  await expectAccessible(page);
  expect(readFileSync(agentFile, 'utf8')).toBe(saved);
});
