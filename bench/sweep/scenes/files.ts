// Large files, and many of them.
import assert from 'node:assert/strict';
import { type Scene, call, onRun, prose, running, turn } from '../scene.ts';

const edit = (path: string, oldText: string) =>
  call('edit_file', { path, edits: [{ oldText, newText: 'Edited' }] });

const result: Scene = {
  usual: [700, 'KiB in a tool result'],
  async prepare(site) {
    site.put('work/large.txt', prose(site.size * 1024));
    site.setAgent([turn(call('read_file', { path: 'large.txt' }))]);
    site.facts.artifactId = (await site.run('succeeded')).artifacts[0].id;
  },
  features: {
    'read its artifact': {
      library: (site) => site.runtime.readArtifact(site.runId, site.facts.artifactId, site),
      cli: (site) => onRun('artifact', '--artifact-id', site.facts.artifactId)(site),
      console: (window, { runId, facts: { artifactId } }) =>
        window.ask('run.artifact', { runId, artifactId }),
    },
    run: running(),
  },
};

const diff: Scene = {
  usual: [700, 'KiB in an edited file'],
  async prepare(site) {
    site.put('work/large.txt', prose(site.size * 1024));
    site.setAgent([turn(edit('large.txt', '0.5000 the'))], { policy: { mode: 'ask' } });
    await site.run('waiting');
  },
  features: {
    'show the diff': {
      library: (site) => site.runtime.readChanges(site.runId, site.waiting[0], site),
      console: (window) => window.showInbox(['.diff .view-line', 'Edited']),
    },
    'preview and ask': running('waiting'),
  },
};

const changes: Scene = {
  usual: [50, 'edited files of 16 KiB'],
  async prepare(site) {
    const edits = site.each((n) => {
      site.put(`work/${n % 10}/${n}.md`, prose(16_384, n));
      return turn(edit(`${n % 10}/${n}.md`, `${n}.200 the`));
    });
    site.setAgent(edits);
    await site.run('succeeded');
  },
  features: {
    list: {
      library: ({ runtime, runId, store }) => runtime.changes(runId, { store }),
      cli: onRun('changes', '--no-diff'),
      console: (window, { runId }) => window.ask('changes.list', { runId }),
    },
    "one file's diff": {
      cli: onRun('changes', '--file', '7/7.md'),
      console: (window, { runId }) => window.ask('changes.diff', { runId, file: '7/7.md' }),
    },
    'all diffs': {
      library: ({ runtime, runId, store }) => runtime.changes(runId, { store, diffs: true }),
      cli: onRun('changes'),
    },
    export: { library: (site) => site.runtime.export(site.runId, site) },
    revert: {
      library: async ({ runtime, runId, store, size }) =>
        assert.equal((await runtime.revert(runId, { store })).reverted.length, size),
      cli: onRun('revert', '--all'),
      console: (window, site) =>
        window.ask('changes.revert', {
          runId: site.runId,
          files: site.each((n) => `${n % 10}/${n}.md`),
        }),
    },
  },
};

const folder: Scene = {
  usual: [1000, 'files in the workspace'],
  prepare(site) {
    site.each((n) =>
      site.put(`work/${n % 2 ? 'flat' : `tree/${n % 100}`}/${n}.md`, prose(2048, n)),
    );
    site.setAgent([
      turn(call('list_directory', { path: 'flat' })),
      turn(call('search_files', { name: '**/77.md' })),
      turn(call('search_files', { text: 'nowhere to be found' })),
    ]);
  },
  features: { 'list and search': running() },
};

export const fileScenes = { result, diff, changes, folder };
