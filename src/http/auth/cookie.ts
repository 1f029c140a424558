import { parse } from 'cookie';
import type { CookieOptions, Request, Response } from 'express';
import { AUTHORIZE_PATH } from '../../mcp/oauth/addresses.js';
import type { HttpSettings } from '../services.js';
import { baseUrlOf } from './origin.js';
import { SESSION_MS } from './sessions.js';

export function readSessionCookie(req: Request): string | undefined {
  return parse(req.get('cookie') ?? '')[cookieName(req)];
}

/** A frame in another site gets no `lax` cookie. This one is sent only within the site in which it was set. */
const FRAMED: CookieOptions = { sameSite: 'none', secure: true, partitioned: true };

export function setSessionCookie(res: Response, secret: string, settings: HttpSettings, framed = false): void {
  const options = { ...attributes(res.req, settings), ...(framed && FRAMED), maxAge: SESSION_MS };
  res.cookie(cookieName(res.req), secret, options);
}

export function clearSessionCookie(res: Response, settings: HttpSettings): void {
  res.clearCookie(cookieName(res.req), attributes(res.req, settings));
}

const RETURN_MS = 15 * 60_000;
const returnName = (req: Request): string => `${cookieName(req)}_return`;

/** Notes the consent page that is being asked for, since a sign-in link knows nothing of it. */
export function rememberReturn(res: Response, settings: HttpSettings): void {
  const query = Buffer.from(res.req.originalUrl.replace(/^[^?]*/, '')).toString('base64url');
  res.cookie(returnName(res.req), query, { ...attributes(res.req, settings), maxAge: RETURN_MS });
}

/** The consent page that waits for this browser's sign-in, if one does. */
export function rememberedReturn(req: Request): string | undefined {
  const query = Buffer.from(parse(req.get('cookie') ?? '')[returnName(req)] ?? '', 'base64url').toString();
  return query.startsWith('?') ? AUTHORIZE_PATH + query : undefined;
}

export function forgetReturn(res: Response): void {
  if (rememberedReturn(res.req)) res.clearCookie(returnName(res.req));
}

/** Browsers share cookies between ports, so two servers on one machine need two names. */
function cookieName(req: Request): string {
  const port = /:(\d+)$/.exec(req.host)?.[1];
  return port ? `meshflow_session_${port}` : 'meshflow_session';
}

/** `lax` lets a link in a mail or a chat open a page signed in. */
function attributes(req: Request, settings: HttpSettings): CookieOptions {
  const secure = baseUrlOf(req, settings).startsWith(`https://${req.host}`) || req.get('x-forwarded-proto') === 'https';
  return { httpOnly: true, sameSite: 'lax', secure };
}
