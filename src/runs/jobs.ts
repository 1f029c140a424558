import { setTimeout as sleep } from 'node:timers/promises';
import type { Collection, Db, Filter } from 'mongodb';
import { MeshflowError } from '../common/errors.js';
import { escapeRegex } from '../common/escape-regex.js';
import { isUnrestricted, personKey, type Caller } from '../mesh/caller.js';
import { unlessDuplicate } from '../common/mongodb/duplicate-key.js';
import { sweepEach } from '../common/mongodb/sweep.js';
import { CHECK_ALIVE_EVERY_MS, PROMPT_REPLACEMENTS } from './dispatcher.js';
import type { RunRecord } from './run-record.js';
import type { Execution, Expected, Workflows } from './workflows.js';

export const KEPT_SECONDS = 30 * 86_400;
const POLL_MS = 100;

/** A script, or work over a list of past runs, carried out by the workflow of the same name. */
export interface Job<Plan> {
  _id: string;
  kind: 'rehearse' | 'recall' | 'runScript' | 'trial';
  status: 'running' | 'done' | 'failed';
  caller: Caller;
  runIds: string[];
  truncated: boolean;
  plan: Plan;
  launched: boolean;
  createdAt: Date;
  /** Counts the workflows that have taken a lost one's place. */
  replacements?: number;
  /** How far a recall has come. Release 0.1.0 did not count. */
  piecesDone?: number;
}

interface JobDocument extends Omit<Job<unknown>, 'plan'> {
  plan: string;
  /** When its workflow was last known to be alive. */
  checkedAt?: Date;
  workflow?: Execution;
}

interface ResultDocument {
  _id: string;
  job: string;
  index: number;
  /** So that erasure and retention find what was quoted from a mail. */
  sender?: string;
  runId?: string;
  result: string;
  createdAt: Date;
}

type Source = Pick<RunRecord, '_id' | 'sender'>;

/** Stores jobs and their results, one per run, and sees that each job's workflow starts. */
export class Jobs {
  private constructor(
    private readonly jobs: Collection<JobDocument>,
    private readonly results: Collection<ResultDocument>,
    private readonly workflows: Workflows,
  ) {}

  static async open(db: Db, workflows: Workflows): Promise<Jobs> {
    const jobs = db.collection<JobDocument>('jobs', { ignoreUndefined: true });
    const results = db.collection<ResultDocument>('jobResults', { ignoreUndefined: true });
    const expiry = { key: { createdAt: 1 }, expireAfterSeconds: KEPT_SECONDS } as const;
    await jobs.createIndexes([expiry, { key: { launched: 1 } }, { key: { status: 1, checkedAt: 1 } }]);
    await results.createIndexes([expiry, { key: { job: 1, index: 1 } }, { key: { sender: 1 }, sparse: true }]);
    return new Jobs(jobs, results, workflows);
  }

  async start<Plan>(job: Omit<Job<Plan>, 'status' | 'launched' | 'createdAt'>): Promise<void> {
    const document: JobDocument = {
      ...job,
      plan: JSON.stringify(job.plan),
      status: 'running',
      launched: false,
      piecesDone: 0,
      createdAt: new Date(),
    };
    if (await unlessDuplicate(this.jobs.insertOne(document))) await this.launch(document);
  }

  /** Frees the id of a failed job for another try, which finds the results so far. */
  async forgetIfFailed(id: string): Promise<void> {
    await this.jobs.deleteOne({ _id: id, status: 'failed' });
  }

  /** With a caller, only their own job is found. */
  async get<Plan>(kind: Job<Plan>['kind'], id: string, caller?: Caller): Promise<Job<Plan>> {
    const job = await this.jobs.findOne({ _id: id, kind });
    if (!job || (caller && !isUnrestricted(caller) && personKey(caller) !== personKey(job.caller))) {
      throw new MeshflowError(
        'not_found',
        `There is no ${kind === 'recall' ? kind : 'rehearsal'} ${id} of yours. Each is kept for 30 days.`,
      );
    }
    return { ...job, plan: JSON.parse(job.plan) as Plan };
  }

  /** The running job, if this is its workflow. */
  async drivenBy(execution: Execution | undefined, id: string): Promise<Job<unknown> | undefined> {
    const job = await this.jobs.findOne({ _id: { $eq: id }, status: 'running' });
    if (!job || !(await this.workflows.isOurs(execution, workflowOf(job)))) return undefined;
    return { ...job, plan: JSON.parse(job.plan) };
  }

