// An agent whose model takes time and whose writes are counted. A goal is a run's name, and the run
// writes "NAME 1", "NAME 2" and so on, one a step, as lines of one file.
import { appendFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { createRuntime, defineTool } from '../../../../../dist/node/index.js';

/** A write whose text starts with this needs an approval. */
export const GUARDED = 'guarded';

const usage = { inputTokens: { total: 10 }, outputTokens: { total: 5 } };

function slowModel({ writes, thinkMs }) {
  return {
    specificationVersion: 'v4',
    provider: 'test',
    modelId: 'counting',
    supportedUrls: {},
    async doStream({ prompt, abortSignal: signal }) {
      await sleep(thinkMs, undefined, { signal });
      const [name] = /[a-z]+-\d+\b/.exec(
        JSON.stringify(prompt.find(({ role }) => role === 'user')),
      );
      const step = prompt.filter(({ role }) => role === 'tool').length + 1;
      const input = JSON.stringify({ text: `${name} ${step}` });
      const [part, reason] =
        step <= writes
          ? [
              { type: 'tool-call', toolCallId: `c${step}`, toolName: 'notes_add', input },
              'tool-calls',
            ]
          : [{ type: 'text-delta', id: 'answer', delta: 'Done.' }, 'stop'];
      const finish = { type: 'finish', finishReason: { unified: reason, raw: reason }, usage };
      return { stream: ReadableStream.from([part, finish]) };
    },
  };
}

export async function countingAgent({ folder, writes, thinkMs, writeMs }) {
  const add = defineTool({
    name: 'notes.add',
    description: 'Add a note.',
    effect: 'write',
    input: z.object({ text: z.string() }),
    async execute({ text }) {
      if (writeMs) await sleep(writeMs / 2);
      appendFileSync(`${folder}/effects.log`, `${text}\n`);
      if (writeMs) await sleep(writeMs / 2);
      return 'added';
    },
  });
  const runtime = createRuntime({ models: { slow: slowModel({ writes, thinkMs }) }, tools: [add] });
  const rules = [{ tool: 'notes.add', arguments: { text: `${GUARDED}* 1` }, action: 'ask' }];
  const config = {
    schemaVersion: 1,
    provider: { mode: 'embedded', binding: 'slow' },
    tools: ['notes.add'],
    policy: { mode: 'allow-all', rules },
  };
  return { runtime, agent: await runtime.compile(config, { workingDir: folder }) };
}
