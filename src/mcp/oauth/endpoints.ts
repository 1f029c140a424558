// The SDK's handlers. Its `mcpAuthRouter` would not do: that needs one https address, known at start-up.
import { InvalidRequestError } from '@modelcontextprotocol/sdk/server/auth/errors.js';
import { authorizationHandler, redirectUriMatches } from '@modelcontextprotocol/sdk/server/auth/handlers/authorize.js';
import { metadataHandler } from '@modelcontextprotocol/sdk/server/auth/handlers/metadata.js';
import { clientRegistrationHandler } from '@modelcontextprotocol/sdk/server/auth/handlers/register.js';
import { revocationHandler } from '@modelcontextprotocol/sdk/server/auth/handlers/revoke.js';
import { tokenHandler } from '@modelcontextprotocol/sdk/server/auth/handlers/token.js';
import type { OAuthServerProvider } from '@modelcontextprotocol/sdk/server/auth/provider.js';
import express, { Router, type ErrorRequestHandler, type RequestHandler } from 'express';
import { MINUTE_MS } from '../../common/durations.js';
import { MeshflowError, messageOf } from '../../common/errors.js';
import * as paths from './addresses.js';
import { hashClientSecret } from './client-secret.js';
import { returnAddress } from './consents.js';
import { resourceMetadataAt, serverMetadataAt } from './metadata.js';
import { createProvider, type ProviderParts } from './provider.js';
import { redirectFault } from './redirect-uri.js';

const BODY = { limit: '16kb', inflate: false };
const REGISTRATION_LIMIT = { windowMs: MINUTE_MS, max: 60, validate: false };

export function createEndpoints(parts: ProviderParts): Router {
  const provider = createProvider(parts);
  const { clientsStore } = provider;
  // A limit for each address would be shared by all users of a hosted client, and no secret here can be guessed.
  const unlimited = { provider, rateLimit: false } as const;
  const form = [express.urlencoded({ ...BODY, extended: false }), refuseBody, hashClientSecret];
  const register = clientRegistrationHandler({
    clientsStore,
    clientSecretExpirySeconds: 0,
    rateLimit: REGISTRATION_LIMIT,
  });
  const publish =
    (metadataAt: (baseUrl: string) => Parameters<typeof metadataHandler>[0]): RequestHandler =>
    (req, res, next) =>
      metadataHandler(metadataAt(parts.baseUrlOf(req)))(req, res, next);

  return Router()
    .use([paths.RESOURCE_METADATA_PATH + paths.MCP_PATH, paths.RESOURCE_METADATA_PATH], publish(resourceMetadataAt))
    .use(paths.SERVER_METADATA_PATH, publish(serverMetadataAt))
    .use(paths.REGISTER_PATH, express.json(BODY), refuseBody, register)
    .use(paths.TOKEN_PATH, form, tokenHandler(unlimited))
    .use(paths.REVOKE_PATH, form, revocationHandler(unlimited))
    .use(paths.AUTHORIZE_PATH, explainStranger(provider), completeErrors(parts), authorizationHandler(unlimited));
}

const refuseBody: ErrorRequestHandler = (error: unknown, _req, res, _next) => {
  const refusal = new InvalidRequestError(`The body must be well-formed, and 16 KB at most (${messageOf(error)}).`);
  res.status(400).set('Access-Control-Allow-Origin', '*').json(refusal.toResponseObject());
};

/** These faults cannot be sent back to the client. A person reads them, to whom the SDK would show JSON. */
function explainStranger({ clientsStore }: OAuthServerProvider): RequestHandler {
  return async ({ query: { client_id: id, redirect_uri: uri } }, _res, next) => {
    const refusal = (cause: string): MeshflowError =>
      new MeshflowError('invalid_input', `${cause}, so it was given nothing. Remove Meshflow there, and add it again.`);
    const client = typeof id === 'string' ? await clientsStore.getClient(id) : undefined;
    if (!client) throw refusal('The client that sent you here is not registered, or no longer');
    const isOwn = (asked: unknown): boolean =>
      typeof asked === 'string' &&
      !redirectFault(asked) &&
      client.redirect_uris.some((registered) => redirectUriMatches(asked, registered));
    if (uri === undefined ? client.redirect_uris.length > 1 : !isOwn(uri)) {
      throw refusal('The client that sent you here names no address to return to that it has registered');
    }
    next();
  };
}

/** The SDK's error redirects lack `iss` (RFC 9207), and `state` too if it is the request's form that is wrong. */
function completeErrors({ baseUrlOf }: ProviderParts): RequestHandler {
  return (req, res, next) => {
    const location = res.location.bind(res);
    const state = typeof req.query.state === 'string' ? req.query.state : undefined;
    res.location = (url) => location(returnAddress(url, { state, iss: baseUrlOf(req) }));
    next();
  };
}
