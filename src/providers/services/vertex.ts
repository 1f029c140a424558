import type { AuthClient } from 'google-auth-library';
import { z } from 'zod';
import { MeshflowError } from '../../common/errors.js';
import { text, webAddress } from '../../common/variables.js';
import { CLOUD_LIMITS } from '../files/allowances.js';
import { DEAREST_CLAUDE } from '../prices.js';
import { defineProvider, needs, requirePackages } from '../provider.js';

export const vertex = defineProvider({
  name: 'vertex',
  variables: z.object({
    CLOUD_ML_REGION: text,
    ANTHROPIC_VERTEX_PROJECT_ID: text,
    ANTHROPIC_VERTEX_BASE_URL: webAddress,
    GOOGLE_APPLICATION_CREDENTIALS: text,
  }),

  serviceFor(id, set) {
    const { CLOUD_ML_REGION: region, ANTHROPIC_VERTEX_PROJECT_ID: projectId } = set;
    if (!region || !projectId) needs('CLOUD_ML_REGION and ANTHROPIC_VERTEX_PROJECT_ID');
    requirePackages('@anthropic-ai/vertex-sdk', 'google-auth-library');
    return {
      title: 'Vertex AI',
      credentials: 'GOOGLE_APPLICATION_CREDENTIALS',
      address: 'CLOUD_ML_REGION and ANTHROPIC_VERTEX_PROJECT_ID',
      unknownPrice: DEAREST_CLAUDE,
      fileLimits: CLOUD_LIMITS,
      async open() {
        const { AnthropicVertex } = await import('@anthropic-ai/vertex-sdk');
        const { GoogleAuth } = await import('google-auth-library');
        const { messagesProtocol } = await import('../messages/index.js');
        // With no file, the library looks where Google's tools do: gcloud's sign-in, or the machine's account.
        const scopes = 'https://www.googleapis.com/auth/cloud-platform';
        const googleAuth = new GoogleAuth({ scopes, projectId, keyFilename: set.GOOGLE_APPLICATION_CREDENTIALS });
        const signIn = (): Promise<Headers> => googleAuth.getRequestHeaders().catch(refuseCredentials);
        // The SDK takes any failure to sign in for an outage.
        const authClient = { getRequestHeaders: signIn } as unknown as AuthClient;
        const baseURL = set.ANTHROPIC_VERTEX_BASE_URL;
        return messagesProtocol(new AnthropicVertex({ region, projectId, baseURL, authClient, maxRetries: 0 }), id);
      },
    };
  },
});

/** An error with a `config` is that of a request, and any other is about the file. */
function refuseCredentials(error: Error & { config?: unknown; status?: number }): never {
  const { config, status = 500, message } = error;
  if (config && (status >= 500 || status === 429)) throw error;
  throw new MeshflowError(
    'misconfigured',
    `Google gave no token. Correct GOOGLE_APPLICATION_CREDENTIALS (${message}).`,
  );
}
