// The commands that start the console and the bundled server.
import type { Command } from 'commander';
import { command, filled, repeated, stateDir, store, createAction } from './declare.ts';

export function addOtherCommands(program: Command): void {
  program.commandsGroup('Other:').helpCommand('help [command]', 'Show the help of a command');

  command(program, 'console', 'Open the desktop console', [
    '',
    '--state-dir ./runs',
    '--store postgres://ana@db.example/reins',
  ])
    .addOption(stateDir())
    .addOption(store())
    .action(createAction(() => import('../commands/console.ts'), 'openConsole'));

  command(program, 'mcp-workspace', 'Serve one folder to an agent, as a stdio MCP server', [
    '--root ./workspace',
    '--root . --protect .git --protect .env',
  ])
    .requiredOption('--root <dir>', 'the folder; it is created if missing', filled)
    .option('--protect <path>', 'a file or folder that no tool may reach; repeatable', repeated)
    .option('--skip <glob>', 'files that a search passes over; repeatable', repeated)
    .option('--no-skip-credentials', 'also search files that usually hold credentials')
    .option(
      '--exit-after-write',
      'exit between a write and its reply, to try out an unknown outcome',
    )
    .action(
      createAction(
        () => import('../../harness/runtime/entries/workspace-server.ts'),
        'serveWorkspace',
      ),
    );
}
