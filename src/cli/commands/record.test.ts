import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { example, openDesk, writing } from '../testing/desk.ts';

test('a run is searched, replayed, exported, verified, forked and deleted', async () => {
  const { reins, files, write, read, dir, runsDir } = openDesk();
  const options = files(writing('allow-all', { 'a.txt': 'one' }, { '=b.txt': 'two' }));
  const { id } = (await reins('run', ...options)).json().run;
  const stricter = writing('allow-all', { 'a.txt': 'one' }, { 'c.txt': 'three' });
  stricter.policy.rules = [{ tool: '*', arguments: { path: 'a.*' }, action: 'deny' }];
  const config = ['--config', write('stricter.json', stricter)];

  // The first three race to make the index.
  const [all, found, csv, replay, exported] = await Promise.all([
    reins('ledger'),
    reins('ledger', '--search', 'a.txt one'),
    reins('ledger', '--csv', '--limit', '1'),
    reins('policy', 'test', ...config),
    reins('export', '--run-id', id, '--output', 'run.zip'),
  ]);
  expect(all.json().map(({ target }) => target)).toEqual(['=b.txt', 'a.txt']);
  expect(found.json()).toMatchObject([
    { runId: id, authority: { by: 'mode' }, reportedBy: 'tool' },
  ]);
  expect(csv.stdout).toMatch(/^\uFEFFtime,.*\r\n.*,"'=b.txt",.*\r\n$/);
  expect(replay.json()).toMatchObject({
    counts: { changed: 1 },
    calls: [{ arguments: { path: 'a.txt' }, now: { action: 'deny' } }, { changed: false }],
  });

  write('workspace/a.txt', 'changed by hand');
  const fork = await reins('fork', '--run-id', id, '--at-step', '1', ...config);
  expect(fork.stderr).toMatch(/history.*\n.*Write a.txt\nLater writes.*\n.*Write =b.txt/);
  expect([fork.code, read('workspace/a.txt'), read('workspace/c.txt')]).toEqual([
    0,
    'changed by hand',
    'three',
  ]);

  expect((await reins('prune', '--older-than', '30d')).json().deleted).toEqual([]);
  expect((await reins('prune', '--older-than', '1ms', '--dry-run')).json().deleted).toHaveLength(2);
  expect((await reins('delete', '--run-id', id)).code).toBe(0);
  const journal = path.join(runsDir, fork.json().run.id, 'journal.jsonl');
  fs.appendFileSync(journal, '{}\n');
  const zip = fs.readFileSync(path.join(dir, 'run.zip'));
  zip[100] ^= 1;
  fs.writeFileSync(path.join(dir, 'bad.zip'), zip);

  const [again, left, good, bad, archived] = await Promise.all([
    reins('run', ...options),
    reins('ledger'),
    reins('verify', 'run.zip'),
    reins('verify', 'bad.zip'),
    reins('inspect', '--archive', 'run.zip'),
  ]);
  expect(again).toMatchObject({ code: 1, stderr: expect.stringContaining('deleted') });
  expect(left.json()).toMatchObject([{ target: 'c.txt', damage: expect.any(String) }]);
  expect(left.stderr).toContain('may be missing');
  expect(good.json()).toMatchObject({
    lastHash: exported.json().lastHash,
    reportCheckedBy: 'journal',
  });
  expect(bad).toMatchObject({ code: 1, stdout: '' });
  expect(archived.json().run).toMatchObject({ id, state: 'succeeded' });
});

test('the example loses a reply, and a check gives evidence without deciding', async () => {
  const { reins } = openDesk();
  const lost = await reins('run', ...example('lost-reply'));
  expect(lost).toMatchObject({ code: 3, stderr: expect.stringContaining('reins check-write') });
  const { run, invocations } = lost.json();
  const call = ['--run-id', run.id, '--invocation-id', invocations[0].id];
  expect((await reins('check-write', ...call)).json().invocations).toMatchObject([
    {
      state: 'unknown',
      checks: [{ findings: [{ target: 'invoices/1042.md', holds: 'intended' }] }],
    },
  ]);
  await reins('resolve', ...call, '--state', 'succeeded', '--despite-late-reply');
  expect((await reins('ledger')).json()).toMatchObject([
    { state: 'succeeded', reportedBy: 'operator' },
  ]);
});

test('a grant releases what it covers, until it is revoked', async () => {
  const { reins, files, read } = openDesk();
  const config = writing('ask', { 'docs/a.md': 'a', 'b.md': 'b' });
  const { run, invocations } = (await reins('run', ...files(config))).json();
  const call = ['--run-id', run.id, '--invocation-id', invocations[0].id];
  const { grant, releases } = (
    await reins('grant', ...call, '--argument', 'path=docs/**', '--for', '1h')
  ).json();
  expect(releases).toMatchObject([{ invocation: { id: invocations[0].id } }]);
  expect((await reins('resume', '--run-id', run.id)).code).toBe(3);
  expect([read('workspace/docs/a.md'), read('workspace/b.md')]).toEqual(['a', undefined]);
  expect((await reins('grants')).json()).toEqual([grant]);
  await reins('revoke', '--grant-id', grant.id.slice(0, 4));
  expect((await reins('grants')).json()).toEqual([]);
});

test('the ledger finds a write by its full path, under the root that it was sent to', async () => {
  const { reins, files, write, read, dir } = openDesk();
  const buildConfig = (root) => {
    const config = writing('ask', { 'a.yaml': 'one' }, { './a.yaml': 'two' });
    config.mcp[0].args[2] = root;
    return config;
  };
  const { run, invocations } = (await reins('run', ...files(buildConfig('proj')))).json();
  await reins('approve', '--run-id', run.id, '--invocation-id', invocations[0].id);
  await reins('resume', '--run-id', run.id);
  await reins('resume', '--run-id', run.id, '--config', write('agent.json', buildConfig('proj2')));

  const [first, second] = await Promise.all([
    reins('ledger', '--search', path.join(dir, 'proj/a.yaml')),
    reins('ledger', '--search', path.join(dir, 'proj2/a.yaml'), '--output', 'writes.csv', '--json'),
  ]);
  expect(first.json()).toMatchObject([{ target: 'a.yaml', directory: path.join(dir, 'proj') }]);
  expect(second.json()).toEqual({ files: ['writes.csv'] });
  expect(read('writes.csv').split('\r\n').slice(1, -1)).toEqual([
    expect.stringContaining(`,"${path.join(dir, 'proj2')}",`),
  ]);
});

test.runIf(process.platform === 'linux')(
  'on a terminal, prune asks before it deletes',
  async () => {
    const { reins, onTerminal } = openDesk();
    await reins('run', ...example('report'));
    for (const [keys, expectedCount] of [
      ['n\r', 1],
      ['y\r', 0],
    ]) {
      const terminal = onTerminal('prune', '--older-than', '1ms');
      await terminal.answer('Delete 1 run?', keys);
      await terminal.ended;
      expect((await reins('list')).json()).toHaveLength(expectedCount);
    }
  },
);
