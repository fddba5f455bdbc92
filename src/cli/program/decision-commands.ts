// The commands that record an operator's decisions: answers, reverts and grants.
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { OneRunOptions } from '../session.ts';
import {
  count,
  filled,
  onInvocation,
  onRun,
  localConfig,
  onRunOrArchive,
  repeated,
  command,
  json,
  onRuns,
  createAction,
} from './declare.ts';

const loadAnswer = () => import('../commands/answer.ts');
const loadChanges = () => import('../commands/changes.ts');
const loadGrants = () => import('../commands/grants.ts');

type InvocationOptions = OneRunOptions & { invocationId: string };

function parseDollars(value: string): number {
  if (!/^\d*\.?\d+$/.test(value) || Number(value) === 0)
    throw new InvalidArgumentError('It must be an amount above 0, such as 2.50.');
  return Number(value);
}

const fileOption = () =>
  new Option('--file <path>', "only this file, relative to the run's folder; repeatable").argParser(
    repeated,
  );

export function addDecisionCommands(program: Command): void {
  program.commandsGroup('Answer a wait (these execute nothing; resume goes on):');

  onInvocation(program, 'approve', 'Approve a call, as it is or with edited arguments', [
    '--run-id 3f2a9c --invocation-id 5d0c',
    `--run-id 3f2a9c --invocation-id 5d0c --arguments-json '{"path":"b.txt","content":"hi"}'`,
  ])
    .option('--arguments-json <json>', 'an object that replaces all of the arguments')
    .action(createAction(loadAnswer, 'approve'));

  onInvocation(program, 'deny', 'Deny a call', [
    '--run-id 3f2a9c --invocation-id 5d0c --reason "Wrong file"',
  ])
    .option('--reason <text>', 'why; the model is told')
    .action(async ({ invocationId, reason, ...options }: InvocationOptions & { reason?: string }) =>
      (await loadAnswer()).record(options, { type: 'deny', invocationId, reason }),
    );

  onInvocation(program, 'resolve', 'Record whether a write with an unknown outcome happened', [
    `--run-id 3f2a9c --invocation-id 5d0c --state succeeded --output-json '{"id":"T-12"}'`,
    '--run-id 3f2a9c --invocation-id 5d0c --state failed --code not_applied',
  ])
    .addOption(
      new Option('--state <state>', 'what you found')
        .choices(['succeeded', 'failed'])
        .makeOptionMandatory(),
    )
    .option('--code <code>', 'a short name for the outcome')
    .addOption(new Option('--output-json <json>', "the write's output").conflicts('outputFile'))
    .option('--output-file <file>', "a JSON file with the write's output", filled)
    .option('--completed-at <time>', 'when it ended, in RFC 3339')
    .option('--note <text>', 'how you know')
    .option('--despite-late-reply', 'record a verdict that a late reply contradicts')
    .action(createAction(loadAnswer, 'resolve'));

  onInvocation(program, 'answer', "Answer a tool's question, or decline to", [
    `--run-id 3f2a9c --invocation-id 5d0c --content-json '{"branch":"main"}'`,
    '--run-id 3f2a9c --invocation-id 5d0c --decline',
  ])
    .addOption(
      new Option('--content-json <json>', "an object of the form's fields").conflicts('decline'),
    )
    .option('--decline', 'tell the tool that it gets no answer')
    .action(createAction(loadAnswer, 'answerInput'));

  for (const [name, type, description] of [
    ['accept-tool', 'accept_tool', "Accept a changed tool's new description and schema"],
    ['drop-tool', 'drop_tool', 'Have a run go on without a tool that changed or is gone'],
  ] as const) {
    onRun(program, name, description, ['--run-id 3f2a9c --tool files.write'])
      .requiredOption('--tool <name>', "the tool's name", filled)
      .option('--since <ms>', 'the time of the change that you saw; any other is refused', count)
      .action(
        async ({ tool, since, ...options }: OneRunOptions & { tool: string; since?: number }) =>
          (await loadAnswer()).record(options, { type, tool, since }),
      );
  }

  onRun(program, 'accept-directory', 'Have a run continue in a directory that replaced its own', [
    '--run-id 3f2a9c',
  ])
    .option('--since <ms>', 'the time of the wait that you saw; any other is refused', count)
    .action(async ({ since, ...options }: OneRunOptions & { since?: number }) =>
      (await loadAnswer()).record(options, { type: 'accept_directory', since }),
    );

  onRun(
    program,
    'top-up',
    "Add to a run's budgets; with no amount, the exhausted one's limit again",
    ['--run-id 3f2a9c', '--run-id 3f2a9c --steps 50 --tokens 200000 --elapsed 10m'],
  )
    .option('--steps <n>', 'replies from the model', count)
    .option('--model-calls <n>', 'requests to the model', count)
    .option('--tool-calls <n>', 'calls to tools', count)
    .option('--tokens <n>', 'input and output tokens', count)
    .option('--output-bytes <n>', 'bytes of model and tool output', count)
    .option('--elapsed <duration>', 'active time, such as 90s or 1h30m')
    .option('--cost-usd <dollars>', 'money spent on models', parseDollars)
    .action(createAction(loadAnswer, 'topUp'));

  onRun(program, 'close', 'Acknowledge a damaged run', ['--run-id 3f2a9c --note "Checked by hand"'])
    .option('--note <text>', 'what you found')
    .action(async ({ note, ...options }: OneRunOptions & { note?: string }) =>
      (await loadAnswer()).record(options, { type: 'close', note }),
    );

  program.commandsGroup('Review:');

  onRunOrArchive(program, 'changes', "Show what a run's writes add up to, file by file", [
    '--run-id 3f2a9c',
    '--run-id 3f2a9c --no-diff',
  ])
    .addOption(fileOption())
    .option('--no-diff', 'only list the files')
    .action(createAction(loadChanges, 'changes'));

  onRun(
    program,
    'revert',
    'Put files back as they were before a run, unless they have changed since',
    ['--run-id 3f2a9c --file docs/setup.md', '--run-id 3f2a9c --all'],
  )
    .addOption(fileOption())
    .addOption(new Option('--all', 'every file that is not reverted yet').conflicts('file'))
    .addOption(localConfig())
    .action(createAction(loadChanges, 'revert'));

  program.commandsGroup('Authority:');

  onInvocation(program, 'grant', 'Always allow calls like this one, and release those that wait', [
    `--run-id 3f2a9c --invocation-id 5d0c --argument 'path=docs/**'`,
    '--run-id 3f2a9c --invocation-id 5d0c --for 8h --dry-run',
  ])
    .option('--argument <name=glob>', 'only calls whose argument matches; repeatable', repeated)
    .option('--for <duration>', 'in every run of the agent, such as 8h (default: this run only)')
    .option('--dry-run', 'only show which waiting calls it would release')
    .action(createAction(loadGrants, 'grant'));

  onRuns(program, 'grants', 'List the standing grants', ['']).action(
    createAction(loadGrants, 'list'),
  );

  command(program, 'revoke', 'End a standing grant', ['--grant-id 9c41'])
    .requiredOption('--grant-id <id>', "the grant's id, or a unique prefix", filled)
    .addOption(json())
    .action(createAction(loadGrants, 'revoke'));

  onRuns(
    program.command('policy').description('Test a policy on recorded calls'),
    'test',
    'Show which recorded calls a config would allow, ask about or deny',
    ['--config agent.json', `--config agent.json --all --json | jq .counts.changed`],
  )
    .requiredOption('--config <file>', 'the config with the policy to test', filled)
    .option('--all', "use every agent's runs, not only this one's")
    .action(createAction(() => import('../commands/policy.ts'), 'testPolicy'));
}
