// The `reins` command. Each subcommand's code loads only when it is called.
import { Command, CommanderError } from 'commander';
import { version } from '../../package.json';
import { maskPasswords } from '../harness/runtime/entries/runs.ts';
import { escapeText } from '../harness/format/index.ts';
import { EXIT, exitCodeOfError } from './exit-codes.ts';
import { formatWarnings, outliveReaders, printError } from './output.ts';
import { addDecisionCommands } from './program/decision-commands.ts';
import { addOtherCommands } from './program/other-commands.ts';
import { addPluginCommands } from './program/plugin-commands.ts';
import { addRecordCommands } from './program/record-commands.ts';
import { addRunCommands } from './program/run-commands.ts';

export const program = new Command('reins')
  .description('Run AI agents that make real changes, under your authority and on the record.')
  .version(version)
  .exitOverride()
  .configureOutput({
    outputError: (text, write) => write(escapeText(maskPasswords(text).replace(/^error/, 'reins'))),
  })
  .addHelpText(
    'after',
    `
Examples:
  $ reins run --config agent.json --goal "Tidy the notes folder"
  $ reins list
  $ reins approve --help

On a terminal, output is for people. Piped, or with --json, stdout is one JSON value.
Exit codes: 0 done, 1 failed, cancelled or refused, 2 bad usage or input, 3 the run waits.`,
  );

addRunCommands(program);
addDecisionCommands(program);
addRecordCommands(program);
addPluginCommands(program);
addOtherCommands(program);

/** Sets the exit code and never calls `process.exit`, which would cut piped output short. */
export async function main(): Promise<void> {
  outliveReaders();
  formatWarnings();
  try {
    // Without `from`, commander would take Electron running as Node for a packaged app.
    await program.parseAsync(process.argv, { from: 'node' });
  } catch (error) {
    if (error instanceof CommanderError) {
      if (error.exitCode !== 0) process.exitCode = EXIT.badInput;
      return;
    }
    printError(error);
    process.exitCode = exitCodeOfError(error);
  }
}
