import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { LLMock } from '@copilotkit/aimock';
import { scripted, slowTicket, write } from './testing/agents.ts';
import { expectAccessible } from './testing/axe.ts';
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

const model = new LLMock({ port: 0 });
test.beforeAll(() => model.start());
test.afterAll(() => model.stop());

const link = (page, name) => page.getByRole('button', { name });
const lead = (...children) =>
  scripted(
    [
      ...children.map((name) => ({
        calls: [{ tool: `agents.${name}`, arguments: { goal: `Work as ${name}` } }],
      })),
      { text: 'All is done.' },
    ],
    {
      mcp: [],
      policy: { mode: 'allow-all' },
      agents: children.map((name) => ({ name, config: `${name}.json` })),
    },
  );

test('a thread goes on from an ended run, and shows retries, compaction and cost', async ({
  desk,
}) => {
  const usage = { prompt_tokens: 1500, completion_tokens: 40 };
  let steps = 0;
  model.on(
    { userMessage: 'Save it', hasToolResult: false },
    {
      toolCalls: [{ name: 'files_write', arguments: { path: 'summary.md', content: 'Healthy.' } }],
      usage,
    },
  );
  model.on({ userMessage: 'Save it' }, { content: 'Saved.', usage });
  model.on({ predicate: () => steps++ < 5 }, () => ({
    toolCalls: [{ name: 'files_read', arguments: { path: `day-${steps}.log` } }],
    usage,
  }));
  model.on({}, { content: 'The shop is **healthy**.', usage });
  model.nextRequestError(503, { message: 'Overloaded' });
  for (let day = 1; day <= 5; day++)
    writeFileSync(path.join(desk.work, `day-${day}.log`), `Day ${day}: all is well.\n`.repeat(150));
  const provider = {
    mode: 'openai',
    model: 'shop-small',
    baseUrl: model.url,
    apiKeyEnv: 'SHOP_KEY',
    contextWindow: 4000,
    price: { input: 3, output: 15 },
  };
  desk.env.SHOP_KEY = 'sk-test-91c3d07a55';
  const first = await desk.run('analyst', scripted([], { provider }), 'Read the logs');
  expect(first.run.state).toBe('succeeded');

  const page = await desk.open();
  await openOnlyRun(page);
  await expect(timeline(page)).toContainText('Trying again');
  await expect(timeline(page)).toContainText('Earlier steps were condensed');
  await expect(timeline(page)).toContainText(/1,540 tokens · \$[\d.]+ · shop-small/);
  await page.getByRole('tab', { name: 'Usage' }).click();
  await expect(page.getByRole('region', { name: 'Cost by step' })).toContainText('$0.03');
  await page.getByRole('tab', { name: 'Timeline' }).click();

  await page.keyboard.press('m');
  await page.keyboard.type('Save it');
  await expectAccessible(page);
  await page.keyboard.press('ControlOrMeta+Enter');
  await expect(page.getByRole('heading', { level: 1 })).toContainText('Save it');
  await expect(timeline(page)).toContainText('Everything above is earlier history');
  await expect(timeline(page).locator('[data-inherited]').first()).toContainText('Read the logs');

  // A key does not decide a card that cannot be seen.
  const approval = card(page, 'summary.md');
  await expect(button(page, 'Approve')).toBeInViewport();
  await page.locator('.timeline-scroll').hover();
  await page.mouse.wheel(0, -10_000);
  await expect(approval).not.toBeInViewport();
  await page.keyboard.press('a');
  await expect(button(page, 'Approve')).toBeInViewport();
  await expect(button(page, 'Approve')).toBeEnabled();
  expect((await desk.reins('list')).json.map(({ state }) => state)).toEqual([
    'waiting',
    'succeeded',
  ]);
  await page.keyboard.press('a');
  await expectState(page, 'Succeeded');
  expect(readFileSync(path.join(desk.work, 'summary.md'), 'utf8')).toBe('Healthy.');

  await link(page, 'Open the earlier run').click();
  await expect(page.getByRole('heading', { level: 1 })).toContainText('Read the logs');
  await link(page, 'Continued: Save it').click();
  await expect(page.getByRole('heading', { level: 1 })).toContainText('Save it');
});

