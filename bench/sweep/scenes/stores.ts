// Many runs in one store.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { createRuntime, defineTool, fileQueue } from 'reins';
import { z } from 'zod';
import { type Scene, onRun, turn } from '../scene.ts';
import type { Site } from '../site.ts';

const tool = defineTool({
  name: 'notes.add',
  description: 'Add a note.',
  effect: 'write',
  input: z.object({ path: z.string(), content: z.string() }),
  execute: () => 'Added.',
});
const note = (n: number) => ({
  tool: 'notes.add',
  arguments: { path: `${n}.md`, content: `pool: ${n}` },
});
/** One turn of so many calls. */
const notes = (count: number) => [turn(...Array.from({ length: count }, (_, n) => note(n)))];

/** The same tool as a command, which every front end can run. */
const VERSION = {
  name: 'notes.add',
  effect: 'write',
  command: process.execPath,
  args: ['--version'],
};

/** Makes the runs, several at once, with a tool that starts no server. */
async function fill(site: Site, count: number, turns: object[], more: object = {}) {
  site.setAgent(turns, { mcp: [], tools: ['notes.*'], ...more });
  const runtime = createRuntime({ tools: [tool] });
  const agent = await site.agent();
  let made = 0;
  const makeMore = async () => {
    while (made < count)
      await runtime.run(agent, { goal: `Ticket ${made++}` }, { store: site.store });
  };
  await Promise.all(Array.from({ length: 16 }, makeMore));
}

const many: Scene = {
  usual: [200, 'runs'],
  prepare: (site) => fill(site, site.size, notes(3)),
  features: {
    list: { library: (site) => site.runtime.list(site), cli: () => ['list'] },
    'replay a policy': {
      library: async (site) => site.runtime.testPolicy(await site.agent(), site),
      cli: (site) => ['policy', 'test', '--config', site.config],
    },
    'build the index again': {
      console(window, { home, size }) {
        for (const file of fs.globSync(path.join(home, '**/index*.sqlite'))) fs.rmSync(file);
        return window.succeeded(size);
      },
    },
    prune: {
      library: async (site) =>
        assert.equal(
          (await site.runtime.prune({ before: Date.now() }, site)).deleted.length,
          site.size,
        ),
      cli: () => ['prune', '--older-than', '1ms'],
      console: (window) => window.ask('runs.prune', { before: Date.now(), dryRun: false }),
    },
  },
};

const ledger: Scene = {
  usual: [10_000, 'writes in the ledger'],
  prepare: (site) => fill(site, site.size / 100, notes(100)),
  features: {
    'build its index': {
      cli: () => ['ledger', '--limit', '1'],
      console: (window) => window.ask('ledger.search', {}),
    },
    'a filter that matches nothing': {
      console: (window) => window.ask('ledger.search', { state: 'unknown' }),
    },
    CSV: {
      cli: () => ['ledger', '--csv'],
      console: (window) => window.ask('ledger.export', {}, 'ledger.csv'),
    },
  },
};

/** Runs that each wait for the approval of so many calls. */
function fillInbox(site: Site, count: number, calls: number) {
  const text = { type: 'string' };
  const args = ['--version', '{{path}}', '{{content}}'];
  const commands = [{ ...VERSION, args, parameters: { path: text, content: text } }];
  return fill(site, count, notes(calls), { tools: [], commands, policy: { mode: 'ask' } });
}

const inbox: Scene = {
  usual: [30, 'runs that wait'],
  async prepare(site) {
    await fillInbox(site, site.size - 1, 1);
    await site.run('waiting');
  },
  features: {
    'show the Inbox': { console: (window) => window.showInbox(['article', 'pool: 0']) },
    'approve one': {
      console: (window) => window.approveOne().then(() => window.succeeded(1)),
    },
    'release all by a grant': {
      cli: (site) => onRun('grant', '--invocation-id', site.waiting[0], '--for', '1h')(site),
    },
  },
};

const bulk: Scene = {
  usual: [10, 'selected calls of five runs'],
  prepare: (site) => fillInbox(site, 5, site.size / 5),
  features: {
    'approve all and go on': {
      console: (window, { size }) => window.approveAll(size).then(() => window.succeeded(5)),
    },
  },
};

const queue: Scene = {
  usual: [30, 'queued runs'],
  async prepare(site) {
    site.setAgent([], { mcp: [], commands: [VERSION], queue: { concurrency: 4 } });
    const context = { store: site.store, queue: fileQueue(site.at('later')) };
    const agent = await site.agent();
    // A run that can write holds its folder, so each has its own.
    for (const name of site.each(String)) {
      site.put(`work/${name}/README.md`, '');
      const workingDir = path.join(site.work, name);
      await site.runtime.detach({ ...agent, workingDir }, { goal: `Alert ${name}` }, context);
    }
  },
  features: {
    'queue one more': {
      cli: (site) => ['run', '--config', site.config, '--goal', 'Sweep', '--detach'],
    },
    'work through them': {
      console(window, site) {
        fs.renameSync(site.at('later/.queue'), site.at('home/runs/.queue'));
        return window.succeeded(site.size);
      },
    },
  },
};

export const storeScenes = { many, ledger, inbox, bulk, queue };
