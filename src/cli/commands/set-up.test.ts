import { expect, test } from 'vitest';
import { askingServer } from '../testing/asking.ts';
import { openDesk, scripted } from '../testing/desk.ts';

const { command, args } = askingServer();
const theirs = {
  mcpServers: {
    git: { command, args, env: { TOKEN: 'planted-value', CITY: 'Zürich' }, alwaysAllow: ['pick'] },
    db: { command: 'db-mcp', args: ['--password', 'planted-too'] },
  },
};

test('an imported config passes its check once its secret is set, and no value is shown', async () => {
  const desk = openDesk();
  const imported = await desk.reins('import', desk.write('mcp.json', theirs));
  expect(imported.json()).toMatchObject({ policy: { mode: 'ask' }, mcp: [{ binding: 'git' }] });
  expect(imported.stderr).toMatch(/Left out\n {2}db: [^]*GIT_TOKEN [^]*"alwaysAllow" was not/);

  const check = () => desk.reins('check', '--config', desk.write('agent.json', imported.stdout));
  const unset = await check();
  expect(unset.code).toBe(1);
  expect(unset.json().at(-1).missingSecrets).toEqual(['GIT_TOKEN']);
  desk.env.GIT_TOKEN = 'planted-value';
  const set = await check();
  expect(set.code).toBe(0);
  expect(set.json().at(-1)).toMatchObject({
    tools: [{ name: 'git.pick', standing: 'asks' }],
    log: expect.stringContaining('with [masked secret GIT_TOKEN]'),
  });
  expect(JSON.stringify([imported, set])).not.toContain('planted');
  expect(desk.runFolders()).toEqual([]);
});

test('import overwrites nothing, and adds each server to a config once', async () => {
  const desk = openDesk();
  const mine = `// Mine.\n${JSON.stringify(scripted([]), null, 2)}\n`;
  const words = ['import', desk.write('mcp.json', theirs)];
  const config = desk.write('agent.json', mine);
  const refused = await desk.reins(...words, '--output', config);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('--force') });
  expect(desk.read(config)).toBe(mine);

  const added = await desk.reins(...words, '--into', config);
  expect(added.json()).toMatchObject({ bindings: ['git'], secrets: [{ name: 'GIT_TOKEN' }] });
  expect(added.stderr).toMatch(/with every run\n {2}git: .+\n {4}Variable: CITY=Zürich/);
  const merged = desk.read(config);
  expect(merged).toMatch(/^\/\/ Mine\.[^]*"binding": "git"/);
  expect(added.stdout + merged).not.toContain('planted');
  expect((await desk.reins(...words, '--into', config)).code).toBe(1);
  expect(desk.read(config)).toBe(merged);
});

test("an idle rule's warning is one line on stderr", async () => {
  const desk = openDesk();
  const policy = { rules: [{ tool: 'mail.send', action: 'deny' }] };
  const config = desk.write('agent.json', scripted([{ text: 'Done.' }], { policy }));
  const { stderr } = await desk.reins('run', '--config', config, '--goal', 'Answer.');
  expect(stderr).toMatch(/^reins: warning: Rule 1 \(deny\) does nothing.*\nRun /);
});
