// What the commands' declarations share.
import { type Command, InvalidArgumentError, Option } from 'commander';

/** An unset shell variable gives an empty value, which must not mean "any run" or "this folder". */
export function filled(value: string): string {
  if (!value.trim()) throw new InvalidArgumentError('It must not be empty.');
  return value;
}

export const repeated = (value: string, earlier: string[] = []) => [...earlier, filled(value)];

export function count(value: string): number {
  if (!/^[1-9]\d{0,14}$/.test(value))
    throw new InvalidArgumentError('It must be a whole number above 0, such as 50.');
  return Number(value);
}

export const stateDir = () =>
  new Option('--state-dir <dir>', 'the runs folder (default: runs/ in REINS_HOME)').argParser(
    filled,
  );

export const store = () =>
  new Option('--store <url>', 'a PostgreSQL database that holds the runs (default: REINS_STORE)')
    .argParser(filled)
    .conflicts('stateDir');

/** For a command that starts a run's servers or model, and has no other use for a config. */
export const localConfig = () =>
  new Option('--config <file>', "the run's config, which a shared store needs").argParser(filled);

export const json = () => new Option('--json', 'print JSON, even on a terminal');

/** An action that calls the export `name` of a module, which loads only then. */
export const createAction =
  <Name extends string>(
    load: () => Promise<Record<NoInfer<Name>, (...args: never[]) => Promise<void>>>,
    name: Name,
  ) =>
  async (...args: unknown[]) =>
    (await load())[name](...(args as never[]));

export function command(
  program: Command,
  name: string,
  description: string,
  examples: string[],
): Command {
  const words = program.parent ? `${program.name()} ${name}` : name;
  const lines = examples.map((example) => `  $ reins ${words} ${example}`.trimEnd());
  return program
    .command(name)
    .description(description)
    .addHelpText('after', `\nExamples:\n${lines.join('\n')}`);
}

export const onRuns: typeof command = (...given) =>
  command(...given)
    .addOption(stateDir())
    .addOption(store())
    .addOption(json());

const runId = () =>
  new Option('--run-id <id>', "the run's id, or a unique prefix").argParser(filled);

export const onRun: typeof command = (...given) =>
  onRuns(...given).addOption(runId().makeOptionMandatory());

/** For a command that only reads. */
export const onRunOrArchive: typeof command = (...given) =>
  onRuns(...given)
    .addOption(runId())
    .addOption(
      new Option('--archive <file>', 'an exported run, in place of --run-id')
        .argParser(filled)
        .conflicts(['stateDir', 'store']),
    );

export const onInvocation: typeof command = (...given) =>
  onRun(...given).requiredOption(
    '--invocation-id <id>',
    "the invocation's id, or a unique prefix",
    filled,
  );
