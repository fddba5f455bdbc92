import { existsSync, readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { done, scripted, write } from './testing/agents.ts';
import { expectAccessible } from './testing/axe.ts';
import {
  button,
  card,
  command,
  expect,
  expectState,
  goTo,
  runs,
  test,
  timeline,
} from './testing/test.ts';

const allowAll = { policy: { mode: 'allow-all' } };
const writes = (page) => page.getByRole('list', { name: 'Writes' }).getByRole('listitem');

test('the ledger is searched, filtered and exported, and follows a deletion', async ({ desk }) => {
  const many = Array.from({ length: 130 }, (_, n) => write(`bulk/${n}.txt`, `number ${n}`));
  await desk.run('bulk', scripted([{ calls: many }, done], allowAll), 'Fill up');
  const calls = [write('=price.txt', 'ten'), write('secret.txt', 'no'), write('open.txt', 'later')];
  const { run, invocations } = await desk.run('shop', scripted([{ calls }, done]), 'Set a price');
  const decide = (verb, index, ...more) =>
    desk.reins(verb, '--run-id', run.id, '--invocation-id', invocations[index].id, ...more);
  await decide('approve', 0, '--arguments-json', '{"path":"=price.txt","content":"twelve"}');
  await decide('deny', 1, '--reason', 'Too risky');
  await desk.reins('resume', '--run-id', run.id);

  const page = await desk.open();
  await command(page, 'Ledger');
  await expect(page.getByText('Over 100 writes')).toBeVisible();
  expect(await writes(page).count()).toBeLessThan(40);
  await page.locator('.ledger-list').evaluate((list) => list.scrollTo(0, list.scrollHeight));
  await expect(page.getByText('133 writes')).toBeVisible();

  await page.keyboard.press('/');
  await page.keyboard.type('twel');
  await expect(writes(page)).toHaveText([/=price.txt.*Succeeded.*approved by .*, with edits/]);
  await expect(writes(page)).toContainText(path.basename(desk.work));
  await expect(page.getByRole('region', { name: 'Arguments, as edited' })).toContainText('twelve');
  await expect(page.getByRole('region', { name: 'As the model asked' })).toContainText('ten');
  await expect(card(page, 'Write =price.txt')).toContainText('reported by the tool');
  await expectAccessible(page);
  await page.getByLabel('Outcome').selectOption('Denied');
  await button(page, 'Clear search and filters').click();
  await page.getByLabel('Outcome').selectOption('Denied');
  await expect(card(page, 'Write secret.txt')).toContainText('Too risky');
  await page.getByLabel('Outcome').selectOption('Any outcome');
  await page.getByLabel('Agent').selectOption('shop');
  await page.getByLabel('When').selectOption('Last 24 hours');
  await expect(writes(page)).toHaveCount(3);

  const csv = path.join(desk.user, 'ledger.csv');
  await desk.willChoose(csv);
  await command(page, 'Export CSV');
  await expect(page.getByText('Saved ledger.csv').first()).toBeVisible();
  expect(readFileSync(csv, 'utf8').trim().split('\r\n')).toHaveLength(4);
  expect(readFileSync(csv, 'utf8')).toContain(`"'=price.txt"`);

  await page.getByLabel('Agent').selectOption('Any agent');
  await page.getByLabel('Allowed by').selectOption('A policy mode');
  await page.getByLabel('Search the ledger').fill('"number 77"');
  await expect(writes(page)).toHaveText([/bulk\/77.txt/]);
  await button(page, 'Open run').click();
  await expect(timeline(page).locator('[aria-current]')).toContainText('bulk/77.txt');
  await command(page, 'Delete…');
  await button(page, 'Delete run').click();
  await expect(runs(page)).toHaveText([/Set a price/]);
  await goTo(page, 'Ledger');
  await button(page, 'Clear search and filters').click();
  await expect(writes(page)).toHaveCount(3);
  const filesWithDeletedText = readdirSync(desk.home, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => path.join(entry.parentPath, entry.name))
    .filter((file) => readFileSync(file).includes('Fill up'));
  expect(filesWithDeletedText).toEqual([]);

  await desk.reins('cancel', '--run-id', run.id);
  await expect(writes(page).first()).not.toContainText('Awaiting');
  await desk.reins('delete', '--run-id', run.id);
  await expect(page.getByText('No writes yet')).toBeVisible();
});

test('a run is forked, exported, pruned and then read from its archive', async ({ desk }) => {
  const file = (name) => path.join(desk.work, name);
  const turns = (second) => [
    { calls: [write('one.txt', '1')] },
    { calls: [write(second, '2')] },
    done,
  ];
  desk.addAgent('rival', scripted(turns('other.txt'), allowAll));
  const { run } = await desk.run('author', scripted(turns('two.txt'), allowAll), 'Write two files');
  const original = path.join(desk.user, 'original.zip');
  await desk.reins('export', '--run-id', run.id, '--output', original);
  const writtenAt = statSync(file('one.txt')).mtimeMs;
  const page = await desk.open();
  const dialog = page.getByRole('dialog');
  await goTo(page, 'Runs');
  await runs(page).getByRole('button').click();

  await button(page, 'Fork from here, step 1').click();
  await expect(dialog.getByRole('region', { name: "fork's history" })).toContainText('one.txt');
  await expect(dialog.getByRole('region', { name: 'starts before' })).toContainText('two.txt');
  await expectAccessible(page);
  await dialog.getByLabel('Agent').selectOption('rival');
  await button(page, 'Fork and start').click();
  await expect(timeline(page)).toContainText('Write other.txt');
  await expectState(page, 'Succeeded');
  await expect(timeline(page).getByRole('listitem').filter({ hasText: 'inherited' })).toHaveText([
    /Step 1/,
    /one.txt/,
  ]);
  expect(existsSync(file('other.txt'))).toBe(true);
  expect(statSync(file('one.txt')).mtimeMs).toBe(writtenAt);
  await expectAccessible(page);

  // Under its own agent, the fork asks for the original's second write again, and has to wait.
  await button(page, `run ${run.id.slice(0, 12)}`).click();
  await expect(timeline(page)).not.toContainText('inherited');
  await command(page, 'Fork…');
  await dialog.getByLabel('Last step to keep').fill('1');
  await button(page, 'Fork and start').click();
  await expect(card(page, 'Write two.txt')).toContainText('identical write');
  await expect(button(page, 'Always allow…')).toBeHidden();
  const archive = path.join(desk.user, 'run.zip');
  await desk.willChoose(archive);
  await command(page, 'Export…');
  await expect(page.getByText('Saved run.zip').first()).toBeVisible();
  expect((await desk.reins('verify', archive)).code).toBe(0);

  await command(page, 'Prune');
  await expect(dialog).toContainText('No run that can be deleted');
  await dialog.getByLabel('Days').fill('0');
  await expect(dialog.getByRole('listitem')).toHaveCount(2);
  await expectAccessible(page);
  await button(page, 'Delete 2 runs').click();
  await expect(page.getByText('Deleted 2 runs').first()).toBeVisible();
  await goTo(page, 'Runs');
  await expect(runs(page)).toHaveText([/Waiting/]);

  await command(page, 'Open an archive');
  await expect(page.getByText('Verified archive, read-only')).toBeVisible();
  await expect(timeline(page)).toContainText('Awaiting approval');
  await timeline(page).getByText('Write one.txt').click();
  await expect(page.getByRole('region', { name: 'Result' })).toBeVisible();
  await expect(page.getByRole('main').getByRole('button')).toHaveText([
    /Runs/,
    /Writes/,
    /JSON/,
    /Review changes/,
  ]);
  await expectAccessible(page);

  // Nor does a request from the page reach it.
  const outcomes = await page.evaluate(async () => {
    const { runId } = JSON.parse(sessionStorage.navigation).state.route;
    const asked = {
      'run.resume': {},
      'run.again': { config: 'frozen' },
      'run.fork': { atStep: 0 },
      'changes.revert': { files: ['one.txt'] },
    };
    const replies = Object.entries(asked).map(([channel, more]) =>
      window.reins.call(channel, { runId, ...more }),
    );
    return (await Promise.all(replies)).map(({ failure }) => failure?.message);
  });
  expect(outcomes).toEqual(Array(4).fill(expect.stringContaining('There is no run')));

  await desk.willChoose(original);
  await command(page, 'Open an archive');
  await expectState(page, 'Succeeded');
  await button(page, 'Review changes').click();
  const changes = page.getByRole('tabpanel', { name: 'Changes' });
  await expect(changes.getByRole('button')).toHaveText(['one.txt', 'two.txt']);
  await expect(changes).not.toContainText(/revert/i);

  writeFileSync(original, readFileSync(original).fill(0, 200, 260));
  await command(page, 'Open an archive');
  await expect(page.getByText('not a sound zip file').first()).toBeVisible();
});
