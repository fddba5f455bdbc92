import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parseConfig } from '../../config/document.ts';
import { createRuntime } from '../../runtime/runtime.ts';
import { tempFolder } from '../../testing/harness.ts';
import { applyAgentEdit, applyModelChoice } from './agent-edits.ts';
import { AgentFiles } from './agent-files.ts';
import { instantiateTemplate, listTemplates } from './agent-template.ts';
import { formatCommandLine } from './command-line.ts';
import { saveModel } from './model-connection.ts';
import { buildModelChoice } from './model-services.ts';
import { addServer, retargetServer, saveServers } from './server-form.ts';

const CONFIG = `\uFEFF{
  "schemaVersion": 1,
  "provider": {
    "mode": "fixture", // Offline.
    "script": [],
    "fallbacks": [{ "mode": "fixture" }],
  },
}`;

/** A `SecretStore` in memory. */
function createSecretStore() {
  const values = new Map();
  return {
    get names() {
      return [...values.keys()];
    },
    get: async (name) => values.get(name),
    getSource: async (name) => (values.has(name) ? 'memory' : 'missing'),
    findUnusedName: async (name) => (values.has(name) ? `${name}_2` : name),
    async set(entries) {
      for (const [name, value] of Object.entries(entries)) values.set(name, value);
    },
  };
}

function createFixture(initialText = CONFIG) {
  const agents = new AgentFiles(tempFolder());
  const secrets = createSecretStore();
  writeFileSync(agents.getPath('a.json'), initialText);
  return {
    agents,
    secrets,
    text: () => readFileSync(agents.getPath('a.json'), 'utf8'),
    add: (form) =>
      addServer({ agents, secrets }, 'a.json', { binding: 's', token: '', variables: [], ...form }),
    edit: (edit) => agents.edit('a.json', (text, config) => applyAgentEdit(text, config, edit)),
  };
}

test("an imported header's secret is saved in the keychain", async () => {
  const { agents, secrets } = createFixture();
  await secrets.set({ ACCOUNT: 'another value' });
  const connection = { transport: 'streamable_http', endpoint: 'https://example.com/mcp' };
  const servers = [{ binding: 's', ...connection, headerRefs: { 'X-Account': 'ACCOUNT' } }];
  const values = new Map([['ACCOUNT', 'bob:correct-horse']]);
  await saveServers({ agents, secrets }, 'a.json', { servers, values });
  const name = (await agents.loadConfig('a.json')).mcp[0].headerRefs['X-Account'];
  expect(await secrets.get(name)).toBe('bob:correct-horse');
});

test('every template is described, and takes the default model', async () => {
  const model = { mode: 'anthropic', model: 'claude', apiKeyEnv: 'A_KEY' };
  const templates = await listTemplates();
  expect(templates.length).toBeGreaterThan(2);
  for (const { id, description } of templates) {
    expect(description).not.toBe('');
    expect(parseConfig(await instantiateTemplate(id, model), id).provider).toMatchObject(model);
  }
  await expect(instantiateTemplate('../examples/report.config.json', model)).rejects.toThrow(
    'no such',
  );
});

test('a new model keeps the fallbacks, comments and BOM, and drops what belonged to the old one', async () => {
  const { agents, text } = createFixture();
  const model = { mode: 'google', model: 'gemini', apiKeyEnv: 'A_KEY' };
  await agents.edit('a.json', (input, config) => applyModelChoice(input, config, model));
  const { provider } = await agents.loadConfig('a.json');
  expect(provider).toMatchObject({ ...model, fallbacks: [{ mode: 'fixture' }] });
  expect(text()).toMatch(/^\uFEFF[^]*"google", \/\/ Offline\./);
});

