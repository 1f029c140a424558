import { z } from 'zod';
import { HOUR_MS } from '../../common/durations.js';
import { MeshflowError } from '../../common/errors.js';
import { rememberedReturn, setSessionCookie } from '../auth/cookie.js';
import { signOn } from '../auth/signed-on-people.js';
import { SSO_CALLBACK_PATH, SSO_PATH, type SingleSignOn } from '../auth/single-sign-on.js';
import { defineRoute } from '../route.js';
import type { Services } from '../services.js';

/** A working day, so that whoever leaves a group or the firm is out by the next. */
const SESSION_MS = 12 * HOUR_MS;
/** Anything else could lead to another site. */
const OWN_PAGE = /^\/(?![/\\])[!-~]{0,1500}$/;
const ownPage = (address = ''): string => (OWN_PAGE.test(address) && !address.startsWith(SSO_PATH) ? address : '/');

export const SINGLE_SIGN_ON_ROUTES = [
  defineRoute({
    id: 'beginSingleSignOn',
    method: 'get',
    path: SSO_PATH,
    summary: 'Sends the browser to the OpenID Connect provider',
    isPublic: true,
    query: z.object({ returnTo: z.string().optional() }),
    response: 'text/html',
    async handle({ res, baseUrl, query }, services) {
      res.redirect(303, await providerOf(services).begin(res, baseUrl, ownPage(query.returnTo)));
    },
  }),
  defineRoute({
    id: 'finishSingleSignOn',
    method: 'get',
    path: SSO_CALLBACK_PATH,
    summary: 'Where the provider sends the browser back. Sets the cookie',
    isPublic: true,
    response: 'text/html',
    async handle({ res, baseUrl }, services) {
      const { claims, returnTo } = await providerOf(services).finish(res, baseUrl);
      const secret = await services.sessions.open(await signOn(services, claims), SESSION_MS);
      setSessionCookie(res, secret, services.settings);
      // The address of a consent page can be too long for `returnTo`.
      const page = ownPage(returnTo);
      res.redirect(303, page === '/' ? (rememberedReturn(res.req) ?? page) : page);
    },
  }),
];

function providerOf({ singleSignOn }: Services): SingleSignOn {
  if (singleSignOn) return singleSignOn;
  throw new MeshflowError(
    'not_found',
    'Single sign-on is not set up. Set MESHFLOW_OIDC_ISSUER and MESHFLOW_OIDC_CLIENT_ID.',
  );
}
