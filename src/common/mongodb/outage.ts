import {
  MongoError,
  MongoErrorLabel,
  MongoNetworkError,
  MongoNotConnectedError,
  MongoOperationTimeoutError,
  MongoServerSelectionError,
  MongoTopologyClosedError,
} from 'mongodb';
import { MeshflowError } from '../errors.js';
import { isDuplicateKey } from './duplicate-key.js';

const CONNECTION_ERRORS = [
  MongoNetworkError,
  MongoNotConnectedError,
  MongoOperationTimeoutError,
  MongoServerSelectionError,
  MongoTopologyClosedError,
];

/** The server's codes for shutting down, stepping down, having no primary and being unreachable. */
const SERVER_STATE_CODES: unknown[] = [6, 7, 64, 89, 91, 189, 262, 9001, 10107, 11600, 11602, 13435, 13436];

const PASSING_LABELS = [
  MongoErrorLabel.RetryableWriteError,
  MongoErrorLabel.TransientTransactionError,
  MongoErrorLabel.UnknownTransactionCommitResult,
];

const OUT_OF_DISK_SPACE = 14031;
/** The storage engine and hosted services say it under codes that also mean other things. */
const NO_SPACE = /No space left on device|Disk quota exceeded|over your space quota/i;

export const DISK_REMEDY = 'Free some space or enlarge the disk. Mail waits meanwhile, and work goes on by itself.';
export const MONGODB_FULL = `MongoDB's disk is full. ${DISK_REMEDY}`;

export function isDiskFull(error: unknown): boolean {
  if (!(error instanceof MongoError)) return false;
  // A duplicate key quotes the value, which may be a sender's words.
  return error.code === OUT_OF_DISK_SPACE || (!isDuplicateKey(error) && NO_SPACE.test(error.message));
}

/** Whether a raw driver error says that MongoDB is away or full for now, rather than that the request is wrong. */
export function isOutage(error: unknown): boolean {
  if (!(error instanceof MongoError)) return false;
  return (
    isDiskFull(error) ||
    CONNECTION_ERRORS.some((kind) => error instanceof kind) ||
    SERVER_STATE_CODES.includes(error.code) ||
    PASSING_LABELS.some((label) => error.hasErrorLabel(label)) ||
    // The bulk API wraps the failure that stopped it.
    ('errorResponse' in error && isOutage(error.errorResponse))
  );
}

/** Runs work on the database, and reports an outage as `unavailable`. */
export async function reportingOutages<Result>(work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (isDiskFull(error)) throw new MeshflowError('unavailable', MONGODB_FULL, { cause: error, outage: 'full_disk' });
    if (!isOutage(error)) throw error;
    throw new MeshflowError('unavailable', 'MongoDB cannot be reached. Try again when it is back.', { cause: error });
  }
}
