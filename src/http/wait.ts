import { z } from 'zod';
import type { Run } from '../runs/run-schema.js';
import type { Runs } from '../runs/run-service.js';
import type { Call } from './route.js';

const LONGEST_WAIT_SECONDS = 3600;

export const waitQuery = z.object({
  wait: z.coerce
    .number()
    .min(0)
    .max(LONGEST_WAIT_SECONDS)
    .optional()
    .describe('Holds the answer for up to this many seconds, until the work is no longer `running`'),
});

/** The run as it is now or, with `?wait=`, once it has stopped running. */
export async function afterWait(
  run: Run,
  { query, caller, signal }: Pick<Call<string, z.output<typeof waitQuery>>, 'query' | 'caller' | 'signal'>,
  runs: Runs,
): Promise<Run> {
  return query.wait && run.status === 'running' ? runs.wait(caller, run.id, query.wait, signal) : run;
}
