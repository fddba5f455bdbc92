import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { scripted, write } from './testing/agents.ts';
import { card, expect, openOnlyRun, test, timeline } from './testing/test.ts';

test('model and tool text stays inert, and the window reaches nothing but its contract', async ({
  desk,
}) => {
  const requests = [];
  const server = createServer((request, response) =>
    response.end(String(requests.push(request.url))),
  );
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const text = `<script>document.title = 'ran'</script>\n\n<img src="${url}/a">\n\n![chart](${url}/b) [docs](${url}/c)`;
  writeFileSync(path.join(desk.work, 'page.html'), text);
  const read = { tool: 'files.read', arguments: { path: 'page.html' } };
  const script = [{ calls: [read] }, { text, calls: [write('<img src=x>.html', text)] }];
  await desk.run('talker', scripted(script), text);

  const page = await desk.open();
  const expectInert = async (place) => {
    await expect(place).toContainText('<img src=');
    await expect(place.locator('img, a, script')).toHaveCount(0);
  };
  await expect(card(page, 'Write')).toContainText(`[image: chart] docs (${url}/c)`);
  await expectInert(page.getByRole('main'));
  for (const keys of [['x', 'a'], ['ControlOrMeta+k']]) {
    for (const key of keys) await page.keyboard.press(key);
    await expectInert(page.getByRole('dialog'));
    await page.keyboard.press('Escape');
  }
  await openOnlyRun(page);
  await timeline(page).getByText('Read page.html').click();
  await expectInert(timeline(page).getByRole('region', { name: 'Result' }));
  expect(await page.title()).toBe('Reins');
  await expect(timeline(page)).toContainText(`[image: chart] docs (${url}/c)`);
  await expect(timeline(page)).toContainText('<script>');
  await expect(timeline(page).locator('img, a, script')).toHaveCount(0);
  expect(desk.pageErrors).toEqual([]);

  const refusals = await page.evaluate(async () => {
    const codeOf = async (channel, payload) =>
      (await window.reins.call(channel, payload)).failure.code;
    return [
      await codeOf('constructor'),
      await codeOf('run.get', { runId: '../agents' }),
      await codeOf('agents.read', { agentId: '../runs/x.json' }),
      await codeOf('run.rebind', { runId: 'a'.repeat(32), agentId: '../talker.json' }),
      await codeOf('run.answer', { runId: 'a'.repeat(32), answer: { type: 'approve_all' } }),
      await codeOf('runs.list', { offset: 0, limit: 1e9 }),
      await codeOf('launch.start', {
        agentId: 'talker.json',
        folderId: crypto.randomUUID(),
        task: { goal: 'x' },
      }),
      await codeOf('launch.dropEvent', { path: 'event.json' }),
    ];
  });
  expect(refusals).toEqual([...Array(6).fill('invalid_input'), 'not_found', 'refused']);

  const reach = await page.evaluate(
    async (address) => ({
      node: typeof process + typeof require,
      fetched: await fetch(address).then(
        () => true,
        () => false,
      ),
      notifications: await Notification.requestPermission(),
      opened: window.open(address) !== null,
    }),
    url,
  );
  expect(reach).toEqual({
    node: 'undefinedundefined',
    fetched: false,
    notifications: 'denied',
    opened: false,
  });
  expect(desk.pageErrors.splice(0).join()).toContain('Content Security Policy');

  const walls = await desk.app.evaluate(({ BrowserWindow }) =>
    BrowserWindow.getAllWindows()[0].webContents.getLastWebPreferences(),
  );
  expect(walls).toMatchObject({
    sandbox: true,
    contextIsolation: true,
    nodeIntegration: false,
    webSecurity: true,
    webviewTag: false,
  });

  const stopped = await desk.app.evaluate(({ BrowserWindow }, address) => {
    const { webContents } = BrowserWindow.getAllWindows()[0];
    return new Promise((resolve) => {
      webContents.once('will-frame-navigate', (event) => resolve(event.defaultPrevented));
      void webContents.executeJavaScript(`location.href = ${JSON.stringify(address)}`);
    });
  }, url);
  expect(stopped).toBe(true);
  expect(requests).toEqual([]);
  server.close();
});