test('a chain of agents asks once, goes on as one, and is cancelled from above', async ({
  desk,
}) => {
  const calls = ['a.md', 'b.md'].map((file) => ({ calls: [write(file, 'Noted.')] }));
  desk.addAgent('scribe', scripted([...calls, { text: 'Written.' }]));
  desk.addAgent('editor', lead('scribe'));
  const chief = desk.addAgent('chief', lead('editor'));
  const page = await desk.open();
  await goTo(page, 'Agents');
  await expect(page.getByRole('region', { name: 'Agents it may call' })).toContainText(
    'agents.editor',
  );
  await launch(desk, page, 'Publish the notes');
  await expect(card(page, 'Waiting for another agent')).toContainText('scribe waits for you');
  await expect(button(page, 'Resume')).toHaveCount(0);
  await expectAccessible(page);
  await link(page, "Open editor's run").click();
  await link(page, 'Delegated by chief').click();
  await expect(page.getByRole('heading', { level: 1 })).toContainText('Publish the notes');

  await goTo(page, 'Inbox');
  await expect(waits(page)).toHaveText([/Write a\.md/]);
  await expect(button(page, 'Approve')).toBeEnabled();
  await page.keyboard.press('a');
  await expect(waits(page)).toHaveText([/Write b\.md/]);

  // Answered from the command line, the chain still needs a resume, and says so once.
  const {
    id,
    waits: [{ invocationId }],
  } = (await desk.reins('list')).json.find(({ agent }) => agent === 'scribe');
  await desk.reins('approve', '--run-id', id, '--invocation-id', invocationId);
  await expect(waits(page)).toHaveText([/Waiting for another agent/]);
  await waits(page).click();
  await button(page, 'Resume').click();
  await goTo(page, 'Runs');
  await expect(runs(page)).toHaveText([/Succeeded/, /Succeeded/, /Succeeded/]);
  expect(existsSync(path.join(desk.work, 'b.md'))).toBe(true);

  await desk.reins('run', '--config', chief, '--goal', 'Publish them again');
  await runs(page).filter({ hasText: 'Publish them again' }).getByRole('button').first().click();
  await button(page, 'Cancel run').first().click();
  await page.getByRole('dialog').getByRole('button', { name: 'Cancel run' }).click();
  await goTo(page, 'Runs');
  await expect(runs(page).filter({ hasText: 'Cancelled' })).toHaveCount(3);
});

test("quitting waits for a child's write, and the chain resumes from one card", async ({
  desk,
}) => {
  desk.addAgent('filer', slowTicket('Checkout is slow'));
  desk.addAgent('chief', lead('filer'));
  let page = await desk.open();
  await launch(desk, page, 'Report the slow checkout');
  await link(page, "Open filer's run").click();
  await expect(timeline(page)).toContainText('Sent');
  const closed = desk.app.waitForEvent('close');
  await desk.app.evaluate(({ app, dialog }) => {
    dialog.showMessageBox = async () => ({ response: 0, checkboxChecked: false });
    app.quit();
  });
  await expect(timeline(page)).toContainText('paused the run');
  writeFileSync(path.join(desk.work, 'reply'), '');
  await closed;

  page = await desk.open();
  await goTo(page, 'Inbox');
  await expect(waits(page)).toHaveText([/Paused/]);
  await button(page, 'Open run').click();
  await expect(card(page, 'Paused')).toContainText('Resume');
  await button(page, 'Resume').click();
  await link(page, 'Delegated by chief').click();
  await expectState(page, 'Succeeded');
  expect(readFileSync(path.join(desk.work, 'tickets.txt'), 'utf8')).toBe('Checkout is slow\n');
});
