import { createHash } from 'node:crypto';
import { copyFileSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expectAccessible } from './testing/axe.ts';
import { notesSource, packNotes, packWeather, readTool } from './testing/bundles.ts';
import { dropFile } from './testing/drop.ts';
import { button, expect, expectState, goTo, test, timeline } from './testing/test.ts';

const calling = (tool, args = {}, more = {}) => ({
  provider: {
    mode: 'fixture',
    script: [{ calls: [{ tool, arguments: args }] }, { text: 'Done.' }],
  },
  policy: { mode: 'allow-all' },
  ...more,
});
const addNote = ['notes.add', { name: '2.4.md', text: 'Receipts show tax.' }];

const dialog = (page) => page.getByRole('dialog');
const drop = (page, file) => dropFile(page.getByRole('main'), file);
const region = (place, name) => place.getByRole('region', { name, exact: true });
const list = (page) => page.getByRole('list', { name: 'Plugins' });
const installed = async (desk) => (await desk.reins('plugin', 'list')).json;

async function confirm(page, name) {
  await button(dialog(page), name).click();
  await expect(dialog(page)).toHaveCount(0);
}

async function addTo(page, agent) {
  await button(page, 'Add to an agent').click();
  await dialog(page).getByLabel('Agent').selectOption(`${agent}.json`);
  await confirm(page, 'Add');
}

async function run(desk, page, agent) {
  await goTo(page, 'New run');
  await page.getByLabel('Agent').selectOption(`${agent}.json`);
  await desk.willChoose(desk.work);
  await page.getByLabel('Working folder').click();
  await expect(page.getByLabel('Working folder')).toContainText('~/shop');
  await page.getByLabel('Goal').fill(`Let ${agent} work.`);
  await button(page, 'Launch').click();
}

async function grantNotesFolder(desk, page) {
  const folder = path.join(desk.user, 'notes');
  mkdirSync(folder);
  await button(page, 'Configure').click();
  await desk.willChoose(folder);
  await button(dialog(page), 'Choose…').click();
  await expect(dialog(page).getByLabel('Where the notes are kept')).toHaveValue(folder);
  await confirm(page, 'Save');
  return () => readFileSync(path.join(folder, '2.4.md'), 'utf8');
}

