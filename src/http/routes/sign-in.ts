import type { Response } from 'express';
import { z } from 'zod';
import { MeshflowError } from '../../common/errors.js';
import { sha256 } from '../../common/hash.js';
import { isUnrestricted } from '../../mesh/caller.js';
import { clearSessionCookie, readSessionCookie, setSessionCookie } from '../auth/cookie.js';
import { identityOf } from '../auth/identify.js';
import { HOUR_MS, SIGN_IN_PATH, type Credential } from '../auth/sessions.js';
import { defineRoute } from '../route.js';
import type { Services } from '../services.js';

const INVITATION_MS = 7 * 24 * HOUR_MS;

const linkSchema = z.object({
  url: z.string(),
  expiresAt: z.iso.datetime(),
  tokenPath: z.string().optional().describe('For an invitation: revoke this token to end the link and its sessions'),
  warning: z.string().optional().describe('If the invited id has no User node'),
});
export type SignInLink = z.infer<typeof linkSchema>;

export const SIGN_IN_ROUTES = [
  defineRoute({
    id: 'getMe',
    method: 'get',
    path: '/api/me',
    summary: 'Who the caller is, and what serves them',
    response: z.object({ userId: z.string(), name: z.string(), isAdmin: z.boolean(), engine: z.string() }),
    async handle({ caller, mesh }, { model }) {
      const name = (await mesh.get(caller.userId))?.name ?? caller.userId;
      return { userId: caller.userId, name, isAdmin: isUnrestricted(caller), engine: model.engine('standard') };
    },
  }),
  defineRoute({
    id: 'createSignInLink',
    method: 'post',
    path: '/api/sign-in-links',
    summary: "A link that signs the caller in, for an hour; or, with admin's `userId`, an invitation for a week",
    body: z.strictObject({ userId: z.string().optional() }),
    response: linkSchema,
    async handle({ body: { userId }, caller, tokenHash, baseUrl }, { sessions, tokens }) {
      if (!userId) return sessions.createLink({ tokenHash, viaToken: caller.viaToken ?? false }, baseUrl, HOUR_MS);
      if (!isUnrestricted(caller)) throw new MeshflowError('forbidden', 'Only admin may invite a user.');

      const { rawToken, nodePath, warning } = await tokens.issue(caller, { label: 'Portal invitation', userId });
      const link = await sessions.createLink({ tokenHash: sha256(rawToken), viaToken: false }, baseUrl, INVITATION_MS);
      return { ...link, tokenPath: nodePath, warning };
    },
  }),
  defineRoute({
    id: 'followSignInLink',
    method: 'get',
    path: SIGN_IN_PATH,
    summary: 'Sets the cookie and redirects to the portal',
    isPublic: true,
    query: z.object({ token: z.string().default('') }),
    response: 'text/html',
    async handle({ query, res }, services) {
      const refusal = 'This sign-in link is wrong or has expired. `meshflow token link` prints a new one.';
      await signIn(res, await services.sessions.find('link', query.token), refusal, services);
      res.redirect(303, '/');
    },
  }),
  defineRoute({
    id: 'signIn',
    method: 'post',
    path: '/api/session',
    summary: 'Sets the cookie in exchange for an API token',
    isPublic: true,
    body: z.object({
      token: z.string().trim().max(1000),
      framed: z.boolean().optional().describe("For a page in another site's frame. The cookie holds only there"),
    }),
    handle({ body, res }, services) {
      const credential = { tokenHash: sha256(body.token), viaToken: true };
      return signIn(res, credential, 'The token is unknown, expired or revoked.', services, body.framed);
    },
  }),
  defineRoute({
    id: 'signOut',
    method: 'delete',
    path: '/api/session',
    summary: "Ends the cookie's session",
    async handle({ res }, { sessions, settings }) {
      const secret = readSessionCookie(res.req);
      if (secret) await sessions.close(secret);
      clearSessionCookie(res, settings);
    },
  }),
];

async function signIn(
  res: Response,
  credential: Credential | undefined,
  refusal: string,
  services: Services,
  framed?: boolean,
): Promise<void> {
  if (!credential || !(await identityOf(credential, services))) throw new MeshflowError('unauthenticated', refusal);
  setSessionCookie(res, await services.sessions.open(credential), services.settings, framed);
}
