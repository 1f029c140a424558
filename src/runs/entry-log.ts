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
/** The entries of earlier releases have no `mailRead`, and tell only by the paths that they read. */
const EMAIL_PATH = /\/_Email\//;

type Shown = Pick<Step, 'kind' | 'label' | 'tool' | 'input' | 'text' | 'isError' | 'childRun'>;

export interface NewEntry<Data> {
  /** Unique within a pass, and the same on every attempt. */
  key: string;
  /** What people see. An entry without it is bookkeeping. */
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

export interface Entry<Data = unknown> extends NewEntry<Data> {
  pass: number;
  /** How many entries of its pass came before it. */
  seq: number;
  moment: Moment;
}

export type EntryHead = Omit<Entry, 'shown' | 'data'>;

interface EntryDocument extends EntryHead {
  _id: string;
  runId: string;
  /** `shown` and `data` as JSON text, so that any key and any string come back as written. */
  body: string;
}

export type RunPass = Pick<RunRecord, '_id' | 'pass'>;

/** Another attempt has stored the entry first, and what this one knows is out of date. */
export class Superseded extends Error {}

/** The entries of all runs, one document each. An entry is written once and never changed. */
export class EntryLog {
  private constructor(private readonly entries: Collection<EntryDocument>) {}

  static async open(db: Db): Promise<EntryLog> {
    const entries = db.collection<EntryDocument>('steps', { ignoreUndefined: true });
    await entries.createIndex({ runId: 1, pass: 1, seq: 1 });
    return new EntryLog(entries);
  }

  /** Throws `Superseded` if one of them is there already. */
  async insert(runId: string, entries: Entry[], session?: ClientSession): Promise<void> {
    const documents = entries.map(({ shown, data, ...head }) => ({
      ...head,
      _id: entryId({ _id: runId, pass: head.pass }, head.key),
      runId,
      body: JSON.stringify({ shown, data }),
    }));
    const [first, second] = documents;
    if (!first) return;
    const write = second ? this.entries.insertMany(documents, { session }) : this.entries.insertOne(first, { session });
    if (!(await unlessDuplicate(write))) throw new Superseded();
  }

  /** The entries of a pass, oldest first. */
  of(run: RunPass, fromSeq = 0): Promise<Entry[]> {
    return this.find({ runId: run._id, pass: run.pass, ...(fromSeq > 0 && { seq: { $gte: fromSeq } }) });
  }

  /** Every pass, oldest first. */
  all(runId: string, after: Moment = 0): Promise<Entry[]> {
    return this.find({ runId, moment: { $gt: after } });
  }

  async heads(runId: string): Promise<EntryHead[]> {
    return (await this.entries.find({ runId }, { projection: { body: 0 } }).toArray()).sort(byMoment);
  }

  async tally(run: RunPass): Promise<Tally> {
    return tallyOf(await this.heads(run._id), run.pass);
  }

  /** Of any pass of any of the runs. */
  async mailReadBy(runIds: string[]): Promise<NodeRef | undefined> {
    const entry = await this.entries.findOne(
      { runId: { $in: runIds }, $or: [{ mailRead: { $exists: true } }, { 'read.path': EMAIL_PATH }] },
      { projection: { body: 0 } },
    );
    return entry ? mailReadIn([entry]) : undefined;
  }

  /** Those of the runs that have stored an entry since then. */
  movedSince(runIds: string[], moment: Moment): Promise<string[]> {
    const finished = { key: { $not: { $regex: BROKEN } } };
    return this.entries.distinct('runId', { runId: { $in: runIds }, moment: { $gt: moment }, ...finished });
  }

  async remove(runIds: string[]): Promise<void> {
    await this.entries.deleteMany({ runId: { $in: runIds } });
  }

  private async find(filter: Filter<EntryDocument>): Promise<Entry[]> {
    return (await this.entries.find(filter).toArray()).sort(byMoment).map(fromDocument);
  }
}

/** Of one pass, except that the usage counts all that was ever paid for. */
export function tallyOf(all: EntryHead[], pass: number): Tally {
  const entries = all.filter((entry) => entry.pass === pass);
  const reads = entries.flatMap((entry) => entry.read ?? []);
  const mails = entries.flatMap((entry) => entry.mails ?? []);
  const models = [...new Set(entries.flatMap((entry) => entry.model ?? []))];
  const searched = [...new Set(entries.flatMap((entry) => entry.searched ?? []))];
  const distinct = new Map(reads.map((read) => [`${read.path}@${read.version}`, read]));
  return {
    read: [...distinct.values()].slice(0, MAX_READS).map((read) => ({ ...read, key: pathKey(read.path) })),
    wrote: entries.flatMap((entry) => entry.wrote ?? []).slice(0, MAX_WRITES),
    replies: entries.flatMap((entry) => (entry.reply ? [entry.reply] : [])),
    ...(mails.length > 0 && { mails }),
    ...(searched.length > 0 && { searched }),
    ...(models.length > 0 && { models }),
    ...(entries.some(({ setsWait }) => setsWait) && { hasWaits: true }),
    refusedCalls: entries.filter((entry) => entry.refused).length,
    usage: all.reduce((sum, entry) => addUsage(sum, entry.usage ?? NO_USAGE), NO_USAGE),
    hasActed: entries.some(({ wrote, reply, acts }) => acts || reply || wrote?.length),
  };
}

export function mailReadIn(entries: EntryHead[]): NodeRef | undefined {
  for (const { mailRead, read } of entries) {
    const mail = mailRead ?? read?.find(({ path }) => EMAIL_PATH.test(path));
    if (mail) return mail;
  }
  return undefined;
}

/** Also the operation key of the entry's writes. */
export function entryId(run: RunPass & Pick<RunRecord, 'begunCalls'>, key: string): string {
  return `${run._id}/${run.pass}/${run.begunCalls?.find((call) => call.key === key)?.as ?? key}`;
}

function byMoment(a: { moment: Moment }, b: { moment: Moment }): number {
  return a.moment - b.moment;
}

function fromDocument({ _id, runId, body, ...fields }: EntryDocument): Entry {
  return { ...fields, ...(JSON.parse(body) as Pick<Entry, 'shown' | 'data'>) };
}
