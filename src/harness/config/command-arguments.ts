// Converts a model's arguments to a command's argv.
import { type CommandConfig, PLACEHOLDER, type Parameter } from './command-config.ts';
import { type Json, type JsonObject, toText } from '../util/json.ts';

function buildParameterSchema(parameter: Parameter): object {
  switch (parameter.type) {
    case 'string':
      return { ...parameter, pattern: parameter.pattern && `^(?:${parameter.pattern})$` };
    case 'path':
      return { ...parameter, type: 'string', minLength: 1 };
    case 'integer':
      return parameter;
    case 'boolean':
      return { ...parameter, flag: undefined };
  }
}

export function buildInputSchema({ parameters }: CommandConfig): JsonObject {
  const entries = Object.entries(parameters);
  const schema = {
    type: 'object',
    properties: Object.fromEntries(
      entries.map(([name, each]) => [name, buildParameterSchema(each)]),
    ),
    required: entries.filter(([, each]) => each.default === undefined).map(([name]) => name),
    additionalProperties: false,
  };
  return JSON.parse(JSON.stringify(schema)) as JsonObject;
}

/** Returns an error if `argument` could be read as an option, or as an "@" file of options. */
function checkArgumentPrefix(argument: string, parameter: Parameter | undefined) {
  const isConstrained = parameter?.type === 'string' && (parameter.enum ?? parameter.pattern);
  if (!argument.startsWith('-') && (isConstrained || !argument.startsWith('@'))) return undefined;
  const hint = parameter?.type === 'path' ? ' Put "./" before it.' : '';
  return `would make an argument begin with "${argument[0]}", which the command could take for an option.${hint}`;
}

/** Builds the argv for a schema-valid `input`. Placeholders inside a value are not expanded. */
export function buildArgv(
  { args: templates, parameters }: CommandConfig,
  input: JsonObject,
): { args: string[] } | { error: string } {
  const getValue = (name: string): Json =>
    (Object.hasOwn(input, name) ? input[name] : parameters[name]?.default) ?? '';
  for (const name of Object.keys(parameters)) {
    const value = getValue(name);
    if (toText(value).includes('\0')) return { error: `arguments.${name} holds a null character.` };
    if (parameters[name]?.type === 'integer' && !/^-?\d*$/.test(toText(value)))
      return { error: `arguments.${name} must be an integer written in plain digits.` };
  }
  const args: string[] = [];
  for (const template of templates) {
    const [first] = template.matchAll(PLACEHOLDER);
    const leadingName = first?.index === 0 ? first[1] : undefined;
    const parameter = leadingName ? parameters[leadingName] : undefined;
    if (leadingName && parameter?.type === 'boolean' && parameter.flag) {
      if (getValue(leadingName)) args.push(parameter.flag);
      continue;
    }
    const argument = template.replace(PLACEHOLDER, (_, name: string) => toText(getValue(name)));
    const errorMessage = leadingName && checkArgumentPrefix(argument, parameter);
    if (errorMessage) return { error: `arguments.${leadingName} ${errorMessage}` };
    args.push(argument);
  }
  return { args };
}

/** The program and arguments that `call` starts, if its tool is a command. */
export function buildCommandLine(
  commands: CommandConfig[],
  call: { tool: string; arguments: JsonObject },
): string[] | undefined {
  const command = commands.find(({ name }) => name === call.tool);
  const argv = command && buildArgv(command, call.arguments);
  return argv && 'args' in argv ? [command.command, ...argv.args] : undefined;
}
