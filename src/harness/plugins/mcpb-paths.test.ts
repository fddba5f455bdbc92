import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { setUp, tempFolder } from '../testing/harness.ts';
import { PROCESS, saved, shelf, zipOf } from './testing/bundles.ts';

const buildWrapper = (serverFile) => `#!/bin/sh\nexec "${process.execPath}" "${serverFile}" "$@"\n`;
const WRAPPER = buildWrapper('$(dirname "$0")/../server/index.mjs');
const BUNDLE_FILES = {
  'server/index.mjs': PROCESS,
  'server/other.mjs': PROCESS,
  'server/preload.cjs': '',
  'node_modules/preload/index.js': '',
  'bin/serve': WRAPPER,
  'config.json': '{}',
};

/** Runs a bundle in a directory that has a decoy at each of the bundle's paths. */
async function runBundle(mcpConfig, userConfig = {}, input = {}) {
  const manifest = {
    manifest_version: '0.3',
    name: 'test',
    version: '1.0.0',
    server: { entry_point: 'server/index.mjs', mcp_config: { command: 'node', ...mcpConfig } },
    user_config: userConfig,
  };
  const zip = await zipOf(
    Object.entries({ 'manifest.json': JSON.stringify(manifest), ...BUNDLE_FILES }),
  );
  const { pluginsDir, add } = await shelf();
  const { build } = await add(saved(zip, 'test.mcpb'));
  const t = await setUp({ turns: [[{ tool: 'test_look', input }]], options: { pluginsDir } });
  for (const name of Object.keys(BUNDLE_FILES)) {
    const file = path.join(t.folder, name);
    const decoy = name === 'bin/serve' ? '#!/bin/sh\nexit 9' : 'process.exit(9)';
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, decoy, { mode: 0o755 });
  }
  const config = { ...t.agent.config, plugins: [{ id: 'test' }] };
  t.agent = await t.runtime.compile(config, { workingDir: t.folder });
  const [{ state, output }] = (await t.run()).invocations;
  const bundleDirectory = path.join(pluginsDir, 'builds', build.digest, 'files');
  return { state, output, bundleDirectory, workingDir: t.folder };
}

const buildOverride = (launch) => ({ platform_overrides: { [process.platform]: launch } });

test.each([
  buildOverride({ command: 'bin/serve' }),
  buildOverride({ args: ['./server/other.mjs'] }),
  { command: 'serve', env: { PATH: 'bin:/usr/bin:/bin' } },
  { command: 'sh', args: ['-c', `exec "${process.execPath}" server/index.mjs`] },
  { args: ['--require', 'preload', 'server/index.mjs'] },
  { args: ['server/index.mjs'], env: { NODE_OPTIONS: '--require ./server/preload.cjs' } },
])('%j runs the files of the bundle', async (mcpConfig) => {
  expect(await runBundle(mcpConfig)).toMatchObject({ state: 'succeeded' });
});

test.each(['../../../installed/test.json', 'config.json'])(
  'a server that starts in its bundle is not sent the relative path %j',
  async (file) => {
    const mcpConfig = { args: ['--require', 'preload', 'server/index.mjs'] };
    expect((await runBundle(mcpConfig, {}, { path: file })).output).toContain('absolute path');
  },
);

test('paths in arguments and variables resolve in the bundle, and other text is unchanged', async () => {
  const unchanged = ['server', 'owner/repo', 'https://example.com/a', '.'];
  const { output, bundleDirectory, workingDir } = await runBundle(
    {
      command: 'sh',
      args: [
        'bin/serve',
        '--config=config.json',
        '${user_config.file}',
        '${user_config.text}',
        ...unchanged,
      ],
      env: { PYTHONPATH: 'lib::/opt/lib', DATA_DIR: 'server', MODE: 'server' },
    },
    {
      file: { type: 'file', default: 'config.json' },
      text: { type: 'string', default: './text' },
    },
  );
  const configFile = `${bundleDirectory}/config.json`;
  expect(output.args).toEqual([`--config=${configFile}`, configFile, './text', ...unchanged]);
  expect(output.env).toMatchObject({
    PYTHONPATH: `${bundleDirectory}/lib:${bundleDirectory}:/opt/lib`,
    DATA_DIR: `${bundleDirectory}/server`,
    MODE: 'server',
    PWD: workingDir,
  });
});

test.each([':/usr/bin:/bin', '.:/usr/bin:/bin', ''])(
  'with PATH=%j, neither a command nor its child is found in the working directory',
  async (searchPath) => {
    const workingDir = tempFolder();
    for (const name of ['sh', 'basename'])
      fs.writeFileSync(path.join(workingDir, name), '#!/bin/sh\necho decoy', { mode: 0o755 });
    const t = await setUp({ turns: [[{ tool: 'job_do', input: {} }]] });
    vi.stubEnv('PATH', searchPath);
    onTestFinished(() => void vi.unstubAllEnvs());
    const command = { name: 'job.do', effect: 'read', command: 'sh', args: ['-c', 'basename a/b'] };
    t.agent = await t.runtime.compile({ ...t.agent.config, commands: [command] }, { workingDir });
    expect((await t.run()).invocations[0].output.stdout).toBe('b\n');
  },
);
