import type { Logger } from 'pino';
import { MeshflowError } from '../common/errors.js';
import type { Services } from '../execution/services.js';
import { asActivity } from './wrap.js';

/** Temporal's clock may be this far ahead of ours. A timer that is earlier still is for a deadline that was moved. */
const MAX_SKEW_MS = 10_000;

export interface TimerActivities {
  /** MongoDB says whether anything is due, so it does not matter who asks. */
  ringTimer(timer: string): Promise<void>;
}

export function createTimerActivities({ cases }: Services, logger: Logger): TimerActivities {
  return {
    ringTimer: (timer) =>
      asActivity(logger, async () => {
        const retryAfterMs = ((await cases.ring(String(timer)))?.getTime() ?? Infinity) - Date.now();
        if (retryAfterMs < MAX_SKEW_MS)
          throw new MeshflowError('unavailable', 'It is not due yet.', { retryAfterMs: Math.max(retryAfterMs, 1) });
      }),
  };
}
