import { quick, slow } from './activities.js';
import { workThrough, type JobInput } from './job.js';

/** Undoes runs from the newest back, and then has their mail handled again from the oldest on. */
export function recall(input: JobInput): Promise<void> {
  const { jobId, count } = input;
  return workThrough(input, { pieces: 3 * count, atOnce: 1 }, async (piece) => {
    const newestFirst = piece % count;
    const oldestFirst = count - 1 - newestFirst;
    if (piece < count) await slow(`Undo run ${newestFirst + 1}`).undoRun(jobId, newestFirst);
    else if (piece < 2 * count) await quick(`Handle run ${oldestFirst + 1} again`).handleAgain(jobId, oldestFirst);
    else await quick(`Wait for run ${oldestFirst + 1}`).awaitHandled(jobId, oldestFirst);
  });
}
