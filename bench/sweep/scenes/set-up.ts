// Large configs, imports and plugins.
import { packBundle } from '../../../src/harness/plugins/pack.ts';
import { type Scene, call, prose, running, turn } from '../scene.ts';
import { AGENT } from '../site.ts';

const STEPS = 20;

const config: Scene = {
  usual: [50, 'tools, rules and grants each'],
  async prepare(site) {
    const commands = site.each((n) => ({
      name: `repo.task${n}`,
      effect: 'write',
      command: process.execPath,
      args: ['--version', '{{file}}'],
      parameters: { file: { type: 'path' } },
    }));
    const rules = site.each((n) => ({
      tool: n % 2 ? 'files.*' : `repo.task${n}`,
      arguments: { path: `private/${n}/**` },
      action: 'deny',
    }));
    const writes = Array.from({ length: STEPS }, (_, n) =>
      turn(call('write_file', { path: `${site.size / 2}/${n}.md`, content: `${n}` })),
    );
    site.setAgent(writes, { commands, policy: { mode: 'ask', rules } });
    await site.run('waiting');
    const request = { invocationId: site.waiting[0], until: Date.now() + 3_600_000 };
    const { grant } = await site.runtime.grant(
      site.runId,
      { ...request, arguments: {}, dryRun: true },
      site,
    );
    // Only one of them covers the writes.
    for (const n of site.each(String))
      await site.grants.add({ ...grant, id: n.padStart(12, '0'), arguments: { path: `${n}/**` } });
  },
  features: {
    check: {
      library: async (site) => site.runtime.check(await site.agent()),
      cli: (site) => ['check', '--config', site.config],
    },
    'open in the editor': {
      async console(window) {
        await window.goTo('Agents');
        const tab = window.page.getByRole('tab', { name: 'Config file' });
        await tab.waitFor();
        return window.timeTo(['.view-line', 'schemaVersion'], () => tab.click());
      },
    },
    'a key to its error': {
      async console(window) {
        await window.page.locator('.view-line').first().click();
        await window.page.keyboard.press('ControlOrMeta+Home');
        await window.timeTo(['[aria-label=Problems]', 'Line 1'], () =>
          window.page.keyboard.press('x'),
        );
        await window.page.getByRole('button', { name: 'Discard changes' }).click();
      },
    },
    [`run ${STEPS} writes`]: running(),
  },
};

const servers: Scene = {
  usual: [50, 'MCP servers'],
  prepare(site) {
    const entries = site.each((n) => [
      `server-${n}`,
      {
        command: 'node',
        args: [`server-${n}.js`],
        env: { API_TOKEN: `token-${n}-0123456789`, REGION: 'north' },
      },
    ]);
    site.put('mcp.json', JSON.stringify({ mcpServers: Object.fromEntries(entries) }, null, 2));
    site.setAgent([]);
  },
  features: {
    import: {
      cli: (site) => ['import', site.at('mcp.json'), '--into', site.config],
      async console(window) {
        const { id, servers } = await window.ask('import.choose', { agentId: AGENT }, 'mcp.json');
        await window.ask('import.apply', {
          importId: id,
          bindings: servers.map(({ binding }) => binding),
        });
      },
    },
  },
};

const bundle: Scene = {
  usual: [200, 'files in an .mcpb'],
  async prepare(site) {
    const manifest = {
      manifest_version: '0.3',
      name: 'sweep',
      version: '1.0.0',
      description: 'Many files.',
      author: { name: 'Reins' },
      server: {
        type: 'node',
        entry_point: 'lib/0.js',
        mcp_config: { command: 'node', args: ['${__dirname}/lib/0.js'] },
      },
    };
    const files = site.each((n) => [`lib/${n}.js`, Buffer.from(prose(8192, n))] as const);
    const all = new Map([['manifest.json', Buffer.from(JSON.stringify(manifest))], ...files]);
    site.put('sweep.mcpb', await packBundle(all));
    site.setAgent([]);
  },
  features: {
    'review and install': {
      async library(site) {
        const [plugins, file] = [await site.runtime.plugins(), site.at('sweep.mcpb')];
        await plugins.install(file, (await plugins.review(file)).build.digest);
      },
      cli: (site) => ['plugin', 'add', site.at('sweep.mcpb'), '--yes'],
      async console(window) {
        const { offerId } = await window.ask('plugins.choose', undefined, 'sweep.mcpb');
        await window.ask('plugins.install', { offerId });
      },
    },
  },
};

const BUILT = 'work/dist/sweep-1.0.0.reins-plugin';

const plugin: Scene = {
  usual: [20, 'tools in a Wasm plugin'],
  prepare(site) {
    const tools = site.each(
      (n) => `defineTool({ name: 'sweep.tool${n}', description: 'Tool ${n}.', effect: 'read',
        input: z.object({ text: z.string().max(${n + 1}) }), execute: ({ text }) => text + ${n} })`,
    );
    site.put(
      'work/plugin.ts',
      `import { definePlugin, defineTool, z } from 'reins/plugin';
      export default definePlugin({ id: 'sweep', version: '1.0.0', description: '', tools: [${tools.join()}] });`,
    );
    site.put('work/reins-plugin.json', JSON.stringify({ source: 'plugin.ts', runtime: 'wasm' }));
  },
  features: {
    pack: { cli: () => ['plugin', 'pack'] },
    install: { cli: (site) => ['plugin', 'add', site.at(BUILT), '--yes'] },
  },
};

export const setUpScenes = { config, servers, bundle, plugin };
