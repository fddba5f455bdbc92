// One run that is large in some way.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createRuntime } from 'reins';
import { type Scene, call, onRun, prose, running, turn } from '../scene.ts';
import { AGENT, type Site, assertState } from '../site.ts';

const write = (n: number | string) =>
  call('write_file', { path: `notes/${n}.md`, content: `note ${n};` });
const approve = (invocationId: string) => ({ type: 'approve', invocationId }) as const;
const asking = { policy: { mode: 'ask' } };

/** Steps that each read another file of 2 KiB. */
function readings(site: Site) {
  return site.each((n) => {
    site.put(`work/${n}.txt`, prose(2048, n));
    return turn(call('read_file', { path: `${n}.txt` }));
  });
}

const long: Scene = {
  usual: [300, 'steps in a run'],
  async prepare(site) {
    const steps = readings(site).map((read, n) => (n % 4 === 3 ? turn(write(n)) : read));
    const rules = [{ tool: '*', arguments: { path: 'notes/last.md' }, action: 'ask' }];
    site.setAgent([...steps, turn(write('last'))], { policy: { mode: 'allow-all', rules } });
    await site.run('waiting');
    site.put('run.zip', (await site.runtime.export(site.runId, site)).bytes);
  },
  features: {
    inspect: { library: (site) => site.runtime.inspect(site.runId, site), cli: onRun('inspect') },
    export: {
      library: (site) => site.runtime.export(site.runId, site),
      cli: onRun('export', '--output', 'out.zip'),
      console: (window, { runId }) => window.ask('run.export', { runId }, 'out.zip'),
    },
    'verify and open its archive': {
      library: (site) => site.runtime.openArchive(site.at('run.zip')),
      cli: (site) => ['verify', site.at('run.zip')],
      console: (window) => window.ask('archive.open', undefined, 'run.zip'),
    },
    'replay a policy': {
      library: async (site) => site.runtime.testPolicy(await site.agent(), site),
      cli: (site) => ['policy', 'test', '--config', site.config],
      console: (window, { config }) =>
        window.ask('policy.preview', { agentId: AGENT, text: fs.readFileSync(config, 'utf8') }),
    },
    approve: {
      library: (site) => site.runtime.answer(site.runId, approve(site.waiting[0]), site),
      cli: (site) => onRun('approve', '--invocation-id', site.waiting[0])(site),
    },
    resume: {
      library: async ({ runtime, runId, store }) =>
        assertState(await runtime.resume(runId, { store }), 'succeeded'),
      cli: onRun('resume'),
    },
    'approve and resume': {
      console: (window) => window.approve('Write notes/last.md').then(() => window.succeeded(1)),
    },
    fork: {
      library: (site) => site.runtime.fork(site.runId, { atStep: site.size + 1 }, site),
      cli: (site) => onRun('fork', '--at-step', String(site.size + 1))(site),
      console: (window, { runId, size }) => window.ask('run.fork', { runId, atStep: size + 1 }),
    },
  },
};

const approvals: Scene = {
  usual: [20, 'approvals, one a step'],
  prepare: (site) =>
    site.setAgent(
      site.each((n) => turn(write(n))),
      asking,
    ),
  features: {
    'approve each and go on': {
      async library(site) {
        const runtime = createRuntime({ lingerMs: 60_000 });
        const onWait = ({ invocationId }) => approve(invocationId);
        const context = { store: site.store, onWait };
        const outcome = await runtime.runToCompletion(
          await site.agent(),
          { goal: 'Sweep' },
          context,
        );
        assertState(outcome, 'succeeded');
        await runtime.close();
      },
      async console(window, { size }) {
        await window.launch('Waiting');
        for (let n = 0; n < size; n++) await window.approve(`Write notes/${n}.md`);
        await window.succeeded(1);
      },
    },
  },
};

const batch: Scene = {
  usual: [50, 'writes in one turn'],
  async prepare(site) {
    site.setAgent([turn(...site.each(write))], asking);
    await site.run('waiting');
  },
  features: {
    'approve all and go on': {
      library: async ({ runtime, runId, store, waiting }) =>
        assertState(
          await runtime.resume(runId, { store, answer: waiting.map(approve) }),
          'succeeded',
        ),
    },
    'approve one': { console: (window) => window.approveOne() },
    'release all by a grant': {
      cli: (site) =>
        onRun('grant', '--invocation-id', site.waiting[0], '--argument', 'path=notes/**')(site),
    },
    'go on': { cli: onRun('resume') },
    'preview and ask': running('waiting'),
  },
};

const reads: Scene = {
  usual: [100, 'reads in one turn'],
  prepare: (site) => site.setAgent([turn(...readings(site).flatMap(({ calls }) => calls))]),
  features: { run: running() },
};

const shrinking: Scene = {
  usual: [200, 'steps in a context of 32,000 tokens'],
  prepare(site) {
    const script = [...readings(site), { text: 'Done.' }];
    site.setAgent([], { provider: { mode: 'fixture', script, contextWindow: 32_000 } });
  },
  features: {
    run: {
      ...running(),
      library: async (site) =>
        assert((await site.run('succeeded')).timeline.some(({ type }) => type === 'compacted')),
    },
  },
};

const streaming: Scene = {
  usual: [5000, 'chunks in a reply, masked'],
  async prepare(site, held) {
    const event = (delta: object, finish_reason?: string) =>
      `data: ${JSON.stringify({ id: 'reply', choices: [{ index: 0, delta, finish_reason }] })}\n\n`;
    // Every chunk ends as the key begins, so the mask has to hold something back each time.
    const chunks = site.each((n) =>
      event({ content: `${n % 40 ? ' word' : '\n\nLine'} ${n} sk-` }),
    );
    const body = [...chunks, event({}, 'stop'), 'data: [DONE]\n\n'].join('');
    const server = createServer((request, response) =>
      request
        .resume()
        .on('end', () =>
          response.writeHead(200, { 'content-type': 'text/event-stream' }).end(body),
        ),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
    site.setAgent([], {
      provider: { mode: 'openai', model: 'bench', baseUrl, apiKeyEnv: 'BENCH_KEY' },
      mcp: [],
    });
    held.defer(() => server.close().closeAllConnections());
  },
  features: { run: running() },
};

const children: Scene = {
  usual: [30, 'child runs'],
  prepare(site) {
    const config = { schemaVersion: 1, profile: { name: 'helper' }, provider: { mode: 'fixture' } };
    const turns = site.each((n) =>
      turn({ tool: 'agents.helper', arguments: { goal: `Task ${n}` } }),
    );
    site.setAgent(turns, { agents: [{ name: 'helper', config }], mcp: [] });
  },
  features: {
    run: running(),
    prune: {
      library: async (site) =>
        assert.equal(
          (await site.runtime.prune({ before: Date.now() }, site)).deleted.length,
          site.size + 1,
        ),
    },
  },
};

export const runScenes = { long, approvals, batch, reads, shrinking, streaming, children };
