import { z } from 'zod';
import { HOUR_MS } from '../../common/durations.js';
import { hasCode, MeshflowError } from '../../common/errors.js';
import { sha256, stableId } from '../../common/hash.js';
import { latinSlugOf } from '../../common/slug.js';
import { grantSchema } from '../../mesh/types/access-types.js';
import { ADMIN, isUnrestricted, requireAdmin, SYSTEM, type Caller } from '../../mesh/caller.js';
import { cleanPath, samePath } from '../../mesh/paths.js';
import { rememberedReturn, setSessionCookie } from '../auth/cookie.js';
import { identityOf } from '../auth/identify.js';
import { deadLink, SIGN_IN_PATH, type Link } from '../auth/sign-in-links.js';
import { defineRoute } from '../route.js';
import type { Services } from '../services.js';

const INVITATION_MS = 7 * 24 * HOUR_MS;

const linkSchema = z.object({
  url: z.string(),
  expiresAt: z.iso.datetime(),
  tokenPath: z.string().optional().describe('For an invitation: revoke this token to end the link and its session'),
  warning: z.string().optional().describe('If the invited person has no role yet'),
});
export type SignInLink = z.infer<typeof linkSchema>;

const waitingSchema = z.object({ userId: z.string(), expiresAt: z.iso.datetime() });
export type WaitingLink = z.infer<typeof waitingSchema>;

const secretQuery = z.object({ token: z.string().default('') });

export const SIGN_IN_LINK_ROUTES = [
  defineRoute({
    id: 'createSignInLink',
    method: 'post',
    path: '/api/sign-in-links',
    summary:
      "A link that signs the caller in once, within an hour; or, with admin's `userId`, an invitation for a week. " +
      "It ends that person's earlier link",
    body: z.strictObject({ userId: z.string().optional() }),
    response: linkSchema,
    async handle({ body: { userId }, caller, tokenHash, baseUrl }, services) {
      const own = { userId: caller.userId, tokenHash, viaToken: caller.viaToken ?? false, expiresAt: after(HOUR_MS) };
      return issueLink(services, userId ? await invite(services, caller, userId) : { link: own }, baseUrl);
    },
  }),
  defineRoute({
    id: 'invitePerson',
    method: 'post',
    path: '/api/invitations',
    summary: 'Makes a user with a role in a space, and their sign-in link: all of it or nothing. For admin only',
    body: z.strictObject({
      name: z.string().trim().min(1).max(200),
      email: z
        .email('must be an address, such as someone@example.org')
        .optional()
        .describe('For notices and single sign-on'),
      space: z.string().transform(cleanPath),
      role: grantSchema.shape.roles.element.shape.role,
    }),
    response: linkSchema.extend({ userId: z.string() }),
    async handle({ body: { name, email, space, role }, caller, mesh, baseUrl }, services) {
      requireAdmin(caller, 'invite a user');
      if (!(await mesh.get(space))) throw new MeshflowError('not_found', `There is no space ${space}. Make it first.`);
      const userId = latinSlugOf(name).toLowerCase() || `user-${stableId(name).slice(0, 6)}`;
      if ((await services.store.people()).find(userId)) {
        throw new MeshflowError(
          'already_exists',
          `There is already a person called ${name}. Add a surname, or give that person a new link.`,
        );
      }
      await mesh.create({ id: userId, name, nodeType: 'User', content: { email } });
      try {
        const grant = { id: `${userId}_Access`, namespace: `${space}/_Access`, name: `Access of ${userId}` };
        await mesh.create({
          ...grant,
          nodeType: 'AccessAssignment',
          content: { accessObject: userId, roles: [{ role }] },
        });
        return { userId, ...(await issueLink(services, await invite(services, caller, userId), baseUrl)) };
      } catch (error) {
        // Their grant and their token go with them.
        await mesh.delete(userId);
        throw error;
      }
    },
  }),
  defineRoute({
    id: 'listSignInLinks',
    method: 'get',
    path: '/api/sign-in-links',
    summary: "Who has a link that still works. Only admin sees other people's",
    response: z.object({ items: z.array(waitingSchema) }),
    async handle({ caller }, services) {
      const links = await services.links.waiting(isUnrestricted(caller) ? undefined : caller.userId);
      const owners = await Promise.all(links.map((link) => identityOf(link, services)));
      return {
        items: links.flatMap(({ expiresAt }, index) => {
          const userId = owners[index]?.caller.userId;
          return userId ? [{ userId, expiresAt }] : [];
        }),
      };
    },
  }),
  defineRoute({
    id: 'cancelSignInLink',
    method: 'delete',
    path: '/api/sign-in-links/{userId}',
    summary: "Ends a person's unused link",
    async handle({ caller, params: { userId } }, services) {
      if (!isUnrestricted(caller) && !samePath(userId, caller.userId)) {
        throw new MeshflowError('forbidden', "Only admin may cancel somebody else's link.");
      }
      const link = await services.links.cancel(userId);
      if (link) return revokeTokenOf(services, link);
      throw new MeshflowError(
        'not_found',
        `'${userId}' has no link to cancel: it was used or has ended. To end what came of it, revoke its token or remove the person.`,
      );
    },
  }),
  defineRoute({
    id: 'followSignInLink',
    method: 'get',
    path: SIGN_IN_PATH,
    summary: 'Shows a page whose button signs in. It does not use the link up',
    isPublic: true,
    query: secretQuery,
    response: 'text/html',
    async handle({ query, res }, services) {
      const { userId } = await usable(services, query.token);
      const name = (await services.store.as(SYSTEM).get(userId))?.name ?? userId;
      if (services.showLink) services.showLink(name, res);
      else res.type('text').send('POST to this address to sign in.');
    },
  }),
  defineRoute({
    id: 'useSignInLink',
    method: 'post',
    path: SIGN_IN_PATH,
    summary: 'Uses the link up, sets the cookie and redirects to the portal',
    isPublic: true,
    query: secretQuery,
    response: 'text/html',
    async handle({ query, res }, services) {
      const link = await usable(services, query.token);
      await services.links.use(query.token);
      setSessionCookie(res, await services.sessions.open(link), services.settings);
      res.redirect(303, rememberedReturn(res.req) ?? '/');
    },
  }),
];