test('the key of one provider or address is never chosen for another', async () => {
  const choose = (serviceId, address) =>
    buildModelChoice({ serviceId, address, key: '', model: 'm' }, { getSource: () => 'keychain' });
  expect((await choose('openai', 'http://a.test')).baseUrl).toBeUndefined();
  const choices = await Promise.all([
    ...['openai', 'anthropic', 'google', 'openrouter'].map((id) => choose(id, '')),
    ...['https://a-b.test', 'https://a.b.test', 'http://a.b.test'].map((at) => choose('other', at)),
  ]);
  const names = choices.map(({ apiKeyEnv }) => apiKeyEnv);
  expect(new Set(names).size).toBe(7);
  await expect(choose('ollama', 'localhost:1')).rejects.toThrow('must start with http');
});

const FILES_CONFIG = `{
  "schemaVersion": 1,
  "provider": {
    "mode": "anthropic",
    "model": "old",
    "baseUrl": "http://127.0.0.1:9",
    "apiKeyEnv": "OWN_KEY",
    "price": { "input": 1, "output": 2 },
    "contextWindow": 4096
  },
  "mcp": [
    {
      "binding": "files",
      "command": "reins",
      "args": ["mcp-workspace", /* The whole directory. */ "--root", "."],
      "discover": true,
      "tools": [
        { "name": "files.read", "remoteName": "read_file", "effect": "read" }, // A rule names it.
        {
          "name": "files.edit",
          "remoteName": "edit_file",
          "effect": "write",
          "artifactType": "change" // The contract needs it.
        }
      ]
    }
  ]
}`;

test('a disabled tool is not offered even with discover, and enabling it restores the text', async () => {
  const { agents, edit, text } = createFixture(FILES_CONFIG);
  const setEffect = (remoteName, effect) =>
    edit({ type: 'effect', binding: 'files', remoteNames: [remoteName], effect });
  await setEffect('read_file', null);
  await setEffect('edit_file', null);
  const runtime = createRuntime({ secret: () => 'a-planted-key' });
  const { tools } = await runtime.compile(await agents.loadConfig('a.json'), {
    workingDir: tempFolder(),
  });
  const offered = tools.map(({ server }) => server?.remoteName);
  expect(offered).toContain('write_file');
  expect(offered.filter((name) => name === 'read_file' || name === 'edit_file')).toEqual([]);

  await setEffect('read_file', 'read');
  await setEffect('edit_file', 'read');
  await setEffect('edit_file', 'write');
  expect(text()).toBe(FILES_CONFIG);
});

test('an edit that leaves a preview or check without its read tool is refused', async () => {
  const preview = { tool: 'a.get', arguments: { id: 'id' }, contentField: 'text' };
  const tools = [
    { name: 'a.get', remoteName: 'get', effect: 'read' },
    { name: 'a.put', remoteName: 'put', effect: 'write', preview },
  ];
  const config = { schemaVersion: 1, provider: { mode: 'fixture' } };
  const mcp = [{ binding: 'a', command: 'a', tools }];
  const initialText = JSON.stringify({ ...config, mcp });
  const { edit, text } = createFixture(initialText);
  const setEffect = (remoteName, effect) =>
    edit({ type: 'effect', binding: 'a', remoteNames: [remoteName], effect });
  const expectedMessage = 'The preview of a.put needs a.get as a read.';
  await expect(setEffect('get', null)).rejects.toThrow(expectedMessage);
  await expect(setEffect('get', 'write')).rejects.toThrow(expectedMessage);
  expect(text()).toBe(initialText);
  await setEffect('put', null);
  await setEffect('get', null);
  await expect(setEffect('put', 'write')).rejects.toThrow(expectedMessage);

  const check = { tool: 'a.get', arguments: {} };
  const commands = [{ name: 'b.run', effect: 'write', command: 'b', check }];
  const dependent = createFixture(JSON.stringify({ ...config, mcp, commands }));
  await expect(dependent.edit({ type: 'remove-server', binding: 'a' })).rejects.toThrow(
    'The check of b.run needs a.get as a read.',
  );
});

