import type { Logger } from 'pino';
import type { Services } from '../execution/services.js';
import type { Hindsight } from '../hindsight/index.js';
import type { Rounds } from '../learning/trials/rounds.js';
import { createJobActivities, type JobActivities } from './job-activities.js';
import { createRunActivities, type RunActivities } from './run-activities.js';
import { createTimerActivities, type TimerActivities } from './timer-activities.js';

/** Open workflows call these by name, so a name or an argument may be added but never changed. */
export type Activities = RunActivities & JobActivities & TimerActivities;

export function createActivities(services: Services, hindsight: Hindsight, rounds: Rounds, logger: Logger): Activities {
  return {
    ...createRunActivities(services, logger),
    ...createTimerActivities(services, logger),
    ...createJobActivities(services, hindsight, rounds, logger),
  };
}
