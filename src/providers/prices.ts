import type { Quote, Usage } from './model.js';

/** In US dollars per million tokens. */
export interface Price {
  input: number;
  output: number;
  /** Of input that is read from the cache; a tenth of `input` by default. */
  cacheRead?: number;
  /** Applies to the whole request once its prompt passes `aboveTokens`. */
  longPrompt?: { aboveTokens: number; input: number; output: number };
}

/** The tokens of one call. No token is in two of them. */
export interface Counts {
  input: number;
  output: number;
  cacheWrite?: number;
  cacheRead?: number;
}

export const FREE: Price = { input: 0, output: 0 };
// An unknown model counts as the dearest that its service may serve, so that budgets still bite.
export const DEAREST_CLAUDE: Price = { input: 8, output: 40 };
export const DEAREST: Price = { input: 20, output: 75 };

const CLAUDE_PRICES: Record<string, Price> = {
  'claude-haiku-5-5': { input: 0.1, output: 0.5, longPrompt: { aboveTokens: 100_000, input: 0.5, output: 2.5 } },
  'claude-sonnet-5-6': { input: 2, output: 10 },
  'claude-opus-5-6': { input: 4, output: 20 },
  'claude-fable-5-2': DEAREST_CLAUDE,
};

const OPENAI_PRICES = new Map<string, Price>([
  ['gpt-6-astra', { input: 10, output: 50, longPrompt: { aboveTokens: 272_000, ...DEAREST } }],
  ['gpt-6.1-sol', { input: 2, output: 10 }],
  ['gpt-6.1-terra', { input: 1, output: 5 }],
  ['gpt-6-luna', { input: 0.1, output: 0.5 }],
  ['gpt-5.6-sol', { input: 4, output: 20 }],
  ['gpt-5.6-terra', { input: 2, output: 12 }],
  ['gpt-5.6-luna', { input: 0.2, output: 1.2 }],
  ['gpt-5.5', { input: 5, output: 30 }],
  ['gpt-5', { input: 1.25, output: 10 }],
  ['gpt-5-mini', { input: 0.25, output: 2 }],
  ['gpt-5-nano', { input: 0.05, output: 0.4 }],
  ['gpt-4.1', { input: 2, output: 8, cacheRead: 0.5 }],
  ['gpt-4o-mini', { input: 0.15, output: 0.6, cacheRead: 0.075 }],
]);

const CACHE_WRITE_FACTOR = 1.25;
const CACHE_READ_FACTOR = 0.1;
const MILLION = 1_000_000;

/** Clouds wrap Claude's ids (`eu.anthropic.claude-…`). OpenAI's must match whole, since a longer one may cost far more. */
export function listPriceOf(id: string): Price | undefined {
  const claude = Object.entries(CLAUDE_PRICES).find(([name]) => id.includes(name));
  return claude?.[1] ?? OPENAI_PRICES.get(id.replace(/-\d{4}-\d\d-\d\d$/, ''));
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

export function usageOf(price: Price, { input, output, cacheWrite = 0, cacheRead = 0 }: Counts): Usage {
  const rate = rateAt(price, input + cacheWrite + cacheRead);
  const fresh = (input + cacheWrite * CACHE_WRITE_FACTOR) * rate.input;
  const cached = cacheRead * (rate.cacheRead ?? rate.input * CACHE_READ_FACTOR);
  return {
    inputTokens: input + cacheWrite,
    outputTokens: output,
    cacheReadTokens: cacheRead,
    costUsd: (fresh + cached + output * rate.output) / MILLION,
  };
}
