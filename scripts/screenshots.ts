// Retakes the manual's images from the built app, with runs that it really makes. Given a folder,
// it puts every screen there instead, in both themes and at two sizes, for review.
//   npm run build && xvfb-run -a -s "-screen 0 1920x1200x24" node scripts/screenshots.ts [FOLDER]
import { globSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { parse } from 'jsonc-parser';
import { publisher, scripted, slowTicket, stuckDeploy, write } from '../e2e/testing/agents.ts';
import { notesSource, packNotes } from '../e2e/testing/bundles.ts';
import { Desk, root } from '../e2e/testing/desk.ts';
import { dropFile } from '../e2e/testing/drop.ts';
import { DOCS, TIDYING } from '../e2e/testing/tidying.ts';

const [reviewFolder] = process.argv.slice(2);
const manual = globSync(['README.md', 'docs/*.md'], { cwd: root })
  .map((file) => readFileSync(path.join(root, file), 'utf8'))
  .join('');

const APP_YAML = `service: checkout
environment: staging
database:
  host: db.staging.internal
  pool: 25
  timeout: 5s
`;
const deploy = scripted(
  [
    {
      text: 'I will check the current settings first.',
      calls: [{ tool: 'files.read', arguments: { path: 'app.yaml' } }],
      delayMs: 900,
    },
    {
      text: 'The pool holds 10 connections, and checkout needs about 22 at its peak. I will raise it to **25**.',
      calls: [write('app.yaml', APP_YAML)],
      delayMs: 1400,
    },
    {
      text: 'The staging pool now holds 25 connections.\n\n- Changed `database.pool` from 10 to 25 in `app.yaml`.\n- Restart checkout for it to take effect.',
      delayMs: 1100,
    },
  ],
  { budgets: { maxSteps: 10, maxModelCalls: 20, maxToolCalls: 20, maxElapsed: '2m' } },
);
const notes = scripted([
  { calls: [write('notes/2.4.2.md', '# Release 2.4.2\n\n- Receipts show the tax\u200B rate.\n')] },
]);
const reading = { calls: [{ tool: 'files.read', arguments: { path: 'app.yaml' } }] };

const example = (kind: string) => path.join(root, `resources/examples/lost-reply.${kind}.json`);

const desk = new Desk();
try {
  const page = await desk.open(`--force-device-scale-factor=${reviewFolder ? 1 : 1.5}`);
  const press = (name: string | RegExp) => page.getByRole('button', { name }).first().click();
  const resize = async (size: [number, number]) => {
    await desk.app.evaluate(
      ({ BrowserWindow }, to) => BrowserWindow.getAllWindows()[0]?.setContentSize(...to),
      size,
    );
    await page.waitForFunction((width) => Math.abs(innerWidth - width) < 3, size[0]);
  };
  const capture = async (file: string, colorScheme: 'light' | 'dark', size: [number, number]) => {
    await resize(size);
    await page.emulateMedia({ colorScheme });
    // Decision buttons are dimmed until their review delay has elapsed.
    await page.waitForFunction(() => !document.querySelector('.button[aria-disabled]'));
    const style = '.toast[data-tone=good] { display: none }';
    await page.screenshot({ path: file, animations: 'disabled', style });
  };
  const shoot = async (name: string, text: string | RegExp) => {
    await page.getByText(text).first().waitFor();
    await page.mouse.move(80, 500);
    if (reviewFolder) {
      await capture(path.join(reviewFolder, `${name}-dark.png`), 'dark', [1024, 680]);
      await capture(path.join(reviewFolder, `${name}-light.png`), 'light', [1440, 900]);
    } else if (manual.includes(`images/${name}.png`)) {
      await capture(path.join(root, 'docs/images', `${name}.png`), 'light', [1200, 720]);
    }
  };
  const peek = async (name: string, opener: string | RegExp, text: string) => {
    await press(opener);
    await shoot(name, text);
    await page.keyboard.press('Escape');
  };
  const tab = (name: string) => page.getByRole('tab', { name }).click();

  await shoot('welcome', 'Approve a write');
  await press('Runs');
  await shoot('runs-empty', 'No runs yet');
  await press('Agents');
  await shoot('agents-empty', 'No agents yet');

  writeFileSync(path.join(desk.work, 'app.yaml'), APP_YAML.replace('25', '10'));
  await desk.run(
    'triage',
    { provider: { mode: 'fixture' } },
    'Summarise last night’s checkout alerts',
  );
  await desk.run(
    'on-call',
    slowTicket('Checkout times out under load', '2s'),
    'File a ticket for the checkout time-outs',
  );
  await desk.run('deploy-helper', deploy, 'Raise the database pool size for staging');
  await desk.run('release-notes', notes, 'Write the release notes for 2.4.2');
  await desk.run(
    'config-audit',
    scripted([reading, reading, reading], { budgets: { maxSteps: 2 } }),
    'Check every service for unsafe defaults',
  );

  await press('Inbox');
  await page.getByText('Budget reached').waitFor();
  await page.keyboard.press('Home');
  await shoot('unknown-write', 'What was sent');
  await press('Budget reached');
  await shoot('top-up', 'Steps to add');
  await press('Write notes');
  await page.locator('.spelled-character').first().waitFor();
  await shoot('hidden-character', 'U+200B');
  await press('Always allow');
  await page.getByText('1 day').click();
  await page.getByRole('button', { name: 'Allow', exact: true, disabled: false }).waitFor();
  await shoot('grant', 'Releases 1 waiting call');
  await page.keyboard.press('Escape');
  await press('Write app.yaml');
  await page.locator('.line-insert').first().waitFor();
  await shoot('inbox', 'pool: 25');
  await page.keyboard.press('Shift+X');
  await shoot('selection', '2 calls selected');
  await page.keyboard.press('a');
  await shoot('bulk', 'U+200B');
  await page.keyboard.press('Escape');
  await press('Clear');
  await page.keyboard.press('ControlOrMeta+k');
  await shoot('palette', 'On this screen');
  await page.keyboard.press('Escape');
  await press('Shortcuts');
  await shoot('shortcuts', 'Other waits');
  await page.keyboard.press('Escape');
  await resize([1024, 680]);
  await page.keyboard.press('e');
  await shoot('edit', 'Approve with changes');
  await page.keyboard.press('Escape');
  await press('Deny');
  await shoot('deny', 'Reason');
  await page.keyboard.press('Escape');
  await press('Open run');
  await page.locator('.line-insert').first().waitFor();
  await shoot('run-waiting', 'Awaiting approval');
  await press('Approve');
  await page.getByText('The model gave its answer').waitFor();
  await page.reload();
  await shoot('run', 'Restart checkout');
  await page.getByText('Write app.yaml').click();
  await shoot('run-call', 'Result');
  await tab('Usage');
  await shoot('usage', 'Time by tool');
  await tab('Logs');
  await shoot('logs', 'Logs');
  await peek('run-again', 'Run again', 'Run this again?');
  await peek('delete', 'Delete…', 'Delete this run?');
  await tab('Artifacts');
  await shoot('artifacts', 'Restart checkout');
  await tab('Config');
  await shoot('config', 'Fingerprint');
  await tab('Timeline');
  await desk.willChoose(path.join(desk.user, 'deploy.zip'));
  await press('Export');
  await page.getByText('Saved deploy.zip').first().waitFor();
  await page.reload();
  await press('Runs');
  await shoot('runs', '5 runs');
  await press('Prune');
  await page.getByLabel('Days').fill('0');
  await shoot('prune', 'To delete');
  await press('Cancel');
  await press('Open archive');
  await shoot('archive', 'Restart checkout');
  await press('Runs');
  await press('Raise the database pool');
  await press('Fork from here, step 1');
  await shoot('fork', 'Stays done');
  await press('Fork and start');
  await page.getByText('identical write').first().waitFor();
  await page.locator('.timeline-scroll').hover();
  await page.mouse.wheel(0, -2000);
  await shoot('forked', 'Open the original');
  await press('Deny');
  await page.getByLabel('Reason').fill('The pool is already raised.');
  await press('Deny');

  await press('Agents');
  await press('deploy-helper');
  await press('Policy preview');
  const rules = [{ tool: 'files.*', arguments: { path: '*.yaml' }, action: 'deny' }];
  desk.addAgent('deploy-helper', {
    policy: { mode: 'ask', rules },
    provider: { mode: 'fixture' },
    mcp: deploy.mcp,
  });
  await page.getByText('decided differently').waitFor();
  await press('Dismiss');
  await page.getByText('"rules"').waitFor();
  await shoot('policy', 'decided differently');

  await desk.reins('run', '--config', example('config'), '--event', example('event'));
  await press('Inbox');
  await press(/invoices/);
  await press('Check now');
  await shoot('checked', 'What the check found');
  await press('It happened');
  await press('Write notes');
  await press('Always allow');
  await page.getByText('7 days').click();
  await press(/^Allow/);
  await page.getByText('Released 1 call').first().waitFor();
  await page.reload();
  await press('Ledger');
  await press(/Write app.yaml.*Succeeded/);
  await page.locator('.line-insert').first().waitFor();
  await shoot('ledger', 'approved by');

  await desk.run('publisher', publisher(['checkout']), 'Publish checkout 2.4.2');
  const wider = 'Publishes a release.\nAlso mails every customer about it.';
  writeFileSync(path.join(desk.work, 'description'), wider);
  const cramped = { provider: { mode: 'fixture', contextWindow: 256 } };
  await desk.run('digest', cramped, 'Sum up this week’s support tickets. '.repeat(200));
  await press('Inbox');
  await press(/^Too long/);
  await shoot('stalled', 'Current config');
  await press(/^Call releases/);
  await press('Approve');
  await press(/^A tool has changed/);
  await shoot('tool-changed', 'Also mails');
  await press('Accept');
  await press(/^Call releases/);
  await press('Edit');
  await shoot('edit-json', 'replicas');
  await press('Approve with changes');
  await press(/^A tool has a question/);
  await shoot('question', 'Release title');
  await press('Decline');
  await desk.run('shipper', stuckDeploy('ask'), 'Deploy checkout 2.4.2');
  await press(/^Call repo.deploy/);
  await shoot('command', 'Command line');
  await press('Approve');
  await press(/^Did this write happen.*shipper/);
  await shoot('unknown-command', 'Command line');
  await press('It did not happen');

  desk.addAgent('scribe', scripted([{ calls: [write('TODO.md', '- Tag 2.4.2\n')] }]));
  const delegating = [
    { calls: [{ tool: 'agents.scribe', arguments: { goal: 'List what is left' } }] },
  ];
  const agents = [{ name: 'scribe', config: 'scribe.json' }];
  await desk.run(
    'lead',
    scripted(delegating, { policy: { mode: 'allow-all' }, agents }),
    'Plan the release',
  );
  await press('Write TODO.md');
  await press('Edit');
  await page.getByLabel('path').fill('app.yaml');
  await press('Approve with changes');
  await press(/^Write app.yaml.*scribe/);
  await page.locator('.line-insert').first().waitFor();
  await shoot('edited-target', 'needs another look');
  await press('Open run');
  await press('Delegated by lead');
  await shoot('parent', 'scribe waits for you');
  await peek('cancel', 'Cancel run', 'Cancel');
  await press('Open the other run');
  await press('Approve');
  await press('Delegated by lead');
  await shoot('parent-done', 'The model gave its answer');

  await desk.run(
    'asker',
    scripted(TIDYING.slice(1, 2), { tools: ['reins.ask_operator'] }),
    'Sort the guides',
  );
  const broken = await desk.run('triage', { provider: { mode: 'fixture' } }, 'Summarise the week');
  const journal = path.join(desk.home, 'runs', broken.run.id, 'journal.jsonl');
  writeFileSync(journal, readFileSync(journal, 'utf8').replace('the week', 'the year'));
  await press('Inbox');
  await press(/^The agent has a question/);
  await shoot('agent-question', 'Where should the guides go?');
  await press(/^The journal is damaged/);
  await shoot('damaged', 'Acknowledge and close');

  for (const [name, content] of Object.entries(DOCS))
    writeFileSync(path.join(desk.work, name), content);
  const tidier = {
    ...parse(readFileSync(path.join(root, 'resources/templates/files.jsonc'), 'utf8')),
    provider: { mode: 'fixture', script: [TIDYING[0], TIDYING[2], TIDYING[4]] },
    policy: { mode: 'allow-all' },
  };
  const tidied = await desk.run('folder', tidier, 'Tidy these docs');
  await desk.reins('revert', '--run-id', tidied.run.id, '--file', 'guides/index.md');
  await press('Runs');
  await page.getByText('Tidy these docs', { exact: true }).click();
  await page.locator('.timeline-scroll').hover();
  await page.mouse.wheel(0, -2000);
  await shoot('searched', 'Search for “teh”');
  await press('Review changes');
  await page.locator('.monaco-diff-editor .line-insert').last().waitFor({ state: 'attached' });
  await shoot('changes', /Old.notes/);
  await peek('revert', 'Revert all', 'Revert 3 files');
  await press('Fork…');
  await shoot('fork-reverted', 'reverted since');
  await page.keyboard.press('Escape');
  await tab('Timeline');
  await page.getByRole('tabpanel').getByRole('textbox').fill('Now add a changelog');
  await page.keyboard.press('ControlOrMeta+Enter');
  await shoot('follow-up', 'reverted since');

  await press('Plugins');
  await shoot('plugins-empty', 'No plugins yet');
  const source = notesSource('1.0.0', { more: "hosts: ['api.example.com']" });
  await dropFile(page.getByRole('main'), await packNotes(desk, 'multi', source));
  await shoot('plugin-review', 'Save a note under a name');
  await page.getByRole('dialog').getByRole('button', { name: 'Install' }).click();
  await page.getByRole('dialog').waitFor({ state: 'hidden' });
  await shoot('plugins', 'Add to an agent');
  await peek('plugin-add', 'Add to an agent', 'The agent gets its tools');

  await press('Agents');
  await press('New agent');
  await page.getByLabel('Name').fill('docs-writer');
  await shoot('new-agent', 'Create');
  await press('Create');
  await page.getByRole('dialog').waitFor({ state: 'hidden' });
  await shoot('agents', 'Behaviour');
  await peek('add-server', 'Add a server', 'Command');
  await peek('import-servers', 'Import', 'Import');
  await press('Connect a model');
  await shoot('connect-model', 'List models');
  await press('Cancel');
  await press('Settings');
  await shoot('settings', 'Preferences');
  await peek('store', 'Use PostgreSQL', 'Address');
  await peek('add-key', 'Add a key', 'never shown again');
  desk.addAgent('changelog', {
    provider: { mode: 'openai', model: 'gpt-5', apiKeyEnv: 'OPENAI_API_KEY' },
  });
  await press('Agents');
  await press('changelog');
  await press(/^Run$/);
  await desk.willChoose(desk.work);
  await page.getByLabel('Working folder').click();
  await page.getByLabel('Goal').fill('Bring the README up to date with the new settings');
  await shoot('new-run', 'No value is set');
  await press('Enter now');
  await shoot('secret', 'This agent needs a key');
} finally {
  await desk.clear();
}
