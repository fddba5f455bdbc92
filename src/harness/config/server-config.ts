import { z } from 'zod';
import {
  createDurationField,
  effect,
  httpUrl,
  isLoopback,
  createLabelField,
  optionalPath,
  optionalText,
  pathText,
  version,
  optionalVariableName,
  plainHeaders,
  createSortedSetField,
  stringMap,
  variableName,
} from './fields.ts';

const createDottedPathField = (description: string) =>
  optionalText.describe(`A dotted path into the structured result: ${description}.`);

/** How a tool's success becomes an artifact. Tools of every kind take these fields. */
export const artifactFields = {
  artifactType: optionalText.describe('If set, each success makes an artifact of this type.'),
  artifactSchemaVersion: createLabelField('v1').describe(
    'A label that is stored with the artifact.',
  ),
  artifactProvenance: z
    .enum(['observed', 'verified'])
    .default('observed')
    .describe('How far the result is trusted.'),
  externalIdField: createDottedPathField('the id of what was made'),
  subjectExternalIdField: createDottedPathField('the external id of what was checked'),
  subjectArtifactIdField: createDottedPathField('the artifact id of what was checked'),
  verificationStatusField: createDottedPathField('"passed" or "failed"'),
};

const boundRead = {
  tool: z.string().min(1).describe("One of the agent's read tools."),
  arguments: z
    .record(z.string(), z.string())
    .default({})
    .describe("Each of the read's arguments, and the write's argument that fills it."),
};

/** The reads that preview a write, and that check it when its outcome is unknown. */
export const changeFields = {
  preview: z
    .strictObject({
      ...boundRead,
      resultField: createDottedPathField('the present content. Absent: the whole result'),
      contentField: z.string().min(1).describe("The write's argument that holds the new content."),
    })
    .optional()
    .describe('Shows a diff at approval. The workspace and filesystem servers need none.'),
  check: z
    .strictObject(boundRead)
    .optional()
    .describe('A read that tells whether the write happened.'),
};

export type ArtifactMapping = z.output<z.ZodObject<typeof artifactFields>>;

/** Extracts the mapping from a tool's entry, if it has an `artifactType`. */
export function getArtifactMapping(tool: ArtifactMapping): ArtifactMapping | undefined {
  return tool.artifactType ? z.object(artifactFields).parse(tool, { jitless: true }) : undefined;
}

/** These fields define a child process's whole environment. */
export const environmentFields = {
  env: stringMap.describe(
    'Literal variables. The program gets env, envRefs and inheritEnv, and nothing else.',
  ),
  envRefs: z
    .record(z.string(), variableName)
    .default({})
    .describe("Secrets: the program's variable name to yours."),
  inheritEnv: createSortedSetField(variableName).describe(
    'Variables passed through as they are, such as PATH.',
  ),
};

export const toolName = z
  .string()
  .trim()
  .max(256)
  .regex(/^[\w-]+(\.[\w-]+)*$/, 'must be letters, digits, "_" and "-", joined by dots')
  .refine(
    (name) => !name.startsWith('reins.'),
    'must not start with "reins.", which names built-in tools',
  );

const tool = z
  .strictObject({
    name: toolName.describe('The name that policy and the timeline use, such as "files.write".'),
    remoteName: optionalText.describe("The server's name for the tool. Absent: the same name."),
    version,
    effect: effect.describe('read may run again. write is journalled first and never repeated.'),
    enabled: z
      .boolean()
      .optional()
      .describe('false: the agent does not get it, even with discover.'),
    description: optionalText.describe("Overrides the server's description."),
    ...artifactFields,
    ...changeFields,
  })
  .transform((value) => ({ ...value, remoteName: value.remoteName ?? value.name }));

export const serverSchema = z
  .strictObject({
    binding: toolName.describe('A unique name for this server.'),
    version: z.int().min(1).default(1).describe('A label of your own.'),
    serverId: optionalText.describe("If set, must equal the server's own name."),
    transport: z
      .enum(['stdio', 'streamable_http', 'http'])
      .default('stdio')
      .transform((transport) =>
        transport === 'stdio' ? ('stdio' as const) : ('streamable_http' as const),
      )
      .describe('http is another spelling of streamable_http.'),
    command: optionalPath.describe(
      'The program to start, without a shell. "reins" means this program.',
    ),
    args: z.array(pathText).default([]).describe("The program's arguments."),
    cwd: optionalPath.describe("The server's folder, relative to the run's working folder."),
    ...environmentFields,
    endpoint: httpUrl
      .optional()
      .describe('The address of an HTTP server. Plain http only on loopback.'),
    headers: plainHeaders.describe('Extra request headers. Not for secrets.'),
    headerRefs: z
      .record(z.string().regex(/^[\w-]+$/), variableName)
      .default({})
      .describe("Secret headers, such as X-API-Key: the header's name to your variable's."),
    authEnv: optionalVariableName.describe('The name of the variable that holds a bearer token.'),
    timeout: createDurationField('60s').describe('The time limit of one call. Absent: "60s".'),
    discover: z
      .boolean()
      .default(false)
      .describe('Also offer every other tool of the server, as a write.'),
    tools: z.array(tool).default([]).describe("The server's tools that the agent gets."),
  })
  .superRefine((server, context) => {
    const addIssue = (field: string, message: string) =>
      context.addIssue({ code: 'custom', path: [field], message });
    if (server.transport === 'stdio') {
      if (!server.command) addIssue('command', 'is required for a stdio server');
      if (server.endpoint) addIssue('endpoint', 'needs "transport": "streamable_http"');
      return;
    }
    if (server.command) addIssue('command', 'is only for a stdio server');
    const url = URL.parse(server.endpoint ?? '');
    if (!url) addIssue('endpoint', 'is required for an HTTP server');
    else if (url.protocol === 'http:' && !isLoopback(url.hostname))
      addIssue('endpoint', 'must use https, unless it is on loopback');
  });

export type ServerConfig = z.output<typeof serverSchema>;

export const listEnabledTools = ({ tools }: Pick<ServerConfig, 'tools'>) =>
  tools.filter(({ enabled }) => enabled !== false);

export function listServerSecrets({ envRefs, headerRefs, authEnv }: ServerConfig): string[] {
  return [...Object.values(envRefs), ...Object.values(headerRefs), ...(authEnv ? [authEnv] : [])];
}
