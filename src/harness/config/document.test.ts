import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { tempFolder } from '../testing/harness.ts';
import { buildConfigJsonSchema, configSchema } from './config.ts';
import { loadAgent, loadEvent } from './document.ts';
import { computeRunId } from './event.ts';
import { diffConfigs, buildWireNames } from './snapshot.ts';

function saved(content) {
  const file = path.join(tempFolder(), 'f.json');
  fs.writeFileSync(file, content);
  return file;
}
const config = (more = '') => `{"schemaVersion":1,"provider":{"mode":"fixture"}${more}}`;
const configIn = async (text) => (await loadAgent(saved(text))).config;
const computeEventRunId = async (text) => computeRunId(await loadEvent(saved(text)));

test('a config as people save it is the clean one', async () => {
  const messy =
    '\uFEFF// mine\r\n{\r\n"$schema":"x","provider":{"mode":"fixture","apiKeyEnv":"",},/* c */\r\n"schemaVersion":1,"policy":{"mode":"restrict"},"budgets":{"maxSteps":0},}';
  expect(diffConfigs(await configIn(messy), await configIn(config()))).toEqual([]);
});

test.each([
  ['UTF-16', Buffer.from(`\uFEFF${config()}`, 'utf16le')],
  ['keys in another case', '{"SchemaVersion":1,"provider":{"Mode":"fixture"}}'],
  ['nulls', config(',"mcp":null,"policy":{"allowedTools":null},"budgets":{"maxSteps":null}')],
  ['empty choices', config(',"policy":{"mode":""},"profile":{"completion":{"mode":""}}')],
  ['padding', config(',"policy":{"mode":" Restrict "},"profile":{"name":"agent "}')],
])('a config with %s is the clean one', async (_, text) => {
  expect(diffConfigs(await configIn(text), await configIn(config()))).toEqual([]);
});

test('a goal is one run in either Unicode form, and keeps the form that it came in', async () => {
  const goal = 'Open cafe\u0301.txt';
  const event = await loadEvent(saved(JSON.stringify({ goal })));
  expect(event.goal).toBe(goal);
  expect(computeRunId(event)).toBe(await computeEventRunId('{"goal":"Open caf\u00e9.txt"}'));
});

test('normalising twice changes nothing', async () => {
  const once = await configIn(
    config(
      ',"budgets":{"maxElapsed":"1m30s"},"mcp":[{"binding":"a","command":"b","tools":[{"name":"a.b","effect":"read"}]}]',
    ),
  );
  expect(once.budgets.maxElapsed).toBe(90e9);
  expect(diffConfigs(configSchema.parse(JSON.parse(JSON.stringify(once))), once)).toEqual([]);
});

test.each([
  [
    config(',\n  "polcy":{}'),
    /f\.json:2:3: unknown key "polcy"\. The nearest known key is "policy"/,
  ],
  [
    config(',"mcp":[{"binding":"a","comand":"b"}]'),
    /unknown key "mcp\[0\]\.comand"\. The nearest known key is "command"/,
  ],
  [config(',"profile":{"completion":{"mod":1}}'), /nearest known key is "mode"/],
  [config(',\r\n"schemaVersion":1'), /f\.json:2:1: the key "schemaVersion" is repeated/],
  ['{"schemaVersion":1}', /provider: is required/],
  ['{"schemaVersion":1 "provider":{}}', /:1:20: not valid JSON: comma expected/],
  ['', /the file is empty/],
  ['[]', /the top level: must be an object/],
  ['['.repeat(500_000), /limit of 16 levels/],
  [' '.repeat(2 ** 20 + 1), /limit of 1 MiB/],
  [Buffer.from(config(',"profile":{"name":"é"}'), 'latin1'), /Save it as UTF-8/],
  ['{"schemaVersion":"1"}', /schemaVersion: must be 1$/m],
  [config(',"policy":{"mode":"all"}'), /mode: must be "restrict", "allow-all" or "ask"$/],
  [config(',"policy":{"allowedTools":""}'), /allowedTools: must be a list/],
  [config(',"Policy":{},"policy":{}'), /Spell it "policy", and give it once/],
  [config(',"Policy":null,"POLICY":{}'), /Spell it "policy", and give it once/],
  [config(',"budgets":{"maxSteps":"5"}'), /maxSteps: must be a number, without quotes/],
  [config(',"budgets":{"maxSteps":-1}'), /maxSteps: must be at least 0/],
  [config(',"tools":[1]'), /tools\[0\]: must be text in double quotes, or an object/],
  [config(',"tools":[{"name":1}]'), /tools\[0\]\.name: must be text/],
  [
    config(',"policy":{"rules":[{"tool":"*","action":"allow","arguments":{"path":null}}]}'),
    /path: must not be empty/,
  ],
  [config(',"mcp":[{"binding":"a","command":"C:\\Users"}]'), /Write each backslash/],
  [config(',"mcp":[{"binding":"a","command":"C:\\tools\\run"}]'), /command: has a backslash/],
  [config(',"mcp":[{"binding":"a","command":"b","timeout":30000}]'), /Give a unit/],
  [`\`\`\`json\n${config()}\n\`\`\``, /Remove the Markdown fence/],
  ['{"schemaVersion":NaN}', /finite number/],
  [config(`,"mcp":[${'1,'.repeat(200_000)}]`), /too many faults|must be an object/],
  [config(`,"budgets":{"maxElapsed":"${'1'.repeat(900_000)}"}`), /must be a duration/],
  ['{“schemaVersion”:1}', /straight double quotes/],
  [config(',"policy":{"allowedRoots":["a"]}'), /allowedRoots: has no effect without pathFields/],
  [config(',"budgets":{"maxElapsed":"90"}'), /maxElapsed: must be a duration/],
  [config(',"mcp":[{"binding":"a"}]'), /command: is required/],
  [
    config(',"mcp":[{"binding":"a","transport":"http","endpoint":"http://example.com"}]'),
    /must use https/,
  ],
  [
    '{"schemaVersion":1,"provider":{"mode":"openai","model":"m","apiKeyEnv":"sk-abc"}}',
    /not its value$/,
  ],
  [
    '{"schemaVersion":1,"provider":{"mode":"fixture","headers":{"Authorization":"x"}}}',
    /looks like a credential/,
  ],
])('a bad config is refused with its cause (%#)', async (text, message) => {
  await expect(loadAgent(saved(text))).rejects.toMatchObject({
    code: 'invalid_input',
    message: expect.stringMatching(message),
  });
});

