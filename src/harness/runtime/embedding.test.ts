// Compiles and runs the examples of docs/embedding.md against the built package, outside the checkout.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { LLMock } from '@copilotkit/aimock';
import { expect, onTestFinished, test } from 'vitest';
import { tempFolder } from '../testing/harness.ts';

const node = (args, options) =>
  promisify(execFile)(process.execPath, args, options).catch((error) =>
    expect.fail(error.stdout + error.stderr),
  );

function project() {
  const cwd = tempFolder();
  fs.mkdirSync(path.join(cwd, 'node_modules'));
  fs.symlinkSync(path.resolve('.'), path.join(cwd, 'node_modules/reins'), 'junction');
  for (const name of ['zod', '@ai-sdk', '@types'])
    fs.symlinkSync(
      path.resolve('node_modules', name),
      path.join(cwd, 'node_modules', name),
      'junction',
    );
  fs.writeFileSync(path.join(cwd, 'package.json'), '{"type":"module"}');
  return cwd;
}

async function model() {
  const mock = new LLMock({ port: 0, host: '127.0.0.1' });
  const calling = (name, input) => ({ toolCalls: [{ name, arguments: JSON.stringify(input) }] });
  mock.on({ userMessage: 'Say hello' }, { content: 'Hello.' });
  mock.on({ hasToolResult: true }, { content: 'Done.' });
  mock.on({ userMessage: 'Note the plan' }, calling('notes_add', { text: 'the plan' }));
  mock.on({ userMessage: 'Note a number' }, calling('notes_add', { text: 1 }));
  mock.on({ userMessage: 'Delegate' }, calling('agents_scribe', { goal: 'Note the plan.' }));
  await mock.start();
  onTestFinished(() => mock.stop());
  return `${mock.url}/v1`;
}

test('each example compiles, runs, and prints what its comments say', async () => {
  const cwd = project();
  const blocks = [
    ...fs.readFileSync('docs/embedding.md', 'utf8').matchAll(/^```ts\n(.*?)^```/gms),
  ].map(([, code]) => code);
  const files = blocks.map((_, index) => (index === 0 ? 'notes.ts' : `example-${index}.ts`));
  blocks.forEach((code, index) => fs.writeFileSync(path.join(cwd, files[index]), code));
  expect(files.length).toBeGreaterThan(5);
  const flags =
    '--noEmit --strict --skipLibCheck --allowImportingTsExtensions --module nodenext --types node'.split(
      ' ',
    );
  await node([path.resolve('node_modules/typescript/bin/tsc'), ...flags, ...files], { cwd });
  const env = { ...process.env, MODEL_URL: await model(), NO_COLOR: '1', FORCE_COLOR: undefined };
  for (const [index, code] of blocks.entries()) {
    const promised = [...code.matchAll(/console\.log\(.*\); \/\/ (.*)/g)].map(
      ([, line]) => `${line}\n`,
    );
    expect((await node([files[index]], { cwd, env })).stdout, code).toBe(promised.join(''));
  }
});

test('an ephemeral run loads no native module, and nothing from another package', async () => {
  const program = `
    import { registerHooks } from 'node:module';
    const loaded = [];
    registerHooks({ load: (url, context, next) => (loaded.push(url), next(url, context)) });
    const runtime = (await import('reins')).createRuntime();
    const { run } = await runtime.run(await runtime.compile({ schemaVersion: 1, provider: { mode: 'fixture' } }), { goal: 'Report.' });
    const native = process.report.getReport().sharedObjects.filter((file) => file.endsWith('.node'));
    console.log(JSON.stringify([run.state, native, loaded.filter((url) => !/^node:|\\/dist\\/node\\//.test(url))]));`;
  const { stdout } = await node(['--input-type=module', '-e', program], { cwd: project() });
  expect(JSON.parse(stdout)).toEqual(['succeeded', [], []]);
});
