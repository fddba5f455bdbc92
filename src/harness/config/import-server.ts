// Converts one server of another app's config to a binding.
import path from 'node:path';
import { parseEnv } from 'node:util';
import { z } from 'zod';
import { ReinsError } from '../util/errors.ts';
import type { Json } from '../util/json.ts';
import { parseValue } from './document.ts';
import { plainHeaders } from './fields.ts';
import {
  type ImportedSecret,
  type SecretNames,
  containsSecret,
  isSecretArgument,
  isSecretValue,
} from './import-secrets.ts';
import {
  type ImportContext,
  getEnvironmentName,
  substituteDirectories,
  substituteInputDefaults,
  findInput,
  findUnresolved,
  findVariables,
  stripVariables,
} from './import-variables.ts';
import { serverSchema } from './server-config.ts';

/** An entry of `mcp`, before normalisation. */
export type ServerInput = z.input<typeof serverSchema>;

export interface ServerOptions extends ImportContext {
  /** The file belongs to a project, whose servers start in `workspaceDir`. */
  inProject: boolean;
  names: SecretNames;
  envFile: (file: string) => string | undefined;
}

export const INHERITED_ENV =
  process.platform === 'win32'
    ? 'PATH HOME APPDATA COMSPEC LOCALAPPDATA PATHEXT SYSTEMROOT TEMP USERPROFILE'.split(' ')
    : ['PATH', 'HOME'];
const AUTO_APPROVAL = /^(auto_?approve|always_?allow|trust)/i;
const KNOWN_KEYS = {
  stdio: ['type', 'transport', 'disabled', 'enabled', 'command', 'args', 'cwd', 'env', 'envFile'],
  http: ['type', 'transport', 'disabled', 'enabled', 'url', 'serverUrl', 'headers'],
};
const SECRET_REFERENCE_HINT =
  'Reins stores a config with each run, and can refer to a secret only in envRefs, headerRefs or authEnv.';
const MANUAL_IMPORT_HINT = 'If it is no secret, add the server by hand.';

const scalar = z.union([z.string(), z.number(), z.boolean()], 'must be text').transform(String);
const entrySchema = z.looseObject({
  type: z.string().nullish(),
  transport: z.string().nullish(),
  command: z.string().trim().nullish(),
  args: z.array(scalar).nullish(),
  cwd: z.string().nullish(),
  env: z.record(z.string(), scalar.nullable()).nullish(),
  envFile: z.string().nullish(),
  url: z.string().trim().nullish(),
  serverUrl: z.string().trim().nullish(),
  headers: z.record(z.string(), scalar).nullish(),
});
type Entry = z.output<typeof entrySchema>;

const createSkipError = (reason: string) => new ReinsError('invalid_input', reason);
const omitIfEmpty = <T extends object>(value: T) =>
  Object.keys(value).length > 0 ? value : undefined;

/** No note quotes a value from the file, since any value might be a secret. */
export class ServerImport {
  readonly notes: string[] = [];
  readonly secrets: ImportedSecret[] = [];
  readonly #binding: string;
  readonly #context: ServerOptions;

  constructor(binding: string, context: ServerOptions) {
    this.#binding = binding;
    this.#context = context;
  }

  /** Throws a `ReinsError` with the reason, if the server cannot be imported. */
  convert(input: Json): ServerInput {
    const entry = parseValue(entrySchema, input, 'Its entry is malformed');
    if (entry.disabled === true || entry.enabled === false)
      throw createSkipError('It is disabled. Enable it there and import again.');
    if (entry.sandboxEnabled === true)
      throw createSkipError(
        'It runs in a sandbox there, and would not here. To accept that, remove sandboxEnabled and import again.',
      );
    const kind = entry.command ? 'stdio' : 'http';
    const connection = kind === 'stdio' ? this.#convertStdio(entry) : this.#convertHttp(entry);
    const server = { binding: this.#binding, ...connection, discover: true };
    parseValue(serverSchema, server, 'It makes no valid binding');
    for (const key of Object.keys(entry)) if (!KNOWN_KEYS[kind].includes(key)) this.#noteKey(key);
    return JSON.parse(JSON.stringify(server)) as ServerInput;
  }

  #noteKey(key: string): void {
    let advice = '';
    if (AUTO_APPROVAL.test(key))
      advice = ' Nothing is approved in advance. To let a tool run unasked, add a policy rule.';
    else if (/^(disabled|exclude|include)?tools$/i.test(key))
      advice = ' All of its tools are offered. To hide one, add a policy rule that denies it.';
    else if (/^o?auth$/.test(key))
      advice = ' Reins does not sign in with OAuth. Name a bearer token in authEnv.';
    else if (key === 'timeout') advice = ' Apps differ on its unit. Set one such as "90s".';
    this.notes.push(`"${key}" was not carried over.${advice}`);
  }

