import { randomUUID } from 'node:crypto';
import type { Collection, Db, Filter } from 'mongodb';
import type { Moment, NodeRef, WriteRef } from '../mesh/node.js';
import { pathKey } from '../mesh/paths.js';
import { unlessDuplicate } from '../mesh/storage/duplicate-key.js';
import { addUsage, NO_USAGE, type Usage } from '../providers/model.js';
import type { RunRecord, Tally } from './record.js';
import type { Step } from './run.js';

/** The turn number of the steps that come before the conversation. */
export const BEFORE_TURNS = -1;

const BROKEN = '/broken-';
const MAX_READS = 10_000;
const MAX_WRITES = 1_000;

type Shown = Pick<Step, 'kind' | 'label' | 'tool' | 'input' | 'text' | 'isError' | 'childRun'>;

export interface NewStep<Data> {
  /** Unique within a pass, and the same on every attempt. */
  key: string;
  turn: number;
  /** What people see. A step without it is bookkeeping. */
  shown?: Shown;
  data: Data;
  read?: NodeRef[];
  wrote?: WriteRef[];
  usage?: Usage;
  refused?: boolean;
  reply?: string;
}

export interface StoredStep<Data = unknown> extends NewStep<Data> {
  pass: number;
  moment: Moment;
}

interface StepDocument extends Omit<StoredStep, 'shown' | 'data'> {
  _id: string;
  runId: string;
  /** `shown` and `data` as JSON text, so that any key and any string come back as written. */
  body: string;
}

type RunPass = Pick<RunRecord, '_id' | 'pass'>;

/** The steps of all runs, one document each. A step is written once and never changed. */
export class StepLog {
  private constructor(
    private readonly steps: Collection<StepDocument>,
    private readonly now: () => Moment,
  ) {}

  static async open(db: Db, now: () => Moment): Promise<StepLog> {
    const steps = db.collection<StepDocument>('steps', { ignoreUndefined: true });
    await steps.createIndex({ runId: 1, pass: 1, turn: 1 });
    return new StepLog(steps, now);
  }

  /** Returns the step that stands: this one, or the one an overlapping attempt stored first. */
  async add<Data>(run: RunPass, step: NewStep<Data>): Promise<StoredStep<Data>> {
    const stored = { ...step, wrote: step.wrote?.slice(0, MAX_WRITES), pass: run.pass, moment: this.now() };
    const { shown, data, ...fields } = stored;
    const document = { ...fields, _id: stepId(run, step.key), runId: run._id, body: JSON.stringify({ shown, data }) };
    if (await unlessDuplicate(this.steps.insertOne(document))) return stored;
    return (await this.get<Data>(run, step.key)) ?? stored;
  }

  /** Records what a model call may have cost that brought no answer. Returns how often this step has broken. */
  async addBroken(run: RunPass, { key, turn }: Pick<StoredStep, 'key' | 'turn'>, usage: Usage): Promise<number> {
    const text = 'It may have been billed, so it counts against the budget.';
    const shown = { kind: 'model' as const, label: 'A model call broke off', text, isError: true };
    await this.add(run, { key: `${key}${BROKEN}${randomUUID()}`, turn, shown, data: null, usage });
    return this.steps.countDocuments({ runId: run._id, pass: run.pass, turn, key: { $regex: `^${key}${BROKEN}` } });
  }

  /** Those of the runs that have finished a step since then. */
  movedSince(runIds: string[], moment: Moment): Promise<string[]> {
    const finished = { key: { $not: { $regex: BROKEN } } };
    return this.steps.distinct('runId', { runId: { $in: runIds }, moment: { $gt: moment }, ...finished });
  }

  async get<Data>(run: RunPass, key: string): Promise<StoredStep<Data> | undefined> {
    const document = await this.steps.findOne({ _id: stepId(run, key) });
    return document ? (fromDocument(document) as StoredStep<Data>) : undefined;
  }

  /** The steps before the conversation, and those from one turn on. */
  fromTurn(run: RunPass, turn: number): Promise<StoredStep[]> {
    const own = { runId: run._id, pass: run.pass };
    return this.find({
      $or: [
        { ...own, turn: BEFORE_TURNS },
        { ...own, turn: { $gte: turn } },
      ],
    });
  }

  since(run: RunPass, turn: number): Promise<StoredStep[]> {
    return this.find({ runId: run._id, pass: run.pass, turn: { $gte: turn } });
  }

  /** Every pass, oldest first. */
  all(runId: string, after: Moment = 0): Promise<StoredStep[]> {
    return this.find({ runId, moment: { $gt: after } });
  }

  async lastTurn(run: RunPass): Promise<number> {
    const last = await this.steps.findOne({ runId: run._id, pass: run.pass }, { sort: { turn: -1 } });
    return last?.turn ?? BEFORE_TURNS;
  }

  /** Of the present pass, except that the usage counts all that was ever paid for. */
  async tally(run: RunPass): Promise<Tally> {
    const all = await this.steps.find({ runId: run._id }, { projection: { body: 0 } }).toArray();
    const steps = all.filter(({ pass }) => pass === run.pass).sort(byMoment);
    const reads = steps.flatMap((step) => step.read ?? []);
    const distinct = new Map(reads.map((read) => [`${read.path}@${read.version}`, read]));
    return {
      read: [...distinct.values()].slice(0, MAX_READS).map((read) => ({ ...read, key: pathKey(read.path) })),
      wrote: steps.flatMap((step) => step.wrote ?? []).slice(0, MAX_WRITES),
      replies: steps.flatMap((step) => (step.reply ? [step.reply] : [])),
      refusedCalls: steps.filter((step) => step.refused).length,
      usage: all.reduce((sum, step) => addUsage(sum, step.usage ?? NO_USAGE), NO_USAGE),
    };
  }

  async remove(runIds: string[]): Promise<void> {
    await this.steps.deleteMany({ runId: { $in: runIds } });
  }

  private async find(filter: Filter<StepDocument>): Promise<StoredStep[]> {
    return (await this.steps.find(filter).toArray()).sort(byMoment).map(fromDocument);
  }
}

/** Also the operation key of the step's writes. */
export function stepId(run: RunPass, key: string): string {
  return `${run._id}/${run.pass}/${key}`;
}

function byMoment(a: { moment: Moment }, b: { moment: Moment }): number {
  return a.moment - b.moment;
}

function fromDocument({ _id, runId, body, ...fields }: StepDocument): StoredStep {
  return { ...fields, ...(JSON.parse(body) as Pick<StoredStep, 'shown' | 'data'>) };
}
