import type { Logger } from 'pino';
import { MeshflowError } from '../common/errors.js';
import type { Services } from '../execution/services.js';
import type { Double } from '../hindsight/doubles.js';
import type { Hindsight } from '../hindsight/index.js';
import type { RoundJob, Rounds, Schedule, Staged } from '../learning/trials/rounds.js';
import type { Job } from '../runs/jobs.js';
import { runScript, type ScriptJob } from '../tools/code/index.js';
import { asActivity, callingWorkflow, FOREIGN_WORKFLOW } from './wrap.js';

export interface JobActivities {
  stageRehearsal(jobId: string, index: number): Promise<Double | undefined>;
  judgeRehearsal(jobId: string, index: number, ended?: string): Promise<Double | undefined>;
  planTrial(jobId: string): Promise<Schedule>;
  stageTrial(jobId: string, index: number): Promise<Staged>;
  judgeTrial(jobId: string, index: number, double: string): Promise<void>;
  closeTrial(jobId: string): Promise<void>;
  undoRun(jobId: string, index: number): Promise<void>;
  handleAgain(jobId: string, index: number): Promise<void>;
  awaitHandled(jobId: string, index: number): Promise<void>;
  finishJob(jobId: string, status: 'done' | 'failed'): Promise<void>;
  runScript(input: { jobId: string }): Promise<void>;
}

/** A recall goes through its runs three times. */
const ROUNDS = { undo: 0, handleAgain: 1, awaitHandled: 2, over: 3 };

export function createJobActivities(
  { jobs, store }: Services,
  hindsight: Hindsight,
  rounds: Rounds,
  logger: Logger,
): JobActivities {
  const { rehearsals, recalls } = hindsight;

  async function finish(job: Job<unknown>, status: 'done' | 'failed'): Promise<void> {
    const { _id, kind } = job;
    // First, since a job that has ended does nothing more.
    if (kind === 'rehearse') await rehearsals.releaseFiles(_id);
    if (kind === 'trial') await rounds.tidy(job as RoundJob);
    await jobs.finish(_id, status);
  }

  /** Only the job's own workflow gets anything done, and only a fault of the work itself fails the job. */
  async function onJob<Result>(
    jobId: string,
    fits: (job: Job<unknown>) => boolean,
    work: (job: Job<unknown>, signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    let begun: Job<unknown> | undefined;
    return asActivity(
      logger,
      async (signal) => {
        const job = await jobs.drivenBy(callingWorkflow(), jobId);
        if (!job) logger.warn(FOREIGN_WORKFLOW);
        if (!job || !fits(job)) throw new MeshflowError('forbidden', 'This workflow may not take this step.');
        begun = job;
        return work(job, signal);
      },
      async (_error, isFinal) => begun && isFinal && finish(begun, 'failed'),
    );
  }

  function rehearsing<Result>(jobId: string, index: number, work: () => Promise<Result>): Promise<Result> {
    return onJob(jobId, (job) => job.kind === 'rehearse' && covers(job, index), work);
  }

  function trying<Result>(
    jobId: string,
    work: (job: RoundJob, signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    return onJob(
      jobId,
      ({ kind }) => kind === 'trial',
      (job, signal) => work(job as RoundJob, signal),
    );
  }

  /** The order matters, and undoing a run that was handled again would stop it. So the job counts what is done. */
  function recalling(jobId: string, index: number, round: number, work: () => Promise<void>): Promise<void> {
    const pieceOf = ({ runIds: { length } }: Job<unknown>): number =>
      round * length + (round === ROUNDS.undo ? index : length - 1 - index);
    return onJob(
      jobId,
      (job) => job.kind === 'recall' && covers(job, index) && pieceOf(job) <= (job.piecesDone ?? Infinity),
      async (job) => {
        if (pieceOf(job) < (job.piecesDone ?? 0)) return;
        await work();
        await jobs.countDone(jobId, pieceOf(job) + 1);
      },
    );
  }

  return {
    stageRehearsal: (jobId, index) =>
      rehearsing(jobId, index, async () =>
        (await jobs.resultsOf(jobId, index)).length > 0 ? undefined : rehearsals.stage(jobId, index),
      ),
    judgeRehearsal: (jobId, index, ended) => rehearsing(jobId, index, () => rehearsals.judge(jobId, index, ended)),
    planTrial: (jobId) => trying(jobId, (job, signal) => rounds.plan(job, signal)),
    stageTrial: (jobId, index) => trying(jobId, (job, signal) => rounds.stage(job, Number(index), signal)),
    judgeTrial: (jobId, index, double) => trying(jobId, (job) => rounds.judge(job, Number(index), String(double))),
    closeTrial: (jobId) =>
      trying(jobId, async (job, signal) => {
        if (await rounds.close(job, signal)) await finish(job, 'done');
      }),
    undoRun: (jobId, index) => recalling(jobId, index, ROUNDS.undo, () => recalls.undoAt(jobId, index)),
    handleAgain: (jobId, index) =>
      recalling(jobId, index, ROUNDS.handleAgain, () => recalls.handleAgainAt(jobId, index)),
    awaitHandled: (jobId, index) =>
      recalling(jobId, index, ROUNDS.awaitHandled, () => recalls.awaitHandledAt(jobId, index)),
    finishJob: (jobId, status) =>
      asActivity(logger, async () => {
        const job = await jobs.drivenBy(callingWorkflow(), jobId);
        if (job) await (status === 'done' && isThrough(job) ? finish(job, status) : jobs.replaceWorkflow(job));
      }),
    runScript: ({ jobId }) =>
      onJob(
        jobId,
        ({ kind }) => kind === 'runScript',
        async ({ caller, plan }, signal) => {
          await runScript(store, { ...(plan as Omit<ScriptJob, 'id' | 'caller'>), id: jobId, caller }, signal);
          await jobs.finish(jobId, 'done');
        },
      ),
  };
}

function covers({ runIds }: Job<unknown>, index: number): boolean {
  return Number.isInteger(index) && runIds[index] !== undefined;
}

function isThrough({ kind, runIds, piecesDone = Infinity }: Job<unknown>): boolean {
  return kind === 'rehearse' || (kind === 'recall' && piecesDone >= ROUNDS.over * runIds.length);
}