interface Invitation {
  link: Link;
  warning?: string;
}

async function issueLink(services: Services, { link, warning }: Invitation, baseUrl: string): Promise<SignInLink> {
  const { url, replaced } = await services.links.create(link, baseUrl);
  await revokeTokenOf(services, replaced);
  return { url, expiresAt: link.expiresAt.toISOString(), tokenPath: link.tokenPath, warning };
}

function after(milliseconds: number): Date {
  return new Date(Date.now() + milliseconds);
}

/** The link rests on a new token, whose value nobody is told. */
async function invite({ tokens }: Services, caller: Caller, userId: string): Promise<Invitation> {
  requireAdmin(caller, 'invite a user');
  const { rawToken, nodePath, warning } = await tokens.issue(caller, { label: 'Portal invitation', userId });
  const expiresAt = after(INVITATION_MS);
  return { link: { userId, tokenHash: sha256(rawToken), viaToken: false, tokenPath: nodePath, expiresAt }, warning };
}

async function usable(services: Services, secret: string): Promise<Link> {
  const link = await services.links.inspect(secret);
  if (!(await identityOf(link, services))) throw deadLink('has been withdrawn');
  return link;
}

async function revokeTokenOf({ tokens }: Services, link?: Link): Promise<void> {
  if (!link?.tokenPath) return;
  await tokens.revoke(ADMIN, link.tokenPath).catch((error: unknown) => {
    // It went with an earlier person of this id.
    if (!hasCode(error, 'not_found')) throw error;
  });
}
