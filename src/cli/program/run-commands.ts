// The commands that set up an agent, drive its runs and read them.
import { type Command, Option, InvalidArgumentError } from 'commander';
import type { OneRunOptions } from '../session.ts';
import {
  command,
  filled,
  json,
  count,
  onRun,
  onRuns,
  repeated,
  localConfig,
  onInvocation,
  onRunOrArchive,
  createAction,
} from './declare.ts';

const loadRun = () => import('../commands/run.ts');
const loadAnswer = () => import('../commands/answer.ts');
const loadInspect = () => import('../commands/inspect.ts');

const noPromptOption = () =>
  new Option('--no-prompt', 'on a terminal, stop at a wait without asking');

function parseStep(value: string): number {
  if (!/^\d{1,15}$/.test(value))
    throw new InvalidArgumentError('It must be a whole number, such as 3.');
  return Number(value);
}

const goalOption = (flags: string, description: string) =>
  new Option(flags, description).argParser(filled).conflicts('event');

export function addRunCommands(program: Command): void {
  program.commandsGroup('Set up:');

  command(program, 'init', 'Write the example configs and events into a folder', ['examples'])
    .argument(
      '<dir>',
      'the folder; it is created if missing, and no file in it is replaced',
      filled,
    )
    .addOption(json())
    .action(createAction(() => import('../commands/init.ts'), 'init'));

  command(program, 'import', "Make a config from another app's MCP servers", [
    '~/.cursor/mcp.json --output agent.json',
    '.vscode/mcp.json --into agent.json',
  ])
    .argument('<file>', 'the MCP config of Claude Desktop, Cursor or VS Code', filled)
    .option('--output <file>', 'save the new config in this file', filled)
    .option('--force', 'replace the --output file if it exists')
    .addOption(
      new Option('--into <config>', 'add the servers to this config, and keep its comments')
        .argParser(filled)
        .conflicts(['output', 'force']),
    )
    .addOption(json())
    .action(createAction(() => import('../commands/import.ts'), 'importConfig'));

  command(program, 'check', "Test a config's keys, models, servers and tools, without a run", [
    '--config agent.json',
    `--config agent.json --json | jq '.[] | select(.ok | not)'`,
  ])
    .requiredOption('--config <file>', "the agent's config", filled)
    .addOption(json())
    .action(createAction(() => import('../commands/check.ts'), 'check'));

  program.commandsGroup('Run:');

  onRuns(program, 'run', 'Run an agent until it ends or waits', [
    '--config agent.json --goal "Tidy the notes folder"',
    '--config agent.json --event event.json --state-dir ./runs',
    '--config agent.json --event event.json --resume --json',
    '--config agent.json --goal "Fix this" --payload - --external-id db-slow --detach',
  ])
    .requiredOption('--config <file>', "the agent's config", filled)
    .option('--event <file>', 'the event, or - for stdin; the same event is the same run', filled)
    .addOption(new Option('--goal <text>', 'a goal; each launch is a new run').conflicts('event'))
    .addOption(goalOption('--payload <file>', "any JSON as the goal's data, or - for stdin"))
    .addOption(goalOption('--source <name>', 'where the goal comes from (default: cli)'))
    .addOption(goalOption('--external-id <id>', "the goal's id there, in place of a fresh one"))
    .addOption(
      new Option('--detach', 'queue the run for the console or a worker, and return').conflicts(
        'resume',
      ),
    )
    .addOption(
      new Option('--resume', "continue the event's run, and refuse to create it").conflicts('goal'),
    )
    .addOption(noPromptOption())
    .action(createAction(loadRun, 'run'));

  onRun(program, 'resume', 'Continue a run until it ends or waits', [
    '--run-id 3f2a9c',
    '--run-id 3f2a9c --config corrected.json',
  ])
    .option(
      '--config <file>',
      'its config: for a shared store, or with a corrected connection',
      filled,
    )
    .addOption(noPromptOption())
    .action(createAction(loadRun, 'resume'));

  onRun(program, 'fork', "Start a new run from a run's history, without repeating its writes", [
    '--run-id 3f2a9c --at-step 2',
    '--run-id 3f2a9c --at-step 2 --config stricter.json',
  ])
    .requiredOption('--at-step <n>', 'the last step to keep; 0 keeps only the event', parseStep)
    .option('--config <file>', "another config (default: the run's own)", filled)
    .addOption(noPromptOption())
    .action(createAction(loadRun, 'fork'));

  onRun(program, 'send', 'Continue a run with a message; an ended run goes on as a new one', [
    '--run-id 3f2a9c --message "Verify the file, then report"',
  ])
    .requiredOption('--message <text>', 'what the model is told', filled)
    .option(
      '--config <file>',
      "the config to go on with (default: the run's own); a shared store needs it",
      filled,
    )
    .addOption(noPromptOption())
    .action(createAction(loadRun, 'send'));

  onRuns(program, 'worker', 'Drive queued runs until it is stopped', [
    '--state-dir ./runs',
    '--store postgres://reins@db/reins --config agent.json',
    '--config triage.json deploy.json --concurrency 8',
  ])
    .option('--config <files...>', 'the agents that it may run, which PostgreSQL needs', repeated)
    .option('--concurrency <n>', "runs at once (default: each agent's queue.concurrency)", count)
    .action(createAction(() => import('../commands/worker.ts'), 'worker'));

  onRun(program, 'pause', 'Have a run finish a write in flight, then wait', [
    '--run-id 3f2a9c',
  ]).action(async (options: OneRunOptions) =>
    (await loadAnswer()).record(options, { type: 'pause' }),
  );

  onRun(program, 'cancel', 'End a run; nothing more is dispatched', ['--run-id 3f2a9c']).action(
    async (options: OneRunOptions) => (await loadAnswer()).record(options, { type: 'cancel' }),
  );

  program.commandsGroup('Look:');

  onRuns(program, 'list', 'List runs, newest first', [
    '',
    `--json | jq '.[] | select(.state == "waiting") | .id'`,
  ]).action(createAction(loadInspect, 'list'));

  onRunOrArchive(program, 'inspect', "Verify a run's journal and report the run", [
    '--run-id 3f2a9c',
    '--run-id 3f2a9c --json | jq .invocations',
    '--archive run.zip',
  ])
    .option('--allow-damage', 'report a damaged run as far as its records can be trusted')
    .action(createAction(loadInspect, 'inspect'));

  onInvocation(
    program,
    'check-write',
    'Read what an unknown write would have changed, as evidence',
    ['--run-id 3f2a9c --invocation-id 5d0c'],
  )
    .addOption(localConfig())
    .action(createAction(loadAnswer, 'checkWrite'));

  onRunOrArchive(program, 'artifact', "Print or save an artifact's content", [
    '--run-id 3f2a9c --artifact-id 7b1e',
    '--run-id 3f2a9c --artifact-id 7b1e --output report.md',
  ])
    .requiredOption('--artifact-id <id>', "the artifact's id", filled)
    .option('--output <file>', 'save it in this file', filled)
    .option('--force', 'replace the file if it exists')
    .action(createAction(() => import('../commands/artifact.ts'), 'exportArtifact'));

  onRunOrArchive(program, 'logs', "Print the end of the logs of a run's servers", [
    '--run-id 3f2a9c',
  ]).action(createAction(loadInspect, 'logs'));
}
