import { ApplicationFailure } from '@temporalio/common';
import { isRefusal, MeshflowError } from '../common/errors.js';
import { isOutage } from '../common/mongodb/outage.js';

/** An outage is waited out for as long as it lasts. A fault of unknown kind gets this many tries. */
const TRIES_FOR_UNKNOWN_FAULTS = 4;
/** A named outage may last for hours and hold thousands of runs, so each of them asks ever more seldom. */
const LASTING_OUTAGE_MS = { first: 500, most: 60_000 };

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
    nextRetryDelay: known && delayAfter(known, attempt),
  });
}

function delayAfter({ retryAfterMs, outage }: MeshflowError, attempt: number): number | undefined {
  if (outage) return Math.min(LASTING_OUTAGE_MS.first * 2 ** (attempt - 1), LASTING_OUTAGE_MS.most);
  return retryAfterMs ? Math.ceil(retryAfterMs) : undefined;
}
