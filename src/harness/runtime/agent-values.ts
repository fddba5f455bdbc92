// The other way to a snapshot: from values that a program already holds.
import type { Budget } from '../journal/records.ts';
import type { Tool } from '../tools/define-tool.ts';
import type { ConfigInput } from '../config/config.ts';

export interface AgentValues {
  name?: string;
  instructions?: string;
  /** Keys of the runtime's models. The first is asked, and the rest are its fallbacks. */
  models: [string, ...string[]];
  /** Some of the runtime's tools. */
  tools?: Tool[];
  policy?: ConfigInput['policy'];
  limits?: Partial<Budget>;
  workingDir?: string;
}

/** The config that says the same, so that both ways give one snapshot and one fingerprint. */
export function buildConfig({
  name,
  instructions,
  models,
  tools = [],
  policy,
  limits = {},
}: AgentValues): ConfigInput {
  const [first, ...rest] = models;
  const embedded = (binding: string) => ({ mode: 'embedded' as const, binding });
  return {
    schemaVersion: 1,
    profile: { name, systemPrompt: instructions },
    provider: { ...embedded(first), ...(rest.length > 0 && { fallbacks: rest.map(embedded) }) },
    tools: tools.map(({ descriptor }) => descriptor.name),
    policy,
    budgets: {
      maxElapsed: limits.elapsedMs && `${limits.elapsedMs}ms`,
      maxModelCalls: limits.modelCalls,
      maxToolCalls: limits.toolCalls,
      maxOutputBytes: limits.outputBytes,
      maxSteps: limits.steps,
      maxTokens: limits.tokens,
      maxCostUsd: limits.costUsd,
    },
  };
}
