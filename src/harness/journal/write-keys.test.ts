import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { setUp } from '../testing/harness.ts';
import { applyDefaults } from './write-keys.ts';

const buildCommand = (name, ending) => ({
  name,
  effect: 'write',
  command: 'sh',
  args: ['-c', `echo "$1" >> sent; ${ending}`, 'sh', '{{to}}'],
  parameters: { to: { type: 'string', default: 'prod' } },
});
const deploy = (input, tool = 'deploy') => [{ tool, input }];
const readSent = ({ folder }) => fs.readFileSync(path.join(folder, 'sent'), 'utf8');

test.each([
  ['its default spelled out', deploy({}), deploy({ to: 'prod' })],
  ['its default left out', deploy({ to: 'prod' }), deploy({})],
  ['another tool name', deploy({}), deploy({}, 'release')],
])('a failed command line asks before it runs again with %s', async (_, ...turns) => {
  const commands = ['deploy', 'release'].map((name) => buildCommand(name, 'exit 1'));
  const t = await setUp({ turns, config: { commands } });
  const [first, second] = (await t.run()).invocations;
  expect(second.askedBy).toEqual({ by: 'repeat', of: first.id });
  expect(readSent(t)).toBe('prod\n');
});

test('so does one whose outcome was unknown, and a different command line does not', async () => {
  const t = await setUp({
    turns: [deploy({}), deploy({ to: 'staging' }), deploy({ to: 'prod' })],
    config: { commands: [buildCommand('deploy', '[ "$1" = staging ] || kill -9 $$')] },
  });
  const [{ id }] = (await t.run()).invocations;
  await t.answer({ type: 'resolve', invocationId: id, state: 'failed' });
  const { invocations } = await t.restart().resume();
  expect(invocations.map(({ askedBy }) => askedBy?.by)).toEqual([undefined, undefined, 'repeat']);
  expect(readSent(t)).toBe('prod\nstaging\n');
});

test('a deny rule sees the default of an omitted argument', async () => {
  const rules = [{ tool: 'deploy', arguments: { to: 'prod' }, action: 'deny' }];
  const t = await setUp({
    turns: [deploy({})],
    config: { commands: [buildCommand('deploy', 'true')], policy: { mode: 'allow-all', rules } },
  });
  expect((await t.run()).invocations[0].code).toBe('rule_denied');
});

test('defaults are applied in nested objects, and replace no value', () => {
  const options = { properties: { force: { default: true }, count: { default: 1 } } };
  expect(applyDefaults({ properties: { options } }, { options: { force: false } })).toEqual({
    options: { force: false, count: 1 },
  });
});
