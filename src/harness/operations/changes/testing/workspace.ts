// A temporary workspace, and a runtime whose fixture model makes file calls in it.
import fs from 'node:fs';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { createRuntime, fileGrants, fileStore } from '../../../runtime/index.ts';
import { tempFolder } from '../../../testing/harness.ts';
import { OFFICIAL } from '../../../tools/mcp/testing/servers.ts';

export const SECRET = 'sk-planted-0123456789';
export const FILESYSTEM_SERVER = { command: process.execPath, args: [OFFICIAL.filesystem, '.'] };

export const writeFile = (name, content) => ['write_file', { path: name, content }];
export const editFile = (name, oldText, newText) => [
  'edit_file',
  { path: name, edits: [{ oldText, newText }] },
];
export const moveFile = (source, destination, options = {}) => [
  'move_file',
  { source, destination, ...options },
];
export const deleteFile = (name, options = {}) => ['delete_file', { path: name, ...options }];

export function createWorkspace(files, options = {}) {
  const parentDirectory = tempFolder();
  const directory = path.join(parentDirectory, 'work');
  const resolve = (name) => path.join(directory, name);
  fs.mkdirSync(directory);
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(resolve(name)), { recursive: true });
    fs.writeFileSync(resolve(name), content);
  }
  const runtime = createRuntime({
    operator: 'tester',
    lingerMs: 60_000,
    secret: () => SECRET,
    grants: fileGrants(path.join(parentDirectory, 'grants')),
    ...options,
  });
  onTestFinished(() => runtime.close());
  const store = fileStore(path.join(parentDirectory, 'runs'));
  const t = {
    id: '',
    directory,
    resolve,
    runtime,
    store,
    read: (name) => fs.readFileSync(resolve(name), 'utf8'),
    /** Maps each entry to its mode and its content, which is false for a directory. */
    readTree: () =>
      Object.fromEntries(
        fs.readdirSync(directory, { recursive: true }).map((name) => {
          const stats = fs.statSync(resolve(name));
          return [name, [stats.mode, stats.isFile() && fs.readFileSync(resolve(name), 'latin1')]];
        }),
      ),
    async run(calls, { server = {}, policy = { mode: 'allow-all' }, budgets, onUpdate } = {}) {
      const script = [
        { calls: calls.map(([name, args]) => ({ tool: `fs.${name}`, arguments: args })) },
      ];
      const bundled = { command: 'reins', args: ['mcp-workspace', '--root', '.'] };
      const config = {
        schemaVersion: 1,
        provider: { mode: 'fixture', script, apiKeyEnv: 'PLANTED_KEY' },
        policy,
        budgets,
        mcp: [{ binding: 'fs', discover: true, ...bundled, ...server }],
      };
      const agent = await runtime.compile(config, { workingDir: directory });
      const event = { goal: 'Change files.', externalId: crypto.randomUUID() };
      const report = await runtime.run(agent, event, { store, onUpdate });
      t.id = report.run.id;
      return report;
    },
    async approve(...invocations) {
      for (const { id } of invocations)
        await runtime.answer(t.id, { type: 'approve', invocationId: id }, { store });
      return runtime.resume(t.id, { store });
    },
    listChanges: (scope) => runtime.changes(t.id, { store, ...scope }),
    revert: (names, context) => runtime.revert(t.id, { store, files: names, ...context }),
  };
  return t;
}
