// Signs a program in at Entra or Databricks, and keeps its token until shortly before that ends.
import { readFile } from 'node:fs/promises';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { MeshflowError, messageOf } from '../common/errors.js';
import { text, webAddress } from '../common/variables.js';

const RENEW_EARLY_SECONDS = 120;

type Library = typeof import('openid-client');
export type TokenSource = () => Promise<string>;

interface Credentials {
  tokenUrl: string;
  clientId: string;
  scope: string;
  authenticate(library: Library): Promise<ReturnType<Library['None']>> | ReturnType<Library['None']>;
  /** The settings to check when they are refused. */
  settings: string;
}

export function clientCredentials(credentials: Credentials): TokenSource {
  const cache = new LRUCache<string, string>({
    max: 1,
    ttl: 1,
    async fetchMethod(_key, _stale, { options }) {
      const { access_token, expires_in = 0 } = await requestToken(credentials);
      options.ttl = Math.max(1, Math.round((expires_in - RENEW_EARLY_SECONDS) * 1000));
      return access_token;
    },
  });
  return () => cache.forceFetch('token');
}

async function requestToken(credentials: Credentials): Promise<{ access_token: string; expires_in?: number }> {
  const { tokenUrl, clientId, scope, settings } = credentials;
  const library = await import('openid-client');
  const { origin, host, protocol } = new URL(tokenUrl);
  const server = { issuer: origin, token_endpoint: tokenUrl };
  const configuration = new library.Configuration(server, clientId, {}, await credentials.authenticate(library));
  if (protocol === 'http:') library.allowInsecureRequests(configuration);
  try {
    return await library.clientCredentialsGrant(configuration, { scope });
  } catch (cause) {
    const { status = 500, error_description: why } = cause as { status?: number; error_description?: string };
    const detail = why?.slice(0, 300) ?? messageOf(cause);
    if (status >= 500 || status === 429)
      throw new MeshflowError('unavailable', `${host} gave no token for the model (${detail}).`, { cause });
    throw new MeshflowError('misconfigured', `${host} refused a token (${detail}). Correct ${settings}.`, { cause });
  }
}

export const entraVariables = z.object({
  AZURE_TENANT_ID: text,
  AZURE_CLIENT_ID: text,
  AZURE_CLIENT_SECRET: text,
  AZURE_FEDERATED_TOKEN_FILE: text,
  AZURE_AUTHORITY_HOST: webAddress,
});

export const ENTRA_SETTINGS = 'AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET';

/** By an app's secret, or by the workload identity that Kubernetes keeps in a file. Nothing if neither is set. */
export function entraTokens(set: z.output<typeof entraVariables>, scope: string): TokenSource | undefined {
  const { AZURE_TENANT_ID: tenant, AZURE_CLIENT_ID: clientId, AZURE_CLIENT_SECRET: secret } = set;
  const { AZURE_FEDERATED_TOKEN_FILE: file, AZURE_AUTHORITY_HOST: host = 'https://login.microsoftonline.com' } = set;
  if (!tenant || !clientId || !(secret ?? file)) return undefined;
  return clientCredentials({
    ...{ clientId, scope, settings: ENTRA_SETTINGS },
    tokenUrl: `${host}/${encodeURIComponent(tenant)}/oauth2/v2.0/token`,
    async authenticate(library) {
      if (secret || !file) return library.ClientSecretPost(secret);
      const assertion = await readFile(file, 'utf8').catch((cause: unknown) => {
        throw new MeshflowError('misconfigured', `Correct AZURE_FEDERATED_TOKEN_FILE (${messageOf(cause)}).`);
      });
      return (_server, _client, body) => {
        body.set('client_id', clientId);
        body.set('client_assertion_type', 'urn:ietf:params:oauth:client-assertion-type:jwt-bearer');
        body.set('client_assertion', assertion.trim());
      };
    },
  });
}