  async workflowOf(id: string): Promise<Expected | undefined> {
    const job = await this.jobs.findOne({ _id: id });
    return job ? workflowOf(job) : undefined;
  }

  async countDone(id: string, piecesDone: number): Promise<void> {
    await this.jobs.updateOne({ _id: id }, { $max: { piecesDone } });
  }

  /** For a job whose workflow is stopping before the work is done. */
  async replaceWorkflow(job: Omit<Job<unknown>, 'plan'>): Promise<void> {
    if ((job.replacements ?? 0) < PROMPT_REPLACEMENTS) await this.disown(job);
  }

  async wait(id: string, seconds: number, signal?: AbortSignal): Promise<void> {
    const deadline = Date.now() + seconds * 1000;
    while (
      Date.now() < deadline &&
      !signal?.aborted &&
      (await this.jobs.countDocuments({ _id: id, status: 'running' }))
    ) {
      await sleep(POLL_MS);
    }
  }

  async finish(id: string, status: 'done' | 'failed'): Promise<void> {
    await this.jobs.updateOne({ _id: id }, { $set: { status } });
  }

  /** The first result for a place stands. */
  async addResult(job: string, index: number, result: unknown, { _id: runId, sender }: Source): Promise<void> {
    const document = {
      _id: `${job}/${index}`,
      job,
      index,
      sender,
      runId,
      result: JSON.stringify(result),
      createdAt: new Date(),
    };
    await unlessDuplicate(this.results.insertOne(document));
  }

  async resultsOf<Result>(job: string, index?: number): Promise<Result[]> {
    const documents = await this.results.find({ job, index }, { sort: { index: 1 } }).toArray();
    return documents.map(({ result }) => JSON.parse(result) as Result);
  }

  /** The ids, with this beginning, of the jobs that have ended. */
  ended(prefix: string): Promise<string[]> {
    return this.jobs.distinct('_id', { _id: { $regex: `^${escapeRegex(prefix)}` }, status: { $ne: 'running' } });
  }

  async forget(ids: string[]): Promise<void> {
    await this.results.deleteMany({ job: { $in: ids } });
    await this.jobs.deleteMany({ _id: { $in: ids } });
  }

  async eraseSender(sender: string): Promise<void> {
    await this.results.deleteMany({ sender: { $eq: sender } });
  }

  async eraseRun({ _id: runId, sender }: Source): Promise<void> {
    if (sender) await this.results.deleteMany({ sender: { $eq: sender }, runId });
  }

  async sweep(): Promise<void> {
    await sweepEach(this.jobs.find({ launched: false, status: 'running' }), (job) => this.launch(job));
    const due = { status: 'running' as const, checkedAt: { $lt: new Date(Date.now() - CHECK_ALIVE_EVERY_MS) } };
    await sweepEach(this.jobs.find(due), async (job) => {
      const workflow = await this.workflows.check(workflowOf(job));
      if (workflow === 'lost') await this.disown(job);
      else if (workflow) await this.jobs.updateOne(current(job), { $set: { workflow, checkedAt: new Date() } });
    });
  }

  /** The next sweep starts another workflow. A recall that does not know how far it has come cannot be taken up. */
  private async disown(job: Omit<Job<unknown>, 'plan'>): Promise<void> {
    await this.jobs.updateOne(
      current(job),
      job.kind === 'recall' && job.piecesDone === undefined
        ? { $set: { status: 'failed' } }
        : { $set: { launched: false }, $unset: { checkedAt: true }, $inc: { replacements: 1 } },
    );
  }

  private async launch(job: JobDocument): Promise<void> {
    const { _id, kind, runIds, piecesDone } = job;
    const workflow = await this.workflows.start(workflowOf(job), {
      type: kind,
      input: { jobId: _id, count: runIds.length, from: piecesDone },
      inBackground: kind === 'rehearse' || kind === 'trial',
    });
    if (workflow === 'taken') return this.disown(job);
    if (workflow)
      await this.jobs.updateOne(current(job), { $set: { launched: true, workflow, checkedAt: new Date() } });
  }
}

function current({ _id, replacements }: Pick<JobDocument, '_id' | 'replacements'>): Filter<JobDocument> {
  return { _id, status: 'running', replacements: replacements ?? { $exists: false } };
}

function workflowOf({ kind, _id, createdAt, replacements, workflow, launched }: JobDocument): Expected {
  const salt = createdAt.getTime();
  const workflowId = `${kind}-${_id}-${salt}${replacements ? `-${replacements + 1}` : ''}`;
  return { workflowId, salt, started: workflow, launched };
}
