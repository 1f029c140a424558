import { NO_USAGE, type Model } from '../../providers/model.js';
import { nextTurn } from './next-turn.js';
import { matchRequests } from '../../reading/index.js';

const FREE = { engine: 'builtin', usage: NO_USAGE };

/** The engine that serves when no language model is set up. It follows `steps`, and hands over rather than guess. */
export function createBuiltinModel(): Model {
  return {
    engine: () => FREE.engine,
    quote: () => ({ inputTokens: 0, inputCostUsd: 0, outputTokens: 0, costPerOutputTokenUsd: 0 }),
    choosePurpose: async ({ thread, ...task }) => {
      const [first] = await matchRequests({ ...task, post: { thread, documents: [], pictures: [] } });
      return { ...FREE, outcome: 'chosen', purpose: first?.purpose, reason: first?.reason ?? '' };
    },
    respond: (request) => Promise.resolve({ ...FREE, ...nextTurn(request) }),
  };
}
