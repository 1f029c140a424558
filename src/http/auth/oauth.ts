import type { Request, RequestHandler, Response } from 'express';
import { hasCode } from '../../common/errors.js';
import { AUTHORIZE_PATH, challengeAt, isMcpPath, OPEN_PATHS } from '../../mcp/oauth/addresses.js';
import type { ConsentQuestion } from '../../mcp/oauth/consents.js';
import type { Caller } from '../../mesh/caller.js';
import { problemOf } from '../problem.js';
import type { Services } from '../services.js';
import { forgetReturn, rememberReturn } from './cookie.js';
import type { Gate } from './gate.js';
import { baseUrlOf } from './origin.js';

export type ShowConsent = (question: ConsentQuestion, res: Response) => void;

/** The authorization server of `/mcp`. Its code is loaded when the first client asks. */
export function serveOAuth(services: Services, admit: Gate, showPage?: ShowConsent): RequestHandler {
  const { oauth, store, logger, settings } = services;
  let endpoints: Promise<RequestHandler> | undefined;
  const load = async (): Promise<RequestHandler> =>
    (await import('../../mcp/oauth/endpoints.js')).createEndpoints({
      ...{ ...oauth, store, logger },
      baseUrlOf: (req) => baseUrlOf(req, settings),
      callerOf: (res) => res.locals.caller as Caller,
      showConsent(question, res) {
        if (showPage && res.req.accepts('json', 'html') === 'html') showPage(question, res);
        else res.json(question);
      },
      explain(error) {
        logger.error({ err: error }, 'An OAuth request failed');
        return problemOf(error).detail;
      },
    });

  /** Before anything else, so that a stranger's request stores nothing and is redirected nowhere. */
  async function signedIn(req: Request, res: Response): Promise<Caller> {
    res.set('X-Frame-Options', 'DENY');
    try {
      const { caller } = await admit(req);
      forgetReturn(res);
      return caller;
    } catch (error) {
      if (hasCode(error, 'unauthenticated')) rememberReturn(res, settings);
      throw error;
    }
  }

  return async (req, res, next) => {
    if (req.path === AUTHORIZE_PATH && req.method === 'GET') res.locals.caller = await signedIn(req, res);
    else if (!OPEN_PATHS.includes(req.path)) return next();
    res.locals.routeId = 'oauth';
    (await (endpoints ??= load()))(req, res, next);
  };
}

/** Tells a client of `/mcp` where to sign in, also one in a page whose origin has been let through. */
export function introduceMcp({ settings }: Services): RequestHandler {
  return (req, res, next) => {
    if (!isMcpPath(req.path)) return next();
    res.locals.challenge = challengeAt(baseUrlOf(req, settings), req.get('authorization') !== undefined);
    const origin = req.get('origin');
    if (!origin) return next();
    res.set({ 'Access-Control-Allow-Origin': origin, 'Access-Control-Expose-Headers': 'WWW-Authenticate' });
    if (req.method !== 'OPTIONS') return next();
    res.set('Access-Control-Allow-Headers', req.get('access-control-request-headers') ?? '');
    res.status(204).end();
  };
}
