import { CancelledFailure, Context } from '@temporalio/activity';
import type { Logger } from 'pino';
import { MeshflowError } from '../common/errors.js';
import { reportingOutages } from '../common/mongodb/outage.js';
import type { Execution } from '../runs/workflows.js';
import { isPassing, toFailure } from './failures.js';

const HEARTBEAT_MS = 1_000;

export const FOREIGN_WORKFLOW = 'A workflow that Meshflow did not start, or has replaced, asked for a step in vain';

/** Temporal's server says this, so unlike the arguments it cannot be made up. */
export function callingWorkflow(): Execution | undefined {
  return Context.current().info.workflowExecution;
}

/** Runs an activity's work with heartbeats, and maps what it throws. */
export async function asActivity<Result>(
  logger: Logger,
  work: (signal: AbortSignal) => Promise<Result>,
  onError?: (error: unknown, isFinal: boolean) => Promise<unknown>,
): Promise<Result> {
  const context = Context.current();
  const { isLocal, attempt, activityType } = context.info;
  const heartbeats = isLocal ? undefined : setInterval(() => context.heartbeat(), HEARTBEAT_MS);
  try {
    return await reportingOutages(() => work(context.cancellationSignal));
  } catch (error) {
    if (context.cancellationSignal.aborted) throw new CancelledFailure('The activity was cancelled.');
    // The message of a refusal may quote mail, so it goes to the run and not to the log.
    if (error instanceof MeshflowError)
      logger[error.retryAfterMs ? 'debug' : 'warn'](
        { activityType, attempt, code: error.code, outage: error.outage },
        'A step did not finish',
      );
    else logger[isPassing(error) ? 'warn' : 'error']({ activityType, attempt, err: error }, 'A step did not finish');
    const failure = toFailure(error, attempt);
    await onError?.(error, failure.nonRetryable === true).catch(() => undefined);
    throw failure;
  } finally {
    clearInterval(heartbeats);
  }
}
