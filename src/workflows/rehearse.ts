import { ChildWorkflowFailure, executeChild } from '@temporalio/workflow';
import type { Double } from '../hindsight/doubles.js';
import { quick } from './activities.js';
import { workThrough, type JobInput } from './job.js';
import { processEmail, processTask } from './process-run.js';

/** Few enough to leave the workers and the model to live mail. */
const RUNS_AT_ONCE = 8;

/** Takes each past run through the same workflows again: under today's rules, and then with the draft. */
export function rehearse(input: JobInput): Promise<void> {
  return workThrough(input, { pieces: input.count, atOnce: RUNS_AT_ONCE }, async (index) => {
    let double = await quick(`Set up run ${index + 1}`).stageRehearsal(input.jobId, index);
    do {
      if (double) await perform(double);
      double = await quick(`Compare run ${index + 1}`).judgeRehearsal(input.jobId, index, double?._id);
    } while (double);
  });
}

export async function perform(double: Double): Promise<void> {
  await executeChild(double.kind === 'mail' ? processEmail : processTask, {
    workflowId: double._id,
    args: [{ runId: double._id, execution: 1 }],
    staticSummary: 'A rehearsed run',
  }).catch((error: unknown) => {
    // A run that fails, or whose id is taken, is a finding and not a fault of the rehearsal.
    const isTaken = error instanceof Error && error.name === 'WorkflowExecutionAlreadyStartedError';
    if (!(error instanceof ChildWorkflowFailure) && !isTaken) throw error;
  });
}
