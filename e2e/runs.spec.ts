import { once } from 'node:events';
import { existsSync, globSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expectAccessible } from './testing/axe.ts';
import { scripted, slowTicket, write } from './testing/agents.ts';
import {
  button,
  card,
  expect,
  expectState,
  goTo,
  launch,
  openOnlyRun,
  runs,
  test,
  timeline,
  waits,
} from './testing/test.ts';

test('a reply streams, survives a reload, and the run takes a message, a top-up, a pause and a crash', async ({
  desk,
}) => {
  desk.addAgent('talker', scripted([{ text: 'word '.repeat(6000), delayMs: 600_000 }]));
  let page = await desk.open();
  const streaming = () => expect(page.getByLabel('Reply in progress')).toContainText('word word');
  await launch(desk, page, 'Talk');
  await streaming();
  await page.reload();
  await streaming();

  await page.keyboard.press('m');
  await page.getByLabel('Message', { exact: true }).fill('Keep it short.');
  await button(page, 'Send').click();
  await expect(timeline(page)).toContainText('said: Keep it short.');
  await expect(timeline(page)).toContainText(/Reply stopped · \d+ tokens, estimated.*word word/);
  await streaming();

  await button(page, 'Pause').click();
  await expectState(page, 'Paused');
  await button(page, 'Raise a limit').click();
  await page.getByRole('dialog').getByLabel('Budget').selectOption('Steps');
  await page.getByLabel('Steps to add').fill('7');
  await expectAccessible(page);
  await button(page, 'Top up').click();
  await expect(timeline(page)).toContainText('topped up steps by 7');
  await card(page, 'Paused').getByRole('button', { name: 'Resume' }).click();
  await streaming();

  await desk.kill();
  page = await desk.open();
  await openOnlyRun(page);
  await expectState(page, 'Interrupted');
  await expect(timeline(page)).toContainText('Request with no recorded outcome');
  await button(page, 'Resume').click();
  await streaming();
});

/** Leaves a write in flight, and gives the function that lets its server reply. */
async function startTicket(desk) {
  desk.addAgent('on-call', slowTicket('Disk is full'));
  const page = await desk.open();
  await launch(desk, page, 'File it');
  await expect(timeline(page)).toContainText('Sent');
  await expect.poll(() => existsSync(path.join(desk.work, 'tickets.txt'))).toBe(true);
  return () => writeFileSync(path.join(desk.work, 'reply'), '');
}

test('closing the window does not stop a run', async ({ desk }) => {
  const reply = await startTicket(desk);
  await desk.app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].close());
  await expect.poll(() => desk.app.windows().length).toBe(0);
  reply();
  await expect.poll(async () => (await desk.reins('list')).json[0].state).toBe('succeeded');
});

test('quitting during a write can wait for it', async ({ desk }) => {
  const reply = await startTicket(desk);
  const [{ id, records }] = (await desk.reins('list')).json;
  const exited = once(desk.app.process(), 'exit');
  await desk.app.evaluate(({ app, dialog }) => {
    dialog.showMessageBox = async ({ buttons }) => ({
      response: buttons.indexOf('Wait, then quit'),
    });
    app.quit();
  });
  await expect
    .poll(async () => (await desk.reins('list')).json[0].records)
    .toBeGreaterThan(records);
  reply();
  await exited;
  expect((await desk.reins('inspect', '--run-id', id)).json).toMatchObject({
    run: { reason: 'paused' },
    invocations: [{ state: 'succeeded' }],
  });
});

