import fs from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { configSchema } from '../config/config.ts';
import { createRuntime } from '../runtime/index.ts';
import { tempFolder } from '../testing/harness.ts';
import { createGate } from './gate.ts';
import { findRuleProblems } from './rule-problems.ts';

const server = {
  binding: 'files',
  command: 'reins',
  args: ['mcp-workspace', '--root', '.'],
  tools: [
    { name: 'files.read', remoteName: 'read_file', effect: 'read' },
    { name: 'files.write', remoteName: 'write_file', effect: 'write' },
  ],
};
const script = [{ calls: [{ tool: 'files.write', arguments: { path: 'a.txt', content: 'x' } }] }];
const buildConfig = (rules, rest = {}) =>
  configSchema.parse({
    schemaVersion: 1,
    provider: { mode: 'fixture', script },
    policy: { mode: 'allow-all', rules },
    mcp: [server],
    ...rest,
  });
const deny = (tool, globs = {}) => ({ tool, arguments: globs, action: 'deny' });

function launchRun(rules) {
  const runtime = createRuntime();
  onTestFinished(() => runtime.close());
  const workingDir = tempFolder();
  const source = { config: buildConfig(rules), workingDir };
  return { workingDir, outcome: runtime.run(source, { goal: 'Write.' }) };
}

test.each([
  [deny('files.write_file'), 'Write "files.write".'],
  [deny('files.write', { file: 'a.txt' }), 'takes "file". The arguments are: path, content'],
])('the rule %j stops the launch and gives the fix', async (rule, fix) => {
  const { workingDir, outcome } = launchRun([rule]);
  await expect(outcome).rejects.toThrow(fix);
  expect(fs.readdirSync(workingDir)).toEqual([]);
});

test('any other idle rule is a warning at launch', async () => {
  const emitWarning = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => emitWarning.mockRestore());
  expect((await launchRun([deny('mail.send')]).outcome).run.state).toBe('succeeded');
  expect(emitWarning).toHaveBeenCalledWith(expect.stringContaining('"mail.send" matches no tool'));
});

const discovering = { mcp: [{ ...server, discover: true }] };
const delegating = { mcp: [], agents: [{ name: 'child', config: buildConfig([]) }] };

test.each([
  [[deny('write_file')], {}, ['error']],
  [[deny('files_write')], {}, ['error']],
  [[deny('Files.Write')], {}, ['error']],
  [[deny('files.{read,write_file}')], {}, ['error']],
  [[deny('files.*_file')], discovering, ['error']],
  [[deny('files.write_file')], delegating, ['error']],
  [[{ tool: 'files.write_file', action: 'allow' }], {}, ['warning']],
  [[deny('files.write_file'), deny('files.write')], {}, ['warning']],
  [[deny('files.move_file')], {}, ['warning']],
  [[deny('files.*', { path: '*.[ch]' })], {}, ['warning']],
  [[deny('files.move_file')], discovering, []],
  [[deny('files.write')], delegating, []],
  [[deny('files.*', { path: 'app/[user-id]/**' }), deny('*')], {}, []],
])('from the config alone, the rules %j have problems: %#', (rules, rest, expected) => {
  const problems = findRuleProblems(buildConfig(rules, rest));
  expect(problems.map(({ severity }) => severity)).toEqual(expected);
});

test('in a run that is already stored, a deny rule with the wrong name denies', async () => {
  const gate = createGate({ config: buildConfig([deny('files.write_file')]), workingDir: '/' }, []);
  expect([gate.offers('files.write', 'write'), gate.offers('files.read', 'read')]).toEqual([
    false,
    true,
  ]);
});

test("a caller's rule on an argument that a called agent's tool lacks stops that agent", async () => {
  const runtime = createRuntime();
  onTestFinished(() => runtime.close());
  const calls = [{ tool: 'agents.child', arguments: { goal: 'Write.' } }];
  const config = buildConfig([deny('files.write', { file: 'a.txt' })], {
    ...delegating,
    provider: { mode: 'fixture', script: [{ calls }] },
  });
  const workingDir = tempFolder();
  const report = await runtime.run({ config, workingDir }, { goal: 'Delegate.' });
  expect(JSON.stringify([report.run.detail, report.invocations])).toContain('The arguments are');
  expect(fs.readdirSync(workingDir)).toEqual([]);
});
