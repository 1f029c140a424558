import { text, webAddress } from '../../common/variables.js';
import { ENTRA_SETTINGS, entraTokens, entraVariables } from '../client-credentials.js';
import { CLOUD_LIMITS } from '../files/allowances.js';
import { DEAREST_CLAUDE } from '../prices.js';
import { defineProvider, needs } from '../provider.js';

export const foundry = defineProvider({
  name: 'foundry',
  variables: entraVariables.extend({
    ANTHROPIC_FOUNDRY_RESOURCE: text,
    ANTHROPIC_FOUNDRY_BASE_URL: webAddress,
    ANTHROPIC_FOUNDRY_API_KEY: text,
  }),

  serviceFor(id, set) {
    const { ANTHROPIC_FOUNDRY_RESOURCE: resource, ANTHROPIC_FOUNDRY_BASE_URL: baseURL } = set;
    if (!resource === !baseURL) needs('one of ANTHROPIC_FOUNDRY_RESOURCE and ANTHROPIC_FOUNDRY_BASE_URL');
    const apiKey = set.ANTHROPIC_FOUNDRY_API_KEY;
    const azureADTokenProvider = apiKey
      ? undefined
      : (entraTokens(set, 'https://ai.azure.com/.default') ?? needs(`ANTHROPIC_FOUNDRY_API_KEY, or ${ENTRA_SETTINGS}`));
    return {
      title: 'Microsoft Foundry',
      credentials: apiKey ? 'ANTHROPIC_FOUNDRY_API_KEY' : "the role of AZURE_CLIENT_ID's app",
      address: resource ? 'ANTHROPIC_FOUNDRY_RESOURCE' : 'ANTHROPIC_FOUNDRY_BASE_URL',
      unknownPrice: DEAREST_CLAUDE,
      fileLimits: CLOUD_LIMITS,
      async open() {
        const { AnthropicFoundry } = await import('@anthropic-ai/foundry-sdk');
        const { messagesProtocol } = await import('../messages/index.js');
        const options = { resource, baseURL, apiKey, azureADTokenProvider, maxRetries: 0 };
        return messagesProtocol(new AnthropicFoundry(options), id);
      },
    };
  },
});
