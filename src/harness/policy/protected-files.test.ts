import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { configSchema } from '../config/config.ts';
import { getBundledPath } from '../util/home.ts';
import { createRuntime, loadAgent } from '../runtime/index.ts';
import { tempFolder } from '../testing/harness.ts';
import { createGate } from './gate.ts';
import { isProtectedFile } from './protected-files.ts';
import { suggestGlobs } from './suggest.ts';

const PROTECTED = [
  '.env',
  '.env.local',
  '.envrc',
  'prod.env',
  'infra/credentials.json',
  '.git/config',
  'terraform.tfstate',
  'terraform.tfstate.backup',
  'prod.tfvars',
  'ID_RSA',
  'tls.key.bak',
  '.aws/sso/cache.json',
  '.git/modules/a/config',
  'config/secrets.yml',
  '.git-credentials',
];
const ORDINARY = [
  '.env.example',
  'src/env.ts',
  'id_rsa.pub',
  'src/credentials/index.go',
  'app/config',
];

test('protected files are told from ordinary ones by name', () => {
  expect([...PROTECTED, ...ORDINARY].filter(isProtectedFile)).toEqual(PROTECTED);
});

test('under the review template, no read or search returns a protected file unasked', async () => {
  const workingDir = tempFolder();
  for (const name of [...PROTECTED, ...ORDINARY]) {
    fs.mkdirSync(path.dirname(path.join(workingDir, name)), { recursive: true });
    fs.writeFileSync(path.join(workingDir, name), `token ${PROTECTED.includes(name) && 'planted'}`);
  }
  const calls = [
    ...['.', '.git'].map((start) => ({
      tool: 'files.search',
      arguments: { path: start, text: 'token' },
    })),
    ...PROTECTED.map((name) => ({ tool: 'files.read', arguments: { path: name } })),
  ];
  const { config } = await loadAgent(getBundledPath('resources/templates/review.jsonc'));
  const runtime = createRuntime();
  onTestFinished(() => runtime.close());
  const provider = { mode: 'fixture', script: [{ calls }] };
  const agent = await runtime.compile({ ...config, provider }, { workingDir });
  const { invocations } = await runtime.run(agent, { goal: 'Review.' });

  const [search, , ...reads] = invocations;
  expect(search.output.matches.map((match) => match.path).sort()).toEqual(ORDINARY.toSorted());
  expect(search.output.withheld).toContain('13');
  expect(reads.map(({ askedBy }) => askedBy)).toEqual(
    PROTECTED.map((name) => ({ by: 'protected', path: name })),
  );
  expect(JSON.stringify(invocations)).not.toContain('planted');
});

test.each([
  ['ask', process.execPath, [getBundledPath('dist/node/cli.js')], ['a.txt']],
  ['allow-all', 'reins', [], ['.env', 'a.txt']],
])('under %s, a search by a server started as %s', async (mode, command, prefix, expected) => {
  const workingDir = tempFolder();
  for (const name of ['.env', 'a.txt']) fs.writeFileSync(path.join(workingDir, name), 'token');
  const calls = [{ tool: 'search_files', arguments: { path: '.', text: 'token' } }];
  const args = [...prefix, 'mcp-workspace', '--root=.'];
  const config = {
    schemaVersion: 1,
    provider: { mode: 'fixture', script: [{ calls }] },
    policy: { mode },
    mcp: [{ binding: 'files', command, args, tools: [{ name: 'search_files', effect: 'read' }] }],
  };
  const runtime = createRuntime();
  onTestFinished(() => runtime.close());
  const agent = await runtime.compile(config, { workingDir });
  const { invocations } = await runtime.run(agent, { goal: 'Search.' });
  expect(invocations[0].output.matches.map((match) => match.path)).toEqual(expected);
});

function decideCall(policy, args, { effect = 'read', grant } = {}) {
  const workingDir = tempFolder();
  fs.symlinkSync('.env', path.join(workingDir, 'notes.txt'));
  const config = configSchema.parse({ schemaVersion: 1, provider: { mode: 'fixture' }, policy });
  const grants = async () => (grant ? [{ id: 'g', operator: 'tester', arguments: grant }] : []);
  return createGate({ config, workingDir }, [])
    .decide({ tool: 'files.use', effect, arguments: [args], grants })
    .then(({ action }) => action);
}

const allow = (globs) => ({
  mode: 'ask',
  rules: [{ tool: '*', arguments: globs, action: 'allow' }],
});

test.each([
  [{}, { path: '.env' }, 'ask'],
  [{}, { path: 'notes.txt' }, 'ask'],
  [{}, { paths: ['a.md', 'sub/../.env'] }, 'ask'],
  [{}, { files: [{ path: '.env' }] }, 'ask'],
  [{}, { url: 'file:///srv/%2Eenv' }, 'ask'],
  [{}, { text: '.env' }, 'allow'],
  [{ mode: 'allow-all' }, { path: '.env' }, 'allow'],
  [allow({}), { path: '.env' }, 'ask'],
  [allow({ path: '**' }), { path: '.env' }, 'ask'],
  [allow({ path: '*.json' }), { path: 'credentials.json' }, 'ask'],
  [allow({ path: '{.env,**}' }), { path: 'id_rsa' }, 'ask'],
  [allow({ path: '.env' }), { path: './.env' }, 'allow'],
  [allow({ path: '**/*.env' }), { path: 'a/prod.env' }, 'allow'],
  [allow({ path: '.ssh/**' }), { path: '.ssh/config' }, 'allow'],
])('under %j, a read of %j: %s', async (policy, args, expected) => {
  expect(await decideCall(policy, args)).toBe(expected);
});

test.each(['.env', '.git'])('a broad allow rule does not let %s be renamed', async (source) => {
  expect(await decideCall(allow({}), { source, destination: 'x' }, { effect: 'write' })).toBe(
    'ask',
  );
});

test('only a grant that names a protected file covers it, as the suggested one does', async () => {
  const args = { path: 'app/.env' };
  const grants = [{}, { path: 'app/**' }, suggestGlobs(args)];
  const actions = await Promise.all(grants.map((grant) => decideCall({}, args, { grant })));
  expect(actions).toEqual(['ask', 'ask', 'allow']);
});

test('no tool can change the script that onWait runs', async () => {
  const workingDir = tempFolder();
  fs.writeFileSync(path.join(workingDir, 'page.sh'), 'true');
  const calls = ['page.sh', 'notes.md'].map((name) => ({
    tool: 'files.write_file',
    arguments: { path: name, content: 'changed' },
  }));
  const runtime = createRuntime();
  onTestFinished(() => runtime.close());
  const config = {
    schemaVersion: 1,
    provider: { mode: 'fixture', script: [{ calls }] },
    policy: { mode: 'allow-all' },
    mcp: [
      { binding: 'files', command: 'reins', args: ['mcp-workspace', '--root=.'], discover: true },
    ],
    onWait: { command: 'sh', args: ['page.sh', '.'] },
  };
  const { invocations } = await runtime.run(await runtime.compile(config, { workingDir }), {
    goal: 'Write.',
  });
  expect(invocations).toMatchObject([{ code: 'path_denied' }, { state: 'succeeded' }]);
});