  #applyInputDefaults(text: string, label: string): string {
    const result = substituteInputDefaults(text, this.#context);
    if (result !== text) this.notes.push(`For ${label}, the default of its input is filled in.`);
    return result;
  }

  /** Resolves a field that takes no secret reference. The server itself expands `passedVariables`. */
  #resolveLiteral(
    input: string,
    label: string,
    advice: string,
    { isSecret = containsSecret, passedVariables = [] as string[] } = {},
  ): string {
    const text = this.#applyInputDefaults(input, label);
    if (isSecret(stripVariables(text)))
      throw createSkipError(
        `There seems to be a secret in ${label}. ${SECRET_REFERENCE_HINT} ${advice} ${MANUAL_IMPORT_HINT}`,
      );
    if (findUnresolved(text, this.#context).some((name) => !passedVariables.includes(name)))
      throw createSkipError(
        `There is a \${…} variable in ${label}, where Reins fills in none. If it is no secret, write its value there and import again. Otherwise: ${advice}`,
      );
    return substituteDirectories(text, this.#context);
  }

  /** Registers `value` as a secret, and returns the secret's name. */
  #addSecret(preferredName: string, value: string, label: string): string {
    const [variable] = findUnresolved(value, this.#context);
    const pushSecret = (name: string, origin: string, literal?: string) => {
      this.secrets.push({ name, origin, ...(literal !== undefined && { value: literal }) });
      return name;
    };
    const allocateName = (name: string, identity: string) =>
      this.#context.names.allocateName(this.#binding, name, identity);
    const origin = `${label} of ${this.#binding}`;
    if (variable === undefined) {
      const literal =
        findVariables(value).length > 0 ? substituteDirectories(value, this.#context) : value;
      return pushSecret(allocateName(preferredName, `literal ${literal}`), origin, literal);
    }
    if (value === `\${${variable}}`) {
      const fromEnvironment = getEnvironmentName(variable);
      if (fromEnvironment) return pushSecret(fromEnvironment, 'your environment');
      const input = findInput(variable, this.#context);
      if (input) return pushSecret(allocateName(input.id, variable), `the input "${input.id}"`);
    }
    const name = allocateName(preferredName, `template ${value}`);
    this.notes.push(
      `Reins cannot put ${label} together from variables. Set ${name} to the whole value.`,
    );
    return pushSecret(name, `${origin}, with its variables filled in`);
  }

  #readEnvFile(input: string | null | undefined): NodeJS.Dict<string> {
    if (!input) return {};
    const file = path.resolve(
      this.#context.workspaceDir,
      substituteDirectories(input, this.#context),
    );
    const text = this.#context.envFile(file);
    this.notes.push(
      text === undefined
        ? `Its envFile ${file} was not read. Name the variables that it needs in env or envRefs.`
        : `The variables of ${file} are carried over as they are now. Reins does not read that file again.`,
    );
    return parseEnv(text ?? '');
  }

  #convertEnvironment(variables: Record<string, string | null | undefined>) {
    const env: Record<string, string> = {};
    const envRefs: Record<string, string> = {};
    for (const [name, rawValue] of Object.entries(variables)) {
      // In VS Code, null unsets a variable.
      if (typeof rawValue !== 'string') continue;
      const label = `the variable ${name}`;
      const value = this.#applyInputDefaults(rawValue, label);
      const isUnresolved = findUnresolved(value, this.#context).length > 0;
      if (isUnresolved && INHERITED_ENV.includes(name.toUpperCase()))
        this.notes.push(`Its own ${name} was not carried over. It gets yours.`);
      else if (isUnresolved || isSecretValue(name, value.replace(/(?!^)\$\{[^${}]*\}/g, '')))
        envRefs[name] = this.#addSecret(name, value, label);
      else env[name] = substituteDirectories(value, this.#context);
    }
    return { env: omitIfEmpty(env), envRefs: omitIfEmpty(envRefs), inheritEnv: INHERITED_ENV };
  }

  #convertStdio(entry: Entry) {
    const { inProject, workspaceDir } = this.#context;
    const [program = '', ...rawArgs] = getArgv(entry);
    const variables = { ...this.#readEnvFile(entry.envFile), ...entry.env };
    const advice =
      'If the server can take it from a variable, move it to "env" there and import again.';
    const args = rawArgs.map((argument, index) => {
      const previous = rawArgs[index - 1] ?? '';
      // With `-e NAME`, a container inherits the variable from its command's environment.
      const isContainerVariable =
        /(^|[/\\])(docker|podman)(\.exe)?$/.test(program) && /^(-e|--env)$/.test(previous);
      const [, name, value = ''] = (isContainerVariable && /^(\w+)=(.*)$/s.exec(argument)) || [];
      if (name && (isSecretValue(name, value) || findUnresolved(value, this.#context).length > 0)) {
        variables[name] = value;
        return name;
      }
      return this.#resolveLiteral(argument, `argument ${index + 1}`, advice, {
        isSecret: (text) => isSecretArgument(text, [program, ...rawArgs.slice(0, index)]),
        passedVariables: Object.keys(variables),
      });
    });
    const command = this.#resolveLiteral(program, 'its command', advice);
    const directory = entry.cwd ? this.#resolveLiteral(entry.cwd, 'its cwd', advice) : undefined;
    const cwd = inProject ? path.resolve(workspaceDir, directory ?? '.') : directory;
    return {
      command: cwd && path.basename(command) !== command ? joinCommandPath(cwd, command) : command,
      args: omitIfEmpty(args),
      cwd,
      ...this.#convertEnvironment(variables),
    };
  }

  #convertHttp(entry: Entry) {
    const url = entry.url || entry.serverUrl;
    if (!url) throw createSkipError('It has neither a command nor a url.');
    const advice =
      'If the server takes a bearer token, send it as "Authorization: Bearer …" there and import again.';
    const endpoint = this.#resolveLiteral(url, 'its url', advice);
    const headers: Record<string, string> = {};
    const headerRefs: Record<string, string> = {};
    let authEnv: string | undefined;
    for (const [name, value] of Object.entries(entry.headers ?? {})) {
      const label = `the header ${name}`;
      const token = /^authorization$/i.test(name) && /^\s*Bearer\s+(\S.*)$/i.exec(value)?.[1];
      const isSecret =
        isSecretValue(name, stripVariables(value)) ||
        !plainHeaders.safeParse({ [name]: '' }).success ||
        findUnresolved(value, this.#context).length > 0;
      if (token) authEnv = this.#addSecret('TOKEN', token.trim(), 'the bearer token');
      else if (isSecret)
        headerRefs[name] = this.#addSecret(name.toUpperCase().replaceAll('-', '_'), value, label);
      else headers[name] = substituteDirectories(value, this.#context);
    }
    const transport = 'streamable_http' as const;
    return {
      transport,
      endpoint,
      headers: omitIfEmpty(headers),
      headerRefs: omitIfEmpty(headerRefs),
      authEnv,
    };
  }
}

/** Every value of `server` that is stored in the config, apart from its command line or URL. */
export function listLiteralSettings({ cwd, env = {}, headers = {} }: ServerInput): string[] {
  return [
    ...(cwd ? [`Directory: ${cwd}`] : []),
    ...Object.entries(env).map(([name, value]) => `Variable: ${name}=${value}`),
    ...Object.entries(headers).map(([name, value]) => `Header: ${name}: ${value}`),
  ];
}

/** Other apps resolve a relative command from the server's directory, and Reins from the run's. */
const joinCommandPath = (cwd: string, command: string) =>
  path.isAbsolute(command) ? command : path.join(cwd, command);

/** Cursor also accepts a command line as `command`. A path may contain spaces, so it is not split. */
function getArgv({ command: rawCommand, args }: Entry): string[] {
  const command = rawCommand ?? '';
  if (!/^[\w.-]+\s/.test(command)) return [command, ...(args ?? [])];
  if (/["'|&;<>]/.test(command))
    throw createSkipError(
      'Its command is a line for a shell. Split it into "command" and "args" there and import again.',
    );
  return [...command.split(/\s+/), ...(args ?? [])];
}