test('a dropped bundle is reviewed, installed and run in the sandbox, and cannot stall the window', async ({
  desk,
}) => {
  const tools =
    readTool('notes.spin', 'Never returns.', 'for (;;);') +
    readTool(
      'notes.hog',
      'Takes all memory.',
      'for (const all = []; ; ) all.push(new Uint8Array(2 ** 24));',
    );
  const [packed, page] = await Promise.all([
    packNotes(desk, 'multi', notesSource('1.0.0', { tools })),
    desk.open(),
  ]);
  const bytes = readFileSync(packed);
  const plugins = [{ id: 'shop.notes', timeout: '10m' }];
  const scribe = desk.addAgent(
    'scribe',
    `// Writes the notes.\n${JSON.stringify({ schemaVersion: 1, ...calling(...addNote) }, null, 2)}`,
  );
  desk.addAgent('spinner', calling('notes.spin', {}, { plugins }));
  desk.addAgent('hog', calling('notes.hog', {}, { plugins }));

  await goTo(page, 'Plugins');
  await expect(page.getByText('No plugins yet')).toBeVisible();
  await expectAccessible(page);
  for (const [name, content, refusal] of [
    ['cut.reins-plugin', bytes.subarray(0, bytes.length / 2), /cut\.reins-plugin/],
    ['other.lenso-plugin', bytes.subarray(0, 100), /Lenso/],
  ]) {
    writeFileSync(path.join(desk.user, name), content);
    await drop(page, path.join(desk.user, name));
    await expect(dialog(page).getByRole('alert')).toContainText(refusal);
    await confirm(page, 'Close');
  }

  // The New run form takes files too, and each kind goes its own way.
  const event = path.join(desk.user, 'event.json');
  writeFileSync(event, JSON.stringify({ goal: 'A goal from a file.' }));
  await drop(page, event);
  await expect(page.getByText('event.json is not a plugin bundle').first()).toBeVisible();
  await button(page, 'Dismiss').click();
  await goTo(page, 'New run');
  await expect(page.getByText('The plugin "shop.notes" is not installed')).toBeVisible();
  const file = path.join(desk.user, 'notes.reins-plugin');
  copyFileSync(packed, file);
  await dropFile(page.getByLabel('Goal'), file);
  await expect(dialog(page)).toContainText('Install shop.notes 1.0.0?');
  await expect(page.locator('[data-dragging="true"]')).toHaveCount(0);
  await expect(dialog(page).getByRole('status')).toContainText(
    /^Sandboxed.*also has a process form/,
  );
  await expect(region(dialog(page), 'Tools')).toContainText(
    'notes.addSave a note under a name.Write',
  );
  await expect(region(dialog(page), 'Permissions')).toContainText('NetworkNone');
  await expect(dialog(page)).toContainText(createHash('sha256').update(bytes).digest('hex'));
  await expectAccessible(page);
  await page.keyboard.press('Enter');

  // Only the bytes that were reviewed can be installed.
  copyFileSync(await packWeather(desk), file);
  await button(dialog(page), 'Install').click();
  await expect(dialog(page).getByRole('alert')).toBeVisible();
  expect(await installed(desk)).toEqual([]);
  copyFileSync(packed, file);
  await confirm(page, 'Install');

  await expect(list(page)).toContainText('Needs settings');
  const note = await grantNotesFolder(desk, page);
  await expect(region(page, 'Permissions')).toContainText(`${desk.user}/notes`);
  await addTo(page, 'scribe');
  expect(readFileSync(scribe, 'utf8')).toMatch(/^\/\/ Writes the notes\.[^]*"id": "shop\.notes"/);
  await expectAccessible(page);
  await goTo(page, 'Agents');
  await page.getByRole('button', { name: /^scribe/ }).click();
  await expect(region(page, 'Plugins')).toContainText('shop.notes1.0.0 · 3 toolsSandboxed');
  await run(desk, page, 'scribe');
  await expectState(page, 'Succeeded');
  expect(note()).toBe('Release notes\nReceipts show tax.\nwasm');

  await run(desk, page, 'spinner');
  await expect(timeline(page).getByText('Sent', { exact: true })).toBeVisible();
  await run(desk, page, 'hog');
  await expect(timeline(page).getByText('Failed', { exact: true })).toBeVisible();
  await expectState(page, 'Succeeded');
  await goTo(page, 'Runs');
  await page.getByText('Let spinner work.').click();
  await expectState(page, 'Running');
  await button(page, 'Cancel run').click();
  await confirm(page, 'Cancel run');
  await expectState(page, 'Cancelled');
});

test('a process plugin is run, upgraded, rolled back and removed, and the screen follows the CLI', async ({
  desk,
}) => {
  desk.addAgent('scribe', calling(...addNote));
  const [first, page] = await Promise.all([
    packNotes(desk, 'process', notesSource('1.0.0')),
    desk.open(),
  ]);
  await drop(page, first);
  await expect(dialog(page).getByRole('status')).toContainText('Runs with your full rights');
  await confirm(page, 'Install');
  const note = await grantNotesFolder(desk, page);
  await addTo(page, 'scribe');
  await run(desk, page, 'scribe');
  await expectState(page, 'Succeeded');
  expect(note()).toBe('Release notes\nReceipts show tax.\nprocess');

  const more = "hosts: ['api.example.com']";
  const tools = readTool('notes.count', 'Count the notes.', 'return 0;');
  await desk.willChoose(await packNotes(desk, 'process', notesSource('1.1.0', { more, tools })));
  await goTo(page, 'Plugins');
  await button(page, 'Upgrade…').click();
  await expect(dialog(page)).toContainText('Upgrade shop.notes from 1.0.0 to 1.1.0?');
  const changes = region(dialog(page), 'Changes from 1.0.0');
  await expect(changes).toContainText('New tool notes.count');
  await expect(changes).toContainText('New host api.example.comMore access');
  await confirm(page, 'Upgrade');
  await expect(region(page, 'Tools')).toContainText('notes.count');
  await expect(region(page, 'Settings')).toContainText(`${desk.user}/notes`);

  await button(page, 'Roll back…').click();
  await confirm(page, 'Roll back');
  await expect(region(page, 'Tools')).not.toContainText('notes.count');
  await drop(page, first);
  await expect(dialog(page)).toContainText('shop.notes 1.0.0 is already installed');
  await confirm(page, 'Show');

  await button(page, 'Disable').click();
  await expect(list(page)).toContainText('Disabled');
  expect(await installed(desk)).toMatchObject([{ enabled: false, build: { version: '1.0.0' } }]);
  await desk.reins('plugin', 'enable', 'shop.notes');
  await expect(button(page, 'Disable')).toBeVisible();
  await desk.reins('plugin', 'link', 'shop.notes');
  await expect(list(page)).toContainText('1.1.0 · Linked');
  await expect(page.getByText('Linked for development')).toBeVisible();

  await button(page, 'Take off').click();
  await expect(region(page, 'Agents')).toContainText('No agent uses it yet.');
  await button(page, 'Remove…').click();
  await confirm(page, 'Remove');
  await expect(page.getByText('No plugins yet')).toBeVisible();
  await desk.reins('plugin', 'add', first, '--yes');
  await expect(list(page)).toContainText('shop.notes');
});

