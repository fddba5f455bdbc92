import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { expect, test } from 'vitest';
import { CLI } from '../src/cli/testing/desk.ts';

const LOG_MODULES = `data:text/javascript,
  process.getBuiltinModule('node:module').registerHooks({
    load: (url, context, nextLoad) => (console.log(url), nextLoad(url, context)),
  });`;

test('the entry points do not make --version load the harness', () => {
  const args = ['--import', LOG_MODULES, CLI, '--version'];
  const chunkNames = execFileSync(process.execPath, args, { encoding: 'utf8' })
    .split('\n')
    .filter((line) => line.startsWith('file:'))
    .map((url) => path.basename(url, '.js').replace(/-[\w-]{8}$/, ''));
  expect(chunkNames).toContain('program');
  expect(chunkNames).not.toContain('harness');
  expect(chunkNames).not.toContain('zod');
});
