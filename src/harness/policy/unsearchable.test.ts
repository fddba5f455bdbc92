import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { createRuntime } from '../runtime/index.ts';
import { tempFolder } from '../testing/harness.ts';

test.each(['.', 'files'])(
  'a search from the folder %j shows nothing that a rule keeps the model from reading',
  async (cwd) => {
    const workingDir = tempFolder();
    for (const name of ['open.txt', 'secrets/key', 'deep/.env', 'generated.txt']) {
      fs.mkdirSync(path.dirname(path.join(workingDir, 'files', name)), { recursive: true });
      fs.writeFileSync(path.join(workingDir, 'files', name), 'token');
    }
    const rule = (tool, glob, action) => ({ tool, arguments: { path: glob }, action });
    const rules = [
      rule('fs.read_file', 'files/@(secrets|private)/**', 'deny'),
      rule('*', '*.env', 'ask'),
      rule('fs.write_file', 'generated.txt', 'deny'),
    ];
    const runtime = createRuntime();
    const config = {
      schemaVersion: 1,
      provider: {
        mode: 'fixture',
        script: [{ calls: [{ tool: 'fs.search_files', arguments: { path: '.', text: 'token' } }] }],
      },
      policy: { mode: 'allow-all', rules },
      mcp: [
        {
          binding: 'fs',
          command: 'reins',
          cwd,
          args: ['mcp-workspace', '--root', path.relative(cwd, 'files') || '.'],
          discover: true,
        },
      ],
    };
    const { invocations } = await runtime.run(await runtime.compile(config, { workingDir }), {
      goal: 'Search.',
    });
    expect(invocations[0].output.matches.map((match) => match.path)).toEqual([
      'generated.txt',
      'open.txt',
    ]);
  },
);