test('a write in flight when the app is killed is in the Inbox at the next start, and bars running again', async ({
  desk,
}) => {
  await startTicket(desk);
  await desk.kill();
  const page = await desk.open();
  await openOnlyRun(page);
  await page.locator('.screen-header').getByText('Cancel run').click();
  await page.getByRole('dialog').getByRole('button', { name: 'Cancel run' }).click();
  await button(page, 'Run again').click();
  await expect(page.getByRole('dialog')).toContainText('has an unknown outcome');
  await button(page, 'Close').click();
  const [{ id: runId }] = (await desk.reins('list')).json;
  const again = (request) => window.reins.call('run.again', request);
  expect((await page.evaluate(again, { runId, config: 'frozen' })).failure.code).toBe('refused');

  await goTo(page, 'Inbox');
  await button(page, 'It did not happen').click();
  await openOnlyRun(page);
  await expect(timeline(page)).toContainText(/resolved by .*Failed/);
});

test('the index comes back when it is deleted or damaged, and follows the folder', async ({
  desk,
}) => {
  const { run } = await desk.run('scribe', scripted([{ calls: [write('a.txt', 'a')] }]), 'Write a');
  const indexFiles = () => globSync(path.join(desk.home, 'console/*/index.sqlite*'));
  let page = await desk.open();
  await expect(waits(page)).toHaveCount(1);
  for (const file of indexFiles()) rmSync(file, { force: true });
  await expect.poll(indexFiles).not.toEqual([]);
  await page.reload();
  await expect(waits(page)).toHaveCount(1);

  await desk.kill();
  for (const file of indexFiles()) writeFileSync(file, 'not a database'.repeat(1000));
  mkdirSync(path.join(desk.home, 'runs', 'not-a-run'));
  mkdirSync(path.join(desk.home, 'runs', 'f'.repeat(32)));
  page = await desk.open();
  await expect(waits(page)).toHaveText([/damaged/, /a\.txt/]);
  await goTo(page, 'Runs');
  await expect(runs(page)).toHaveText([/Write a/, /Damaged/]);
  rmSync(path.join(desk.home, 'runs', run.id), { recursive: true });
  await expect(runs(page)).toHaveText([/Damaged/]);
  await openOnlyRun(page);
  await expect(card(page, 'The journal is damaged')).toContainText('run.json');
});

test('an operator watches a run, reads what it made and spent, runs it again and finds it', async ({
  desk,
}) => {
  const agent = scripted(
    [
      { text: '売上を集計します。', calls: [{ tool: 'reports.draw', arguments: {} }] },
      { calls: [write('sales.txt', '第一季度 rose by 12%')] },
      { text: '# Sales\n\nThey **rose**.' },
    ],
    { policy: { mode: 'allow-all' } },
  );
  const reports = {
    binding: 'reports',
    command: process.execPath,
    args: [path.join(import.meta.dirname, 'testing/report-server.js')],
    tools: [{ name: 'reports.draw', remoteName: 'draw', effect: 'read' }],
  };
  desk.addAgent('analyst', { ...agent, mcp: [...agent.mcp, reports] });
  const page = await desk.open();
  const tab = (name) => page.getByRole('tab', { name }).click();
  await launch(desk, page, 'Report on sales');
  await expect(timeline(page)).toContainText('3 of 8 · Adding up March');
  await expectAccessible(page);
  writeFileSync(path.join(desk.work, 'reply'), '');
  await expectState(page, 'Succeeded');

  await page.keyboard.press('w');
  await expect(timeline(page).getByRole('listitem')).toHaveText([/Report on/, /Write sales.txt/]);
  await page.keyboard.press('r');
  await expect(timeline(page)).toContainText('"content": "第一季度 rose by 12%"');

  await tab('Usage');
  await expect(page.getByLabel('Time by tool')).toContainText(/reports.draw1 call/);
  await expectAccessible(page);
  await page.getByLabel('Tokens by step').getByRole('button', { name: 'Step 2' }).click();
  await expect(timeline(page).locator('[aria-current]')).toContainText('Step 2');

  await tab('Logs');
  await expect(page.getByRole('region', { name: 'reports' })).toContainText('<b>sales.db</b>');

  await tab('Artifacts');
  await expect(page.getByRole('heading', { name: 'Sales', exact: true })).toBeVisible();
  await expect(page.locator('img.preview')).toHaveJSProperty('naturalWidth', 1);
  await expectAccessible(page);
  const revealed = await desk.app.evaluateHandle(({ dialog, shell }, folder) => {
    const files = [];
    dialog.showSaveDialog = async ({ defaultPath }) => ({ filePath: `${folder}/${defaultPath}` });
    shell.showItemInFolder = (file) => files.push(file);
    return files;
  }, desk.work);
  await button(page, 'Save as…').first().click();
  await page
    .getByText(/^Saved .*png/)
    .first()
    .waitFor();
  await button(page, 'Show in folder').first().click();
  await expect.poll(() => revealed.jsonValue()).toHaveLength(1);
  const [saved] = globSync(path.join(desk.work, '*.png'));
  expect(readFileSync(saved)).toEqual(readFileSync((await revealed.jsonValue())[0]));

  await button(page, 'Run again').click();
  await page.getByRole('dialog').getByRole('button', { name: 'Run again' }).click();
  await expect(page.getByRole('tab', { name: 'Timeline' })).toHaveAttribute(
    'aria-selected',
    'true',
  );
  await desk.run('scribe', scripted([{ calls: [write('a.txt', '季')] }]), 'From the command line');
  await goTo(page, 'Runs');
  await expect(runs(page)).toHaveText([/Waiting/, /Succeeded/, /Succeeded/]);
  await page.keyboard.press('/');
  await page.keyboard.insertText('季');
  await expect(runs(page)).toHaveText([/a.txt 季/, /第一季度/, /第一季度/]);
  await page.getByLabel('State').selectOption('Succeeded');
  await expect(runs(page)).toHaveCount(2);
  await expectAccessible(page);
  await page.getByLabel('Agent', { exact: true }).selectOption('scribe');
  await button(page, 'Clear search and filters').click();
  await page.getByLabel('Search runs').fill('売上');
  await expect(runs(page)).toHaveCount(2);
  await page.keyboard.press('Enter');
  await page.keyboard.press('o');
  await expect(timeline(page).locator('[aria-current]')).toContainText('売上を集計します');
});

