// The MCP project's Git server, which is written in Python. It is installed once, into .toolchain/.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { tempFolder } from '../src/harness/testing/harness.ts';
import { runAgainst } from '../src/harness/tools/mcp/testing/servers.ts';

const venv = path.join(import.meta.dirname, '../.toolchain/git-server');
const command = path.join(venv, 'bin/mcp-server-git');

beforeAll(() => {
  if (fs.existsSync(command)) return;
  execFileSync('python3', ['-m', 'venv', venv]);
  execFileSync(path.join(venv, 'bin/pip'), ['install', '--quiet', 'mcp-server-git==2026.10.19']);
});

test('a run commits through mcp-server-git, with an approval for each write', async () => {
  const repository = tempFolder();
  const git = (...args) => execFileSync('git', args, { cwd: repository, encoding: 'utf8' });
  git('init', '--quiet');
  git('config', 'user.name', 'Test');
  git('config', 'user.email', 'test@example.com');
  git('commit', '--quiet', '--allow-empty', '--message', 'Begin');
  fs.writeFileSync(path.join(repository, 'plan.md'), 'Ship it.\n');

  const call = (tool, more) => [tool, { repo_path: repository, ...more }];
  const t = await runAgainst(
    { command, args: ['--repository', repository], inheritEnv: ['PATH'], discover: true },
    {
      git_status: 'read',
      git_log: 'read',
      git_show: 'read',
      git_add: 'write',
      git_commit: 'write',
    },
    [
      [call('git_status'), call('git_show', { revision: 'absent' })],
      [call('git_add', { files: ['plan.md'] }), call('git_commit', { message: 'Add the plan' })],
      [call('git_log')],
    ],
    { config: { policy: { mode: 'ask' } } },
  );
  expect(t.agent.tools.map(({ name }) => name)).toContain('peer.git_checkout');
  expect(t.agent.tools.filter(({ fault }) => fault)).toEqual([]);

  const { run, invocations } = await t.run();
  expect(invocations).toMatchObject([
    { state: 'succeeded', output: expect.stringContaining('plan.md') },
    { state: 'failed' },
    { state: 'awaiting_approval' },
    { state: 'awaiting_approval' },
  ]);
  expect(git('status', '--short')).toBe('?? plan.md\n');

  for (const { invocationId } of run.waits) await t.answer({ type: 'approve', invocationId });
  const report = await t.restart().resume();
  expect(report.run.state).toBe('succeeded');
  expect(report.invocations.at(-1).output).toContain('Add the plan');
  expect(git('log', '--format=%s')).toBe('Add the plan\nBegin\n');
});
