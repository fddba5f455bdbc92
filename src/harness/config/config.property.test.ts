import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { toCanonicalJson, isObject } from '../util/json.ts';
import { checkConfigText, parseConfig } from './document.ts';

const seeded = { seed: 1, numRuns: 150 };
const some = (fields, requiredKeys = []) =>
  fc.record(fields, { requiredKeys, noNullPrototype: true });
const list = (item) => fc.array(item, { maxLength: 3 });
const named = (item, key) => fc.uniqueArray(item, { maxLength: 2, selector: (each) => each[key] });
const word = fc.stringMatching(/^[a-q][a-z]{0,6}$/);
const effect = fc.constantFrom('read', 'write');
const duration = fc.oneof(fc.constantFrom('90s', '1h30m', '2 days'), fc.integer({ min: 1e6 }));
const action = fc.constantFrom('allow', 'ask', 'deny');
const tool = some({ name: word, effect, remoteName: word, artifactType: word }, ['name', 'effect']);
const server = some(
  { binding: word, command: word, args: list(word), timeout: duration, tools: named(tool, 'name') },
  ['binding', 'command'],
);
const contract = fc.constantFrom('solution_delivered', 'pipeline_verification');

const configs = some(
  {
    schemaVersion: fc.constant(1),
    provider: some({ mode: fc.constant('fixture'), model: word, timeout: duration }, ['mode']),
    profile: some({
      name: word,
      systemPrompt: fc.string({ unit: 'binary' }),
      completion: some({ mode: contract, parameters: some({ actionType: word }) }),
    }),
    policy: some({
      mode: fc.constantFrom('restrict', 'ask', 'allow-all'),
      allowedTools: list(word),
      allowedEffects: list(effect),
      rules: list(some({ tool: word, action }, ['tool', 'action'])),
    }),
    budgets: some({ maxElapsed: duration, maxSteps: fc.nat(), maxTokens: fc.nat() }),
    mcp: fc.array(server, { maxLength: 1 }),
  },
  ['schemaVersion', 'provider'],
);

const normal = (value) => toCanonicalJson(parseConfig(JSON.stringify(value), 'config'));

/** Rebuilds every object of a value from what `change` makes of its entries. */
function rebuilt(value, change) {
  if (Array.isArray(value)) return value.map((item) => rebuilt(item, change));
  if (!isObject(value)) return value;
  const entries = Object.entries(value).map(([key, child]) => [key, rebuilt(child, change)]);
  return Object.fromEntries(change(entries));
}

test('a normalised config normalises to itself', async () => {
  await fc.assert(
    fc.property(configs, (config) => {
      expect(normal(JSON.parse(normal(config)))).toBe(normal(config));
    }),
    seeded,
  );
});

test('key order, letter case, line ends and nulls do not change a config', async () => {
  await fc.assert(
    fc.property(configs, (config) => {
      const other = rebuilt({ policy: null, budgets: null, mcp: null, ...config }, (entries) =>
        entries.map(([key, value]) => [key.toUpperCase(), value]).reverse(),
      );
      const text = `\uFEFF// saved\n${JSON.stringify(other, null, '\t')}`.replaceAll('\n', '\r\n');
      expect(toCanonicalJson(parseConfig(text, 'config'))).toBe(normal(config));
    }),
    seeded,
  );
});

test('any value in any field is taken, or refused in plain words at a place in the text', async () => {
  await fc.assert(
    fc.property(configs, fc.nat(15), fc.jsonValue({ maxDepth: 2 }), (config, place, stray) => {
      let count = 0;
      const spoilt = rebuilt(config, (entries) =>
        entries.map(([key, value]) => [key, count++ === place ? stray : value]),
      );
      const text = JSON.stringify(spoilt, null, 1);
      const { value, problems = [] } = checkConfigText(text);
      expect(problems.length > 0).toBe(value === undefined);
      for (const { message, line, column } of problems) {
        expect(message).not.toMatch(/Invalid (input|option|key)|Too (small|big)|undefined/);
        expect(text.split('\n')[line - 1][column - 1]).toMatch(/\S/);
      }
    }),
    { ...seeded, numRuns: 500 },
  );
});