test('an .mcpb gets its user_config from a form, and its key never comes back', async ({
  desk,
}) => {
  const key = 'pa$$word-of-the-forecast';
  desk.addAgent('forecaster', calling('weather.forecast'));
  const page = await desk.open();
  await drop(page, await packWeather(desk));
  await expect(dialog(page)).toContainText('Runs with your full rights');
  await expect(dialog(page)).toContainText('Forecasts for one city. <img src=x>');
  await expect(region(dialog(page), 'Build')).toContainText('node ${__dirname}/server.cjs');
  await confirm(page, 'Install');

  await button(page, 'Configure').click();
  await dialog(page).getByLabel('City').fill('Porto');
  await dialog(page).getByLabel('Archives').fill(desk.user);
  await desk.willChoose(desk.work);
  await button(dialog(page), 'Choose…').click();
  await expect(dialog(page).getByLabel('Archives')).toHaveValue(`${desk.user}\n${desk.work}`);
  await dialog(page).getByLabel('api_key').fill(key);
  await expectAccessible(page);
  await confirm(page, 'Save');
  await expect(region(page, 'Settings')).toContainText('3 (default)');

  // Saving again with the key's field empty keeps the key.
  await button(page, 'Configure').click();
  await expect(dialog(page).getByLabel('api_key')).toHaveValue('');
  await dialog(page).getByLabel('Days').fill('5');
  await confirm(page, 'Save');
  await addTo(page, 'forecaster');
  await run(desk, page, 'forecaster');
  await expectState(page, 'Succeeded');
  expect(JSON.parse(readFileSync(path.join(desk.work, 'forecast.json'), 'utf8'))).toEqual({
    key,
    city: 'Porto',
    days: '5',
    folders: [desk.user, desk.work],
  });

  const claimed = page.evaluate(() => window.reins.call('plugins.drop', { path: 'weather.mcpb' }));
  expect((await claimed).failure.message).toContain('Only a dropped file');
  const seen = await page.evaluate(() => window.reins.call('plugins.list'));
  expect(JSON.stringify(seen)).toContain('Porto');
  expect(JSON.stringify(seen)).not.toContain(key);
  const files = ['plugins', 'runs', 'agents']
    .flatMap((name) =>
      readdirSync(path.join(desk.home, name), { recursive: true, withFileTypes: true }),
    )
    .filter((entry) => entry.isFile());
  for (const { parentPath, name } of files)
    expect(readFileSync(path.join(parentPath, name), 'utf8')).not.toContain(key);

  await goTo(page, 'Plugins');
  writeFileSync(path.join(desk.home, 'plugins', 'installed', 'broken.json'), '{}');
  const damage = page.getByRole('alert').filter({ hasText: 'broken is damaged' });
  await expect(damage).toBeVisible();
  await expect(list(page)).toContainText('weather');
  await expectAccessible(page);
  await button(damage, 'Remove').click();
  await expect(damage).toHaveCount(0);
});
