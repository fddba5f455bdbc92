// Counts and prices one request, from the provider's report where there is one.
import type { LanguageModelV4Usage } from '@ai-sdk/provider';
import { type JsonObject, getValueAt } from '../util/json.ts';
import { TOKENS_PER_BYTE } from './compaction.ts';
import type { Usage } from '../journal/model-records.ts';
import type { Model } from './model.ts';
import type { TokenDetails } from './prices.ts';
import type { ReplyBuffer } from './reply-buffer.ts';

/** A server's count can be missing, negative or non-numeric. */
const toCount = (value: unknown) =>
  typeof value === 'number' && Number.isFinite(value) && value > 0 ? Math.ceil(value) : 0;

const sumCounts = (raw: JsonObject, ...paths: string[]) =>
  paths.reduce((sum, path) => sum + toCount(getValueAt(raw, path)), 0);

function buildUsage(input: unknown, output: unknown, read: unknown, written: unknown): Usage {
  const usage: Usage = { inputTokens: toCount(input), outputTokens: toCount(output) };
  if (toCount(read)) usage.cachedTokens = toCount(read);
  if (toCount(written)) usage.cacheWriteTokens = toCount(written);
  return usage;
}

/** The packages convert usage only at the finish. Each protocol has its own field names, so the sums do not overlap. */
function parseInterimUsage(raw: JsonObject): Usage {
  const anthropicRead = sumCounts(raw, 'cache_read_input_tokens');
  const written = sumCounts(raw, 'cache_creation_input_tokens');
  return buildUsage(
    sumCounts(raw, 'prompt_tokens', 'promptTokenCount') ||
      sumCounts(raw, 'input_tokens') + anthropicRead + written,
    sumCounts(raw, 'completion_tokens', 'candidatesTokenCount', 'thoughtsTokenCount') ||
      sumCounts(raw, 'output_tokens'),
    anthropicRead ||
      sumCounts(
        raw,
        'prompt_tokens_details.cached_tokens',
        'input_tokens_details.cached_tokens',
        'cachedContentTokenCount',
      ),
    written,
  );
}

function convertFinalUsage({ inputTokens: input, outputTokens }: LanguageModelV4Usage): Usage {
  return buildUsage(input.total, outputTokens.total, input.cacheRead, input.cacheWrite);
}

/** What the provider reported. A count of 0 means that it reported none. */
function getReportedUsage(
  model: Model,
  { finalUsage, rawUsage }: Pick<ReplyBuffer, 'finalUsage' | 'rawUsage'>,
): { usage: Usage; details?: TokenDetails | undefined } {
  const raw = (finalUsage?.raw ?? rawUsage) as JsonObject | undefined;
  const base = finalUsage ? convertFinalUsage(finalUsage) : parseInterimUsage(raw ?? {});
  if (!raw) return { usage: base };
  const extracted = model.extractUsage?.(raw);
  // An extractor that finds fewer input tokens than the package belongs to another protocol.
  const details = toCount(extracted?.input_tokens) >= base.inputTokens ? extracted : undefined;
  const inputTokens = details?.input_tokens ?? base.inputTokens;
  // Some servers omit reasoning from `completion_tokens`. The total shows whether this one does.
  const totalOutput = sumCounts(raw, 'total_tokens') - inputTokens;
  const reasoning = sumCounts(raw, 'completion_tokens_details.reasoning_tokens');
  const outputTokens = Math.max(
    base.outputTokens + (reasoning > base.outputTokens ? reasoning : 0),
    totalOutput > 0 ? totalOutput : (details?.output_tokens ?? 0),
  );
  const read = details?.cache_read_tokens || base.cachedTokens;
  const written = details?.cache_write_tokens || base.cacheWriteTokens;
  return { usage: buildUsage(inputTokens, outputTokens, read, written), details };
}

/**
 * The usage of the request made at `requestedAt`, of which `buffer` has been received. Whatever the
 * provider has not reported is estimated from the size of the text.
 */
export function getUsage(
  model: Model,
  buffer: Pick<ReplyBuffer, 'finalUsage' | 'rawUsage' | 'byteCount'>,
  requestedAt: number,
): Usage {
  const { usage, details } = getReportedUsage(model, buffer);
  const { finalUsage, byteCount } = buffer;
  if (finalUsage && usage.inputTokens > 0)
    return model.price ? { ...usage, costUsd: model.price(usage, requestedAt, details) } : usage;
  const estimatedOutput = Math.ceil(byteCount * TOKENS_PER_BYTE);
  const estimate: Usage = {
    ...usage,
    inputTokens:
      usage.inputTokens || Math.ceil(model.prompt.bytes(model.getTools()) * TOKENS_PER_BYTE),
    outputTokens: finalUsage
      ? usage.outputTokens || estimatedOutput
      : Math.max(usage.outputTokens, estimatedOutput),
    estimated: true,
  };
  if (model.price) estimate.estimatedCostUsd = model.price(estimate, requestedAt, details);
  return estimate;
}
