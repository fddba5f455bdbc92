// The commands and their options, from the declarations that `--help` prints.
import type { Command } from 'commander';
import { program } from '../../src/cli/program.ts';
import { code, plain, table } from './markdown.ts';

/** An argument or option that this many commands take is explained once. */
const SHARED = 3;

/** An argument or an option of one command. `usage` is how a synopsis shows it. */
type Input = { command: Command; name: string; usage: string; meaning: string; isFlag: boolean };

const help = program.createHelp();
const leavesOf = (command: Command): Command[] =>
  help
    .visibleCommands(command)
    .filter((child) => child.name() !== 'help')
    .flatMap((child) => (child.commands.length > 0 ? leavesOf(child) : [child]));
const chainOf = (command: Command): Command[] =>
  command.parent ? [...chainOf(command.parent), command] : [];
const nameOf = (command: Command) =>
  chainOf(command)
    .map((each) => each.name())
    .join(' ');

function inputsOf(command: Command): Input[] {
  const positional = command.registeredArguments.map((argument) => {
    const name = argument.required ? `<${argument.name()}>` : `[${argument.name()}]`;
    return { name, usage: name, meaning: help.argumentDescription(argument), isFlag: false };
  });
  const flags = command.options
    .filter(({ hidden }) => !hidden)
    .map((option) => ({
      name: option.flags,
      usage: option.mandatory ? option.flags : `[${option.flags}]`,
      meaning: help.optionDescription(option),
      isFlag: true,
    }));
  return [...positional, ...flags].map((input) => ({ command, ...input }));
}

/** A command whose subcommands are all among them stands for those. */
function namesOf(commands: Command[]): string {
  const isWhole = (group: Command) => leavesOf(group).every((leaf) => commands.includes(leaf));
  const named = commands.map((command) => chainOf(command).find(isWhole) ?? command);
  return [...new Set(named)].map((command) => code(nameOf(command))).join(', ');
}

export function cliReference(): string {
  const commands = leavesOf(program);
  const inputs = commands.flatMap(inputsOf);
  const shared = [
    ...Map.groupBy(inputs, ({ name, meaning }) => `${name} ${meaning}`).values(),
  ].filter(({ length }) => length >= SHARED);
  const isUsual = (uses: Input[]) => uses.length > commands.length / 2;

  function entryOf(command: Command): string {
    const synopsis = [nameOf(command)];
    const explained: string[] = [];
    for (const input of inputs.filter((each) => each.command === command)) {
      const uses = shared.find((group) => group.includes(input));
      const isOptionalFlag = input.isFlag && input.usage !== input.name;
      if (!isOptionalFlag || (uses && !isUsual(uses))) synopsis.push(input.usage);
      if (!uses) explained.push(`  - ${code(input.name)}: ${plain(input.meaning)}`);
    }
    const head = `- **${code(synopsis.join(' '))}**: ${plain(command.description())}`;
    return [head, ...explained].join('\n');
  }

  const sharedRows = shared.flatMap((uses) => {
    const others = commands.filter((command) => !uses.some((use) => use.command === command));
    const takers = isUsual(uses) ? `. Every command takes it but ${namesOf(others)}` : '';
    return uses.slice(0, 1).map(({ name, meaning }) => [code(name), meaning + takers]);
  });
  const groups = Map.groupBy(commands, (command) => chainOf(command)[0]?.helpGroup() ?? '');
  return [
    '### Shared options',
    table(['Option', 'Meaning'], sharedRows),
    ...[...groups].flatMap(([heading, members]) => [
      `### ${heading.replace(/:$/, '')}`,
      members.map(entryOf).join('\n'),
    ]),
  ].join('\n\n');
}
