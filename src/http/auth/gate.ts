import type { Request } from 'express';
import { ipKeyGenerator, MemoryStore, type Options } from 'express-rate-limit';
import { hasCode, MeshflowError } from '../../common/errors.js';
import type { Services } from '../services.js';
import { identify, type Identity } from './identify.js';

/** Admits a request: says who makes it, or throws `unauthenticated`, `forbidden` or `rate_limited`. */
export type Gate = (req: Request) => Promise<Identity>;

const WINDOW_MS = 60_000;
const WRONG_TOKENS_PER_MINUTE = 600;

export function createGate(services: Services): Gate {
  const countUse = createLimit(services.settings.requestsPerMinute, 'requests a minute for one user');
  const countFailure = createLimit(WRONG_TOKENS_PER_MINUTE, 'requests a minute without a valid token');

  return async (req) => {
    try {
      const identity = await identify(req, services);
      await countUse(identity.caller.userId);
      return identity;
    } catch (error) {
      // Only failures count against an address, so that nobody can lock out the others behind the same proxy.
      if (hasCode(error, 'unauthenticated')) await countFailure(ipKeyGenerator(req.ip ?? ''));
      throw error;
    }
  };
}

function createLimit(limit: number, unit: string): (key: string) => Promise<void> {
  const store = new MemoryStore();
  store.init({ windowMs: WINDOW_MS } as Options);
  return async (key) => {
    const { totalHits, resetTime } = await store.increment(key);
    if (totalHits <= limit) return;
    const retryAfterMs = resetTime ? resetTime.getTime() - Date.now() : WINDOW_MS;
    throw new MeshflowError('rate_limited', `The limit is ${limit} ${unit}. Try again in a minute.`, { retryAfterMs });
  };
}
