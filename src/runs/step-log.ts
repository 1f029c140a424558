import type { ClientSession, Collection, Db, Filter } from 'mongodb';
import type { Moment, NodeRef, WriteRef } from '../mesh/node.js';
import { pathKey } from '../mesh/paths.js';
import { unlessDuplicate } from '../common/mongodb/duplicate-key.js';
import { addUsage, NO_USAGE, type Usage } from '../providers/model.js';
import type { RunRecord, Tally } from './run-record.js';
import type { Step } from './run-schema.js';

export const BROKEN = '/broken-';

const MAX_READS = 10_000;
export const MAX_WRITES = 1_000;
/** The steps of earlier releases have no `mailRead`, and tell only by the paths that they read. */
const EMAIL_PATH = /\/_Email\//;

type Shown = Pick<Step, 'kind' | 'label' | 'tool' | 'input' | 'text' | 'isError' | 'childRun'>;

export interface NewStep<Data> {
  /** Unique within a pass, and the same on every attempt. */
  key: string;
  /** What people see. A step without it is bookkeeping. */
  shown?: Shown;
  data: Data;
  read?: NodeRef[];
  wrote?: WriteRef[];
  /** The path keys below which it has searched passages. */
  searched?: string[];
  usage?: Usage;
  /** The model that answered. */
  model?: string;
  refused?: boolean;
  reply?: string;
  mails?: string[];
  setsWait?: boolean;
  /** It has had an effect other than a write or a reply, or will have once it is confirmed. */
  acts?: boolean;
  /** The paths of the nodes that it met while they awaited a review. */
  unchecked?: string[];
  /** In a user's run: the node through which it first met a stranger's words. */
  mailRead?: NodeRef;
  /** The paths of the mail's files that it has looked into. */
  filesRead?: string[];
  /** It has put the mail's files with a record. */
  keptFiles?: boolean;
  /** Some of what it was given was not taken. */
  isPartial?: boolean;
  /** The outside tools that the agent should have had, and has not. */
  toolsAway?: string[];
  /** The call itself hands over. */
  handsOver?: boolean;
}

export interface StoredStep<Data = unknown> extends NewStep<Data> {
  pass: number;
  /** How many steps of its pass came before it. */
  seq: number;
  moment: Moment;
}

export type StepHead = Omit<StoredStep, 'shown' | 'data'>;

interface StepDocument extends StepHead {
  _id: string;
  runId: string;
  /** `shown` and `data` as JSON text, so that any key and any string come back as written. */
  body: string;
}

export type RunPass = Pick<RunRecord, '_id' | 'pass'>;

/** Another attempt has stored the step first, and what this one knows is out of date. */
export class Superseded extends Error {}

/** The steps of all runs, one document each. A step is written once and never changed. */
export class StepLog {
  private constructor(private readonly steps: Collection<StepDocument>) {}

  static async open(db: Db): Promise<StepLog> {
    const steps = db.collection<StepDocument>('steps', { ignoreUndefined: true });
    await steps.createIndex({ runId: 1, pass: 1, seq: 1 });
    return new StepLog(steps);
  }

  /** Throws `Superseded` if one of them is there already. */
  async insert(runId: string, steps: StoredStep[], session?: ClientSession): Promise<void> {
    const documents = steps.map(({ shown, data, ...head }) => ({
      ...head,
      _id: stepId({ _id: runId, pass: head.pass }, head.key),
      runId,
      body: JSON.stringify({ shown, data }),
    }));
    const [first, second] = documents;
    if (!first) return;
    const write = second ? this.steps.insertMany(documents, { session }) : this.steps.insertOne(first, { session });
    if (!(await unlessDuplicate(write))) throw new Superseded();
  }

  /** The steps of a pass, oldest first. */
  of(run: RunPass, fromSeq = 0): Promise<StoredStep[]> {
    return this.find({ runId: run._id, pass: run.pass, ...(fromSeq > 0 && { seq: { $gte: fromSeq } }) });
  }

