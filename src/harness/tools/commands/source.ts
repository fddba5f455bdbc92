// Exposes a command as a source of one tool. No process runs between calls.
import { type CommandConfig, getCommandBinding } from '../../config/command-config.ts';
import type { Config } from '../../config/config.ts';
import { parseJson } from '../../config/document.ts';
import { getArtifactMapping } from '../../config/server-config.ts';
import type { Json } from '../../util/json.ts';
import type { ToolCall, ToolDescriptor, ToolOutcome } from '../../config/tool.ts';
import type { ServerSource } from '../toolbox.ts';
import { buildArgv, buildInputSchema } from '../../config/command-arguments.ts';
import type { CommandContext } from './execute.ts';

const LOG_CHARACTERS = 4000;

export function describeCommand(config: Config, command: CommandConfig): ToolDescriptor {
  const { name, version, effect, verifies } = command;
  const { verificationType = 'verification' } = config.profile.completion.parameters;
  const verification = verifies && {
    artifactType: command.artifactType ?? verificationType,
    verificationStatusField: 'status',
  };
  const artifact = getArtifactMapping({ ...command, ...verification });
  return {
    name,
    version,
    effect,
    description: command.description ?? `Run: ${[command.command, ...command.args].join(' ')}`,
    inputSchema: buildInputSchema(command),
    server: { binding: getCommandBinding(name), remoteName: name },
    ...(artifact && { artifact }),
  };
}

/** A failing program often prints invalid JSON, which is returned as text. */
function parseJsonOrText(text: string): Json {
  try {
    return parseJson(text, 'stdout');
  } catch {
    return text;
  }
}

async function callCommand(
  command: CommandConfig,
  context: CommandContext,
  { arguments: args, effect, signal, onStart }: ToolCall,
): Promise<ToolOutcome> {
  const argv = buildArgv(command, args);
  if ('error' in argv) return { state: 'unsent', message: argv.error };
  const { executeProgram } = await import('./execute.ts');
  const { outputLimit } = command;
  const result = await executeProgram({ ...command, ...argv }, context, {
    outputLimit,
    signal,
    onStart,
  });
  const message = `The command ${result.reason}.`;
  if (result.end === 'unstarted') return { state: 'unsent', message };

  const { stdout, stderr } = result;
  if (result.end === 'exited' || (result.end === 'killed' && effect === 'read')) {
    const exitCode = result.end === 'exited' ? result.exitCode : null;
    // A check that exits nonzero is a successful call, and its output is evidence.
    const isCheck = command.verifies || command.verificationStatusField !== undefined;
    return {
      state: exitCode === 0 || isCheck ? 'succeeded' : 'failed',
      output: {
        status: exitCode === 0 ? 'passed' : 'failed',
        exitCode,
        stdout: command.stdout === 'json' ? parseJsonOrText(stdout) : stdout,
        stderr,
      },
      ...(result.end === 'killed' && { text: message }),
    };
  }
  const log = [stdout, stderr]
    .map((text) => text.trim().slice(-LOG_CHARACTERS).toWellFormed())
    .filter(Boolean)
    .join('\n');
  return {
    state: 'unanswered',
    code: result.end === 'killed' ? 'disconnected' : result.end,
    // A write's card shows `log`. For a read, only `message` is stored.
    message: log && effect === 'read' ? `${message} Its last output:\n${log}` : message,
    mayStillAct: result.survivors,
    log,
  };
}

export function createCommandSources(config: Config, context: CommandContext): ServerSource[] {
  return config.commands.map((command) => ({
    binding: getCommandBinding(command.name),
    tools: [],
    connect: async () => ({
      tools: [describeCommand(config, command)],
      listed: [],
      connected: true,
      call: (_, call) => callCommand(command, context, call),
      log: () => '',
      async refresh() {},
      async close() {},
    }),
  }));
}
