// What the harness's tests share: throwaway folders, a scripted model and tools that count their effects.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { z } from 'zod';
import { createRuntime, defineTool, fileStore } from '../runtime/index.ts';
import { scriptedModel } from './scripted-model.ts';

export function tempFolder() {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'reins-')));
  onTestFinished(() => fs.rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export const write = (text) => ({ tool: 'notes_add', input: { text } });
export const read = (text) => ({ tool: 'notes_find', input: { text } });

/**
 * A run of `turns` against a write tool and a read tool. `restart` replaces the runtime and the
 * store object, so that only the folder carries over.
 */
export async function setUp({
  turns = [],
  config = {},
  onWrite,
  onRead,
  timeout,
  tools = [],
  options = {},
}) {
  const folder = tempFolder();
  const effects = [];
  const model = scriptedModel(turns);
  const input = z.object({ text: z.string() });
  const allTools = [
    defineTool({
      name: 'notes.add',
      description: 'Add a note.',
      effect: 'write',
      input,
      timeout,
      execute({ text }, context) {
        effects.push(text);
        return onWrite ? onWrite(text, context) : { id: text };
      },
    }),
    defineTool({
      name: 'notes.find',
      description: 'Find notes.',
      effect: 'read',
      input,
      timeout,
      execute: ({ text }, context) => (onRead ? onRead(text, context) : `found ${text}`),
    }),
    ...tools,
  ];
  const t = {
    folder,
    effects,
    model,
    id: '',
    event: { externalId: 'a', goal: 'Keep notes.' },
    restart() {
      const runtime = createRuntime({
        models: { scripted: model },
        tools: allTools,
        operator: 'tester',
        ...options,
      });
      onTestFinished(() => runtime.close());
      return Object.assign(t, { runtime, store: fileStore(path.join(folder, 'runs')) });
    },
    run: (context = {}) =>
      t.runtime.run(t.agent, t.event, {
        store: t.store,
        ...context,
        onUpdate(update) {
          t.id = update.runId;
          context.onUpdate?.(update);
        },
      }),
    resume: (context = {}) => t.runtime.resume(t.id, { store: t.store, ...context }),
    answer: (answer) => t.runtime.answer(t.id, answer, { store: t.store }),
    inspect: () => t.runtime.inspect(t.id, { store: t.store }),
    file: (name) => path.join(folder, 'runs', t.id, name),
    /** The tool results in the model's latest request. */
    results: () =>
      model.requests
        .at(-1)
        .prompt.filter(({ role }) => role === 'tool')
        .flatMap(({ content }) => content),
  };
  t.restart();
  const base = {
    schemaVersion: 1,
    provider: { mode: 'embedded', binding: 'scripted' },
    tools: ['*'],
    policy: { mode: 'allow-all' },
  };
  t.agent = await t.runtime.compile({ ...base, ...config }, { workingDir: folder });
  return t;
}
