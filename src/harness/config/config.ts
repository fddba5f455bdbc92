import { z } from 'zod';
import { commandSchema, onWaitSchema } from './command-config.ts';
import {
  createDurationField,
  effect,
  exactText,
  createLabelField,
  optionalText,
  pathText,
  version,
  createSortedSetField,
} from './fields.ts';
import { pluginSchema } from './plugin-config.ts';
import { providerSchema } from './provider-config.ts';
import { artifactFields, changeFields, serverSchema } from './server-config.ts';

const completion = z
  .strictObject({
    mode: z
      .enum([
        'solution_delivered',
        'action_with_verification',
        'pipeline_verification',
        'observed_remote_branch',
      ])
      .default('solution_delivered')
      .describe('What must exist before the run counts as succeeded.'),
    version,
    parameters: z
      .strictObject({
        artifactType: optionalText.describe('For solution_delivered and observed_remote_branch.'),
        actionType: optionalText.describe('The artifact type of an action.'),
        verificationType: optionalText.describe('The artifact type of a verification.'),
      })
      .prefault({})
      .describe('The artifact types that the mode looks for.'),
  })
  .describe('The completion contract, checked whenever the model answers in text.');

const profile = z
  .strictObject({
    name: createLabelField('agent').describe('The name shown for this agent and its runs.'),
    version,
    systemPrompt: exactText.describe("The agent's instructions."),
    maxTokens: z
      .int()
      .min(0)
      .default(0)
      .describe("Output tokens per model call. 0: the provider's default."),
    summaryArtifactType: createLabelField('report.summary').describe(
      'The type of the artifact made from the final text.',
    ),
    completion: completion.prefault({}),
  })
  .transform((value) => {
    const { mode, parameters: declared } = value.completion;
    const defaults = {
      solution_delivered: { artifactType: value.summaryArtifactType },
      action_with_verification: { actionType: 'action', verificationType: 'verification' },
      pipeline_verification: {
        actionType: 'pipeline.run',
        verificationType: 'pipeline.verification',
      },
      observed_remote_branch: { artifactType: 'scm.branch' },
    }[mode];
    const parameters: typeof declared = {
      artifactType: declared.artifactType ?? defaults.artifactType,
      actionType: declared.actionType ?? defaults.actionType,
      verificationType: declared.verificationType ?? defaults.verificationType,
    };
    return { ...value, completion: { ...value.completion, parameters } };
  });

const rule = z.strictObject({
  tool: z.string().min(1).describe('A glob over tool names, such as "files.*".'),
  arguments: z
    .record(z.string(), pathText.min(1))
    .default({})
    .describe('Globs by argument name. All must match. A path is resolved before it is matched.'),
  action: z.enum(['allow', 'ask', 'deny']).describe('deny beats ask, and ask beats allow.'),
});

const policy = z
  .strictObject({
    mode: z
      .enum(['restrict', 'allow-all', 'ask'])
      .default('restrict')
      .describe(
        'Decides what no rule matches. restrict: only the allowed effects, by default reads. ask: reads run and writes wait for approval. allow-all: everything runs.',
      ),
    allowedTools: createSortedSetField(z.string().min(1)).describe(
      'Tool names or globs. Empty: any tool.',
    ),
    allowedEffects: createSortedSetField(effect).describe(
      'Empty: any effect, but under restrict only reads.',
    ),
    allowedRoots: createSortedSetField(pathText.min(1)).describe(
      'Folders that every path argument must lie under.',
    ),
    pathFields: createSortedSetField(z.string().min(1)).describe('The arguments that are paths.'),
    rules: z
      .array(rule)
      .default([])
      .describe('Exceptions to the mode. None lifts the allowed lists.'),
  })
  .superRefine(({ allowedRoots, pathFields }, context) => {
    if (allowedRoots.length > 0 === pathFields.length > 0) return;
    const [present, missing] =
      allowedRoots.length > 0 ? ['allowedRoots', 'pathFields'] : ['pathFields', 'allowedRoots'];
    context.addIssue({
      code: 'custom',
      path: [present],
      message: `has no effect without ${missing}`,
    });
  });

const createLimitField = (fallback: number, description: string) =>
  z
    .int()
    .min(0)
    .optional()
    .transform((value) => value || fallback)
    .describe(`${description} Absent or 0: ${fallback}.`);

