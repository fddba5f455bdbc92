import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { configSchema } from './config.ts';
import { parseConfig } from './document.ts';
import { addServers, buildConfigWithServers } from './import-merge.ts';
import { importServers } from './import.ts';

const place = { file: '/home/ana/mcp.json', homeDir: '/home/ana', workingDir: '/work' };
const inheritEnv = ['PATH', 'HOME'];

function imported(text, options = {}) {
  const result = importServers(text, { ...place, ...options });
  configSchema.parse(buildConfigWithServers(result.servers));
  const names = result.secrets.map(({ value, ...rest }) => rest);
  expect(JSON.stringify([result.servers, result.notes, names])).not.toContain('PLANTED');
  return { ...result, said: result.notes.map((note) => `${note.server}: ${note.text}`).join('\n') };
}
const sample = (name, options = {}) =>
  imported(
    fs.readFileSync(path.join(import.meta.dirname, 'testing/import', name), 'utf8'),
    options,
  );
const of = (mcpServers, options = {}) => imported(JSON.stringify({ mcpServers }), options);

describe.runIf(process.platform !== 'win32')('each app', () => {
  test('Claude Desktop', () => {
    const { servers, secrets, said } = sample('claude-desktop.json');
    expect(servers.map(({ binding }) => binding)).toEqual(['filesystem', 'Brave-Search']);
    expect(servers[1]).toEqual({
      binding: 'Brave-Search',
      command: 'npx',
      args: ['-y', '@modelcontextprotocol/server-brave-search'],
      env: { LOG_LEVEL: 'info' },
      envRefs: { BRAVE_API_KEY: 'BRAVE_API_KEY' },
      inheritEnv,
      discover: true,
    });
    expect(secrets).toMatchObject([{ name: 'BRAVE_API_KEY', value: 'PLANTED-brave' }]);
    expect(said).toContain('"autoApprove" was not carried over. Nothing is approved in advance');
    expect(said).toContain('postgres: There seems to be a secret in argument 3');
  });

  test('Cursor', () => {
    const { servers, secrets, said } = sample('cursor.json', { file: '/shop/.cursor/mcp.json' });
    expect(servers).toMatchObject([
      { transport: 'streamable_http', headers: { 'X-Team': 'platform' }, authEnv: 'TICKETS_TOKEN' },
      {
        args: ['run', '-i', '--rm', '-e', 'GITHUB_TOKEN', 'example/github-mcp'],
        envRefs: { GITHUB_TOKEN: 'GITHUB_TOKEN' },
      },
      { args: ['/shop/tools/notes.py', '/home/ana/notes'], envRefs: { API_KEY: 'NOTES_KEY' } },
    ]);
    expect(secrets.map(({ value }) => value)).toEqual([
      'PLANTED-tickets',
      'PLANTED-github',
      undefined,
    ]);
    expect(said).toBe('old: It is disabled. Enable it there and import again.');
    expect(sample('cursor.json', { file: '/home/ana/.cursor/mcp.json' }).said).toContain(
      'notes: The workspace folder is taken to be /work.',
    );
  });

  test('VS Code', () => {
    const file = '/shop/.vscode/mcp.json';
    const files = { '/shop/.env': 'DB_PASSWORD="PLANTED db"\nPORT=1\nDEBUG=1\nREGION=eu-west-1' };
    const { servers, secrets, said } = sample('vscode.json', { file, envFile: (at) => files[at] });
    expect(servers[0].authEnv).toBe('WIKI_TOKEN');
    expect(servers[1]).toEqual({
      binding: 'shop',
      command: '/shop/bin/shop-mcp',
      cwd: '/shop',
      env: { PORT: '8080', REGION: 'eu-west-1' },
      envRefs: { DB_PASSWORD: 'DB_PASSWORD' },
      inheritEnv,
      discover: true,
    });
    expect(secrets[1].value).toBe('PLANTED db');
    expect(said).toContain('"dev" was not carried over');
    expect(sample('vscode.json', { file }).said).toContain('/shop/.env was not read');
  });

  test.each([
    '{"mcp": {"servers": {"a": {"command": "a"},},}, "chat.tools.autoApprove": true}',
    '\uFEFF{"mcp.servers": {"a": {"command": "a"}},\r\n"chat.tools.autoApprove": true}',
  ])("VS Code's settings: %s", (text) => {
    const { servers, said } = imported(text);
    expect(servers).toMatchObject([{ binding: 'a' }]);
    expect(said).toContain('"chat.tools.autoApprove" was not carried over');
  });
});

