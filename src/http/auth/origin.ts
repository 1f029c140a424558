import { isIP } from 'node:net';
import type { Request, RequestHandler } from 'express';
import { MeshflowError } from '../../common/errors.js';
import { OPEN_PATHS } from '../../mcp/oauth/addresses.js';
import type { HttpSettings } from '../services.js';

/** Where links should point: the configured address, or else the one that the client used. */
export function baseUrlOf(req: Request, settings: HttpSettings): string {
  return settings.publicUrl ?? `${req.protocol}://${req.host}`;
}

/** Whether one of our own pages made the request. Browsers name the origin on all but plain reads. */
export function isFromOwnPage(req: Request, settings: HttpSettings): boolean {
  const origin = URL.parse(req.get('origin') ?? '');
  return origin !== null && (origin.host === req.host || origin.origin === URL.parse(settings.publicUrl ?? '')?.origin);
}

/** Turns away other sites' pages, also those that point a name of their own at this machine (DNS rebinding). */
export function checkHostAndOrigin(settings: HttpSettings): RequestHandler {
  return (req, _res, next) => {
    if (!isOwnName(req.hostname?.toLowerCase() ?? '', settings)) {
      throw new MeshflowError(
        'forbidden',
        `This server does not answer to the host '${req.host}'. Set MESHFLOW_BASE_URL to the address that clients use.`,
      );
    }
    const origin = OPEN_PATHS.includes(req.path) ? undefined : req.get('origin');
    if (origin !== undefined && !isFromOwnPage(req, settings) && !isLoopback(URL.parse(origin)?.hostname ?? '')) {
      throw new MeshflowError(
        'forbidden',
        `Pages of '${origin}' may not call this server. If that is its own address, set MESHFLOW_BASE_URL to it.`,
      );
    }
    next();
  };
}

function isOwnName(name: string, { host, publicUrl }: HttpSettings): boolean {
  const publicName = URL.parse(publicUrl ?? '')?.hostname;
  if (name === publicName || name === host || isLoopback(name) || isIP(name.replace(/^\[|\]$/g, ''))) return true;
  // On a network, probes and proxies use a bare service name, which no outside site can own.
  return !isLoopback(host) && !name.includes('.');
}

function isLoopback(name: string): boolean {
  return /^(localhost|127(\.\d+){3}|::1|\[::1\])$/.test(name);
}
