import type { Logger } from 'pino';
import type { Hindsight } from '../rehearsal/index.js';
import type { Jobs } from '../runs/jobs.js';
import type { RunRecord } from '../runs/record.js';
import { asActivity } from './wrap.js';

export interface JobActivities {
  stageRehearsal(jobId: string, index: number): Promise<Pick<RunRecord, '_id' | 'kind'> | undefined>;
  judgeRehearsal(jobId: string, index: number): Promise<void>;
  undoRun(jobId: string, index: number): Promise<void>;
  handleAgain(jobId: string, index: number): Promise<void>;
  awaitHandled(jobId: string, index: number): Promise<void>;
  finishJob(jobId: string, status: 'done' | 'failed'): Promise<void>;
}

export function createJobActivities({ rehearsals, recalls }: Hindsight, jobs: Jobs, logger: Logger): JobActivities {
  return {
    stageRehearsal: (jobId, index) => asActivity(logger, () => rehearsals.stage(jobId, index)),
    judgeRehearsal: (jobId, index) => asActivity(logger, () => rehearsals.judge(jobId, index)),
    undoRun: (jobId, index) => asActivity(logger, () => recalls.undoAt(jobId, index)),
    handleAgain: (jobId, index) => asActivity(logger, () => recalls.handleAgainAt(jobId, index)),
    awaitHandled: (jobId, index) => asActivity(logger, () => recalls.awaitHandledAt(jobId, index)),
    finishJob: (jobId, status) => asActivity(logger, () => jobs.finish(jobId, status)),
  };
}