const budgets = z
  .strictObject({
    maxElapsed: createDurationField('1h', 1).describe(
      'Active time, such as "90s", or nanoseconds. Absent or 0: 1 hour.',
    ),
    maxModelCalls: createLimitField(400, 'Requests to a model, retries included.'),
    maxToolCalls: createLimitField(1000, 'Calls sent to tools.'),
    maxOutputBytes: createLimitField(64 * 2 ** 20, 'Bytes of model and tool output.'),
    maxSteps: createLimitField(300, 'Replies from the model.'),
    maxTokens: createLimitField(20_000_000, 'Input and output tokens over all calls.'),
    maxCostUsd: z
      .number()
      .min(0)
      .default(0)
      .describe('Dollars spent on models. Absent or 0: no limit.'),
  })
  .describe('Limits over the whole run. An exhausted one waits for a top-up.');

const queue = z
  .strictObject({
    concurrency: z
      .int()
      .min(1)
      .max(64)
      .default(1)
      .describe("How many of this agent's detached runs are driven at once."),
  })
  .describe('For runs that were queued with --detach.');

const childAgent = z.strictObject({
  name: z
    .string()
    .regex(/^[\w-]{1,50}$/, 'must be up to 50 letters, digits, "_" and "-"')
    .describe('The model calls it as the tool agents.<name>.'),
  description: optionalText.describe('Tells the model what the agent is for.'),
  config: z
    .union([z.string().min(1), z.record(z.string(), z.unknown())])
    .describe('A config file, relative to this one, or the config itself.'),
  configPath: z
    .string()
    .optional()
    .describe('Set by Reins: the file that the config was read from.'),
});

export const configSchema = z
  .strictObject({
    $schema: z.string().optional(),
    schemaVersion: z.literal(1).describe('The version of this format.'),
    profile: profile.prefault({}).describe('Who the agent is, and when it is done.'),
    provider: providerSchema.describe('The model.'),
    policy: policy.prefault({}).describe('Which calls run, wait for approval or are denied.'),
    budgets: budgets.prefault({}),
    tools: z
      .array(
        z.union([
          z.string().min(1),
          z.strictObject({
            name: z.string().min(1).describe("A tool's name, or a glob."),
            ...artifactFields,
            ...changeFields,
          }),
        ]),
      )
      .default([])
      .describe(
        `Globs over the runtime's own tools, or objects with a name and an artifact mapping. "reins.ask_operator" lets the agent ask you questions.`,
      ),
    plugins: z.array(pluginSchema).default([]).describe('Installed plugins whose tools it gets.'),
    agents: z
      .array(childAgent)
      .max(16)
      .default([])
      .describe('Other agents that this one may give tasks to.'),
    mcp: z.array(serverSchema).default([]).describe('MCP servers, and the tools taken from each.'),
    commands: z.array(commandSchema).default([]).describe('Programs that it may run, as tools.'),
    foldRefires: z
      .boolean()
      .default(false)
      .describe('An event with the source and externalId of an unfinished run joins that run.'),
    queue: queue.prefault({}),
    onWait: onWaitSchema.optional(),
  })
  .superRefine((config, context) => {
    const seen = new Set<string>();
    const checkUnique = (kind: string, name: string, path: (string | number)[]) => {
      if (seen.has(`${kind} ${name}`)) {
        context.addIssue({ code: 'custom', path, message: `the ${kind} "${name}" is named twice` });
      }
      seen.add(`${kind} ${name}`);
    };
    config.plugins.forEach((plugin, i) => {
      checkUnique('plugin', plugin.id, ['plugins', i, 'id']);
      plugin.tools.forEach((tool, j) =>
        checkUnique('tool', tool.name, ['plugins', i, 'tools', j, 'name']),
      );
    });
    config.commands.forEach(({ name }, i) => checkUnique('tool', name, ['commands', i, 'name']));
    config.mcp.forEach((server, i) => {
      checkUnique('binding', server.binding, ['mcp', i, 'binding']);
      server.tools.forEach((tool, j) =>
        checkUnique('tool', tool.name, ['mcp', i, 'tools', j, 'name']),
      );
    });
  })
  .transform(({ $schema, ...config }) => config);

/** A config before normalisation. */
export type ConfigInput = z.input<typeof configSchema>;
/** A normalised config: every default explicit, durations in nanoseconds. It is valid input too. */
export type Config = z.output<typeof configSchema>;
export type Policy = Config['policy'];
export type Effect = z.output<typeof effect>;

/** The JSON Schema of a config file, for editors. */
export function buildConfigJsonSchema(): object {
  return z.toJSONSchema(configSchema, { io: 'input', target: 'draft-7', unrepresentable: 'any' });
}
