// Programs that a config names: command tools, and the `onWait` command.
import { z } from 'zod';
import {
  createDurationField,
  effect,
  optionalPath,
  optionalText,
  pathText,
  version,
} from './fields.ts';
import { artifactFields, changeFields, environmentFields, toolName } from './server-config.ts';

export const PLACEHOLDER = /\{\{([A-Za-z]\w*)\}\}/g;

const programFields = {
  command: pathText.min(1).describe('The program to start, without a shell.'),
  args: z.array(pathText).default([]).describe('Its arguments.'),
  cwd: optionalPath.describe("Its folder, relative to the run's working folder."),
  ...environmentFields,
  inheritEnv: environmentFields.inheritEnv
    .prefault(['PATH'])
    .describe('Variables passed through as they are. Absent: PATH alone.'),
};

function isValidPattern(source: string): boolean {
  try {
    return new RegExp(source, 'u').unicode;
  } catch {
    return false;
  }
}

const description = optionalText.describe('Tells the model what to give.');
const createDefaultField = <T extends z.ZodType>(type: T) =>
  type.optional().describe('Used if the model gives none. Absent: the model must give one.');

const parameter = z.discriminatedUnion(
  'type',
  [
    z.strictObject({
      type: z.literal('string').describe('The kind of value that the model gives.'),
      description,
      pattern: z
        .string()
        .refine(isValidPattern, 'is not a regular expression')
        .optional()
        .describe('For a string: a regular expression that the whole value must match.'),
      enum: z
        .array(z.string())
        .min(1)
        .optional()
        .describe('For a string: the only values allowed.'),
      default: createDefaultField(z.string()),
    }),
    z.strictObject({
      type: z.literal('path'),
      description,
      default: createDefaultField(z.string()),
    }),
    z.strictObject({
      type: z.literal('integer'),
      description,
      minimum: z.int().optional().describe('For an integer.'),
      maximum: z.int().optional().describe('For an integer.'),
      default: createDefaultField(z.int()),
    }),
    z.strictObject({
      type: z.literal('boolean'),
      description,
      flag: optionalText.describe(
        'For a boolean: the argument that true stands for, and false leaves out. Absent: "true" or "false".',
      ),
      default: createDefaultField(z.boolean()),
    }),
  ],
  'must be "string", "path", "integer" or "boolean"',
);

export type Parameter = z.output<typeof parameter>;

/** Returns an error if a placeholder is not allowed between `before` and `after`. */
function checkPlaceholder(declared: Parameter | undefined, before: string, after: string) {
  if (!declared) return 'is not in parameters';
  if (/^-[^=]*(\{\{|$)/.test(before))
    return 'could choose the option. Put it after "=", or in an argument of its own';
  if (declared.type === 'path' && (after || !/^([^{]*=)?$/.test(before)))
    return 'is a path, so it must be the whole argument, or all that follows "="';
  if (declared.type === 'boolean' && declared.flag && (before || after))
    return 'has a flag, so it must be the whole argument';
  return undefined;
}

export const commandSchema = z
  .strictObject({
    name: toolName.describe('The name that policy and the timeline use, such as "repo.test".'),
    version,
    description: optionalText.describe('Tells the model what it is for. Absent: its command line.'),
    effect: effect.describe('read may run again. write is journalled first and never repeated.'),
    ...programFields,
    args: programFields.args.describe('Its arguments. {{name}} stands for one of parameters.'),
    parameters: z
      .record(z.string(), parameter)
      .default({})
      .describe('What the model fills in. Each value stays within its one argument.'),
    timeout: createDurationField('5m').describe('The time limit of one call. Absent: 5 minutes.'),
    outputLimit: z
      .int()
      .min(200)
      .max(2 ** 22)
      .default(24_000)
      .describe('Characters kept of stdout, and of stderr: the beginning and the end.'),
    stdout: z
      .enum(['text', 'json'])
      .default('text')
      .describe('json: mappings can reach into it, as in "stdout.id".'),
    verifies: z
      .boolean()
      .default(false)
      .describe('Its exit code is the verification of every earlier action.'),
    ...artifactFields,
    ...changeFields,
  })
  .superRefine(({ command, args, parameters }, context) => {
    const addIssue = (path: PropertyKey[], message: string) =>
      context.addIssue({ code: 'custom', path, message });
    const declared = new Map(Object.entries(parameters));
    const unused = new Set(declared.keys());
    if (command.match(PLACEHOLDER)) addIssue(['command'], 'cannot hold a placeholder');
    args.forEach((arg, position) => {
      for (const { 0: placeholder, 1: name = '', index } of arg.matchAll(PLACEHOLDER)) {
        unused.delete(name);
        const [before, after] = [arg.slice(0, index), arg.slice(index + placeholder.length)];
        const reason = checkPlaceholder(declared.get(name), before, after);
        if (reason) addIssue(['args', position], `${placeholder} ${reason}`);
      }
    });
    for (const name of unused) addIssue(['parameters', name], `no argument holds {{${name}}}`);
  });

export const onWaitSchema = z
  .strictObject({
    ...programFields,
    timeout: createDurationField('10s').describe('Its time limit. Absent: 10 seconds.'),
  })
  .describe('A command that gets each new wait as JSON on stdin, to reach an absent operator.');

export type CommandConfig = z.output<typeof commandSchema>;
export type Program = z.output<typeof onWaitSchema>;

/** The colon prevents a collision with any server's binding. */
export const getCommandBinding = (name: string) => `command:${name}`;

export const findCommandByBinding = (
  { commands }: { commands: CommandConfig[] },
  binding?: string,
) => commands.find(({ name }) => getCommandBinding(name) === binding);

export const listPathParameters = (command?: CommandConfig) =>
  Object.entries(command?.parameters ?? {}).flatMap(([name, { type }]) =>
    type === 'path' ? [name] : [],
  );
