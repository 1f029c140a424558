import { CancellationScope, continueAsNew, TemporalFailure } from '@temporalio/workflow';
import { quick } from './activities.js';

export interface JobInput {
  jobId: string;
  /** How many runs the job covers. */
  count: number;
  /** The next piece of work, when continuing as new. */
  from?: number;
}

const PIECES_PER_HISTORY = 100;

/** Does the pieces of a job in order, a few at a time, and records how the job ended. */
export async function workThrough(
  input: JobInput,
  { pieces, atOnce }: { pieces: number; atOnce: number },
  work: (piece: number) => Promise<void>,
): Promise<void> {
  let next = input.from ?? 0;
  const end = Math.min(next + PIECES_PER_HISTORY, pieces);
  const takePieces = async (): Promise<void> => {
    while (next < end) await work(next++);
  };
  try {
    await Promise.all(Array.from({ length: atOnce }, takePieces));
  } catch (error) {
    if (error instanceof TemporalFailure) {
      await CancellationScope.nonCancellable(() => quick('End as failed').finishJob(input.jobId, 'failed'));
    }
    throw error;
  }
  if (end < pieces) await continueAsNew<(input: JobInput) => Promise<void>>({ ...input, from: end });
  await quick('Finish').finishJob(input.jobId, 'done');
}
