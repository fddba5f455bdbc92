import { z } from 'zod';
import {
  createDurationField,
  httpUrl,
  optionalText,
  optionalVariableName,
  plainHeaders,
} from './fields.ts';

const turn = z.strictObject({
  text: z.string().optional().describe('What the model says.'),
  calls: z
    .array(
      z.strictObject({
        tool: z.string().describe('Its dotted name.'),
        arguments: z.record(z.string(), z.json()).default({}).describe('Passed as they are.'),
      }),
    )
    .default([])
    .describe('The tools that it calls.'),
  delayMs: z.int().min(0).max(600_000).default(0).describe('How long the turn takes to stream.'),
});

const createRateField = (unit: string) =>
  z.number().min(0).describe(`Dollars per million ${unit}.`);

const rates = z.strictObject({
  input: createRateField('input tokens'),
  output: createRateField('output tokens'),
  cacheRead: createRateField('tokens read from the cache. Absent: as input').optional(),
  cacheWrite: createRateField('tokens written to the cache. Absent: as input').optional(),
});

const candidateFields = {
  mode: z
    .enum(['fixture', 'openai', 'anthropic', 'google', 'embedded'])
    .describe(
      'fixture: deterministic and offline. openai: OpenAI or a compatible server. anthropic: Claude. google: Gemini. embedded: a model given to createRuntime.',
    ),
  binding: optionalText.describe("A label. For embedded, the model's key in createRuntime."),
  model: optionalText.describe("The provider's id for the model."),
  baseUrl: z
    .union([z.literal('').transform(() => undefined), httpUrl], 'must be an http or https address')
    .optional()
    .describe(
      "With or without a trailing /v1. A longer path is taken as given, less any call's own ending such as /chat/completions.",
    ),
  apiKeyEnv: optionalVariableName.describe(
    'The name of the variable that holds the key. A local server may need none.',
  ),
  apiMode: z
    .enum(['chat_completions', 'responses'])
    .default('chat_completions')
    .describe('Which OpenAI API to call.'),
  headers: plainHeaders.describe('Extra request headers. Not for secrets.'),
  temperature: z.number().min(0).max(2).optional().describe("Absent: the model's default."),
  reasoning: z
    .enum(['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'])
    .optional()
    .describe("How hard the model thinks. Absent: the model's default."),
  images: z.boolean().optional().describe('false: never show the model images from tools.'),
  contextWindow: z
    .int()
    .min(256)
    .optional()
    .describe('In tokens. Absent: from the price list, or learnt when a request is too long.'),
  price: z
    .union([rates, z.string().min(1)], 'must be { input, output } or the name of a price list')
    .optional()
    .describe(
      'Dollars per million tokens, or whose prices apply, such as "openai". Absent: by the address.',
    ),
  maxRetries: z
    .int()
    .min(0)
    .max(20)
    .optional()
    .describe('How often to repeat a request that failed for a passing reason. Absent: 4.'),
  timeout: z
    .union([z.int(), z.string()], 'must be a duration such as "90s", or whole nanoseconds')
    .pipe(z.any().pipe(createDurationField('5m')))
    .optional()
    .describe('How long the model may stay silent. Absent: "5m", and no limit if embedded.'),
  script: z.array(turn).optional().describe("The fixture's turns, in order."),
};

const candidateSchema = z.strictObject(candidateFields);

/** One model that a run may call: its provider, or one of the fallbacks. */
export type CandidateConfig = z.output<typeof candidateSchema>;

function checkCandidate(candidate: CandidateConfig, context: z.RefinementCtx): void {
  const addIssue = (field: string, message: string) =>
    context.addIssue({ code: 'custom', path: [field], message });
  const { mode } = candidate;
  if (mode === 'embedded' && !candidate.binding)
    addIssue('binding', 'is required for an embedded model');
  if (mode !== 'fixture' && candidate.script)
    addIssue('script', 'is only for the fixture provider');
  if (mode === 'fixture' || mode === 'embedded') return;
  if (!candidate.model) addIssue('model', `is required for the ${mode} provider`);
  if (!candidate.baseUrl && !candidate.apiKeyEnv)
    addIssue('apiKeyEnv', 'is required, unless baseUrl names a server that needs no key');
  if (mode !== 'openai' && candidate.apiMode === 'responses')
    addIssue('apiMode', 'is only for the openai provider');
}

export const providerSchema = z
  .strictObject({
    ...candidateFields,
    responseFormat: z
      .enum(['none', 'json_object'])
      .default('none')
      .describe('json_object asks for answers in JSON.'),
    fallbacks: z
      .array(candidateSchema.superRefine(checkCandidate))
      .max(8)
      .optional()
      .describe('Further providers, tried in order when this one fails.'),
  })
  .superRefine(checkCandidate);

export type ProviderConfig = z.output<typeof providerSchema>;

export interface Candidate extends CandidateConfig {
  /** Its path in the config, for error messages. */
  field: string;
}

/** The provider and then its fallbacks. An existing `field` of `provider` is preserved. */
export function listCandidates(
  provider: CandidateConfig & Pick<ProviderConfig, 'fallbacks'>,
): [Candidate, ...Candidate[]] {
  const { fallbacks = [], ...first } = provider;
  return [
    { field: 'provider', ...first },
    ...fallbacks.map((fallback, index) => ({ ...fallback, field: `provider.fallbacks[${index}]` })),
  ];
}
