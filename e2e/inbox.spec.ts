import {
  existsSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  renameSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { done, scripted, slowTicket, write } from './testing/agents.ts';
import {
  button,
  card,
  expect,
  expectState,
  goTo,
  openOnlyRun,
  runs,
  test,
  timeline,
  waitUntilDecidable,
  waits,
} from './testing/test.ts';

/** Presses `a` at each of `delaysMs` after the card appears. The page's own timers do it, so load cannot reorder them with the guard's. */
const pressWhenCardAppears = (page, cardName, delaysMs) =>
  page.evaluateHandle(
    ([name, delays]) => {
      const observed = { pressCount: 0, hadDiffWhenEnabled: undefined };
      const pressKey = () => {
        observed.pressCount++;
        for (const type of ['keydown', 'keyup'])
          document.body.dispatchEvent(
            new KeyboardEvent(type, { key: 'a', code: 'KeyA', bubbles: true }),
          );
      };
      let hasAppeared = false;
      new MutationObserver(() => {
        const approve = document.querySelector(`article[aria-label*="${name}"] [data-keys=a]`);
        if (!approve) return;
        if (!hasAppeared) for (const delayMs of delays) setTimeout(pressKey, delayMs);
        hasAppeared = true;
        if (!approve.ariaDisabled)
          observed.hadDiffWhenEnabled ??= Boolean(document.querySelector('article .line-insert'));
      }).observe(document.body, { childList: true, subtree: true, attributes: true });
      return observed;
    },
    [cardName, delaysMs],
  );

test('a run that the CLI left waiting appears in the open console, and continues there', async ({
  desk,
}) => {
  const stateDir = path.join(desk.user, 'other runs');
  const page = await desk.open('--state-dir', stateDir);
  await expect(page.getByText('Welcome to Reins')).toBeVisible();
  const config = desk.addAgent(
    'scribe',
    scripted([{ calls: [write('a.txt', 'one\u202Etwo')] }, done]),
  );
  const { code } = await desk.reins(
    'run',
    '--config',
    config,
    '--goal',
    'Write a',
    '--state-dir',
    stateDir,
  );
  expect(code).toBe(3);

  await expect(card(page, 'Write a.txt').getByRole('mark')).toHaveText('U+202E');
  await waitUntilDecidable(page, 'Write a.txt');
  renameSync(desk.work, `${desk.work}-moved`);
  mkdirSync(desk.work);
  const acceptButton = await page.evaluateHandle(() => {
    const observed = { wasBlockedAtFirst: undefined };
    new MutationObserver(() => {
      const element = [...document.querySelectorAll('article button')].find(({ textContent }) =>
        textContent.startsWith('Accept'),
      );
      if (element) observed.wasBlockedAtFirst ??= element.ariaDisabled === 'true';
    }).observe(document.body, { childList: true, subtree: true });
    return observed;
  });
  await page.keyboard.press('a');
  await button(page, 'Accept the new directory').click();
  expect(await acceptButton.jsonValue()).toEqual({ wasBlockedAtFirst: true });
  await openOnlyRun(page);
  await expectState(page, 'Succeeded');
  expect(readFileSync(path.join(desk.work, 'a.txt'), 'utf8')).toBe('one\u202Etwo');
});

test('the calls of one step are denied, edited and approved from the keyboard', async ({
  desk,
}) => {
  const calls = ['a', 'b', 'c', 'd', 'e'].map((name) => write(`${name}.txt`, name));
  const { run, invocations } = await desk.run(
    'scribe',
    scripted([{ calls }, done]),
    'Write five files',
  );
  const page = await desk.open();
  const { keyboard } = page;
  const ready = (name) => waitUntilDecidable(page, name);
  await expect(waits(page)).toHaveText([/a\.txt/, /b\.txt/, /c\.txt/, /d\.txt/, /e\.txt/]);

  await keyboard.press('j');
  await ready('b.txt');
  await keyboard.press('k');
  await ready('a.txt');
  await keyboard.press('d');
  await expect(page.getByLabel('Reason')).toBeFocused();
  await keyboard.type('a bad idea, jake');
  await keyboard.press('Enter');

  await ready('b.txt');
  await keyboard.press('e');
  await button(page, 'Edit as JSON').click();
  await expect(page.getByRole('textbox', { name: 'Arguments as JSON' })).toBeFocused();
  // This misspells the name of the second argument.
  for (const key of ['ArrowDown', 'ArrowRight', 'x']) await keyboard.press(key);
  await keyboard.press('ControlOrMeta+Enter');
  await expect(card(page, 'b.txt').getByRole('alert').last()).toContainText(
    /not accepted.*content/,
  );
  await keyboard.press('Escape');
  await ready('b.txt');
  await keyboard.press('e');
  await page.getByLabel('content').fill('edited\nby hand');
  await keyboard.press('ControlOrMeta+Enter');

  // A held key decides one item.
  await ready('c.txt');
  // So does a double press.
  const nextCard = await pressWhenCardAppears(page, 'd.txt', [0, 160, 300]);
  await keyboard.down('a');
  await expect
    .poll(() => nextCard.jsonValue())
    .toEqual({ pressCount: 3, hadDiffWhenEnabled: true });
  await expect(card(page, 'd.txt')).toContainText('Press ignored');
  await ready('d.txt');
  await keyboard.down('a');
  await keyboard.up('a');
  await keyboard.press('o');
  await expect(timeline(page)).toContainText(
    /denied by .*: a bad idea, jake.*edited and approved.*c\.txt.*Succeeded.*d\.txt.*Awaiting/,
  );

  // A card that replaces one which was decided elsewhere has a longer delay.
  await pressWhenCardAppears(page, 'e.txt', [1300]);
  await desk.reins('deny', '--run-id', run.id, '--invocation-id', invocations[3].id);
  await expect(card(page, 'e.txt')).toContainText('Press ignored');

  await button(page, 'Cancel run').click();
  await page.getByRole('dialog').getByRole('button', { name: 'Cancel run' }).click();
  await expectState(page, 'Cancelled');
  expect(readdirSync(desk.work)).toEqual(['b.txt', 'c.txt']);
  expect(readFileSync(path.join(desk.work, 'b.txt'), 'utf8')).toBe('edited\nby hand');
  const { json } = await desk.reins('inspect', '--run-id', run.id);
  expect(JSON.stringify(json.messages)).toContain('a bad idea, jake');
});

test('a write whose driver dies reaches the top of the Inbox, and is resolved without being sent again', async ({
  desk,
}) => {
  const tickets = path.join(desk.work, 'tickets.txt');
  await desk.run('scribe', scripted([{ calls: [write('a.txt', 'a')] }]), 'An older wait');
  const page = await desk.open();
  await goTo(page, 'Runs');
  const { child } = desk.start(
    'run',
    '--config',
    desk.addAgent('on-call', slowTicket('Disk is full')),
    '--goal',
    'File it',
  );
  await expect.poll(() => existsSync(tickets)).toBe(true);
  await expect(runs(page).first()).toContainText('Running');
  child.kill('SIGKILL');
  await expect(runs(page).first()).toContainText('Waiting');

  await goTo(page, 'Inbox');
  await expect(waits(page)).toHaveText([/Did this write happen/, /a\.txt/]);
  await expect(card(page, 'Did this write happen?')).toContainText(
    /allowed by the allow-all policy.*Disk is full/,
  );
  await page.getByLabel('Note').fill('It is in the tracker');
  await page.getByLabel('Output').fill('{ "id": "T-7" }');
  await button(page, 'It happened').click();
  await button(page, 'View run').click();
  await expectState(page, 'Succeeded');
  await timeline(page).getByText('resolved by').click();
  await expect(timeline(page)).toContainText(/It is in the tracker.*T-7/);
  expect(readFileSync(tickets, 'utf8')).toBe('Disk is full\n');
});

test('a used-up budget, an unmet contract and a damaged run each have a way on', async ({
  desk,
}) => {
  const read = { calls: [{ tool: 'files.read', arguments: { path: 'none.txt' } }] };
  await desk.run('reader', scripted([read, done], { budgets: { maxSteps: 1 } }), 'Budget');
  const profile = { name: 'pusher', completion: { mode: 'observed_remote_branch' } };
  await desk.run(
    'pusher',
    scripted([done, done, { text: 'I still cannot push.' }], { profile }),
    'Contract',
  );
  const { run } = await desk.run('talker', scripted([done]), 'Damage');
  const journal = path.join(desk.home, 'runs', run.id, 'journal.jsonl');
  writeFileSync(journal, readFileSync(journal, 'utf8').replace('Done.', 'Gone.'));

  const page = await desk.open();
  await expect(waits(page)).toHaveText([/Budget reached: steps/, /not finished/, /damaged/]);
  await page.keyboard.press('Home');
  await button(page, 'Top up').click();
  await expect(card(page, 'not finished')).toBeVisible();
  await waits(page).filter({ hasText: 'damaged' }).click();
  await button(page, 'Acknowledge and close').click();
  await page.getByLabel('Message to the agent').fill('Push the branch');
  await button(page, 'Send and continue').click();

  await goTo(page, 'Runs');
  await expect(runs(page)).toHaveText([/Damaged/, /Contract/, /Succeeded/]);
  await runs(page).getByRole('button', { name: 'Contract' }).click();
  await expect(timeline(page)).toContainText(/said: Push the branch.*I still cannot push/);
  await goTo(page, 'Inbox');
  await expect(waits(page)).toHaveText([/not finished/]);
});

test('a decision made on the command line leaves the Inbox, and its run resumes in one click', async ({
  desk,
}) => {
  const oldLines = Array.from({ length: 2000 }, (_, index) => `Line ${index}\n`);
  writeFileSync(path.join(desk.work, 'a.txt'), oldLines.join(''));
  const { run, invocations } = await desk.run(
    'scribe',
    scripted([{ calls: [write('a.txt', 'a')] }, done]),
    'Write a',
  );
  const page = await desk.open();
  await expect(waits(page)).toHaveCount(1);
  // A large deletion renders only its visible lines.
  await waitUntilDecidable(page, 'a.txt');
  expect(await page.locator('.view-line').count()).toBeLessThan(200);
  await desk.reins('approve', '--run-id', run.id, '--invocation-id', invocations[0].id);
  await button(page, 'See all runs').click();
  await expect(runs(page)).toContainText('Queued');
  await button(page, 'Resume').click();
  await openOnlyRun(page);
  await expectState(page, 'Succeeded');
});
