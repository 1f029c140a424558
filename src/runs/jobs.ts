import { setTimeout as sleep } from 'node:timers/promises';
import type { Collection, Db } from 'mongodb';
import { MeshflowError } from '../common/errors.js';
import { isUnrestricted, type Caller } from '../mesh/caller.js';
import { unlessDuplicate } from '../mesh/storage/duplicate-key.js';
import { CHECK_ALIVE_EVERY_MS, type Dispatcher } from './dispatcher.js';

const KEPT_SECONDS = 30 * 86_400;
const POLL_MS = 100;

/** Work over a list of past runs, carried out by the workflow of the same name. */
export interface Job<Plan> {
  _id: string;
  kind: 'rehearse' | 'recall';
  status: 'running' | 'done' | 'failed';
  caller: Caller;
  runIds: string[];
  truncated: boolean;
  plan: Plan;
  launched: boolean;
  createdAt: Date;
}

interface JobDocument extends Omit<Job<unknown>, 'plan'> {
  plan: string;
  /** When its workflow was last known to be alive. */
  checkedAt?: Date;
}

interface ResultDocument {
  _id: string;
  job: string;
  index: number;
  /** So that erasing a sender finds what was quoted from their mail. */
  sender?: string;
  result: string;
  createdAt: Date;
}

/** Stores jobs and their results, one per run, and sees that each job's workflow starts. */
export class Jobs {
  private constructor(
    private readonly jobs: Collection<JobDocument>,
    private readonly results: Collection<ResultDocument>,
    private readonly dispatcher: Dispatcher,
  ) {}

  static async open(db: Db, dispatcher: Dispatcher): Promise<Jobs> {
    const jobs = db.collection<JobDocument>('jobs', { ignoreUndefined: true });
    const results = db.collection<ResultDocument>('jobResults', { ignoreUndefined: true });
    const expiry = { key: { createdAt: 1 }, expireAfterSeconds: KEPT_SECONDS } as const;
    await jobs.createIndexes([expiry, { key: { launched: 1 } }, { key: { status: 1, checkedAt: 1 } }]);
    await results.createIndexes([expiry, { key: { job: 1, index: 1 } }, { key: { sender: 1 }, sparse: true }]);
    return new Jobs(jobs, results, dispatcher);
  }

  async start<Plan>(job: Omit<Job<Plan>, 'status' | 'launched' | 'createdAt'>): Promise<void> {
    const document: JobDocument = {
      ...job,
      plan: JSON.stringify(job.plan),
      status: 'running',
      launched: false,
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
    if (!job || (caller && !isUnrestricted(caller) && caller.userId !== job.caller.userId)) {
      throw new MeshflowError(
        'not_found',
        `There is no ${kind === 'recall' ? kind : 'rehearsal'} ${id} of yours. Each is kept for 30 days.`,
      );
    }
    return { ...job, plan: JSON.parse(job.plan) as Plan };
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
  async addResult(job: string, index: number, result: unknown, sender?: string): Promise<void> {
    const document = {
      _id: `${job}/${index}`,
      job,
      index,
      sender,
      result: JSON.stringify(result),
      createdAt: new Date(),
    };
    await unlessDuplicate(this.results.insertOne(document));
  }

  async resultsOf<Result>(job: string, index?: number): Promise<Result[]> {
    const documents = await this.results.find({ job, index }, { sort: { index: 1 } }).toArray();
    return documents.map(({ result }) => JSON.parse(result) as Result);
  }

  async eraseSender(sender: string): Promise<void> {
    await this.results.deleteMany({ sender: { $eq: sender } });
  }

  async sweep(): Promise<void> {
    for await (const job of this.jobs.find({ launched: false })) await this.launch(job);
    const due = { status: 'running' as const, checkedAt: { $lt: new Date(Date.now() - CHECK_ALIVE_EVERY_MS) } };
    for await (const job of this.jobs.find(due)) await this.failIfLost(job);
  }

  /** A job whose workflow was terminated, or lost with its server, must not seem to run for ever. */
  private async failIfLost(job: JobDocument): Promise<void> {
    const alive = await this.dispatcher.isAlive(workflowIdOf(job));
    if (alive === undefined) return;
    await this.jobs.updateOne(
      { _id: job._id, status: 'running' },
      { $set: alive ? { checkedAt: new Date() } : { status: 'failed' } },
    );
  }

  private async launch(job: JobDocument): Promise<void> {
    const { _id, kind, runIds } = job;
    const options = { workflowId: workflowIdOf(job), args: [{ jobId: _id, count: runIds.length }] };
    if (await this.dispatcher.start(kind, { ...options, inBackground: kind === 'rehearse' })) {
      await this.jobs.updateOne({ _id }, { $set: { launched: true, checkedAt: new Date() } });
    }
  }
}

function workflowIdOf({ kind, _id, createdAt }: JobDocument): string {
  return `${kind}-${_id}-${createdAt.getTime()}`;
}
