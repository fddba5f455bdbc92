import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { computeToolDigest } from '../../policy/grants.ts';
import { setUp, write } from '../../testing/harness.ts';
import { ToolError } from '../define-tool.ts';
import { hasStopped } from '../../sandbox/process/group-tracker.ts';

const sh = (script, rest = {}) => ({
  name: 'job.do',
  effect: 'write',
  command: 'sh',
  ...rest,
  args: ['-c', script, 'sh', ...(rest.args ?? [])],
});
const call = (input = {}, tool = 'job_do') => ({ tool, input });
const start = (command, turns = [[call()]], config = {}, options = {}) =>
  setUp({ turns, config: { commands: [command], ...config }, options });
const firstCall = async (t, context) => (await t.run(context)).invocations[0];

test('a command gets only its own variables, and its secrets are masked even where output is cut', async () => {
  const script = `process.stderr.write(Object.keys(process.env).sort().join());
    for (let i = 0; i < 50000; i++) console.log(i, process.env.TOKEN);`;
  const t = await start(
    {
      name: 'job.do',
      effect: 'read',
      command: process.execPath,
      args: ['-e', script],
      envRefs: { TOKEN: 'JOB_TOKEN' },
      outputLimit: 1000,
    },
    undefined,
    {},
    { secret: () => 'zzzzzzzzzzzz' },
  );
  const { output } = await firstCall(t);
  expect(output).toMatchObject({ exitCode: 0, stderr: 'PATH,TOKEN' });
  expect(output.stdout).toMatch(/^0 \[masked.*characters are left out.*49999 \[masked.*\]\n$/s);
  expect(output.stdout.length).toBeLessThan(1100);
  expect(output.stdout).not.toContain('z');
});

test('a failing exit is an error reply, and a child that it left behind is ended', async () => {
  const invocation = await firstCall(await start(sh('sleep 600 & echo no >&2; exit 4')));
  expect(invocation).toMatchObject({ state: 'failed', output: { exitCode: 4, stderr: 'no\n' } });
  expect(await hasStopped(invocation.process)).toBe(true);
});

test.each([
  [
    'write',
    'trap "exit 0" TERM; sleep 600',
    '50ms',
    { state: 'unknown', code: 'timeout', unknown: { mayStillAct: false } },
  ],
  ['write', 'echo half; kill -9 $$', '1m', { state: 'unknown', unknown: { log: 'half' } }],
  ['read', 'sleep 600', '50ms', { state: 'failed', code: 'timeout' }],
  ['read', 'kill -9 $$', '1m', { state: 'failed', text: 'The command was killed by SIGKILL.' }],
])('a %s that does %j within %s is %j', async (effect, script, timeout, expected) => {
  expect(await firstCall(await start(sh(script, { effect, timeout })))).toMatchObject(expected);
});

test('a cancel ends a write, whose process is on record while it runs', async () => {
  const stop = new AbortController();
  const onUpdate = ({ record }) => record?.type === 'process_started' && stop.abort();
  const invocation = await firstCall(await start(sh('sleep 600')), {
    signal: stop.signal,
    onUpdate,
  });
  expect(invocation).toMatchObject({ state: 'unknown', code: 'aborted' });
  expect(await hasStopped(invocation.process)).toBe(true);
});

test('a missing command is found by a check and refuses a launch, and one that goes later is unsent', async () => {
  const t = await start(sh('true'));
  const config = {
    ...t.agent.config,
    commands: [{ ...t.agent.config.commands[0], command: './tool' }],
  };
  const place = { workingDir: t.folder };
  await expect(t.runtime.compile(config, place)).rejects.toThrow(/job.do cannot start.*not found/);
  const findings = await t.runtime.check({ config, ...place });
  expect(findings.find(({ kind }) => kind === 'command')).toMatchObject({
    ok: false,
    tools: [{ name: 'job.do' }],
  });

  const before = t.agent;
  fs.writeFileSync(path.join(t.folder, 'tool'), '#!/bin/sh\n', { mode: 0o755 });
  t.agent = await t.runtime.compile(config, place);
  fs.rmSync(path.join(t.folder, 'tool'));
  expect(await firstCall(t)).toMatchObject({ state: 'failed', code: 'not_sent' });
  // A grant for the one must not cover the other, though the model is told the same of both.
  expect(computeToolDigest(t.agent, before.tools.at(-1))).not.toBe(
    computeToolDigest(before, before.tools.at(-1)),
  );
});

test('the gate takes a path parameter for a path, and bad values are refused before anyone is asked', async () => {
  const parameters = {
    what: { type: 'path' },
    word: { type: 'string', pattern: 'a|b', default: 'a' },
  };
  const values = ['../out', 'runs/x', 'ok/link/x', '-f'].map((what) => ({ what }));
  const t = await start(
    sh('true', { args: ['{{what}}', '{{word}}'], parameters }),
    [
      [...values, { what: 'x', word: 'ab' }, { what: 'ok/x' }, { what: 'ok/aside/x' }].map(
        (input) => call(input),
      ),
    ],
    {
      policy: {
        mode: 'ask',
        allowedRoots: ['.'],
        pathFields: ['path'],
        rules: [{ tool: 'job.do', arguments: { what: 'ok/**' }, action: 'allow' }],
      },
    },
  );
  fs.mkdirSync(path.join(t.folder, 'ok'));
  fs.symlinkSync('../..', path.join(t.folder, 'ok/link'));
  fs.symlinkSync('../other', path.join(t.folder, 'ok/aside'));
  expect((await t.run()).invocations.map(({ code, state }) => code ?? state)).toEqual([
    ...Array(3).fill('path_denied'),
    ...Array(2).fill('invalid_arguments'),
    'succeeded',
    'awaiting_approval',
  ]);
});

test('commands take previews and artifact mappings', async () => {
  const commands = [
    sh('printf %s "$1" > note; echo "{\\"id\\": 7}"', {
      args: ['{{text}}'],
      parameters: { text: { type: 'string' } },
      stdout: 'json',
      artifactType: 'note',
      externalIdField: 'stdout.id',
      preview: { tool: 'job.show', resultField: 'stdout', contentField: 'text' },
    }),
    { name: 'job.show', effect: 'read', command: 'cat', args: ['note'] },
  ];
  const t = await setUp({ turns: [[call({ text: 'new' })]], config: { commands } });
  fs.writeFileSync(path.join(t.folder, 'note'), 'old');
  const { invocations, artifacts } = await t.run();
  expect(invocations[0].changes).toMatchObject([
    { before: { text: 'old' }, after: { text: 'new' } },
  ]);
  expect(artifacts[0]).toMatchObject({ type: 'note', externalId: '7' });
});

const check = (tool) => (code) => call({ code }, tool);
const [tests, lint] = [check('job_test'), check('job_lint')];
const [edit, commit] = [write('edit'), call()];

test.each([
  ['a pass after all edits', [edit, edit, tests(0), lint(0), commit], undefined],
  ['a failure, then a pass', [edit, tests(1), tests(0), lint(0)], undefined],
  ['an edit after the pass', [edit, tests(0), edit, lint(0)], 'job.test has not run since'],
  [
    'an edit that errored after the pass',
    [edit, tests(0), lint(0), write('bad')],
    'has not run since',
  ],
  ['a pass, then a failure', [edit, tests(0), tests(1), lint(0)], 'job.test did not pass'],
  ['no edit', [tests(0), lint(0)], 'No tool has reported an action'],
])('the contract after %s', async (_, calls, missing) => {
  const verifier = {
    effect: 'read',
    verifies: true,
    args: ['{{code}}'],
    parameters: { code: { type: 'integer' } },
  };
  const t = await setUp({
    turns: calls.map((each) => [each]),
    onWrite: (text) => (text === 'bad' ? Promise.reject(new ToolError('Half done.')) : {}),
    config: {
      profile: { completion: { mode: 'action_with_verification' } },
      tools: [{ name: 'notes.add', artifactType: 'action' }],
      commands: [
        sh('true'),
        ...['job.test', 'job.lint'].map((name) => sh('exit $1', { ...verifier, name })),
      ],
    },
  });
  const { run, artifacts } = await t.run();
  expect(run).toMatchObject(
    missing
      ? { state: 'waiting', detail: expect.stringContaining(missing) }
      : { state: 'succeeded' },
  );
  expect(
    artifacts.filter(({ type }) => type === 'verification').map(({ status }) => status),
  ).toEqual(
    calls.flatMap(({ input }) => ('code' in input ? [input.code ? 'failed' : 'passed'] : [])),
  );
});
