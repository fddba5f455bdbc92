import type {
  LanguageModelV4ReasoningPart,
  LanguageModelV4StreamPart,
  LanguageModelV4TextPart,
  LanguageModelV4ToolCall,
  LanguageModelV4Usage,
} from '@ai-sdk/provider';
import { type Json, type JsonObject, isObject, getValueAt } from '../util/json.ts';
import { ModelError } from './failure.ts';
import { type FinishStatus, getEventStatus, getFinishStatus } from './finish.ts';

const MAX_REPLY_CHARACTERS = 16 * 2 ** 20;
/** Empty parts add no characters, so their count has a limit of its own. */
const MAX_REPLY_PARTS = 16_384;
/** Where the raw events of the protocols carry their usage. */
const USAGE_PATHS = ['usage', 'message.usage', 'response.usage', 'usageMetadata'];

/** The key in a finish's metadata for opaque data that belongs to the reply's reasoning. */
export const OPAQUE_REASONING = 'opaqueReasoning';

export type TextOrReasoningPart = LanguageModelV4TextPart | LanguageModelV4ReasoningPart;

export interface Reply extends FinishStatus {
  parts: (TextOrReasoningPart | LanguageModelV4ToolCall)[];
  /** The model id that the server reported. */
  servedAs?: string | undefined;
}

/** Accumulates one reply's stream. What it holds stays readable after the stream fails or is aborted. */
export class ReplyBuffer {
  readonly parts: Reply['parts'] = [];
  /** The wire name of each call that has started, by its id. */
  readonly toolNames = new Map<string, string>();
  /** The size of the text, reasoning and arguments so far. */
  byteCount = 0;
  /** The latest usage in the provider's raw events. Output may have followed it. */
  rawUsage: JsonObject | undefined;
  #finish: Extract<LanguageModelV4StreamPart, { type: 'finish' }> | undefined;
  readonly #openParts = new Map<string, TextOrReasoningPart>();
  /** The ids of the calls whose arguments were counted as deltas. */
  readonly #streamedCallIds = new Set<string>();
  readonly #eventStatus: FinishStatus = {};
  #characterCount = 0;
  #servedAs: string | undefined;

  /** The usage of the whole reply, once the provider has finished it. */
  get finalUsage(): LanguageModelV4Usage | undefined {
    const { unified, raw } = this.#finish?.finishReason ?? {};
    // Providers end an interrupted stream with a synthetic finish, which has no raw reason.
    const isSynthetic = unified === 'interrupted' || (unified === 'other' && !raw);
    return isSynthetic ? undefined : this.#finish?.usage;
  }

  /** Throws on an error chunk, and when the reply exceeds a limit. */
  add(chunk: LanguageModelV4StreamPart): void {
    switch (chunk.type) {
      case 'text-start':
      case 'text-delta':
      case 'text-end':
      case 'reasoning-start':
      case 'reasoning-delta':
      case 'reasoning-end': {
        const type = chunk.type.startsWith('text') ? 'text' : 'reasoning';
        const key = `${type} ${chunk.id}`;
        const part: TextOrReasoningPart = this.#openParts.get(key) ?? { type, text: '' };
        if (!this.#openParts.has(key)) this.parts.push(part);
        if (chunk.type.endsWith('-end')) this.#openParts.delete(key);
        else this.#openParts.set(key, part);
        if ('delta' in chunk) {
          this.#countText(chunk.delta);
          part.text += chunk.delta;
        }
        // Signatures and other opaque data are returned to the provider unchanged.
        if (chunk.providerMetadata) part.providerOptions = chunk.providerMetadata;
        break;
      }
      case 'tool-input-start':
        this.toolNames.set(chunk.id, chunk.toolName);
        break;
      case 'tool-input-delta':
        this.#streamedCallIds.add(chunk.id);
        this.#countText(chunk.delta);
        break;
      case 'tool-call':
        if (!this.#streamedCallIds.delete(chunk.toolCallId)) this.#countText(chunk.input);
        if (chunk.providerExecuted) break;
        this.toolNames.set(chunk.toolCallId, chunk.toolName);
        this.parts.push(chunk);
        break;
      case 'raw':
        this.#readEvent(chunk.rawValue as Json);
        break;
      case 'finish':
        this.#finish = chunk;
        break;
      case 'response-metadata':
        this.#servedAs = chunk.modelId ?? this.#servedAs;
        break;
      case 'error':
        throw new ModelError('broken', '', { cause: chunk.error });
      default:
    }
    if (Math.max(this.parts.length, this.toolNames.size) > MAX_REPLY_PARTS)
      throw new ModelError('request', `Its reply is over the limit of ${MAX_REPLY_PARTS} parts.`);
  }

  /** Throws unless the stream ended with a non-error finish from the provider. */
  toReply(): Reply {
    const finish = this.#finish;
    const { unified, raw } = finish?.finishReason ?? {};
    if (!finish || !this.finalUsage || unified === 'error' || raw === 'error')
      throw new ModelError('broken', raw ?? '');
    const opaque = finish.providerMetadata?.[OPAQUE_REASONING];
    if (opaque) {
      const providerOptions = { [OPAQUE_REASONING]: opaque };
      const reasoning = this.parts.find((part) => part.type === 'reasoning');
      if (reasoning) reasoning.providerOptions = providerOptions;
      else this.parts.unshift({ type: 'reasoning', text: '', providerOptions });
    }
    return {
      parts: this.parts.filter(
        (part) => part.type === 'tool-call' || part.text || part.providerOptions,
      ),
      ...getFinishStatus(finish.finishReason),
      ...this.#eventStatus,
      servedAs: this.#servedAs,
    };
  }

  #countText(text: string): void {
    this.byteCount += Buffer.byteLength(text);
    this.#characterCount += text.length;
    if (this.#characterCount > MAX_REPLY_CHARACTERS)
      throw new ModelError('request', 'Its reply is over the limit of 16 MiB.');
  }

  #readEvent(event: Json): void {
    Object.assign(this.#eventStatus, getEventStatus(event));
    const usage = USAGE_PATHS.map((path) => getValueAt(event, path)).find(isObject);
    // Anthropic's later usage has null, or no field, for a count that has not changed.
    for (const [field, value] of Object.entries(usage ?? {}))
      if (value !== null) (this.rawUsage ??= {})[field] = value;
  }
}