test.each([
  ['{"goal":"x","policy":{"mode":"allow-all"}}', /unknown key "policy".*cannot set policy/],
  ['{"goal":" "}', /goal: must not be empty/],
  [JSON.stringify({ goal: 'é'.repeat(40_000) }), /limit of 64 KiB/],
  ['{"goal":"x","occurredAt":"yesterday"}', /RFC 3339/],
  ['{"goal":"x","occurredAt":"2027-01-01 09:00:00"}', /with its zone/],
  [
    JSON.stringify({
      goal: 'x',
      context: Object.fromEntries(Array.from({ length: 65 }, (_, n) => [n, ''])),
    }),
    /over 64 entries/,
  ],
])('a bad event is refused with its cause (%#)', async (text, message) => {
  await expect(loadEvent(saved(text))).rejects.toThrow(message);
});

test.each([
  ['"payload":{"a":1,"b":2}', '"version":"v1", "context":{}, "payload":{"b":2.0,"a":1}', true],
  ['"occurredAt":"2027-01-01T01:00:00.500+01:00"', '"occurredAt":"2027-01-01T00:00:00.5Z"', true],
  [
    '"occurredAt":"2027-01-01T00:00:00.000001Z"',
    '"occurredAt":"2027-01-01T00:00:00.000002Z"',
    false,
  ],
  ['"payload":{"id":9007199254740993}', '"payload":{"id":9007199254740992}', false],
  ['"externalId":"a"', '"externalId":"b"', false],
  ['"externalId":"a"', '"externalId":"a "', false],
  ['"payload":{"a":null}', '"payload":{}', false],
  ['"payload":null,"context":null,"source":null', '"occurredAt":""', true],
  ['"occurredAt":"0001-01-01T00:00:00Z"', '"version":"v1"', true],
  ['"occurredAt":"2027-01-01 01:00:00+01"', '"occurredAt":"2027-01-01t00:00:00z"', true],
  ['"occurredAt":"2027-01-01 05:30:00.5 +0530"', '"occurredAt":"2027-01-01T00:00:00.5Z"', true],
])('%s and %s are one run: %s', async (a, b, same) => {
  expect(
    (await computeEventRunId(`{"goal":"x",${a}}`)) ===
      (await computeEventRunId(`{${b},"goal":"x"}`)),
  ).toBe(same);
});

test('the configs of all agents together have a limit', async () => {
  const large = saved(config(`,"profile":{"systemPrompt":"${'x'.repeat(800_000)}"}`));
  const calling = (names) =>
    config(`,"agents":${JSON.stringify(names.map((name) => ({ name, config: large })))}`);
  expect((await configIn(calling(['a', 'b']))).agents).toHaveLength(2);
  await expect(configIn(calling(['a', 'b', 'c']))).rejects.toThrow('over the limit of 2 MiB');
});

test('the JSON Schema has help for editors, and refuses unknown keys', () => {
  const { properties, additionalProperties, required } = buildConfigJsonSchema();
  expect([additionalProperties, required]).toEqual([false, ['schemaVersion', 'provider']]);
  expect(properties.policy.properties.mode).toMatchObject({
    enum: ['restrict', 'allow-all', 'ask'],
    description: expect.any(String),
  });
});

test('wire names fit every provider and never collide', () => {
  const names = [
    'a.b',
    'a_b',
    'c.d',
    '1password.get',
    `${'x'.repeat(70)}.a`,
    `${'x'.repeat(70)}.b`,
    'läs fil',
  ];
  const wire = buildWireNames(names);
  expect(new Set(wire.values()).size).toBe(names.length);
  for (const name of wire.values()) expect(name).toMatch(/^[A-Za-z_][\w-]{0,63}$/);
  expect(wire.get('c.d')).toBe('c_d');
  expect(buildWireNames(names.toReversed())).toEqual(wire);
});
