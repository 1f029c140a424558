// What is stored of a trial. None of it is in the mesh, and all of it expires with the trial.
import type { Collection, Db } from 'mongodb';
import type { Services } from '../../hindsight/services.js';
import type { Mail } from '../../mail/index.js';
import type { Caller } from '../../mesh/caller.js';
import { having } from '../../common/mongodb/partial-index.js';
import type { Counts, MadePurpose, TrialOutcome, TriedMail } from './reports.js';

export interface TrialRecord {
  _id: string;
  caller: Caller;
  owner: string;
  mailbox: string;
  mailboxKey: string;
  limit: number;
  days?: number;
  /** How many messages the IMAP server had of those days, outside the Sent folder. */
  onServer?: number;
  isFetched?: boolean;
  /** Counts its starts. Each is a job. */
  round: number;
  plannedRound?: number;
  stoppedRound?: number;
  budgetUsd?: number;
  before?: Counts;
  problem?: string;
  /** What it holds, counted up as mail comes and set right whenever the oldest is dropped. */
  held: { messages: number; bytes: number };
  /** No message from before this time is taken any more. */
  cutoff?: Date;
  older: number;
  /** Those that it holds and has not tried. */
  pastLimit?: number;
  own?: number;
  duplicates: number;
  skippedCount: number;
  skipped: { name: string; reason: string }[];
  /** By the number of their group in this round. */
  made?: Record<string, MadePurpose>;
  createdAt: Date;
  expiresAt: Date;
}

export interface Result {
  outcome: TrialOutcome;
  reason?: string;
  purposes: string[];
  costUsd: number;
  wroteRecords?: boolean;
  wasHandled?: boolean;
  /** The paths that its runs read and wrote, all of which a reader of its words must be allowed. */
  used: string[];
  /** `Details` as JSON text, since a record may have keys that MongoDB refuses. */
  details?: string;
}

export type Details = Pick<TriedMail, 'records' | 'replies' | 'calls'>;

export interface HeldMail {
  _id: string;
  trial: string;
  /** Its place on the IMAP server. */
  source?: string;
  /** The addresses whose erasure removes it. */
  people: string[];
  /** A colleague's mail is an answer or a request, which only the other mail can tell. */
  side: 'outside' | 'colleague' | 'own';
  isByMachine: boolean;
  isToMailbox: boolean;
  sender?: string;
  from?: string;
  fromName?: string;
  recipients: string[];
  messageId?: string;
  references: string[];
  subject: string;
  /** The start of time if it has none. */
  date: Date;
  text: string;
  characters: number;
  size: number;
  byMeshflow?: boolean;
  expiresAt: Date;

  /** All that follows is of the present round. */
  place?: Place;
  /** Its run, while that exists. */
  double?: string;
  result?: Result;
  group?: { number: number; rank: number; words: string[]; example?: string };
}

export interface Place {
  /** The id of its thread's first mail. */
  thread: string;
  /** Its turn, if it is to be tried. */
  index?: number;
  isFromOutsider?: boolean;
  /** For one of the team's own: the mail that it answers. */
  answers?: string;
  afterSeconds?: number;
}

export interface Piece extends Pick<HeldMail, 'trial' | 'people' | 'expiresAt'> {
  _id: string;
  mail: string;
  data: Buffer;
}

export interface Records {
  trials: Collection<TrialRecord>;
  mails: Collection<HeldMail>;
  pieces: Collection<Piece>;
}

export interface TrialParts extends Services, Records {
  mail: Mail;
}

export async function openRecords(db: Db): Promise<Records> {
  const trials = db.collection<TrialRecord>('trials', { ignoreUndefined: true });
  const mails = db.collection<HeldMail>('trialMails', { ignoreUndefined: true });
  const pieces = db.collection<Piece>('trialPieces');
  const expiry = { key: { expiresAt: 1 }, expireAfterSeconds: 0 } as const;
  await Promise.all([
    trials.createIndexes([expiry, { key: { owner: 1, createdAt: -1 } }]),
    mails.createIndexes([
      expiry,
      { key: { people: 1 } },
      { key: { trial: 1, date: 1, _id: 1 } },
      { key: { trial: 1, 'place.index': 1 } },
      { key: { 'place.thread': 1, date: 1 }, ...having('place.thread') },
    ]),
    pieces.createIndexes([expiry, { key: { mail: 1 } }, { key: { trial: 1 } }, { key: { people: 1 } }]),
  ]);
  return { trials, mails, pieces };
}

export const TO_TRY = { 'place.index': { $gte: 0 } };

export const isDated = ({ date }: Pick<HeldMail, 'date'>): boolean => date.getTime() !== 0;
