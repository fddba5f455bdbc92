// Reins as a dependency of someone else's project. The install from git takes the last commit.
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import os from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { chromium, expect, test } from '@playwright/test';
import { spawn, spawnSync } from 'cross-spawn';
import which from 'which';
import { root } from '../e2e/testing/desk.ts';

const LIBRARY_USE = `
import { type RunReport, createRuntime, defineTool, fileStore } from 'reins';
import { definePlugin, z } from 'reins/plugin';

const add = defineTool({
  name: 'notes.add',
  description: 'Add a note.',
  effect: 'write',
  input: z.object({ text: z.string() }),
  execute: async ({ text }) => text.toUpperCase(),
});
const runtime = createRuntime({ tools: [add] });
const script = [{ calls: [{ tool: 'notes.add', arguments: { text: 'plan' } }] }, { text: 'Done.' }];
const agent = await runtime.compile({
  schemaVersion: 1,
  provider: { mode: 'fixture', script },
  tools: ['notes.*'],
  policy: { mode: 'allow-all' },
});
const report: RunReport = await runtime.run(agent, { goal: 'Note.' }, { store: fileStore('runs') });
// @ts-expect-error A run has no such state.
report.run.state satisfies 'asleep';
console.log(report.run.state, report.invocations[0]?.output, typeof definePlugin);
await runtime.close();
`;

const oldNode = which
  .sync('node', { all: true })
  .find((file) => /^v2[0-5]\./.test(spawnSync(file, ['--version'], { encoding: 'utf8' }).stdout));

function newProject() {
  const dir = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'reins project ')));
  fs.writeFileSync(path.join(dir, 'package.json'), '{"private":true,"type":"module"}');
  const ours = /^npm_(package_|lifecycle_|command$|config_local_prefix$)|^FORCE_COLOR$/i;
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !ours.test(name))),
    REINS_HOME: path.join(dir, 'home'),
  };
  const start = (file, args, more = {}) =>
    spawn(file, args, { cwd: dir, env: { ...env, ...more }, stdio: ['ignore', 'pipe', 'pipe'] });
  async function attempt(...given) {
    const child = start(...given);
    const ended = [text(child.stdout), text(child.stderr), once(child, 'exit')];
    const [stdout, stderr, [code]] = await Promise.all(ended);
    return { code, stdout, stderr };
  }
  async function run(file, ...args) {
    const { code, stdout, stderr } = await attempt(file, args);
    expect(code, stdout + stderr).toBe(0);
    return stdout;
  }
  const bin = path.join(dir, 'node_modules/.bin/reins');
  const reins = async (...args) => JSON.parse(await run(bin, ...args));
  const write = (name, content, options?) =>
    fs.writeFileSync(path.join(dir, name), content, options);
  return { dir, bin, start, attempt, run, reins, write };
}

const sources = {
  async 'npm pack'({ dir, run }) {
    const [{ filename }] = JSON.parse(await run('npm', 'pack', '--json', root));
    return path.join(dir, filename);
  },
  git: async () => `git+${pathToFileURL(root).href}`,
};

for (const [source, specOf] of Object.entries(sources)) {
  test.describe
    .serial(`installed from ${source}`, () => {
      let project;
      test.beforeAll(async () => {
        project = newProject();
        await project.run(
          'npm',
          'install',
          '--no-audit',
          '--prefer-offline',
          await specOf(project),
        );
      });
      test.afterAll(() => fs.rmSync(project.dir, { recursive: true, force: true, maxRetries: 10 }));

      test('the examples run', async () => {
        await project.reins('init', '.');
        for (const name of ['report', 'verified-write']) {
          const files = ['--config', `${name}.config.json`, '--event', `${name}.event.json`];
          expect((await project.reins('run', ...files)).run.state).toBe('succeeded');
        }
        expect(fs.existsSync(path.join(project.dir, 'workspace/fixture/reversible.txt'))).toBe(
          true,
        );
        expect(JSON.stringify(await project.reins('ledger'))).toContain('workspace.write');
      });

      test('the library compiles under strict types, and runs', async () => {
        project.write('use.ts', LIBRARY_USE);
        const tsc = path.join(root, 'node_modules/typescript/bin/tsc');
        const flags = '--noEmit --strict --module nodenext --types node'.split(' ');
        await project.run(process.execPath, tsc, ...flags, 'use.ts');
        expect(await project.run(process.execPath, 'use.ts')).toBe('succeeded PLAN function\n');
      });

      test('a plugin is made, tried in both forms, packed and installed', async () => {
        const { reins } = project;
        const { folder } = await reins('plugin', 'new', 'example.echo');
        const call = ['--tool', 'example.echo', '--arguments-json', '{"text":"hello"}'];
        const tried = await reins('plugin', 'dev', folder, ...call, '--implementation', 'all');
        expect(JSON.stringify(tried)).toContain('hello');
        await reins('plugin', 'add', (await reins('plugin', 'pack', folder)).file, '--yes');
        expect(await reins('plugin', 'list')).toMatchObject([{ build: { id: 'example.echo' } }]);
      });

      test('the console says what to run when Electron cannot be downloaded', async () => {
        await using mirror = createServer((_request, reply) => reply.writeHead(404).end());
        await once(mirror.listen(0, '127.0.0.1'), 'listening');
        const { code, stderr } = await project.attempt(project.bin, ['console'], {
          ELECTRON_MIRROR: `http://127.0.0.1:${mirror.address().port}/`,
          electron_config_cache: path.join(project.dir, 'cache'),
        });
        expect(code).toBe(1);
        expect(stderr).toMatch(/^Downloading.*\nreins: .*404.* Run: node ".*install\.js".*\n$/);
      });

      test('the console opens', async () => {
        test.skip(process.platform === 'win32', 'A shell script opens the debugging port.');
        const electron = createRequire(import.meta.url)('electron');
        const script = `#!/bin/sh\nexec '${electron}' "$@" --remote-debugging-port=0\n`;
        project.write('electron', script, { mode: 0o755 });
        const env = { ELECTRON_OVERRIDE_DIST_PATH: project.dir };
        const child = project.start(project.bin, ['console'], env);
        const exited = once(child, 'exit');
        try {
          let said = '';
          child.stderr.on('data', (piece) => (said += piece));
          await expect.poll(() => said).toMatch(/ws:\S+\n/);
          const [context] = (await chromium.connectOverCDP(said.match(/ws:\S+/)[0])).contexts();
          const page = context.pages()[0] ?? (await context.waitForEvent('page'));
          await page.getByRole('navigation').getByRole('button', { name: 'Runs' }).click();
          await expect(page.getByRole('list', { name: 'Runs' })).toContainText('Incident reporter');
        } finally {
          child.kill();
          await exited;
        }
      });

      test('an old Node gets one line, from the command and from the library', async () => {
        test.skip(!oldNode, 'No older Node is on PATH.');
        const line = /^reins: needs Node 26 or newer, and this is Node [\d.]+\n$/;
        const cli = await project.attempt(oldNode, ['node_modules/reins/dist/node/cli.js', 'list']);
        expect(cli).toEqual({ code: 1, stdout: '', stderr: expect.stringMatching(line) });
        const code = `import('reins').catch((error) => console.log(error.message))`;
        expect(await project.run(oldNode, '--eval', code)).toMatch(line);
      });
    });
}
