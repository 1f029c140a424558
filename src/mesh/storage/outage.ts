import {
  MongoError,
  MongoErrorLabel,
  MongoNetworkError,
  MongoNotConnectedError,
  MongoOperationTimeoutError,
  MongoServerSelectionError,
  MongoTopologyClosedError,
} from 'mongodb';
import { MeshflowError } from '../../common/errors.js';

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

/** Whether a raw driver error says that MongoDB is away for now, rather than that the request is wrong. */
export function isOutage(error: unknown): boolean {
  if (!(error instanceof MongoError)) return false;
  return (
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
    if (!isOutage(error)) throw error;
    throw new MeshflowError('unavailable', 'MongoDB cannot be reached. Try again when it is back.', { cause: error });
  }
}
