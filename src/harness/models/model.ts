import type { LanguageModelV4FunctionTool } from '@ai-sdk/provider';
import type { Config } from '../config/config.ts';
import { type Candidate, listCandidates } from '../config/provider-config.ts';
import { ReinsError } from '../util/errors.ts';
import { computeJsonDigest } from '../util/json.ts';
import type { Gate } from '../policy/gate.ts';
import { Prompt } from './prompt.ts';
import type { RunState } from '../journal/state.ts';
import type { Secrets } from '../config/secrets.ts';
import { type EmbeddedModels, connectModel, getEmbeddedModel, getModelName } from './connect.ts';
import { getBaseUrl, getTimeoutMs } from './endpoint.ts';
import { createFixtureModel } from './fixture.ts';
import { type ModelMetadata, loadModelMetadata } from './prices.ts';
import { ModelFailover } from './failover.ts';
import type { ModelClient } from './stream.ts';
import { toPortableSchema } from './tool-schema.ts';

/** A candidate, loaded for one run. */
export interface Model extends ModelMetadata {
  name: string;
  /** Identifies this model at this URL. */
  source: string;
  client: ModelClient;
  timeoutMs: number | undefined;
  prompt: Prompt;
  /** The tool definitions sent to this model. The same array until they change. */
  getTools(): LanguageModelV4FunctionTool[] | undefined;
}

/** A run's models, for one attempt. */
export interface Models {
  failover: ModelFailover;
  load(candidate: Candidate): Promise<Model>;
  /** Returns the name of the tool that has `wireName`. */
  getToolName(wireName: string): string | undefined;
}

/** Rejects a config with a model that this runtime lacks, or whose cost budget it cannot enforce. */
export async function checkModels(
  { provider, budgets }: Config,
  embedded: EmbeddedModels,
): Promise<void> {
  for (const candidate of listCandidates(provider)) {
    if (candidate.mode === 'embedded') getEmbeddedModel(candidate, embedded);
    if (budgets.maxCostUsd === 0 && typeof candidate.price !== 'string') continue;
    if ((await loadModelMetadata(candidate)).price || budgets.maxCostUsd === 0) continue;
    throw new ReinsError(
      'invalid_input',
      `budgets.maxCostUsd cannot be enforced, because the price of ${getModelName(candidate)} is unknown. Set ${candidate.field}.price, or remove the budget.`,
    );
  }
}

function getSourceId(candidate: Candidate): string {
  const { mode, apiMode, binding, model } = candidate;
  const root = getBaseUrl(candidate);
  return root
    ? computeJsonDigest([mode, apiMode, root.href, model]).slice(0, 12)
    : (binding ?? mode);
}

/** Recomputes only when `state.tools` has changed. */
function memoizeByToolSet<T>(state: RunState, compute: () => T): () => T {
  let cached: { of: RunState['tools']; value: T } | undefined;
  return () => {
    if (cached?.of !== state.tools) cached = { of: state.tools, value: compute() };
    return cached.value;
  };
}

export function createModels(
  state: RunState,
  gate: Gate,
  secrets: Secrets,
  embedded: EmbeddedModels,
): Models {
  const listTools = (portable: boolean) => {
    const tools = [...state.tools.values()]
      .filter(({ name, effect, fault }) => !fault && gate.offers(name, effect))
      .map(({ name, description, inputSchema }) => ({
        type: 'function' as const,
        name: state.wireNames.get(name) ?? name,
        description,
        inputSchema: portable ? toPortableSchema(inputSchema) : inputSchema,
      }));
    return tools.length > 0 ? tools : undefined;
  };
  const load = async (candidate: Candidate): Promise<Model> => {
    const [client, info]: [ModelClient, ModelMetadata] = await Promise.all([
      candidate.mode === 'fixture'
        ? createFixtureModel(candidate, state)
        : connectModel(candidate, secrets, embedded, state.manifest.id),
      loadModelMetadata(candidate),
    ]);
    const source = getSourceId(candidate);
    return {
      ...info,
      get window() {
        const { contextWindow } = client;
        return contextWindow ? Math.min(contextWindow, info.window ?? Infinity) : info.window;
      },
      name: getModelName(candidate),
      source,
      client,
      timeoutMs: getTimeoutMs(candidate),
      prompt: new Prompt(state, source, candidate.images ?? true, secrets),
      getTools: memoizeByToolSet(state, () => listTools(getBaseUrl(candidate) !== undefined)),
    };
  };
  const loaded = new Map<Candidate, Promise<Model>>();
  const getToolNames = memoizeByToolSet(
    state,
    () => new Map([...state.wireNames].map(([name, wire]) => [wire, name])),
  );
  return {
    failover: new ModelFailover(listCandidates(state.agent.config.provider)),
    load(candidate) {
      const model = loaded.get(candidate) ?? load(candidate);
      loaded.set(candidate, model);
      return model;
    },
    getToolName: (wire) => getToolNames().get(wire),
  };
}
