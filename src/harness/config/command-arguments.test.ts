import { expect, test } from 'vitest';
import { commandSchema } from './command-config.ts';
import { buildArgv } from './command-arguments.ts';

const text = { type: 'string' };
const parse = (args, parameters) =>
  commandSchema.safeParse({ name: 'a', command: 'a', effect: 'read', args, parameters });
const fill = (args, parameters, given) => buildArgv(parse(args, parameters).data, given);

test.each([
  [['{{a}}'], { a: text }, { a: 'x; $(y) "z" $& {{a}}' }, ['x; $(y) "z" $& {{a}}']],
  [['--say={{a}}', 'k={{a}}'], { a: text }, { a: '--force' }, ['--say=--force', 'k=--force']],
  [['{{a}}', 'HEAD^{tree}'], { a: text }, { a: '' }, ['', 'HEAD^{tree}']],
  [['{{a}}'], { a: { type: 'integer', default: 3 } }, {}, ['3']],
  [['{{a}}'], { a: { type: 'boolean' } }, { a: false }, ['false']],
  [['{{a}}'], { a: { type: 'boolean', flag: '-v' } }, { a: true }, ['-v']],
  [['{{a}}'], { a: { type: 'boolean', flag: '-v' } }, { a: false }, []],
  [['{{a}}'], { a: { ...text, pattern: '@\\w+' } }, { a: '@scope' }, ['@scope']],
])('%j with %j and %j gives %j', (args, parameters, given, expected) => {
  expect(fill(args, parameters, given)).toEqual({ args: expected });
});

test.each([
  ['{{a}}', { a: text }, { a: '--force' }, 'an option'],
  ['{{a}}', { a: text }, { a: '@options' }, 'an option'],
  ['{{a}}', { a: { type: 'integer' } }, { a: -9 }, 'an option'],
  ['{{a}}', { a: { type: 'path' } }, { a: '-rf' }, 'Put "./" before it'],
  ['{{a}}{{b}}', { a: text, b: text }, { a: '', b: '-f' }, 'an option'],
  ['{{a}}-f', { a: text }, { a: '' }, 'an option'],
  ['{{a}}', { a: text }, { a: 'x\0y' }, 'null character'],
  ['{{a}}', { a: { type: 'integer' } }, { a: 1e21 }, 'plain digits'],
])('%j with %j refuses %j', (arg, parameters, given, words) => {
  expect(fill([arg], parameters, given).error).toContain(words);
});

test.each([
  ['-{{a}}', { a: text }, 'could choose the option'],
  ['--force{{a}}', { a: text }, 'could choose the option'],
  ['--{{a}}=1', { a: text }, 'could choose the option'],
  ['src/{{a}}', { a: { type: 'path' } }, 'must be the whole argument'],
  ['{{a}}/..', { a: { type: 'path' } }, 'must be the whole argument'],
  ['{{constructor}}', {}, 'is not in parameters'],
  ['{a}', { a: text }, 'no argument holds {{a}}'],
  ['{{a}}', { a: { ...text, pattern: '(' } }, 'not a regular expression'],
])('a config with %j and %j is refused', (arg, parameters, words) => {
  expect(parse([arg], parameters).error.issues[0].message).toContain(words);
});
