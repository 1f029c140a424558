import type { Collection, Db, UpdateFilter } from 'mongodb';
import type { NodeRef } from '../../mesh/node.js';
import type { Claimable } from '../../mesh/storage/claims.js';
import { having } from '../../common/mongodb/partial-index.js';
import type { Signed } from '../../runs/transitions.js';
import type { PurposeWords } from '../purpose-nodes.js';
import type { Amendment, ProposalStatus } from './reports.js';

/** What the rules got wrong, in one respect, on the mail of one purpose. */
export interface Subject {
  /** `answer` is a hand-over that a person answered, and `unsorted` one that had no purpose. */
  kind: 'sorting' | 'judgement' | 'value' | 'reply' | 'refusal' | 'answer' | 'unsorted';
  purpose?: string;
  /** Of the value or the judgement. */
  name?: string;
}

/** The corrections on one subject. At most one proposal is open for them. */
export interface Topic extends Subject, Claimable {
  _id: string;
  space: string;
  /** The latest of the runs that no accepted or declined proposal has dealt with, oldest first. */
  runIds: string[];
  /** Counts the corrections, so that one which comes during the work is not lost. */
  turn: number;
  /** The turn that was last worked on. */
  doneTurn?: number;
  dueAt?: Date;
  heldUp?: string;
}

export type NewPurpose = PurposeWords & { kind: 'purpose' };

export interface Finding {
  runId: string;
  outcome: 'fixed' | 'broken' | 'changed' | 'notComparable' | 'same';
  /** The names of what it gets wrong. */
  fields?: string[];
}

/** It holds no word of a mail but those of its edit. What it shows of its sources is looked up. */
export interface ProposalRecord extends Claimable {
  _id: string;
  status: ProposalStatus;
  space: string;
  path: string;
  key: string;
  topic?: string;
  edit: Amendment | NewPurpose;
  where: string;
  removes?: string;
  adds: string;
  reason: string;
  wordedBy: string;
  /** The run whose agent suggested it. */
  suggestedIn?: string;
  sources: string[];
  /** Of so many reviewed mails, the word matcher sorts only these otherwise. Then no other need be rehearsed. */
  screened?: { count: number; affects: string[] };
  /** The version of its node that the findings hold for. */
  triedOn?: number;
  /** Counts how often its node has changed under it. */
  attempt: number;
  /** The rehearsal that is under way. The sources go first, since a proposal that fixes none of them is dropped. */
  round?: { id: string; runIds: string[]; isOfSources: boolean };
  /** The other mail has been rehearsed too. */
  isThrough?: boolean;
  /** Corrections that came after it was worded are being tried on it. */
  isExtended?: boolean;
  findings: Finding[];
  dueAt?: Date;
  heldUp?: string;
  createdAt: Date;
  decided?: Signed;
  /** The sources from which a person wants nothing learnt. */
  shunned?: string[];
  wrote?: (Pick<NodeRef, 'version'> & { key: string })[];
  dropped?: string;
  /** A newer one on its topic has taken its place. */
  isReplaced?: boolean;
  /** Only a dropped one expires. */
  droppedAt?: Date;
}

export interface ProposalRecords {
  topics: Collection<Topic>;
  proposals: Collection<ProposalRecord>;
}

/** Stands for the author of words that were taken from mail. No user's id or model's name has a space. */
export const BY_SENDER = 'the senders';

export const UNDECIDED = { status: { $in: ['rehearsing', 'ready'] as ProposalStatus[] } };

const DROPPED_KEPT_SECONDS = 30 * 86_400;

export async function openProposalRecords(db: Db): Promise<ProposalRecords> {
  const topics = db.collection<Topic>('topics', { ignoreUndefined: true });
  const proposals = db.collection<ProposalRecord>('proposals', { ignoreUndefined: true });
  await topics.createIndex({ dueAt: 1 }, having('dueAt'));
  await proposals.createIndexes([
    { key: { status: 1, createdAt: -1, _id: -1 } },
    { key: { key: 1, status: 1 } },
    { key: { topic: 1, status: 1 } },
    { key: { sources: 1 } },
    { key: { suggestedIn: 1 }, ...having('suggestedIn') },
    { key: { 'wrote.key': 1 }, ...having('wrote') },
    { key: { dueAt: 1 }, ...having('dueAt') },
    { key: { droppedAt: 1 }, expireAfterSeconds: DROPPED_KEPT_SECONDS },
  ]);
  return { topics, proposals };
}

export function countOf({ findings }: Pick<ProposalRecord, 'findings'>, outcome: Finding['outcome']): number {
  return findings.filter((finding) => finding.outcome === outcome).length;
}

export function fixedBy({ findings }: Pick<ProposalRecord, 'findings'>): string[] {
  return findings.filter(({ outcome }) => outcome === 'fixed').map(({ runId }) => runId);
}

/** Has a topic worked on again, even if work on it is under way. */
export function anotherTurn(dueAt = new Date()): Pick<UpdateFilter<Topic>, '$set' | '$inc'> {
  return { $set: { dueAt }, $inc: { turn: 1 } };
}
