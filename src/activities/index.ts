import type { Logger } from 'pino';
import type { Services } from '../execution/services.js';
import type { Hindsight } from '../rehearsal/index.js';
import { runScript, type ScriptJob } from '../tools/code/index.js';
import { createJobActivities, type JobActivities } from './job-activities.js';
import { createRunActivities, type RunActivities } from './run-activities.js';
import { asActivity } from './wrap.js';

/** Open workflows call these by name, so a name or an argument may be added but never changed. */
export interface Activities extends RunActivities, JobActivities {
  runScript(job: ScriptJob): Promise<void>;
}

export function createActivities(services: Services, hindsight: Hindsight, logger: Logger): Activities {
  return {
    ...createRunActivities(services, logger),
    ...createJobActivities(hindsight, services.jobs, logger),
    runScript: (job) => asActivity(logger, (signal) => runScript(services.store, job, signal)),
  };
}
