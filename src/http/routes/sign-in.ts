import { z } from 'zod';
import { MeshflowError } from '../../common/errors.js';
import { filterAsync } from '../../common/filter-async.js';
import { sha256 } from '../../common/hash.js';
import { isUnrestricted } from '../../mesh/caller.js';
import { engineOf } from '../../providers/model.js';
import { clearSessionCookie, readSessionCookie, setSessionCookie } from '../auth/cookie.js';
import { identityOf } from '../auth/identify.js';
import { defineRoute } from '../route.js';

export const SIGN_IN_ROUTES = [
  defineRoute({
    id: 'getMe',
    method: 'get',
    path: '/api/me',
    summary: 'Who the caller is, and what serves them',
    response: z.object({
      ...{ userId: z.string(), name: z.string(), isAdmin: z.boolean(), engine: z.string() },
      edits: z.array(z.string()).describe('The spaces in which they are Editor or more'),
      grants: z.array(z.string()).describe('Those in which they are Admin'),
      hasSingleSignOn: z.boolean(),
    }),
    async handle({ caller, mesh }, { settings }) {
      const name = (await mesh.get(caller.userId))?.name ?? caller.userId;
      const spaces = (await mesh.search('namespace: nodeType:Space', { limit: 200 })).items.map(({ path }) => path);
      const [edits, grants] = await Promise.all([
        filterAsync(spaces, (space) => mesh.can('Update', space)),
        filterAsync(spaces, (space) => mesh.can('Grant', space)),
      ]);
      const own = { userId: caller.userId, name, isAdmin: isUnrestricted(caller), edits, grants };
      return { ...own, engine: engineOf(settings.providers.serving), hasSingleSignOn: settings.oidc !== undefined };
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
    async handle({ body, res }, services) {
      const credential = { tokenHash: sha256(body.token), viaToken: true };
      if (!(await identityOf(credential, services))) {
        throw new MeshflowError('unauthenticated', 'The token is unknown, expired or revoked.');
      }
      setSessionCookie(res, await services.sessions.open(credential), services.settings, body.framed);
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
