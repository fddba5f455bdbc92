import type { Provider, extractUsage } from '@pydantic/genai-prices';
import type { Candidate } from '../config/provider-config.ts';
import { ReinsError } from '../util/errors.ts';
import type { JsonObject } from '../util/json.ts';
import type { Usage } from '../journal/model-records.ts';
import { getBaseUrl } from './endpoint.ts';

/** Counts under the price library's names, such as `input_audio_tokens`. */
export type TokenDetails = Record<string, number | undefined>;

/** The library's names for the protocols, in the order in which they are tried. */
const API_FLAVORS = ['chat', 'responses', 'anthropic', 'default'];

export interface ModelMetadata {
  /** The cost in dollars of a call made at time `at`. Absent when the price is unknown. */
  price?: ((usage: Usage, at: number, details?: TokenDetails) => number) | undefined;
  /** Reads the provider's raw usage. Absent when the provider is not in the price list. */
  extractUsage?: ((raw: JsonObject) => TokenDetails | undefined) | undefined;
  /** The context window in tokens, if it is known. */
  window?: number | undefined;
}

/** Some servers report more cached tokens than `inputTokens`, so the counts are clamped. */
function splitInputTokens({ inputTokens, cachedTokens = 0, cacheWriteTokens = 0 }: Usage) {
  const read = Math.min(cachedTokens, inputTokens);
  const written = Math.min(cacheWriteTokens, inputTokens - read);
  return { read, written, fresh: inputTokens - read - written };
}

function createExtractor(
  extract: typeof extractUsage,
  provider: Provider,
): ModelMetadata['extractUsage'] {
  const flavors = API_FLAVORS.filter((flavor) =>
    provider.extractors?.some((extractor) => extractor.api_flavor === flavor),
  );
  return (raw) => {
    for (const flavor of flavors) {
      try {
        return extract(provider, { usage: raw, usageMetadata: raw }, flavor).usage;
      } catch {
        // `raw` lacks a field that this flavor requires.
      }
    }
    return undefined;
  };
}

/** Looks up the bundled price list by URL, since a model's name does not identify who bills for it. */
async function lookUpPriceList(candidate: Candidate): Promise<ModelMetadata> {
  const { price, model = '', field } = candidate;
  const root = getBaseUrl(candidate);
  const providerId = typeof price === 'string' ? price : undefined;
  // No local server is listed, so the library need not load.
  if (!providerId && root?.protocol !== 'https:') return {};
  const { calcPrice, extractUsage, findProvider } = await import('@pydantic/genai-prices');
  const provider = findProvider(providerId ? { providerId } : { providerApiUrl: root?.href });
  if (providerId && !provider) {
    throw new ReinsError(
      'invalid_input',
      `${field}.price: there is no price list named "${providerId}". Name one such as "openai", "anthropic" or "google", or give { input, output }.`,
    );
  }
  const getPrice = (usage: TokenDetails, timestamp?: Date) =>
    calcPrice(usage, model, { providerId: provider?.id, timestamp });
  if (!provider) return {};
  const entry = getPrice({});
  const metadata = {
    window: entry?.model.context_window,
    extractUsage: createExtractor(extractUsage, provider),
  };
  if (!entry) return metadata;
  // An entry without rates would yield $0.
  if (entry.model_price.input_mtok === undefined && !model.endsWith(':free')) return metadata;
  return {
    ...metadata,
    price(usage, at, details) {
      const { read, written } = splitInputTokens(usage);
      const tokens = {
        input_tokens: usage.inputTokens,
        cache_read_tokens: read,
        cache_write_tokens: written,
        output_tokens: usage.outputTokens,
      };
      try {
        return (getPrice({ ...details, ...tokens }, new Date(at)) ?? entry).total_price;
      } catch {
        // The library rejects `details` that contradict the totals.
        return (getPrice(tokens, new Date(at)) ?? entry).total_price;
      }
    },
  };
}

/** Configured values take precedence over the price list. */
export async function loadModelMetadata(candidate: Candidate): Promise<ModelMetadata> {
  const { price: rates, contextWindow, mode } = candidate;
  const list = await lookUpPriceList(candidate);
  const window = contextWindow ?? list.window;
  if (typeof rates !== 'object')
    return { ...list, window, price: mode === 'fixture' ? () => 0 : list.price };
  const { input, output, cacheRead = input, cacheWrite = input } = rates;
  return {
    ...list,
    window,
    price(usage) {
      const { fresh, read, written } = splitInputTokens(usage);
      return (
        (fresh * input + read * cacheRead + written * cacheWrite + usage.outputTokens * output) /
        1e6
      );
    },
  };
}
