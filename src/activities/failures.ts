import { ApplicationFailure } from '@temporalio/common';
import { isRefusal, MeshflowError } from '../common/errors.js';
import { isOutage } from '../mesh/storage/outage.js';

/** An outage is waited out for as long as it lasts. A fault of unknown kind gets this many tries. */
const TRIES_FOR_UNKNOWN_FAULTS = 4;

export function isPassing(error: unknown): boolean {
  return error instanceof MeshflowError ? error.isPassing : isOutage(error);
}

/** The one place where errors become Temporal failures. Only the code crosses, since a message may quote mail. */
export function toFailure(error: unknown, attempt: number): ApplicationFailure {
  const known = error instanceof MeshflowError ? error : undefined;
  const passing = isPassing(error);
  const type = known?.code ?? (passing ? 'unavailable' : 'internal');
  return ApplicationFailure.create({
    type,
    message: `${type}: the run in Meshflow has the details`,
    nonRetryable: !passing && (isRefusal(error) || attempt >= TRIES_FOR_UNKNOWN_FAULTS),
    nextRetryDelay: known?.retryAfterMs ? Math.ceil(known.retryAfterMs) : undefined,
  });
}
