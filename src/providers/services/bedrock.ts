import { z } from 'zod';
import { text, webAddress } from '../../common/variables.js';
import { CLOUD_LIMITS } from '../files/allowances.js';
import { DEAREST_CLAUDE } from '../prices.js';
import { defineProvider, needs, requirePackages } from '../provider.js';

/** An inference profile, an ARN or a versioned id. Only Bedrock's runtime endpoint knows these. */
const RUNTIME_ID = /^arn:|^[a-z-]+\.anthropic\.|-v\d+(:\d+)?$/;

export const bedrock = defineProvider({
  name: 'bedrock',
  variables: z.object({
    AWS_REGION: text,
    AWS_DEFAULT_REGION: text,
    AWS_BEARER_TOKEN_BEDROCK: text,
    AWS_ACCESS_KEY_ID: text,
    AWS_SECRET_ACCESS_KEY: text,
    AWS_SESSION_TOKEN: text,
    ANTHROPIC_BEDROCK_BASE_URL: webAddress,
    ANTHROPIC_BEDROCK_MANTLE_BASE_URL: webAddress,
  }),

  serviceFor(id, set) {
    const { ANTHROPIC_BEDROCK_BASE_URL: runtimeUrl, ANTHROPIC_BEDROCK_MANTLE_BASE_URL: mantleUrl } = set;
    const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = set;
    const awsRegion = set.AWS_REGION ?? set.AWS_DEFAULT_REGION ?? needs('AWS_REGION');
    requirePackages('@anthropic-ai/bedrock-sdk');
    // A deployment that has set one address means its mail to go there.
    const isRuntime = !runtimeUrl === !mantleUrl ? RUNTIME_ID.test(id) : !mantleUrl;
    const keys = accessKeyId &&
      secretAccessKey && { accessKeyId, secretAccessKey, sessionToken: set.AWS_SESSION_TOKEN };
    const options = {
      ...{ awsRegion, maxRetries: 0, apiKey: set.AWS_BEARER_TOKEN_BEDROCK },
      // With neither a token nor keys, the SDK asks AWS's usual chain: a profile, or the machine's role.
      providerChainResolver: keys ? () => Promise.resolve(() => Promise.resolve(keys)) : null,
    };
    return {
      title: 'Bedrock',
      credentials: options.apiKey ? 'AWS_BEARER_TOKEN_BEDROCK' : 'AWS_ACCESS_KEY_ID or the AWS role',
      address: 'AWS_REGION',
      unknownPrice: DEAREST_CLAUDE,
      lacks: isRuntime ? [] : ['format'],
      fileLimits: CLOUD_LIMITS,
      async open() {
        const { AnthropicBedrock, AnthropicBedrockMantle } = await import('@anthropic-ai/bedrock-sdk');
        const { messagesProtocol } = await import('../messages/index.js');
        const client = isRuntime
          ? new AnthropicBedrock({ ...options, baseURL: runtimeUrl })
          : new AnthropicBedrockMantle({ ...options, baseURL: mantleUrl });
        return messagesProtocol(client, id.startsWith('claude-') ? `anthropic.${id}` : id);
      },
    };
  },
});