test.each([
  ['slackBotToken', 'plain', true],
  ['PGPASSWORD', 'postgres', true],
  ['DATABASE_URL', 'postgres://app:pw@db/shop', true],
  ['HOOK', 'https://example.com/T0/B0/x7Kp2mQ9vL4nR8sT1wY6', true],
  ['HEADERS', '{"Authorization": "Bearer abc"}', true],
  ['ACCOUNT', 'hunter2!', true],
  ['ACCOUNT', 'bob:correct-horse', true],
  ['ACCOUNTS', 'admin:1234,bob:5678', true],
  ['DB', 'Server=db;User Id=sa;Password=horse', true],
  ['DB', 'jdbc:oracle:thin:scott/tiger@db:1521/shop', true],
  ['DB', 'app:horse@tcp(db:3306)/shop', true],
  ['DB', 'postgres://app:correct/horse@db/shop', true],
  ['MAIL', 'smtp://bob@example.com:horse@example.com', true],
  ['NOTIFY', 'https://example.com/api/webhooks/12/correct-horse', true],
  ['STATE', 'theme=dark; sessionid=horse', true],
  ['DBPASS', 'horse', true],
  ['REPORT', 'Q3Report2024', false],
  ['DATABASE', 'shop2024', false],
  ['CITY', 'Zürich', false],
  ['CITY', '東京', false],
  ['BROKERS', 'kafka:9092,localhost:9093', false],
  ['OLLAMA_MODEL', 'gemma:instruct', false],
  ['SCOPES', 'channels:history,chat:write', false],
  ['DATABASE_URL', 'postgres://localhost:5432/shop', false],
  ['GOOGLE_APPLICATION_CREDENTIALS', '/etc/gcp/service.json', false],
  ['MAX_TOKENS', '4096', false],
  ['USE_AUTH', 'true', false],
  ['MEMORY_FILE_PATH', 'C:\\Users\\ana\\memory.json', false],
])('the variable %s=%s is a secret: %s', (name, value, isSecret) => {
  const { servers, secrets } = of({ a: { command: 'a', env: { [name]: value } } });
  expect(servers[0].env).toEqual(isSecret ? undefined : { [name]: value });
  expect(secrets.map((secret) => secret.value)).toEqual(isSecret ? [value] : []);
});

const withArgs = (...args) => ({ command: 'a', args });
const url = 'https://example.com/mcp';
test.each([
  [withArgs('--api-key', 'PLANTED'), 'secret in argument 2'],
  [withArgs('--access-token=PLANTED'), 'secret in argument 1'],
  [withArgs('--config', '{"apiKey":"PLANTED"}'), 'secret in argument 2'],
  [withArgs('-c', 'serve --password PLANTED'), 'secret in argument 2'],
  [withArgs('--header', 'Authorization: Bearer PLANTED'), 'secret in argument 2'],
  [withArgs('bob:correct-horse'), 'secret in argument 1'],
  [withArgs('--login=bob:correct-horse'), 'secret in argument 1'],
  [withArgs('-u', 'bob:2024'), 'secret in argument 2'],
  [withArgs('-p', 'horse'), 'secret in argument 2'],
  [withArgs('-u', 'bob', '-phorse'), 'secret in argument 3'],
  [withArgs('-c', 'serve -u bob -p horse'), 'secret in argument 2'],
  [withArgs('--token', '-horse7'), 'secret in argument 2'],
  [withArgs('{"env":"{\\"apiKey\\":\\"horse\\"}"}'), 'secret in argument 1'],
  [{ url: `${url}?config=%7B%22key%22%3A%22a%22%7D` }, 'secret in its url'],
  [withArgs('ghp_PLANTED'), 'secret in argument 1'],
  [withArgs('--key', '${input:key}'), 'variable in argument 2'],
  [{ command: 'env TOKEN=PLANTED serve' }, 'secret in argument 1'],
  [{ command: 'serve "a b"' }, 'a line for a shell'],
  [{ url: `${url}?exaApiKey=PLANTED` }, 'secret in its url'],
  [{ url: 'https://PLANTED@example.com' }, 'secret in its url'],
  [{ url: `${url}/0b9c1f0e-7a52-4c1d-9e33-5f6a7b8c9d0e/PLANTED` }, 'secret in its url'],

  [{ url: 'http://example.com' }, 'must use https'],
  [{ command: 'a', sandboxEnabled: true }, 'sandbox'],
  [{ command: 'a', args: 'PLANTED' }, 'malformed: args'],
  [{}, 'neither a command nor a url'],
])('%j is left out, and the rest is kept', (entry, why) => {
  const { servers, notes, secrets } = of({ bad: entry, good: { command: 'a' } });
  expect(servers).toMatchObject([{ binding: 'good' }]);
  expect(notes).toEqual([{ server: 'bad', leftOut: true, text: expect.stringContaining(why) }]);
  expect(secrets).toEqual([]);
});

test('ordinary arguments are kept as they are', () => {
  const args = [
    ...'-y @upstash/context7-mcp@1.0.14 awslabs.s3-tables-mcp-server@latest -p 8080:80'.split(' '),
    ...'--token-file /etc/token --no-auth serve --header Authorization:${AUTH}'.split(' '),
    'Authorization: Bearer ${AUTH}',
    `example/mcp@sha256:${'3f'.repeat(32)}`,
    'C:\\Users\\Ana\\IdeaProjects\\MyFirstApp2024\\build\\index.js',
  ];
  expect(of({ a: { command: 'npx', args, env: { AUTH: 'x' } } }).servers[0].args).toEqual(args);
});

