import { ActivityCancellationType, proxyActivities, proxyLocalActivities } from '@temporalio/workflow';
import type { Activities } from '../activities/index.js';

// There is no limit on attempts: outages are waited out, and the activities say themselves what is not worth retrying.
const retry = { initialInterval: '500 ms', maximumInterval: '15 s' } as const;

/** For work that touches only the mesh and takes milliseconds. The label shows in the Temporal UI. */
export function quick(label: string): Activities {
  return proxyLocalActivities<Activities>({
    summary: label,
    startToCloseTimeout: '1 minute',
    localRetryThreshold: '3 s',
    retry,
  });
}

/** For work that reaches a model, a mail server or an outside tool, or may take long. */
export function slow(label: string): Activities {
  return proxyActivities<Activities>({
    summary: label,
    startToCloseTimeout: '1 hour',
    heartbeatTimeout: '10 s',
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
    retry,
  });
}