test('a 10,000-step run can be followed and steered while it streams, and read end to end', async ({
  desk,
}) => {
  const turns = Array.from({ length: 10_000 }, (_, n) => ({
    calls: [{ tool: 'files.read', arguments: { path: `${n}.txt` } }],
  }));
  const last = { text: 'That was the last. '.repeat(6000), delayMs: 600_000 };
  const budgets = { maxSteps: 20_000, maxModelCalls: 20_000, maxToolCalls: 20_000 };
  // With no such tool each call is answered at once, so records come as fast as they ever can.
  const agent = scripted([...turns, last], { budgets, mcp: [] });
  desk.addAgent('reader', JSON.stringify({ schemaVersion: 1, ...agent }));
  const page = await desk.open();
  await launch(desk, page, 'Read everything');
  await expect(page.getByText('Read 9999.txt')).toBeInViewport({ timeout: 90_000 });
  await expect(page.getByLabel('Reply in progress')).toContainText('That was');
  expect(await timeline(page).getByRole('listitem').count()).toBeLessThan(60);

  await page.getByText('Read 9999.txt').hover();
  await page.mouse.wheel(0, -5_000_000);
  await expect(page.getByText('Read 0.txt')).toBeInViewport();
  await button(page, 'Pause').click();
  await expectState(page, 'Paused');
  await expect(page.getByText('Read 0.txt')).toBeInViewport();

  await goTo(page, 'Runs');
  await page.getByLabel('Search runs').fill('4321.txt');
  await runs(page).getByText('4321.txt').click();
  await expect(page.getByText('Read 4321.txt')).toBeInViewport();

  const [journal] = globSync(path.join(desk.home, 'runs/*/journal.jsonl'));
  writeFileSync(journal, readFileSync(journal, 'utf8').replace('"3.txt"', '"x.txt"'));
  await expectState(page, 'Damaged');
  await expect(page.getByText('Read 2.txt')).toBeVisible();
});
