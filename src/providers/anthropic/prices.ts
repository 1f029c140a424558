import type { ModelTier, Quote, Usage } from '../model.js';
import type { Counts } from './broken-stream.js';

/** In US dollars per million tokens. */
export interface Price {
  input: number;
  output: number;
  /** Applies to the whole request once its prompt passes `aboveTokens`. */
  longPrompt?: { aboveTokens: number; input: number; output: number };
}

export const DEFAULT_MODELS: Record<ModelTier, string> = {
  light: 'claude-haiku-5-5',
  standard: 'claude-sonnet-5-6',
  heavy: 'claude-opus-5-6',
};

const DEAREST: Price = { input: 8, output: 40 };

const LIST_PRICES: Record<string, Price> = {
  'claude-haiku-5-5': { input: 0.1, output: 0.5, longPrompt: { aboveTokens: 100_000, input: 0.5, output: 2.5 } },
  'claude-sonnet-5-6': { input: 2, output: 10 },
  'claude-opus-5-6': { input: 4, output: 20 },
  'claude-fable-5-2': DEAREST,
};

const CACHE_WRITE_FACTOR = 1.25;
const CACHE_READ_FACTOR = 0.1;
const MILLION = 1_000_000;

/** A gateway may wrap an id (`anthropic.claude-…`). An unknown model counts as the dearest, so budgets still bite. */
export function priceOf(model: string, configured: Record<string, Price> = {}): Price {
  const own = Object.entries(configured).find(([id]) => id === model);
  return (own ?? Object.entries(LIST_PRICES).find(([id]) => model.includes(id)))?.[1] ?? DEAREST;
}

function rateAt(price: Price, promptTokens: number): Price {
  return price.longPrompt && promptTokens > price.longPrompt.aboveTokens ? price.longPrompt : price;
}

/** At worst, all of the input is written to the cache. */
export function quoteOf(price: Price, inputTokens: number, outputTokens: number): Quote {
  const rate = rateAt(price, inputTokens);
  return {
    inputTokens,
    inputCostUsd: (inputTokens * rate.input * CACHE_WRITE_FACTOR) / MILLION,
    outputTokens,
    costPerOutputTokenUsd: rate.output / MILLION,
  };
}

export function usageOf(price: Price, usage: Counts): Usage {
  const written = usage.cache_creation_input_tokens ?? 0;
  const read = usage.cache_read_input_tokens ?? 0;
  const rate = rateAt(price, usage.input_tokens + written + read);
  const weightedInput = usage.input_tokens + written * CACHE_WRITE_FACTOR + read * CACHE_READ_FACTOR;
  return {
    inputTokens: usage.input_tokens + written,
    outputTokens: usage.output_tokens,
    cacheReadTokens: read,
    costUsd: (weightedInput * rate.input + usage.output_tokens * rate.output) / MILLION,
  };
}
