import type { Config } from '../config/config.ts';
import { toMs } from '../config/fields.ts';
import type { Budget, BudgetReason } from './records.ts';

export const BUDGET_REASONS: Record<keyof Budget, BudgetReason> = {
  elapsedMs: 'elapsed_budget_exhausted',
  modelCalls: 'model_budget_exhausted',
  toolCalls: 'tool_budget_exhausted',
  outputBytes: 'output_budget_exhausted',
  steps: 'step_limit',
  tokens: 'token_budget_exhausted',
  costUsd: 'cost_budget_exhausted',
};

const BUDGETS_BY_KIND: Record<'model' | 'tool', (keyof Budget)[]> = {
  model: ['elapsedMs', 'modelCalls', 'steps', 'outputBytes', 'tokens', 'costUsd'],
  tool: ['elapsedMs', 'toolCalls', 'outputBytes'],
};

export function createEmptyBudget(): Budget {
  return {
    elapsedMs: 0,
    modelCalls: 0,
    toolCalls: 0,
    outputBytes: 0,
    steps: 0,
    tokens: 0,
    costUsd: 0,
  };
}

export function getLimits({ budgets }: Config): Budget {
  return {
    elapsedMs: toMs(budgets.maxElapsed),
    modelCalls: budgets.maxModelCalls,
    toolCalls: budgets.maxToolCalls,
    outputBytes: budgets.maxOutputBytes,
    steps: budgets.maxSteps,
    tokens: budgets.maxTokens,
    costUsd: budgets.maxCostUsd,
  };
}

/** The first exhausted budget that prevents another call to a model or a tool. */
export function findExhaustedBudget(
  { limits, used }: { limits: Budget; used: Budget },
  callKind: 'model' | 'tool',
): keyof Budget | undefined {
  return BUDGETS_BY_KIND[callKind].find((key) => limits[key] > 0 && used[key] >= limits[key]);
}
