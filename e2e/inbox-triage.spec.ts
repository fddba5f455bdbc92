import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { REPEATS } from '../src/harness/journal/repetition.ts';
import { done, scripted, write } from './testing/agents.ts';
import { expectAccessible } from './testing/axe.ts';
import { lateWrite } from './testing/late-write.ts';
import { button, card, expect, test, waitUntilDecidable, waits } from './testing/test.ts';

const files = (stem, count) => Array.from({ length: count }, (_, n) => `${stem}-${n + 1}.txt`);
const writing = (names) =>
  scripted([{ calls: names.map((name) => write(name, `In ${name}`)) }, done]);
const reviewed = (page) => page.getByRole('list', { name: 'Calls' }).locator('> li');
const left = (page) => page.getByRole('navigation').getByRole('button', { name: 'Inbox' });

test('thirty mixed waits are cleared without the mouse', async ({ desk }) => {
  const stray = { calls: [{ tool: 'missing', arguments: {} }] };
  const alone = (script, more = {}) => scripted(script, { mcp: [], ...more });
  await desk.run('scribe', writing(files('note', 3)), 'Write the notes');
  await desk.run('docs', writing(files('page', 10)), 'Write the pages');
  await desk.run('cleaner', writing(files('junk', 12)), 'Tidy up');
  await desk.run('reader', alone([stray, done], { budgets: { maxSteps: 1 } }), 'Read');
  await desk.run('looper', alone([...Array(REPEATS).fill(stray), done]), 'Loop');
  const provider = { mode: 'fixture', contextWindow: 256 };
  await desk.run('small', { provider }, 'Sum this up. '.repeat(400));
  const { run } = await desk.run('talker', alone([done]), 'Talk');
  const journal = path.join(desk.home, 'runs', run.id, 'journal.jsonl');
  writeFileSync(journal, readFileSync(journal, 'utf8').replace('Done.', 'Gone.'));
  await lateWrite(desk);

  const page = await desk.open();
  const { keyboard } = page;
  const shows = (name) => waitUntilDecidable(page, name);
  await expect(left(page)).toHaveText('Inbox30');
  expect(await waits(page).count()).toBeLessThan(30);
  await keyboard.press('Home');

  await shows('Did this write happen?');
  await expectAccessible(page);
  await keyboard.press('e');
  await keyboard.type('Not in the outbox');
  await keyboard.press('ControlOrMeta+Shift+N');

  for (const name of files('note', 3)) {
    await shows(name);
    await keyboard.press('a');
  }

  // Seven of ten are selected, and the three that are not stay waiting.
  for (const name of files('page', 7)) {
    await expect(card(page, name)).toBeVisible();
    await keyboard.press('x');
    await keyboard.press('j');
  }
  await expectAccessible(page);
  await keyboard.press('a');
  const review = page.getByRole('dialog');
  await expect(reviewed(page)).toContainText(files('In page', 7));
  await expect(reviewed(page).first().getByRole('region', { name: 'Change' })).toContainText(
    /New.*In.page-1/,
  );
  await expect(button(page, 'Approve 7 calls')).toBeEnabled();
  await expectAccessible(page);
  // While the decisions are sent, a count takes the place of the calls.
  const shown = await page.evaluateHandle(() => {
    const texts = [];
    const look = () => texts.push(document.querySelector('[role=dialog]')?.textContent);
    new MutationObserver(look).observe(document.body, { childList: true, subtree: true });
    return texts;
  });
  await keyboard.press('ControlOrMeta+Enter');
  await expect
    .poll(() => shown.jsonValue())
    .toContainEqual(expect.stringMatching(/^Approving 7 calls\D+\d of 7$/));
  await expect(review).toBeHidden();
  await expect(left(page)).toHaveText('Inbox19');

  await keyboard.press('/');
  await keyboard.type('tidy junk');
  await keyboard.press('Enter');
  await expect(waits(page)).toHaveCount(12);
  await keyboard.press('Shift+X');
  await keyboard.press('d');
  await expect(button(page, 'Deny 12 calls')).toBeEnabled();
  await keyboard.type('Keep them');
  await keyboard.press('Enter');
  await expect(review).toBeHidden();
  await expect(page.getByText('The filter hides 7 waits')).toBeVisible();
  await keyboard.press('Escape');

  for (const name of files('page', 10).slice(7)) {
    await shows(name);
    await keyboard.press('d');
    await keyboard.press('Enter');
  }

  await shows('Budget reached');
  await keyboard.press('e');
  await keyboard.type('5');
  await keyboard.press('Enter');
  await shows('repeating itself');
  await keyboard.press('e');
  await keyboard.type('Just answer');
  await keyboard.press('ControlOrMeta+Enter');
  await shows('Too long for the model');
  desk.addAgent('small', { provider: { mode: 'fixture' } });
  await keyboard.press('u');
  await shows('The journal is damaged');
  await keyboard.press('ControlOrMeta+Enter');
  await expect(page.getByText('Nothing needs you')).toBeVisible();

  const states = async () => (await desk.reins('list')).json.map(({ state }) => state).sort();
  await expect.poll(states).toEqual(['failed', ...Array(7).fill('succeeded')]);
  expect(readdirSync(desk.work)).toEqual([...files('note', 3), ...files('page', 7)]);
});

