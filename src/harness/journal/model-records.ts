// The records of requests to a model. Like all records, they are a stored format.
import type {
  LanguageModelV4ReasoningPart,
  LanguageModelV4TextPart,
  SharedV4ProviderOptions,
} from '@ai-sdk/provider';
import type { Effect } from '../config/config.ts';
import type { JsonObject } from '../util/json.ts';
import type { StoredArtifact } from './records.ts';

export interface CallPart {
  type: 'call';
  /** Our id for the invocation. */
  id: string;
  /** The provider's id, which its result must carry. */
  callId: string;
  tool: string;
  arguments: JsonObject;
  /** In a fork's history: the call's original effect, if the fork's own tool has another. */
  effect?: Effect;
  /** The model's raw input, if it was not a complete JSON object. Such a call never runs. */
  malformed?: string;
  providerOptions?: SharedV4ProviderOptions;
}

export type ReplyPart = LanguageModelV4TextPart | LanguageModelV4ReasoningPart | CallPart;

export interface Usage {
  inputTokens: number;
  outputTokens: number;
  /** The part of the input that came from the provider's cache. */
  cachedTokens?: number;
  /** The part of the input that was written to the provider's cache. */
  cacheWriteTokens?: number;
  /** Absent when the price is unknown, or the tokens are estimated. */
  costUsd?: number;
  /** The server reported no final usage, so some of the tokens are estimated from the size of the text. */
  estimated?: true;
  /** What the estimated tokens would cost. A cost budget counts it. */
  estimatedCostUsd?: number;
}

export interface Compaction {
  upTo: number;
  summary: string;
  /** Each result of the step at `upTo` is truncated to this many characters. */
  excerpt?: number;
}

/** `stopped`: a pause, a cancel or an interrupt. `budget`: a budget was exhausted during the stream. */
export type InterruptionCause = 'stopped' | 'budget' | 'failed';

export type ModelRecordBody =
  /** `estimate` is the usage of the input. It is charged if no outcome is ever recorded. */
  | { type: 'model_requested'; model?: string; estimate?: Usage }
  /** A request that may be billed ended without a usable reply. The model is never shown its text. */
  | {
      type: 'model_interrupted';
      cause: InterruptionCause;
      text: string;
      reasoning: string;
      /** The tools of the calls that it had started. None of them ran. */
      tools?: string[];
      usage: Usage;
      bytes: number;
      model: string;
    }
  | {
      type: 'model_replied';
      parts: ReplyPart[];
      usage: Usage;
      bytes: number;
      /** The reply ended at a token limit or a content filter. Its last call never runs. */
      cutOff?: true;
      /** The provider's reason for refusing or abandoning the reply. Its calls never run. */
      refused?: string;
      /** Why a hook blocked the reply. Its calls never run, and its text is not an answer. */
      blocked?: string;
      artifacts?: StoredArtifact[];
      /** The requested model, as the config names it. */
      model?: string;
      /** The model name that the server reported, if it differs. */
      servedAs?: string;
      /** Identifies the model and address. Opaque data in `parts` is sent back only there. */
      source?: string;
      /** The size of the request, if it was measured. */
      requestBytes?: number;
    }
  /** A request got no usable reply. With `retryInMs` the same model is retried, otherwise the next one is used. */
  | {
      type: 'model_errored';
      message: string;
      retryInMs?: number;
      source?: string;
      /** A request of this size is too long for the model, which may have reported its window. */
      tooLong?: { requestBytes: number; window?: number };
      /** The request had images, and the next one omits them. */
      imagesRefused?: true;
      /** The model no longer accepts its own signed reasoning, so all earlier reasoning is omitted. */
      reasoningRefused?: true;
    }
  /** Later requests contain `summary` instead of the messages before index `upTo`. */
  | ({ type: 'compacted' } & Compaction)
  /** Even the fully compacted conversation is too long for the model. The next attempt starts from the uncompacted one. */
  | { type: 'context_overflowed'; message: string };
