// The commands that search, export and delete stored runs.
import { type Command, Option } from 'commander';
import { command, count, filled, json, onRun, onRuns, createAction } from './declare.ts';

const loadArchive = () => import('../commands/archive.ts');
const loadDelete = () => import('../commands/delete.ts');

export function addRecordCommands(program: Command): void {
  program.commandsGroup('The record:');

  onRuns(program, 'ledger', 'List every write across runs, newest first', [
    '--search app.yaml',
    '--output writes.csv',
  ])
    .option('--search <text>', 'only writes that have each of these words')
    .option('--limit <n>', 'at most this many (default: 50 on a terminal, otherwise all)', count)
    .addOption(new Option('--csv', 'print CSV for a spreadsheet').conflicts('json'))
    .option(
      '--output <file>',
      "save CSV, in several files beyond a spreadsheet's row limit",
      filled,
    )
    .option('--force', 'replace the file if it exists')
    .action(createAction(() => import('../commands/ledger.ts'), 'ledger'));

  onRun(program, 'export', 'Save a run as one archive, with an HTML report', [
    '--run-id 3f2a9c --output run.zip',
  ])
    .requiredOption('--output <file>', 'the zip file to write', filled)
    .option('--force', 'replace the file if it exists')
    .action(createAction(loadArchive, 'exportRun'));

  command(program, 'verify', "Check an archive's journal, artifacts and report", ['run.zip'])
    .argument('<file>', 'a file that `reins export` wrote', filled)
    .addOption(json())
    .action(createAction(loadArchive, 'verify'));

  onRun(program, 'delete', 'Delete an ended run; its event never runs again', [
    '--run-id 3f2a9c',
  ]).action(createAction(loadDelete, 'deleteRun'));

  onRuns(
    program,
    'prune',
    'Delete the runs that ended long enough ago, and plugin builds that nothing needs',
    ['--older-than 30d --dry-run', '--older-than 30d'],
  )
    .requiredOption('--older-than <duration>', 'since their last change, such as 30d')
    .option('--dry-run', 'only show what would be deleted')
    .option('--yes', 'on a terminal, delete without asking')
    .action(createAction(loadDelete, 'prune'));
}