test('rows stay put under the pointer, and no key lands on a card that was not seen', async ({
  desk,
}) => {
  const { run, invocations } = await desk.run('scribe', writing(files('note', 3)), 'Write');
  const deny = (n) => desk.reins('deny', '--run-id', run.id, '--invocation-id', invocations[n].id);
  const page = await desk.open();
  const { keyboard } = page;
  // The display's own pointer would leave this window whenever another test opens one over it.
  await desk.app.evaluate(({ BrowserWindow }) =>
    BrowserWindow.getAllWindows()[0].setIgnoreMouseEvents(true),
  );
  // Opening and dismissing the grant dialog is no decision, so the cursor must not advance later.
  await waitUntilDecidable(page, 'note-1');
  await keyboard.press('g');
  await expect(page.getByRole('dialog')).toContainText('Always allow');
  await keyboard.press('Escape');
  await waits(page).nth(1).hover();
  const { reply } = await lateWrite(desk);
  await deny(0);
  await expect(waits(page)).toHaveText([/note-1.*answered/, /note-2/, /note-3/, /Did this write/]);
  await expect(page.getByText('This no longer waits')).toBeVisible();
  await keyboard.press('a');
  await page.mouse.move(900, 20);
  await expect(waits(page)).toHaveText([/Did this write/, /note-2/, /note-3/]);

  // An unknown write cannot be selected, and a call that is decided meanwhile is left as it is.
  await keyboard.press('Home');
  await expect(card(page, 'Did this write happen?')).toBeVisible();
  await keyboard.press('x');
  await keyboard.press('Shift+X');
  for (const key of ['d', 'Escape', 'a']) await keyboard.press(key);
  await expect(reviewed(page)).toHaveText([/note-2/, /note-3/]);
  await deny(1);
  await button(page, 'Approve 2 calls').click();
  await expect(page.getByText(/^Approved 1 of 2 calls/)).toContainText(/note-2.*already denied/);
  await expect.poll(() => readdirSync(desk.work)).toEqual(['note-3.txt']);
  // The failure stays, below the card and not over it.
  const failure = await page.getByRole('alert').filter({ hasText: 'Approved 1' }).boundingBox();
  const above = await card(page, 'Did this write happen?').boundingBox();
  expect(above.y + above.height).toBeLessThanOrEqual(failure.y + 1);

  // A late reply that contradicts the verdict brings the write back.
  await button(page, 'It did not happen').click();
  await expect(page.getByText('Nothing needs you')).toBeVisible();
  reply({ receipt: 'R-88' });
  await expect(card(page, 'Did this write happen?')).toContainText(
    /A late reply contradicts the verdict.*Late reply: succeeded.*R-88/,
  );
  await waitUntilDecidable(page, 'Did this write happen?');
  await keyboard.press('ControlOrMeta+Shift+Y');
  await expect(page.getByText('Nothing needs you')).toBeVisible();
  const [billing] = (await desk.reins('list')).json;
  const { json } = await desk.reins('inspect', '--run-id', billing.id);
  expect(json.invocations).toMatchObject([{ state: 'succeeded', output: { receipt: 'R-88' } }]);
});
