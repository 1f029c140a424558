import { z } from 'zod';
import { text, webAddress } from '../../common/variables.js';
import { DEAREST_CLAUDE } from '../prices.js';
import { defineProvider, needs } from '../provider.js';

export const anthropic = defineProvider({
  name: 'anthropic',
  variables: z.object({ ANTHROPIC_API_KEY: text, ANTHROPIC_BASE_URL: webAddress }),

  serviceFor(id, { ANTHROPIC_API_KEY: apiKey, ANTHROPIC_BASE_URL: baseURL }) {
    if (!apiKey && !baseURL) needs("ANTHROPIC_API_KEY, or the model's own provider before its name, as in openai/NAME");
    return {
      title: baseURL ? `The Anthropic API at ${new URL(baseURL).host}` : 'The Anthropic API',
      credentials: 'ANTHROPIC_API_KEY',
      address: 'ANTHROPIC_BASE_URL, which has no /v1',
      unknownPrice: DEAREST_CLAUDE,
      async open() {
        const { default: Anthropic } = await import('@anthropic-ai/sdk');
        const { messagesProtocol } = await import('../messages/index.js');
        // Temporal does the retrying. A gateway that needs no key still gets one, since the SDK insists.
        const options = { apiKey: apiKey ?? 'none', authToken: null, baseURL: baseURL ?? null, maxRetries: 0 };
        return messagesProtocol(new Anthropic(options), id);
      },
    };
  },
});
