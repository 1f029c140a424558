import express, { type Express, type RequestHandler } from 'express';
import { MeshflowError } from '../common/errors.js';
import { createOAuth } from '../mcp/oauth/index.js';
import { createTokens } from '../mesh/tokens.js';
import { createGate, type Gate } from './auth/gate.js';
import { introduceMcp, serveOAuth, type ShowConsent } from './auth/oauth.js';
import { checkHostAndOrigin } from './auth/origin.js';
import { Sessions } from './auth/sessions.js';
import { SignInLinks } from './auth/sign-in-links.js';
import { SingleSignOn } from './auth/single-sign-on.js';
import { createMetrics, timeRequests } from './metrics.js';
import { answerWithProblem, type ShowProblem } from './problem.js';
import { createRouter } from './router.js';
import { ROUTES } from './routes/index.js';
import type { PlatformServices, Services } from './services.js';

export interface Portal {
  /** Gets every request that is not the API's. Nobody is admitted yet: a page does that with the gate. */
  pages: RequestHandler;
  /** Shows a browser what went wrong outside `/api`. For `unauthenticated` that is the sign-in page. */
  showProblem: ShowProblem;
  showLink: Services['showLink'];
  showConsent?: ShowConsent;
}

export interface AppOptions {
  portal?: (services: Services, admit: Gate) => Portal;
}

export function createApp(platform: PlatformServices, options: AppOptions = {}): Express {
  const { settings, connections, store, logger } = platform;
  const services: Services = {
    ...platform,
    tokens: createTokens({ store, adminToken: settings.adminToken }),
    oauth: createOAuth(connections.db, store),
    sessions: new Sessions(connections.db),
    links: new SignInLinks(connections.db),
    singleSignOn: settings.oidc && new SingleSignOn(settings.oidc),
    metrics: createMetrics(platform),
  };
  const admit = createGate(services);
  const portal = options.portal?.(services, admit);

  const app = express().disable('x-powered-by').disable('etag');
  app.use(timeRequests(services.metrics), setDefaultHeaders, checkHostAndOrigin(settings));
  app.use(introduceMcp(services), serveOAuth(services, admit, portal?.showConsent));
  app.use(createRouter(ROUTES, { ...services, showLink: portal?.showLink }, admit));
  if (portal) app.use(portal.pages);
  app.use(async (req) => {
    await admit(req);
    throw new MeshflowError('not_found', `Nothing is at ${req.path}.`);
  });
  return app.use(answerWithProblem(logger, portal?.showProblem));
}

const setDefaultHeaders: RequestHandler = (_req, res, next) => {
  res.set({
    'Cache-Control': 'no-store',
    'X-Content-Type-Options': 'nosniff',
    // With `no-referrer`, our own forms would send `Origin: null` and be refused.
    'Referrer-Policy': 'same-origin',
  });
  next();
};
