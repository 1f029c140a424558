import type { OAuthRegisteredClientsStore } from '@modelcontextprotocol/sdk/server/auth/clients.js';
import {
  InvalidRequestError,
  InvalidTargetError,
  OAuthError,
  ServerError,
} from '@modelcontextprotocol/sdk/server/auth/errors.js';
import type { OAuthServerProvider } from '@modelcontextprotocol/sdk/server/auth/provider.js';
import type { OAuthClientInformationFull, OAuthTokens } from '@modelcontextprotocol/sdk/shared/auth.js';
import type { Request, Response } from 'express';
import type { Logger } from 'pino';
import type { Caller } from '../../mesh/caller.js';
import type { MeshStore } from '../../mesh/mesh.js';
import { asksOnlyToRead, namesResource, resourceAt } from './addresses.js';
import { Clients } from './clients.js';
import type { ConsentQuestion, Consents } from './consents.js';
import { Issuer } from './issuer.js';
import type { OAuthRecords } from './records.js';

const S256_CHALLENGE = /^[\w-]{43}$/;

export interface ProviderParts {
  records: OAuthRecords;
  consents: Consents;
  store: MeshStore;
  logger: Logger;
  baseUrlOf: (req: Request) => string;
  /** Who has been admitted to the authorization endpoint. */
  callerOf: (res: Response) => Caller;
  showConsent: (question: ConsentQuestion, res: Response) => void;
  /** Records an outage or a bug, and returns what the client may be told of it. */
  explain: (error: unknown) => string;
}

/** All that the SDK's handlers leave to us: storage, consent, the audience, and that a secret is spent once. */
export function createProvider(parts: ProviderParts): OAuthServerProvider {
  const clients = new Clients(parts.records);
  const issuer = new Issuer(parts.records, parts.store, parts.logger);

  // The handlers would swallow the cause.
  const fail = (error: unknown): never => {
    throw error instanceof OAuthError ? error : new ServerError(parts.explain(error));
  };
  const keeping = async (clientId: string, tokens: OAuthTokens): Promise<OAuthTokens> => {
    await clients.keep(clientId);
    return tokens;
  };
  const clientsStore: OAuthRegisteredClientsStore = {
    getClient: (id) => clients.getClient(id).catch(fail),
    registerClient: (client) => clients.registerClient(client as OAuthClientInformationFull).catch(fail),
  };

  return {
    clientsStore,
    async authorize(client, { redirectUri, state, scopes, codeChallenge: challenge, resource: named }, res) {
      const baseUrl = parts.baseUrlOf(res.req);
      const resource = resourceAt(baseUrl);
      if (named && !namesResource(named, resource)) throw new InvalidTargetError(`resource must be ${resource}`);
      if (!S256_CHALLENGE.test(challenge)) {
        throw new InvalidRequestError('code_challenge must be a SHA-256 in base64url, of 43 characters.');
      }
      const asker = { clientId: client.client_id, clientName: client.client_name ?? '', redirectUri, state, challenge };
      const request = { ...asker, issuer: baseUrl, resource, isReadOnly: asksOnlyToRead(scopes) };
      parts.showConsent(await parts.consents.ask(parts.callerOf(res), request).catch(fail), res);
    },
    challengeForAuthorizationCode: ({ client_id }, code) => issuer.challengeOf(client_id, code).catch(fail),
    exchangeAuthorizationCode: ({ client_id: clientId }, code, _verifier, redirectUri, resource) =>
      issuer
        .exchangeCode(code, { clientId, redirectUri, resource })
        .then((tokens) => keeping(clientId, tokens))
        .catch(fail),
    exchangeRefreshToken: ({ client_id: clientId }, token, scopes, resource) =>
      issuer
        .refresh(token, { clientId, scopes, resource })
        .then((tokens) => keeping(clientId, tokens))
        .catch(fail),
    revokeToken: ({ client_id }, { token }) => issuer.revoke(client_id, token).catch(fail),
    // Only the SDK's bearer middleware asks this. Our gate asks `Grants`, since it must know the request's audience.
    verifyAccessToken: () => Promise.reject(new ServerError('Access tokens are checked at /mcp alone.')),
  };
}
