import { continueAsNew } from '@temporalio/workflow';
import { quick, slow } from './activities.js';
import type { JobInput } from './job.js';
import { perform } from './rehearse.js';

const MAILS_PER_HISTORY = 100;

/** Takes old mail through the same workflow as new mail. MongoDB says where to go on, and the last round ends the job. */
export async function trial(input: JobInput): Promise<void> {
  const { jobId } = input;
  const { from, count, atOnce } = await slow('Gather the mail').planTrial(jobId);
  let [next, end] = [from, Math.min(from + MAILS_PER_HISTORY, count)];
  async function tryMails(): Promise<void> {
    while (next < end) {
      const index = next++;
      const staged = await slow(`Set up mail ${index + 1}`).stageTrial(jobId, index);
      if (staged === 'stopped') end = 0;
      if (typeof staged === 'string') continue;
      await perform(staged);
      await quick(`Note mail ${index + 1}`).judgeTrial(jobId, index, staged._id);
    }
  }
  await Promise.all(Array.from({ length: atOnce }, tryMails));
  if (from < count) await continueAsNew<typeof trial>(input);
  await slow('Group the mail with no purpose').closeTrial(jobId);
}
