import type { Request } from 'express';
import { MeshflowError } from '../../common/errors.js';
import { sha256 } from '../../common/hash.js';
import { isMcpPath, resourceAt } from '../../mcp/oauth/addresses.js';
import { ACCESS_PREFIX } from '../../mcp/oauth/secrets.js';
import type { Caller } from '../../mesh/caller.js';
import type { Services } from '../services.js';
import { readSessionCookie } from './cookie.js';
import { baseUrlOf, isFromOwnPage } from './origin.js';
import type { Credential } from './sessions.js';

export interface Identity {
  caller: Caller;
  tokenHash: string;
}

/** Who makes the request, by Bearer token or else by cookie. Throws `unauthenticated` if nobody does. */
export async function identify(req: Request, services: Services): Promise<Identity> {
  const authorization = req.get('authorization');
  return authorization ? byToken(authorization, req, services) : byCookie(req, services);
}

export async function identityOf(
  { tokenHash, viaToken }: Credential,
  { tokens }: Services,
): Promise<Identity | undefined> {
  const owner = await tokens.authenticateHash(tokenHash);
  return owner && { caller: { ...owner, viaToken }, tokenHash };
}

async function byToken(authorization: string, req: Request, services: Services): Promise<Identity> {
  const token = /^Bearer +(.+)$/i.exec(authorization)?.[1];
  if (!token) throw new MeshflowError('unauthenticated', "The Authorization header must read 'Bearer <token>'.");
  if (token.startsWith(ACCESS_PREFIX)) return byOAuthToken(token, req, services);

  const identity = await identityOf({ tokenHash: sha256(token), viaToken: true }, services);
  if (identity) return identity;
  throw new MeshflowError(
    'unauthenticated',
    'The token is unknown, expired or revoked. `meshflow token create` makes a new one.',
  );
}

async function byOAuthToken(token: string, req: Request, { oauth, settings }: Services): Promise<Identity> {
  if (!isMcpPath(req.path)) {
    throw new MeshflowError('unauthenticated', 'An OAuth token is good for /mcp alone. Use an API token here.');
  }
  const caller = await oauth.grants.authenticate(token, resourceAt(baseUrlOf(req, settings)));
  if (caller) return { caller, tokenHash: sha256(token) };
  throw new MeshflowError(
    'unauthenticated',
    'The OAuth token is expired or revoked, or was issued for another address. Refresh it, or sign in again.',
  );
}

async function byCookie(req: Request, services: Services): Promise<Identity> {
  const secret = readSessionCookie(req);
  if (!secret) {
    throw new MeshflowError('unauthenticated', "Sign in, or send a token as 'Authorization: Bearer <token>'.");
  }
  const credential = await services.sessions.find(secret);
  const identity = credential && (await identityOf(credential, services));
  if (!identity) throw new MeshflowError('unauthenticated', 'The session has ended. Sign in again.');

  // A browser adds the cookie whichever page asks, so a change has to come from one of ours.
  if (!['GET', 'HEAD'].includes(req.method) && !isFromOwnPage(req, services.settings)) {
    throw new MeshflowError('forbidden', "A change made with the cookie needs this server's own Origin header.");
  }
  return identity;
}