test("changing a model's id or one server argument changes only that", async () => {
  const original = FILES_CONFIG.replace('"."]', '".", "~/notes"]');
  const { agents, secrets, text } = createFixture(original);
  await secrets.set({ OWN_KEY: 'a-planted-key' });
  const form = {
    agentId: 'a.json',
    serviceId: 'other',
    address: 'http://127.0.0.1:9',
    key: '',
    model: 'new',
  };
  await saveModel({ agents, secrets }, { form, asDefault: false });
  const target = formatCommandLine(['reins', 'mcp-workspace', '--root', 'docs', '~/notes']);
  await retargetServer({ agents, secrets }, { agentId: 'a.json', binding: 'files', target });
  expect(text()).toBe(original.replace('"old"', '"new"').replace('"."', '"docs"'));
});

test('edits made at once all count', async () => {
  const { agents, add, edit } = createFixture();
  await add({ target: `run 'a b' *.md` });
  const effect = (remoteNames, to) =>
    edit({ type: 'effect', binding: 's', remoteNames, effect: to });
  await Promise.all([
    effect(['a', 'b', 'c'], 'read'),
    effect(['c', 'd'], 'write'),
    effect(['a', 'b'], null),
  ]);
  expect((await agents.loadConfig('a.json')).mcp).toMatchObject([
    {
      args: ['a b', '*.md'],
      tools: [
        { name: 's.a', enabled: false },
        { name: 's.b', enabled: false },
        { name: 's.c', effect: 'write' },
        { name: 's.d', effect: 'write' },
      ],
    },
  ]);
});

test('a server’s secret goes to the keychain, and replaces no other', async () => {
  const { agents, secrets, add, text } = createFixture();
  await secrets.set({ TRACKER_TOKEN: 'first-value' });
  await add({
    target: 'run',
    variables: [{ name: 'TRACKER_TOKEN', value: 'second-value', secret: true }],
  });
  await add({ binding: 'web', target: 'https://mcp.test/mcp', token: 'third-value' });
  const [local, remote] = (await agents.loadConfig('a.json')).mcp;
  const values = await Array.fromAsync(
    ['TRACKER_TOKEN', local.envRefs.TRACKER_TOKEN, remote.authEnv],
    (name) => secrets.get(name),
  );
  expect(values).toEqual(['first-value', 'second-value', 'third-value']);
  expect(text()).not.toContain('-value');
});

test.each([
  [{ target: 'run | tee log' }, 'cannot use |'],
  [{ target: 'run $HOME' }, 'cannot use $HOME'],
  [{ target: 'run --password hunter2' }, 'seems to hold a secret'],
  [{ target: 'run', variables: [{ name: 'API_KEY', value: 'abc123', secret: false }] }, 'Mark it'],
  [{ target: 'run', variables: [{ name: 'a b', value: '', secret: true }] }, 'only letters'],
  [{ target: 'http://mcp.test/mcp', token: 'some-value' }, 'must use https'],
])('the server %j is refused, and nothing changes', async (form, message) => {
  const { secrets, add, text } = createFixture();
  await expect(add(form)).rejects.toThrow(message);
  expect([text(), secrets.names]).toEqual([CONFIG, []]);
});

test('a server’s line is read back as it is shown, and an edit keeps the rest of it', async () => {
  const { agents, secrets, add } = createFixture();
  await add({ target: 'rnu', variables: [{ name: 'MODE', value: 'quiet', secret: false }] });
  const argv = ['run', "it's", 'a "b"', 'C:\\My Files\\', '$HOME', '*.md', '#1', 'a|b', '^', ''];
  const retarget = (target) =>
    retargetServer({ agents, secrets }, { agentId: 'a.json', binding: 's', target });
  await retarget(formatCommandLine(argv));
  await expect(retarget('https://mcp.test/mcp')).rejects.toThrow('remove the server');
  expect((await agents.loadConfig('a.json')).mcp).toMatchObject([
    { command: 'run', args: argv.slice(1), env: { MODE: 'quiet' } },
  ]);
});