test.each([
  'npx -y @modelcontextprotocol/server-filesystem /Users/ana/Q3Report2024 /srv/Zürich shop2024',
  'npx -y @modelcontextprotocol/server-postgres postgresql://ana@localhost:5432/shop',
  'npx -y -p mcp-remote@latest mcp-remote http://localhost:3000/@ana/mcp --header X-Team:platform',
  'docker run -i --rm -u 1000:1000 -p 127.0.0.1:80:80 -v claude-memory:/app/dist mcp/memory:edge',
  'docker run --mount type=bind,src=/srv,dst=/projects --add-host=host.docker.internal:host-gateway shop:latest',
  'uvx -p 3.12 --from git+ssh://git@example.com/ana/shop@v1 shop --db sqlite:///shop.db',
  'uv run fastmcp run server.py:mcp',
  'python -u server.py -p 8080',
  'deno run -A npm:shop-mcp@1.2 jsr:@ana/shop',
  'npm run start:stdio',
  'npx mcp-remote https://example.com/mcp --authorization-server https://login.example.com',
])('%s holds no secret', (commandLine) => {
  const [command, ...args] = commandLine.split(' ');
  expect(of({ a: { command, args } }).servers).toMatchObject([{ args }]);
});

test('different secrets and servers never share a name', () => {
  const server = (value) => ({ command: 'a', env: { GH_TOKEN: value } });
  const existing = configSchema.parse(buildConfigWithServers([{ binding: 'old', command: 'a' }]));
  existing.provider.apiKeyEnv = 'GH_TOKEN';
  existing.policy.mode = 'allow-all';
  const { servers, said } = of(
    { 'a b': server('one'), 'a.b': server('two'), c: server('one'), old: server('x') },
    { existing },
  );
  expect(servers.map(({ binding, envRefs }) => [binding, envRefs.GH_TOKEN])).toEqual([
    ['a-b', 'A_B_GH_TOKEN'],
    ['a-b-2', 'A_B_2_GH_TOKEN'],
    ['c', 'A_B_GH_TOKEN'],
  ]);
  expect(said).toContain('already has a binding "old"');
  expect(said).toContain('the new tools, all writes, run unasked');
});

test('a value made from variables becomes one secret without a value', () => {
  const env = { DB_URL: 'postgres://PLANTED:${env:PW}@db', PATH: '/opt/bin:${env:PATH}' };
  const { servers, secrets, said } = of({ a: { command: 'a', env } });
  expect(servers[0].envRefs).toEqual({ DB_URL: 'DB_URL' });
  expect(secrets[0].value).toBeUndefined();
  expect(said).toMatch(/Set DB_URL to the whole value.*\n.*Its own PATH was not carried over/);
});

test.each([
  [
    '{"mcpServers": {"a": PLANTED}}',
    /mcp\.json:1:22: not valid JSON: invalid symbol\. Put [a-z ,]+$/,
  ],
  ['{"mcpServers": []}', /must be an object/],
  ['{"theme": "dark"}', /has no MCP servers/],
])('%s is refused', (text, cause) => expect(() => imported(text)).toThrow(cause));

test.each([
  '',
  ',\r\n\t"mcp": [ /* none yet */ ]',
  ',\r\n\t"mcp": [\r\n\t\t{ "binding": "old", "command": "a" }, /* none yet */\r\n\t],',
])('adding servers keeps comments, tabs, line ends and the mark: %j', (rest) => {
  const before = `\uFEFF{\r\n\t// Mine.\r\n\t"schemaVersion": 1,\r\n\t"provider": { "mode": "fixture" }${rest}\r\n}\r\n`;
  const { servers } = of({ a: { command: 'a' }, b: { url } });
  const after = addServers(before, servers, 'agent.json');
  expect(after.startsWith('\uFEFF{\r\n\t// Mine.\r\n')).toBe(true);
  expect(after.includes('/* none yet */')).toBe(rest !== '');
  expect(after).not.toMatch(/[^\r]\n|^ /m);
  expect(parseConfig(after, '').mcp.slice(-2)).toMatchObject([{ binding: 'a' }, { binding: 'b' }]);
  expect(after).toBe(servers.reduce((text, one) => addServers(text, [one], ''), before));
  expect(() => addServers(after, servers, 'agent.json')).toThrow('"a" is named twice');
});

test.each([
  ['X-API-Key', 'PLANTED'],
  ['X-Account', 'bob:correct-horse'],
])('the header %s: %s becomes a reference', (name, value) => {
  const { servers, secrets } = of({
    docs: { type: 'sse', url: 'https://example.com/sse', headers: { [name]: value } },
  });
  expect(servers).toMatchObject([{ headerRefs: { [name]: secrets[0].name } }]);
  expect(secrets).toMatchObject([{ value }]);
});
