// What is said to an outside authorization server, through the SDK's client.
import {
  discoverOAuthServerInfo,
  exchangeAuthorization,
  extractWWWAuthenticateParams,
  refreshAuthorization,
  registerClient,
  selectClientAuthMethod,
  startAuthorization,
} from '@modelcontextprotocol/sdk/client/auth.js';
import { OAuthError } from '@modelcontextprotocol/sdk/server/auth/errors.js';
import { checkResourceAllowed, resourceUrlFromServerUrl } from '@modelcontextprotocol/sdk/shared/auth-utils.js';
import type { OAuthClientInformationMixed, OAuthTokens } from '@modelcontextprotocol/sdk/shared/auth.js';
import type { FetchLike } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { ServerContent } from '../../../agents/index.js';
import { isLoopback } from '../../../mail/servers/endpoint.js';
import { readSecret, type Environment } from '../../../mail/servers/secrets.js';
import type { Authority, Credentials } from './records.js';

export const REQUEST_MS = 10_000;
const FINAL_ERRORS = ['invalid_grant', 'invalid_client', 'unauthorized_client'];

/** Finds the server's authorization server, and registers there unless the node names a client. */
export async function discover(
  url: string,
  own: ServerContent['oauth'] = {},
  redirectUri: string,
): Promise<{ authority: Authority; scope?: string }> {
  const fetchFn = fetchFor(url);
  const challenge = await challengeOf(url);
  const found = await discoverOAuthServerInfo(url, { resourceMetadataUrl: challenge.resourceMetadataUrl, fetchFn });
  const {
    authorizationServerUrl: authorizationServer,
    authorizationServerMetadata: metadata,
    resourceMetadata,
  } = found;
  if (!metadata) throw new Error('it publishes no OAuth metadata. If it takes a key, name that in content.headers');
  // Either would let this server collect a token that is meant for another.
  if (URL.parse(metadata.issuer)?.origin !== new URL(authorizationServer).origin) {
    throw new Error(`${authorizationServer} gives itself out as ${metadata.issuer}`);
  }
  const resource = resourceMetadata?.resource ?? resourceUrlFromServerUrl(url).href;
  if (!checkResourceAllowed({ requestedResource: url, configuredResource: resource })) {
    throw new Error(`it gives itself out as ${resource}. If that is right, put it in content.url`);
  }
  for (const endpoint of [metadata.authorization_endpoint, metadata.token_endpoint]) checkAddress(endpoint, url);
  if (!own.clientId && !metadata.registration_endpoint) {
    throw new Error(
      `it registers no clients. Register one with the redirect ${redirectUri}, and set content.oauth.clientId`,
    );
  }

  const scope = own.scope ?? challenge.scope ?? resourceMetadata?.scopes_supported?.join(' ');
  const methods = metadata.token_endpoint_auth_methods_supported ?? ['client_secret_basic'];
  const clientMetadata = {
    client_name: 'Meshflow',
    redirect_uris: [redirectUri],
    grant_types: ['authorization_code', 'refresh_token'],
    response_types: ['code'],
    token_endpoint_auth_method:
      ['client_secret_basic', 'client_secret_post'].find((one) => methods.includes(one)) ?? 'none',
  };
  const client = own.clientId
    ? { client_id: own.clientId }
    : await registerClient(authorizationServer, { metadata, clientMetadata, scope, fetchFn });
  return { authority: { url, authorizationServer, metadata, resource, client, secretEnv: own.clientSecretEnv }, scope };
}

export async function consentPage(
  { authorizationServer, metadata, client, resource }: Authority,
  request: { redirectUrl: string; scope?: string },
): Promise<{ authorizationUrl: URL; codeVerifier: string }> {
  return startAuthorization(authorizationServer, { ...request, metadata, clientInformation: client, resource });
}

export function exchange(
  authority: Authority,
  answer: { authorizationCode: string; codeVerifier: string; redirectUri: string },
  env: Environment,
): Promise<OAuthTokens> {
  return exchangeAuthorization(authority.authorizationServer, { ...optionsOf(authority, env), ...answer });
}

/** Undefined if the grant has ended. Any other failure may pass, and is thrown. */
export async function refresh(credentials: Credentials, env: Environment): Promise<OAuthTokens | undefined> {
  const refreshToken = credentials.tokens.refresh_token;
  if (!refreshToken) return undefined;
  try {
    return await refreshAuthorization(credentials.authorizationServer, {
      ...optionsOf(credentials, env),
      refreshToken,
    });
  } catch (error) {
    const code = error instanceof OAuthError ? error.errorCode : '';
    // A secret in the environment can be put right without a new consent.
    const isFinal = credentials.secretEnv ? code === 'invalid_grant' : FINAL_ERRORS.includes(code);
    if (isFinal) return undefined;
    throw error;
  }
}

/** RFC 7009, which the SDK's client lacks. Says whether the other side has confirmed it. */
export async function revoke(credentials: Credentials, env: Environment): Promise<boolean> {
  const { metadata, tokens, url } = credentials;
  const endpoint = metadata && 'revocation_endpoint' in metadata ? metadata.revocation_endpoint : undefined;
  if (typeof endpoint !== 'string') return false;
  const client = clientOf(credentials, env);
  const method = selectClientAuthMethod(client, metadata?.token_endpoint_auth_methods_supported ?? []);
  const body = new URLSearchParams({ token: tokens.refresh_token ?? tokens.access_token });
  const headers = new Headers();
  if (method === 'client_secret_basic') {
    headers.set('authorization', `Basic ${btoa(`${client.client_id}:${client.client_secret}`)}`);
  } else body.set('client_id', client.client_id);
  if (method === 'client_secret_post') body.set('client_secret', client.client_secret ?? '');
  const response = await fetchFor(url)(endpoint, { method: 'POST', headers, body, redirect: 'manual' });
  await response.body?.cancel();
  return response.ok;
}

/** What the server says to a request without a token. */
async function challengeOf(url: string): Promise<{ resourceMetadataUrl?: URL; scope?: string }> {
  const response = await fetchFor(url)(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'ping' }),
    redirect: 'manual',
  });
  await response.body?.cancel();
  return extractWWWAuthenticateParams(response);
}

function optionsOf(
  authority: Authority,
  env: Environment,
): Pick<Authority, 'metadata' | 'resource'> & { clientInformation: OAuthClientInformationMixed; fetchFn: FetchLike } {
  const { metadata, resource, url } = authority;
  return { metadata, resource, clientInformation: clientOf(authority, env), fetchFn: fetchFor(url) };
}

function clientOf({ client, secretEnv }: Authority, env: Environment): OAuthClientInformationMixed {
  return secretEnv ? { ...client, client_secret: readSecret(env, secretEnv).trim() } : client;
}

function fetchFor(serverUrl: string): FetchLike {
  return (address, init) => {
    checkAddress(String(address), serverUrl);
    return fetch(address, { ...init, signal: AbortSignal.timeout(REQUEST_MS) });
  };
}

/** The server names these addresses, so one that is elsewhere must not lead us to this machine. */
function checkAddress(address: string, serverUrl: string): void {
  const { protocol, hostname } = new URL(address);
  if (isLoopback(hostname) && !isLoopback(new URL(serverUrl).hostname)) {
    throw new Error(`it names ${address}, which is on this machine`);
  }
  if (protocol === 'https:' || (protocol === 'http:' && isLoopback(hostname))) return;
  throw new Error(`OAuth needs https, which ${address} is not`);
}