  /** Every pass, oldest first. */
  all(runId: string, after: Moment = 0): Promise<StoredStep[]> {
    return this.find({ runId, moment: { $gt: after } });
  }

  async heads(runId: string): Promise<StepHead[]> {
    return (await this.steps.find({ runId }, { projection: { body: 0 } }).toArray()).sort(byMoment);
  }

  async tally(run: RunPass): Promise<Tally> {
    return tallyOf(await this.heads(run._id), run.pass);
  }

  /** Of any pass of any of the runs. */
  async mailReadBy(runIds: string[]): Promise<NodeRef | undefined> {
    const step = await this.steps.findOne(
      { runId: { $in: runIds }, $or: [{ mailRead: { $exists: true } }, { 'read.path': EMAIL_PATH }] },
      { projection: { body: 0 } },
    );
    return step ? mailReadIn([step]) : undefined;
  }

  /** Those of the runs that have finished a step since then. */
  movedSince(runIds: string[], moment: Moment): Promise<string[]> {
    const finished = { key: { $not: { $regex: BROKEN } } };
    return this.steps.distinct('runId', { runId: { $in: runIds }, moment: { $gt: moment }, ...finished });
  }

  async remove(runIds: string[]): Promise<void> {
    await this.steps.deleteMany({ runId: { $in: runIds } });
  }

  private async find(filter: Filter<StepDocument>): Promise<StoredStep[]> {
    return (await this.steps.find(filter).toArray()).sort(byMoment).map(fromDocument);
  }
}

/** Of one pass, except that the usage counts all that was ever paid for. */
export function tallyOf(all: StepHead[], pass: number): Tally {
  const steps = all.filter((step) => step.pass === pass);
  const reads = steps.flatMap((step) => step.read ?? []);
  const mails = steps.flatMap((step) => step.mails ?? []);
  const models = [...new Set(steps.flatMap((step) => step.model ?? []))];
  const searched = [...new Set(steps.flatMap((step) => step.searched ?? []))];
  const distinct = new Map(reads.map((read) => [`${read.path}@${read.version}`, read]));
  return {
    read: [...distinct.values()].slice(0, MAX_READS).map((read) => ({ ...read, key: pathKey(read.path) })),
    wrote: steps.flatMap((step) => step.wrote ?? []).slice(0, MAX_WRITES),
    replies: steps.flatMap((step) => (step.reply ? [step.reply] : [])),
    ...(mails.length > 0 && { mails }),
    ...(searched.length > 0 && { searched }),
    ...(models.length > 0 && { models }),
    ...(steps.some(({ setsWait }) => setsWait) && { hasWaits: true }),
    refusedCalls: steps.filter((step) => step.refused).length,
    usage: all.reduce((sum, step) => addUsage(sum, step.usage ?? NO_USAGE), NO_USAGE),
    hasActed: steps.some(({ wrote, reply, acts }) => acts || reply || wrote?.length),
  };
}

export function mailReadIn(steps: StepHead[]): NodeRef | undefined {
  for (const { mailRead, read } of steps) {
    const mail = mailRead ?? read?.find(({ path }) => EMAIL_PATH.test(path));
    if (mail) return mail;
  }
  return undefined;
}

/** Also the operation key of the step's writes. */
export function stepId(run: RunPass & Pick<RunRecord, 'begunCalls'>, key: string): string {
  return `${run._id}/${run.pass}/${run.begunCalls?.find((call) => call.key === key)?.as ?? key}`;
}

function byMoment(a: { moment: Moment }, b: { moment: Moment }): number {
  return a.moment - b.moment;
}

function fromDocument({ _id, runId, body, ...fields }: StepDocument): StoredStep {
  return { ...fields, ...(JSON.parse(body) as Pick<StoredStep, 'shown' | 'data'>) };
}
