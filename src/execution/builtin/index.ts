import { NO_USAGE, type Model } from '../../providers/model.js';
import { nextTurn } from './next-turn.js';
import { choosePurpose } from '../../reading/matcher/purpose/index.js';

const FREE = { engine: 'builtin', usage: NO_USAGE };

/** The engine that serves when no language model is set up. It follows `steps`, and hands over rather than guess. */
export function createBuiltinModel(): Model {
  return {
    engine: () => FREE.engine,
    quote: () => ({ inputTokens: 0, inputCostUsd: 0, outputTokens: 0, costPerOutputTokenUsd: 0 }),
    choosePurpose: async (request) => ({ ...FREE, outcome: 'chosen', ...(await choosePurpose(request)) }),
    respond: (request) => Promise.resolve({ ...FREE, ...nextTurn(request) }),
  };
}
