import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { computeSha256 } from '../../harness/util/json.ts';
import { descriptorSchema } from '../../harness/config/plugin-manifest.ts';
import { buildBundleFiles, packBundle } from '../../harness/plugins/pack.ts';
import { openDesk } from '../testing/desk.ts';

const tool = (name, effect) => ({ name, effect, inputSchema: { type: 'object' } });

/** Its code leaves a file behind if it ever runs. */
async function bundle(desk, version, more = {}) {
  const descriptor = descriptorSchema.parse({
    id: 'acme.tickets',
    version,
    description: 'Files tickets.\nSandboxed\u001b[2J',
    tools: [tool('tickets.find', 'read')],
    configSchema: {
      type: 'object',
      properties: { project: { type: 'string' }, pageSize: { type: 'integer', default: 20 } },
      required: ['project'],
      additionalProperties: false,
    },
    secrets: [{ name: 'token' }],
    ...more,
  });
  const code = `import fs from 'node:fs'; fs.writeFileSync(${JSON.stringify(path.join(desk.dir, 'ran'))}, '');`;
  const bytes = await packBundle(buildBundleFiles(descriptor, { process: Buffer.from(code) }));
  const file = `tickets-${version}.reins-plugin`;
  fs.writeFileSync(path.join(desk.dir, file), bytes);
  return { file, digest: computeSha256(bytes) };
}

test('a script installs only with --yes, and manages what it installed', async () => {
  const desk = openDesk();
  const plugin = (...args) => desk.reins('plugin', ...args);
  const { file, digest } = await bundle(desk, '1.0.0');
  const [unasked, other, review, damaged] = await Promise.all([
    plugin('add', file),
    plugin('add', file, '--yes', '--digest', '0'.repeat(64)),
    plugin('add', file, '--review'),
    plugin('add', desk.write('cut.reins-plugin', 'PK'), '--yes'),
  ]);
  expect(unasked).toMatchObject({ code: 2, stdout: '' });
  expect(unasked.stderr).toContain(`--yes --digest ${digest}`);
  expect(unasked.stderr).toContain('│ Sandboxed<U+001B>[2J');
  expect(other).toMatchObject({ code: 1, stderr: expect.stringContaining('another digest') });
  expect(review.json()).toMatchObject({ action: 'install', build: { digest, sandboxed: false } });
  expect(damaged.code).not.toBe(0);
  expect(damaged.stderr).toMatch(/^reins: .*cut\.reins-plugin.*\n$/);
  expect((await plugin('list')).json()).toEqual([]);

  const added = await plugin('add', file, '--yes', '--digest', digest);
  expect(added.json()).toMatchObject({ action: 'install', enabled: true, build: { digest } });
  expect(added.stderr).toContain('Runs with your full rights');

  const configure = (...args) => plugin('configure', 'acme.tickets', ...args);
  await configure('--set', 'project=007', '--set', 'pageSize=50', '--secret-ref', 'token=MY_TOKEN');
  const refusals = await Promise.all(
    ['pageSize=many', 'token=s3cret-value', 'colour=red'].map((pair) => configure('--set', pair)),
  );
  expect(refusals).toMatchObject(
    ['pageSize', 'MY_TOKEN', 'It has: project, pageSize, token'].map((text) => ({
      code: 2,
      stderr: expect.stringContaining(text),
    })),
  );
  expect((await configure()).json().settings.config).toEqual({ project: '007', pageSize: 50 });
  expect((await configure('--unset', 'pageSize')).json().settings).toEqual({
    config: { project: '007' },
    secretRefs: { token: 'MY_TOKEN' },
  });

  await plugin('add', (await bundle(desk, '1.1.0')).file, '--yes');
  expect((await plugin('rollback', 'acme.tickets')).json().build.digest).toBe(digest);
  expect((await plugin('disable', 'acme.tickets')).json().enabled).toBe(false);
  expect((await plugin('remove', 'acme.tickets')).json()).toEqual({ removed: 'acme.tickets' });
  expect((await plugin('enable', 'acme.tickets')).code).toBe(1);
  expect(desk.read('ran')).toBeUndefined();
});

test.runIf(process.platform === 'linux')(
  'a terminal shows what an upgrade changes, and takes only the bytes that it showed',
  async () => {
    const desk = openDesk();
    await desk.reins('plugin', 'add', (await bundle(desk, '1.0.0')).file, '--yes');
    const wider = { tools: [tool('tickets.find', 'write')] };
    const { file } = await bundle(desk, '2.0.0', wider);
    const upgrade = async (keys, meanwhile?) => {
      const terminal = desk.onTerminal('plugin', 'add', file);
      await terminal.answer('Upgrade acme.tickets from 1.0.0 to 2.0.0?', '');
      await meanwhile?.();
      terminal.type(keys);
      return { code: (await terminal.ended).code, screen: terminal.screen() };
    };

    const declined = await upgrade('n\r');
    expect(declined.code).toBe(1);
    expect(declined.screen).toMatch(/Changed tool tickets\.find: read → write.*More access/);
    const swapped = await upgrade('y\r', () => bundle(desk, '2.0.0'));
    expect(swapped.code).toBe(1);
    expect(await upgrade('y\r')).toMatchObject({
      code: 0,
      screen: expect.stringContaining('Upgraded acme.tickets to 2.0.0.'),
    });
  },
);

test('the plugin commands need no store, and configure names a damaged record', async () => {
  const desk = openDesk();
  desk.env.REINS_STORE = 'no address';
  expect((await desk.reins('plugin', 'list')).json()).toEqual([]);
  const installed = path.join(desk.runsDir, '../plugins/installed');
  fs.mkdirSync(installed, { recursive: true });
  fs.writeFileSync(path.join(installed, 'test.json'), '{}');
  expect((await desk.reins('plugin', 'configure', 'test')).stderr).toContain('edited or damaged');
});
