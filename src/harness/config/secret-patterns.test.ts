import { generateKeyPairSync } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createRuntime } from '../runtime/index.ts';
import { Secrets } from './secrets.ts';
import { tempFolder } from '../testing/harness.ts';

const PASSWORD = `Tr0ub/4dor <&3>!é "x'😀\\+=end`;
const MASK = '[masked secret PASSWORD]';
const secrets = Secrets.fromValues({ PASSWORD });

const SPELLINGS = {
  "Python's quote": 'Tr0ub/4dor%20%3C%263%3E%21%C3%A9%20%22x%27%F0%9F%98%80%5C%2B%3Dend',
  "Go's QueryEscape": 'Tr0ub%2F4dor+%3C%263%3E%21%C3%A9+%22x%27%F0%9F%98%80%5C%2B%3Dend',
  "Go's JSON": String.raw`Tr0ub/4dor \u003c\u00263\u003e!é \"x'😀\\+=end`,
  "PHP's JSON": String.raw`Tr0ub\/4dor <&3>!\u00e9 \"x'\ud83d\ude00\\+=end`,
  'JSON in JSON': JSON.stringify(JSON.stringify(PASSWORD)).slice(3, -3),
  'URL encoding, twice': encodeURIComponent(encodeURIComponent(PASSWORD)),
  HTML: 'Tr0ub/4dor &lt;&amp;3&gt;!é &quot;x&#x27;😀\\+=end',
  "a shell's quoting": PASSWORD.replace("'", `'"'"'`),
  base64: Buffer.from(PASSWORD).toString('base64'),
  base64url: Buffer.from(PASSWORD).toString('base64url'),
  hex: Buffer.from(PASSWORD).toString('hex'),
};

test.each(Object.entries(SPELLINGS))('a secret is masked in %s, also in a stream', (_, text) => {
  expect(secrets.mask(`(${text})`)).toBe(`(${MASK})`);
  let output = '';
  const stream = secrets.maskStream((piece) => (output += piece));
  for (const unit of `(${text}) Tr0`.split('')) stream.write(unit);
  stream.end();
  expect(output).toBe(`(${MASK}) Tr0`);
});

test.each(['a', 'ab', 'abc'])('a Basic header for the user %s is masked', (user) => {
  const header = Buffer.from(`${user}:${PASSWORD}`).toString('base64');
  expect(secrets.mask(header)).toMatch(/^.{2,7}\[masked secret PASSWORD\].{0,3}$/);
});

test('a very long secret is masked', () => {
  const value = Array.from({ length: 6000 }, (_, index) => index).join('/');
  expect(Secrets.fromValues({ LONG: value }).mask(value)).toBe('[masked secret LONG]');
});

test('a search returns no line of a key and no part of a password, and cannot probe for one', async () => {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-521' });
  const values = { KEY: String(privateKey.export({ type: 'pkcs8', format: 'pem' })), PASSWORD };
  const workingDir = tempFolder();
  fs.writeFileSync(path.join(workingDir, 'a.txt'), `${values.KEY}after`);
  fs.writeFileSync(path.join(workingDir, 'b.txt'), `find ${'- '.repeat(110)}${PASSWORD} and more`);
  const calls = ['.', 'Tr0'].map((text) => ({
    tool: 'files.search_files',
    arguments: { text, regex: true },
  }));
  const runtime = createRuntime({ secret: (name) => values[name] });
  onTestFinished(() => runtime.close());
  const config = {
    schemaVersion: 1,
    provider: { mode: 'fixture', script: [{ calls }] },
    policy: { mode: 'allow-all' },
    mcp: [
      { binding: 'files', command: 'reins', args: ['mcp-workspace', '--root=.'], discover: true },
    ],
    commands: [
      { name: 'deploy', effect: 'write', command: 'true', envRefs: { A: 'KEY', B: 'PASSWORD' } },
    ],
  };
  const agent = await runtime.compile(config, { workingDir });
  const [all, probe] = (await runtime.run(agent, { goal: 'Search.' })).invocations;

  const keyLines = values.KEY.trim().split('\n');
  for (const part of [...keyLines.slice(1, -1), 'Tr0ub'])
    expect(JSON.stringify(all.output)).not.toContain(part);
  expect(all.output.matches).toContainEqual({
    path: 'a.txt',
    line: keyLines.length + 1,
    text: 'after',
  });
  expect(probe.output.matches).toEqual([]);
});
