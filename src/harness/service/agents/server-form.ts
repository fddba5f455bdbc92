// Turns the forms for a server into bindings of a saved config.
import { z } from 'zod';
import { setField } from '../../config/config-text.ts';
import { parseValue } from '../../config/document.ts';
import { variableName } from '../../config/fields.ts';
import { addServers } from '../../config/import-merge.ts';
import { SecretNames, containsSecret, isSecretArgument } from '../../config/import-secrets.ts';
import { INHERITED_ENV, type ServerInput } from '../../config/import-server.ts';
import { serverSchema } from '../../config/server-config.ts';
import { ReinsError } from '../../util/errors.ts';
import { listSecretNames } from '../../config/secrets.ts';
import type { ServiceContext } from '../context.ts';
import { bindingField, lineField } from '../fields.ts';
import { findServer } from './agent-edits.ts';
import { listConnectionSecrets } from './agent-setup.ts';
import { formatCommandLine, parseCommandLine } from './command-line.ts';

export const serverForm = z.strictObject({
  binding: bindingField,
  /** A command line or an address. */
  target: lineField.min(1),
  /** For an address: a bearer token, or empty. */
  token: lineField,
  /** For a command. A secret without a value is one that has been or will be set separately. */
  variables: z
    .array(z.strictObject({ name: lineField, value: lineField, secret: z.boolean() }))
    .max(100),
});
export type ServerForm = z.output<typeof serverForm>;

type Dependencies = Pick<ServiceContext, 'agents' | 'secrets'>;

export interface NewServers {
  servers: ServerInput[];
  /** The values of their secrets, where known, by the names that they use. */
  values: Map<string, string>;
}

const createRefusal = (message: string) => new ReinsError('invalid_input', message);

const createSecretError = (subject: string, advice: string) =>
  createRefusal(
    `${subject} seems to hold a secret, and a config is stored with each run. ${advice} If it is no secret, add it under Config file.`,
  );

function parseServerForm({ binding, target, token, variables }: ServerForm): NewServers {
  const values = new Map<string, string>();
  const names = new SecretNames([]);
  const addSecret = (preferredName: string, value: string) => {
    const name = value ? names.allocateName(binding, preferredName, value) : preferredName;
    if (value) values.set(name, value);
    return name;
  };
  if (/^https?:\/\//i.test(target)) {
    if (containsSecret(target))
      throw createSecretError('The address', 'Give it as the token instead.');
    const authEnv = token ? addSecret('TOKEN', token) : undefined;
    return {
      servers: [
        { binding, transport: 'streamable_http', endpoint: target, authEnv, discover: true },
      ],
      values,
    };
  }

  const argv = parseCommandLine(target);
  if (argv.some((argument, index) => isSecretArgument(argument, argv.slice(0, index))))
    throw createSecretError('The command', 'Add it as a secret variable instead.');
  const [command, ...args] = argv;
  const server: ServerInput = { binding, command, args, inheritEnv: INHERITED_ENV, discover: true };
  for (const { name, value, secret } of variables) {
    if (!variableName.safeParse(name).success)
      throw createRefusal('The name of a variable takes only letters, digits and "_".');
    if (secret) server.envRefs = { ...server.envRefs, [name]: addSecret(name, value) };
    else if (containsSecret(`${name}=${value}`))
      throw createSecretError(name, 'Mark it as a secret.');
    else server.env = { ...server.env, [name]: value };
  }
  return { servers: [server], values };
}

/** Stores `values` as secrets, renaming each one whose name already has another value. */
export async function saveServers(
  { agents, secrets }: Dependencies,
  agentId: string,
  { servers, values }: NewServers,
): Promise<void> {
  const newSecrets: Record<string, string> = {};
  await agents.edit(agentId, async (text, config) => {
    const duplicate = config.mcp.find(({ binding }) => servers.some((s) => s.binding === binding));
    if (duplicate)
      throw createRefusal(`This agent already has a server named ${duplicate.binding}.`);
    const referencedNames = new Set(servers.flatMap(listConnectionSecrets));
    const taken = new Set([...referencedNames, ...listSecretNames(config).keys()]);
    const renamed = new Map<string, string>();
    for (const [preferredName, value] of values) {
      if (!referencedNames.has(preferredName)) continue;
      const name = await secrets.findUnusedName(preferredName, value, taken);
      taken.add(name);
      renamed.set(preferredName, name);
      newSecrets[name] = value;
    }
    const rename = (name: string) => renamed.get(name) ?? name;
    const renameAll = (references: Record<string, string> | undefined) =>
      references &&
      Object.fromEntries(Object.entries(references).map(([to, from]) => [to, rename(from)]));
    const renamedServers = servers.map(({ envRefs, headerRefs, authEnv, ...server }) => ({
      ...server,
      envRefs: renameAll(envRefs),
      headerRefs: renameAll(headerRefs),
      authEnv: authEnv && rename(authEnv),
    }));
    return addServers(text, renamedServers, agentId);
  });
  await secrets.set(newSecrets);
}

export async function addServer(
  dependencies: Dependencies,
  agentId: string,
  form: ServerForm,
): Promise<void> {
  const added = parseServerForm(form);
  parseValue(serverSchema, added.servers[0], 'The server was not added');
  await saveServers(dependencies, agentId, added);
}

/** Gives a server another command line or address. Its variables, keys and tools are unchanged. */
export function retargetServer(
  { agents }: Dependencies,
  { agentId, binding, target }: { agentId: string; binding: string; target: string },
): Promise<void> {
  const { command, args, endpoint } = parseServerForm({ binding, target, token: '', variables: [] })
    .servers[0] as ServerInput;
  return agents.edit(agentId, (text, config) => {
    const { server, fieldPath } = findServer(config, binding);
    if ((server.transport === 'stdio') !== (endpoint === undefined))
      throw createRefusal(
        'To switch between a command and an address, remove the server and add it again.',
      );
    // Parsing expands "~", which must not alter an argument that the operator left as it was.
    const originals = new Map(
      [server.command ?? '', ...server.args].map((argument) => [
        parseCommandLine(formatCommandLine([argument]))[0],
        argument,
      ]),
    );
    const restoreOriginal = (argument: string) => originals.get(argument) ?? argument;
    const changes = {
      command: command && restoreOriginal(command),
      ...((args?.length || server.args.length > 0) && { args: args?.map(restoreOriginal) }),
      endpoint,
    };
    return Object.entries(changes).reduce(
      (edited, [field, value]) => setField(edited, [...fieldPath, field], value),
      text,
    );
  });
}
