import { unescape } from 'node:querystring';
import type { RequestHandler } from 'express';
import { sha256 } from '../../common/hash.js';

/** The SDK reads a client's secret only from the body, and compares it with what is stored, which here is a hash. */
export const hashClientSecret: RequestHandler = (req, _res, next) => {
  const body = { ...(req.body as Record<string, unknown> | undefined), ...basicCredentials(req.get('authorization')) };
  const secret = body.client_secret;
  req.body = { ...body, client_secret: typeof secret === 'string' && secret ? sha256(secret) : undefined };
  next();
};

function basicCredentials(header = ''): { client_id: string; client_secret: string } | undefined {
  const encoded = /^Basic +(\S+)$/i.exec(header)?.[1];
  if (!encoded) return undefined;
  const [id = '', ...secret] = Buffer.from(encoded, 'base64').toString().split(':');
  return { client_id: unescape(id), client_secret: unescape(secret.join(':')) };
}
